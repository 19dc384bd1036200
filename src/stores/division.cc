#include "stores/division.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lb {

// Level by level, keeps the divisions that no other matches in both memory and cost. Whole-bit fingerprints
// make costs fall in steps, where equal slopes would not find the best.
std::vector<size_t> Divide(const Menu& menu, uint64_t budget, double negligible) {
  struct Division : LevelOption {
    std::vector<size_t> picks;
  };
  std::vector<Division> frontier(1);
  for (const std::vector<LevelOption>& options : menu) {
    std::vector<Division> longer;
    for (const Division& before : frontier) {
      for (size_t pick = 0; pick < options.size(); ++pick) {
        const LevelOption total = {before.memory + options[pick].memory, before.cost + options[pick].cost};
        if (total.memory <= budget) longer.emplace_back(Division{total, before.picks}).picks.push_back(pick);
      }
    }
    std::ranges::stable_sort(longer, {}, [](const Division& one) { return std::pair(one.memory, one.cost); });
    frontier.clear();
    for (Division& next : longer) {
      if (frontier.empty() || next.cost < (1 - negligible) * frontier.back().cost)
        frontier.push_back(std::move(next));
    }
  }
  return frontier.empty() ? std::vector<size_t>() : frontier.back().picks;
}

std::vector<double> DivideBySizes(std::span<const size_t> sizes, double bits_per_key, double step) {
  const auto bonus = [&](size_t size) { return step * std::log2(1.0 * sizes.back() / size) / 2; };
  double budget = 0;
  for (const size_t size : sizes) budget += bits_per_key * size;
  // The memory spent is convex and piecewise linear in the base, so the base is the least of those that
  // would spend the budget on the smallest level, on the smallest two, and so on.
  std::vector<size_t> rising(sizes.begin(), sizes.end());
  std::sort(rising.begin(), rising.end());
  double base = INFINITY;
  double keys = 0;
  for (const size_t size : rising) {
    keys += size;
    budget -= bonus(size) * size;
    base = std::min(base, budget / keys);
  }
  std::vector<double> bits;
  for (const size_t size : sizes) bits.push_back(std::max(0.0, base + bonus(size)));
  return bits;
}

}  // namespace lb
