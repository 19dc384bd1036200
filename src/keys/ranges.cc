#include "keys/ranges.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/random.h"

namespace lb {
namespace {

// Of each range that turns out empty, on average.
constexpr size_t kMostRangeTries = 100;

}  // namespace

std::vector<Range> GenerateRanges(std::span<const uint64_t> sorted_keys, RangeShape shape, size_t count,
                                  uint64_t seed) {
  Random random(~seed);  // apart from the keys' stream
  const uint64_t extra = shape.length - 1;
  const uint64_t last_low = ~extra;
  const uint64_t span = sorted_keys.back() - sorted_keys.front();
  std::vector<Range> ranges;
  ranges.reserve(count);
  size_t tries = 0;
  const auto empty_range = [&]() -> uint64_t {
    while (++tries <= kMostRangeTries * (ranges.size() + 100)) {
      const size_t at = random.Below(sorted_keys.size());
      const bool beside = shape.place == RangePlace::kBeside;
      const uint64_t from = beside ? sorted_keys[at] : sorted_keys.front();
      const uint64_t low = from + 1 + random.Below(beside ? kMostBeside : span);
      const auto near =
          beside ? sorted_keys.subspan(at, std::min(kMostBeside + 2, sorted_keys.size() - at)) : sorted_keys;
      const auto next = std::lower_bound(near.begin(), near.end(), low);
      if (low > from && low <= last_low && (next == near.end() || *next > low + extra)) return low;
    }
    throw BadInput(
        fmt::format("over 99% of {} ranges of length {} hold one of these keys; ask for shorter ones",
                    kRangePlaceNames[static_cast<size_t>(shape.place)], shape.length));
  };
  const auto over_a_key = [&] {
    const uint64_t key = sorted_keys[random.Below(sorted_keys.size())];
    return std::min(key - std::min(key, random.Below(shape.length)), last_low);
  };
  while (ranges.size() < count) {
    const uint64_t low = random.Fraction() < shape.hit_rate ? over_a_key() : empty_range();
    ranges.push_back({low, low + extra});
  }
  return ranges;
}

std::vector<Range> EmptyRanges(std::span<const uint64_t> sorted_keys, std::span<const Range> ranges) {
  std::vector<Range> empty;
  for (const Range range : ranges) {
    const auto next = std::lower_bound(sorted_keys.begin(), sorted_keys.end(), range.low);
    if (next == sorted_keys.end() || *next > range.high) empty.push_back(range);
  }
  return empty;
}

}  // namespace lb
