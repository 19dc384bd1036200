// Ranges that hold no key, to count a range filter's rate where its users' queries fall. Not installed.
#pragma once

#include <array>

#include "filters/range/range_filter.h"

namespace lb {

class EmptyRanges {
 public:
  // Enough ranges of `length` integers to measure about `rate`. `dropped_bits` are the filter's.
  EmptyRanges(std::span<const uint64_t> keys, uint64_t length, double rate, int dropped_bits);

  // The share that passes, in the place where that is highest.
  double WorstRate(const RangeFilter& filter) const;

 private:
  // Anywhere from the least key to the greatest, just after a key, and just before one.
  std::array<std::vector<Range>, 3> by_place_;
};

}  // namespace lb
