#include "stores/levelled_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/sort.h"
#include "filters/range/grafite.h"

namespace lb {
namespace {

std::vector<uint64_t> Merged(std::span<const uint64_t> a, std::span<const uint64_t> b) {
  std::vector<uint64_t> merged;
  merged.reserve(a.size() + b.size());
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(merged));
  return merged;
}

}  // namespace

uint64_t FilterBits(size_t keys, double bits_per_key) { return static_cast<uint64_t>(keys * bits_per_key); }

std::string FilterSetting::Spelling() const {
  if (layout == RangeLayout::kGrafite) return LayoutName(layout);
  return fmt::format("range-prefix:layout={},coarse-shift={},fine-shift={}", LayoutName(layout),
                     pair.coarse_shift, pair.fine_shift);
}

std::unique_ptr<RangeFilter> RangeFilterBuilder::Build(const FilterSetting& setting) {
  const uint64_t bits = FilterBits(keys_.size(), setting.bits_per_key);
  if (bits == 0) return nullptr;
  Allocator allocator(Pages::kBySize);
  if (setting.layout == RangeLayout::kGrafite) return BuildGrafite({keys_}, bits / 8, allocator);
  const PrefixPair pair = setting.pair;
  std::erase_if(prefixes_, [&](const auto& kept) {
    return kept.second.groups.size() > keys_.size() / 8 && kept.first != pair.coarse_shift &&
           kept.first != pair.fine_shift;
  });
  const auto at = [&](int shift) -> const Prefixes& {
    return prefixes_.try_emplace(shift, keys_, shift).first->second;
  };
  return BuildRangePrefix(
      setting.layout == RangeLayout::kClassic ? PrefixLayout::kClassic : PrefixLayout::kCacheLine,
      at(pair.coarse_shift), at(pair.fine_shift), bits, allocator);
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
    level.filter = RangeFilterBuilder(level.keys).Build(level.setting);
    return;
  }
}

void LevelledStore::SetFilter(size_t level, const FilterSetting& setting) {
  if (level >= levels_.size()) levels_.resize(level + 1);
  levels_[level].setting = setting;
  levels_[level].filter = RangeFilterBuilder(levels_[level].keys).Build(setting);
}

std::vector<std::vector<uint64_t>> LevelledStore::Scan(std::span<const Range> ranges) {
  const std::vector<uint64_t> buffered = SortedDistinct(buffer_);
  std::vector<std::vector<uint64_t>> found;
  for (const Range& range : ranges) found.push_back(Merged(KeysIn(buffered, range), {}));
  for (const Level& level : levels_) {
    if (level.keys.empty()) continue;
    const std::vector<uint8_t> passes =
        level.filter ? level.filter->MayHold(ranges) : std::vector<uint8_t>(ranges.size(), 1);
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
