#include "stores/levelled_store.h"

#include <doctest/doctest.h>

#include <numeric>
#include <set>

#include "base/random.h"

namespace lb {
namespace {

std::vector<uint64_t> Counting(uint64_t first, size_t count) {
  std::vector<uint64_t> keys(count);
  std::iota(keys.begin(), keys.end(), first);
  return keys;
}

std::vector<size_t> SizesAfter(size_t flushes) {
  LevelledStore store({1, 4});
  store.Insert(Counting(0, flushes));
  std::vector<size_t> sizes;
  for (const LevelledStore::Level& level : store.Levels()) {
    if (!level.keys.empty()) sizes.push_back(4096 * level.keys.size());
  }
  return sizes;
}

}  // namespace

TEST_CASE("a level moves down when it is strictly over its capacity") {
  CHECK(SizesAfter(32) == std::vector<size_t>{8192, 40960, 81920});
  CHECK(SizesAfter(64) == std::vector<size_t>{16384, 245760});
  CHECK(SizesAfter(128) == std::vector<size_t>{12288, 20480, 163840, 327680});
  CHECK(SizesAfter(256) == std::vector<size_t>{4096, 61440, 983040});
}

TEST_CASE("a levelled store counts one transfer per level and per block, and a cascade as one write") {
  LevelledStore store({100, 2});
  store.Insert(Counting(0, 410));  // 300 in level 2, 100 in level 1, 10 in the buffer
  CHECK(store.KeysWritten() == 100 + 200 + 300 + 100);
  CHECK(store.Buffered() == 10);
  const std::vector<Range> ranges = {{0, 64}, {405, 1000}};
  store.Scan(ranges);
  CHECK(store.TransfersMade() == (1 + 3) + (1 + 1));
  for (const size_t level : {0, 1}) store.SetFilter(level, {RangeLayout::kClassic, 64, {6, 0}});
  store.Scan(ranges);
  CHECK(store.TransfersMade() == 6 + 3);
}

TEST_CASE("a levelled store finds what a sorted set finds, through rewrites and updates") {
  for (const RangeLayout layout : kRangeLayouts) {
    Random random(5);
    LevelledStore store({37, 3});
    for (size_t level = 0; level < 6; ++level) store.SetFilter(level, {layout, 16, {10, 2}});
    std::set<uint64_t> held;
    for (int round = 0; round < 30; ++round) {
      std::vector<uint64_t> keys(random.Below(300));
      for (uint64_t& key : keys) key = ~random.Below(20000);
      store.Insert(keys);
      held.insert(keys.begin(), keys.end());
      std::vector<Range> ranges = {{0, UINT64_MAX}};
      while (ranges.size() < 50) {
        const uint64_t high = ~random.Below(30000);
        ranges.push_back({high - random.Below(40), high});
      }
      std::vector<std::vector<uint64_t>> expected;
      expected.reserve(ranges.size());
      for (const auto [low, high] : ranges)
        expected.emplace_back(held.lower_bound(low), held.upper_bound(high));
      CHECK(store.Scan(ranges) == expected);
    }
    // 64 keys have bits enough for any layout.
    for (const auto& level : store.Levels()) {
      if (level.keys.empty() || level.keys.size() >= 64) CHECK(level.keys.empty() == !level.filter);
    }
  }
}

TEST_CASE("a store that could never merge is refused") {
  CHECK_THROWS_AS(LevelledStore({0, 4}), BadInput);
  CHECK_THROWS_AS(LevelledStore({16, 1}), BadInput);
}

}  // namespace lb
