#include "linebench/empty_ranges.h"

#include "base/random.h"
#include "base/sort.h"

namespace lb {

EmptyRanges::EmptyRanges(std::span<const uint64_t> keys, uint64_t length, double rate, int dropped_bits) {
  if (keys.empty()) return;
  const std::vector<uint64_t> sorted = SortedDistinct({keys.begin(), keys.end()});
  // A thousand that pass give the rate to 3%.
  const auto count = static_cast<size_t>(std::min(1000 / rate, 0x1p20));
  const uint64_t dropped = (uint64_t{1} << dropped_bits) - 1;
  const auto add = [&](size_t place, uint64_t low) {
    const Range range = {low, low + (length - 1)};
    const Range seen = {range.low & ~dropped, range.high | dropped};
    if (range.low <= range.high && KeysIn(sorted, place == 0 ? range : seen).empty())
      by_place_[place].push_back(range);
  };
  Random random(1);
  const uint64_t span = sorted.back() - sorted.front();
  for (size_t i = 0; span != 0 && i < count; ++i) add(0, sorted.front() + random.Below(span));
  for (size_t i = 0; i < std::min(count, sorted.size()); ++i) {
    const uint64_t key = sorted[count < sorted.size() ? random.Below(sorted.size()) : i];
    add(1, (key | dropped) + 1);
    add(2, (key & ~dropped) - length);
  }
}

double EmptyRanges::WorstRate(const RangeFilter& filter) const {
  double worst = 0;
  for (const std::vector<Range>& ranges : by_place_) {
    if (!ranges.empty())
      worst = std::max(worst, 1.0 * std::ranges::count(filter.MayHold(ranges), 1) / ranges.size());
  }
  return worst;
}

}  // namespace lb
