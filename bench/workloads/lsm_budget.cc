#include "bench/workloads/lsm_budget.h"

#include <algorithm>
#include <cmath>

#include "stores/division.h"

namespace lb {

std::vector<double> BestBitsByLevel(const std::vector<LsmLevel>& levels, double bits_per_key,
                                    const std::function<double(const LsmLevel&, double bits)>& rate) {
  std::vector<double> choices = {bits_per_key};
  for (int halves = 2; halves <= 2 * std::min(bits_per_key + 16, 64.0); ++halves)
    choices.push_back(halves / 2.0);
  Menu menu;
  uint64_t budget = 0;
  for (const LsmLevel& level : levels) {
    const auto memory = [&](double bits) -> uint64_t {
      return std::llround(bits * level.keys * level.all_files);
    };
    budget += memory(bits_per_key);
    menu.emplace_back();
    for (const double bits : choices) {
      const double wasted = static_cast<double>(level.probes) * rate(level, bits);
      // What cannot be built is priced out of any budget.
      menu.back().push_back({std::isnan(wasted) ? UINT64_MAX / 2 : memory(bits), wasted});
    }
  }
  std::vector<double> bits(levels.size(), bits_per_key);
  std::ranges::transform(Divide(menu, budget, 0.001), bits.begin(),
                         [&](size_t pick) { return choices[pick]; });
  return bits;
}

}  // namespace lb
