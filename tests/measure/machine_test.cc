#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>

#include "base/random.h"
#include "measure/caches.h"
#include "measure/system_memory.h"
#include "measure/topology.h"
#include "tests/measure/fake_machine.h"
#include "tests/support/skip.h"

namespace lb {

TEST_CASE("the default sizes rise through the levels, and only four times L3 is called memory") {
  const auto levels = [](const CacheSizes& caches) {
    std::string text;
    for (const uint64_t size : LevelSizes(caches)) text += std::string(LevelOf(size, caches)) + ";";
    return text;
  };
  CHECK(levels({48 << 10, 2 << 20, 60 << 20}) == "L1;L2;L3;memory;");
  CHECK(levels({48 << 10, 2 << 20, 300 << 20}) == "L1;L2;L3;L3 and memory;");
  CHECK(levels({64 << 10, 1 << 20, 0}) == "L1;L2;beyond L2;");
  CHECK(levels({}) == "unknown;");
  CHECK(LevelOf(64, {}) == "unknown");
}

TEST_CASE("readers fill one node and one kind of core first, and second threads last") {
  const Topology machine("numa:2 core:3 pu:2");
  hwloc_bitmap_set_range(machine.allowed, 0, 11);
  hwloc_bitmap_clr_range(machine.allowed, 12, -1);
  CHECK(machine.NodeOf(8) == 1);
  CHECK(machine.KindOf(8) == "");
  CHECK(machine.PlacesFrom(8) == std::vector{8, 6, 10, 0, 2, 4, 7, 9, 11, 1, 3, 5});
  hwloc_bitmap_t kind = hwloc_bitmap_alloc();
  for (const auto& [cpus, efficiency] : {std::pair{"0-1,6-7", 0}, {"2-5,8-11", 1}}) {
    hwloc_bitmap_list_sscanf(kind, cpus);
    REQUIRE(hwloc_cpukinds_register(machine.tree, kind, efficiency, 0, nullptr, 0) == 0);
  }
  hwloc_bitmap_free(kind);
  CHECK(machine.KindOf(8) == "kind 2 of 2");
  CHECK(machine.PlacesFrom(8) == std::vector{8, 10, 6, 2, 4, 0, 9, 11, 7, 3, 5, 1});
}

TEST_CASE("small pages are reported as such") {
  Allocator allocator(Pages::k4k);
  allocator.Reserve(4 << 20);
  const Buffer buffer = allocator.Allocate(4 << 20);
  CHECK(PageSizeOf(buffer.data(), buffer.size()) == sysconf(_SC_PAGESIZE));
}

TEST_CASE("mappings are aligned and sized for the kernel's huge page, whatever its size") {
  const FakeRoot root;
  ReadHugePageBytes(root.Path());
  CHECK(HugePageBytes() == 2 << 20);
  for (const size_t page : {32 << 20, 512 << 20}) {
    root.Write("sys/kernel/mm/transparent_hugepage/hpage_pmd_size", std::to_string(page));
    ReadHugePageBytes(root.Path());
    Allocator allocator(Pages::kHuge);
    const Buffer first = allocator.Allocate(1 << 20);
    CHECK(reinterpret_cast<uintptr_t>(first.data()) % page == 0);
    CHECK(allocator.Allocate(page - first.size()).data() == first.data() + first.size());
  }
  ReadHugePageBytes("");
}

TEST_CASE("the memory watch sees a peak that has passed, and not one before it") {
  Allocator(Pages::k4k).Reserve(96 << 20);
  const MemoryWatch watch;
  Allocator(Pages::k4k).Reserve(32 << 20);
  const std::optional<uint64_t> gain = watch.PeakGain();
  if (!gain) return Skip("this kernel does not reset a process's peak");
  CHECK(*gain > 24 << 20);
  CHECK(*gain < 64 << 20);
}

TEST_CASE("predicted misses agree with a simulated cache") {
  constexpr size_t kCacheLines = 256;
  constexpr int kLookups = 20000;
  const std::vector<Region> regions = {{"table", nullptr, 200 * kLineBytes, 1},
                                       {"blocks", nullptr, 4000 * kLineBytes, 1}};
  Random random(1);
  std::vector<uint64_t> cache;  // the most recent first
  double misses = 0;
  for (int i = 0; i < 2 * kLookups; ++i) {
    const uint64_t line = i % 2 == 0 ? random.Below(200) : 200 + random.Below(4000);
    misses += std::erase(cache, line) == 0 ? 1 : 0;
    cache.insert(cache.begin(), line);
    cache.resize(std::min(cache.size(), kCacheLines));
  }
  const std::vector<double> lines = {1, 1};
  CHECK(std::abs(ExpectedMisses(regions, lines, kCacheLines * kLineBytes) - misses / kLookups) < 0.02);
}

TEST_CASE("a small table costs a line but no miss") {
  const std::vector<Region> regions = {{"blocks", nullptr, 1 << 30}, {"table", nullptr, 1 << 16}};
  const std::vector<double> lines = {1, 1};
  CHECK(ExpectedMisses(regions, lines, 64) == doctest::Approx(2).epsilon(0.001));
  CHECK(ExpectedMisses(regions, lines, 1 << 22) == doctest::Approx(1 - 1.0 / 256).epsilon(0.001));
  CHECK(ExpectedMisses(regions, lines, uint64_t{1} << 31) == 0);
}

}  // namespace lb
