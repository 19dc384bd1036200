#include "measure/machine.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>

#include "base/random.h"
#include "measure/lines/counted.h"

namespace lb {

TEST_CASE("the default sizes rise through the levels and end in memory") {
  const std::vector<uint64_t> sizes = LevelSizes();
  CHECK(std::ranges::is_sorted(sizes));
  CHECK(LevelOf(sizes.back()) == "memory");
  for (size_t i = 1; i < sizes.size(); ++i) CHECK(LevelOf(sizes[i]) != LevelOf(sizes[i - 1]));
}

TEST_CASE("small pages are reported as such") {
  Allocator allocator(Pages::k4k);
  allocator.Reserve(4 << 20);
  const Buffer buffer = allocator.Allocate(4 << 20);
  CHECK(PageSizeOf(buffer.data(), buffer.size()) == sysconf(_SC_PAGESIZE));
}

TEST_CASE("the memory watch sees a peak that has passed, and not one before it") {
  Allocator(Pages::k4k).Reserve(96 << 20);
  const MemoryWatch watch;
  Allocator(Pages::k4k).Reserve(32 << 20);
  if (const std::optional<uint64_t> gain = watch.PeakGain()) {
    CHECK(*gain > 24 << 20);
    CHECK(*gain < 64 << 20);
  }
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

}  // namespace lb
