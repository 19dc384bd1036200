// For Filter::RateByContents, in the filters that hold fingerprints.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lb {

// The mean of `count_in(i)` over the first of `cells`: enough of them for an error of about half a percent.
template <class Count>
double MeanOfFirstCells(uint64_t cells, Count count_in) {
  constexpr uint64_t kEnough = 1 << 16;
  constexpr uint64_t kMostCells = 1 << 22;
  double sum = 0;
  uint64_t cell = 0;
  for (; cell < std::min(cells, kMostCells) && sum < kEnough; ++cell) sum += count_in(cell);
  return sum / cell;
}

}  // namespace lb
