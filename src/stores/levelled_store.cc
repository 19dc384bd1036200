#include "stores/levelled_store.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lb {
namespace {

constexpr uint64_t kLeastHugeBits = uint64_t{8} << 20;

std::vector<uint64_t> Merged(std::span<const uint64_t> a, std::span<const uint64_t> b) {
  std::vector<uint64_t> merged;
  merged.reserve(a.size() + b.size());
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(merged));
  return merged;
}

std::vector<uint64_t> SortedDistinct(std::vector<uint64_t> keys) {
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

}  // namespace

uint64_t FilterBits(size_t keys, double bits_per_key) { return static_cast<uint64_t>(keys * bits_per_key); }

RangeFilter BuildRangeFilter(std::span<const uint64_t> sorted_keys, const FilterSetting& setting) {
  const uint64_t bits = FilterBits(sorted_keys.size(), setting.bits_per_key);
  if (bits == 0) return {};
  // A mapping of its own, which goes back to the system at the level's next rewrite.
  Allocator allocator(bits < kLeastHugeBits ? Pages::k4k : Pages::kHuge);
  const Prefixes coarse(sorted_keys, setting.pair.coarse_shift);
  return {setting.layout, coarse, Prefixes(sorted_keys, setting.pair.fine_shift), bits, allocator};
}

std::span<const uint64_t> KeysIn(std::span<const uint64_t> sorted_keys, Range range) {
  const auto first = std::lower_bound(sorted_keys.begin(), sorted_keys.end(), range.low);
  return {first, std::upper_bound(first, sorted_keys.end(), range.high)};
}

LevelledStore::LevelledStore(StoreShape shape) : shape_(shape) {
  if (shape.buffer_keys == 0 || shape.growth < 2) {
    throw BadInput("a store needs a buffer of at least 1 key and a growth factor of at least 2");
  }
}

void LevelledStore::Insert(std::span<const uint64_t> keys) {
  for (const uint64_t key : keys) {
    buffer_.push_back(key);
    if (buffer_.size() == shape_.buffer_keys) Flush();
  }
}

void LevelledStore::Flush() {
  std::vector<uint64_t> run = SortedDistinct(std::exchange(buffer_, {}));
  size_t capacity = shape_.buffer_keys;
  for (size_t i = 0;; ++i) {
    if (i == levels_.size()) levels_.emplace_back();
    Level& level = levels_[i];
    capacity *= shape_.growth;
    run = Merged(run, std::exchange(level.keys, {}));
    level.filter = {};
    if (run.size() > capacity) continue;
    written_ += run.size();
    level.keys = std::move(run);
    level.filter = BuildRangeFilter(level.keys, level.setting);
    return;
  }
}

void LevelledStore::SetFilter(size_t level, const FilterSetting& setting) {
  if (level >= levels_.size()) levels_.resize(level + 1);
  levels_[level].setting = setting;
  levels_[level].filter = BuildRangeFilter(levels_[level].keys, setting);
}

std::vector<std::vector<uint64_t>> LevelledStore::Scan(std::span<const Range> ranges) {
  const std::vector<uint64_t> buffered = SortedDistinct(buffer_);
  std::vector<std::vector<uint64_t>> found;
  for (const Range& range : ranges) found.push_back(Merged(KeysIn(buffered, range), {}));
  for (const Level& level : levels_) {
    if (level.keys.empty()) continue;
    const std::vector<uint8_t> passes = level.filter.MayHold(ranges);
    for (size_t i = 0; i < ranges.size(); ++i) {
      if (passes[i] == 0) continue;
      const std::span<const uint64_t> keys = KeysIn(level.keys, ranges[i]);
      transfers_ += Transfers(keys.size());
      found[i] = Merged(found[i], keys);
    }
  }
  return found;
}

}  // namespace lb
