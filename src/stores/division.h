// Ways to share one memory budget among the levels of a store.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lb {

inline constexpr std::array<double, 10> kBitsGrid = {0, 0.5, 1, 2, 3, 4, 6, 8, 12, 16};

// One size of one level's filter, and the needless reads or transfers that it leaves.
struct LevelOption {
  uint64_t memory = 0;
  double cost = 0;
};

// For each level, its options.
using Menu = std::vector<std::vector<LevelOption>>;

// An option's index for each level: the least cost within the budget, then the least memory. Empty if nothing
// fits. It is exact but for savings under the share `negligible` of the cost, which bounds the work where
// costs are not whole numbers.
std::vector<size_t> Divide(const Menu& menu, uint64_t budget, double negligible = 0);

// Bits per key from the levels' sizes alone: `step` more for each factor of 4 by which a level is smaller,
// never below 0, and `bits_per_key` on average.
std::vector<double> DivideBySizes(std::span<const size_t> sizes, double bits_per_key, double step);

}  // namespace lb
