// What the growth study is run at, and its designs. The defaults are the published ones.
#pragma once

#include "stores/growth.h"

namespace lb::growth {

inline constexpr uint64_t kPublishedKeys = 2'000'000;
inline constexpr uint64_t kAbsentKeys = 20'000;
inline constexpr uint64_t kLeastForecast = 10;
// Below this the reserve's remainders would be over 32 bits; above that a table could start with none.
inline constexpr double kLeastRate = 1e-6;
inline constexpr double kMostRate = 0.1;
// Three quarters of the most slots.
inline constexpr uint64_t kMostKeys = kMaxQuotientSlots / 4 * 3;

struct Setting {
  uint64_t forecast = 2000;
  double rate = 0.01;
  double ceiling = 0.02;  // of the loose and the incremental rebuilds
  uint64_t seed = 1;
  Isa isa = BestIsa();
  Pages pages = Pages::kHuge;

  // The published setting, on this seed, instruction set and pages.
  Setting Published() const { return {.seed = seed, .isa = isa, .pages = pages}; }

  GrowthPlan Reserve() const { return Plan("reserve", GrowthPolicy::kReserve, 10, 1); }
  GrowthPlan OnRate() const { return Plan("rebuild", GrowthPolicy::kRebuild, 1, rate); }
  GrowthPlan Loose() const { return Plan("rebuild at ceiling", GrowthPolicy::kRebuild, 1, ceiling); }
  GrowthPlan AtDeath() const { return Plan("rebuild when full", GrowthPolicy::kRebuild, 0, 1); }
  // With the shortest entries that keep the rate up to `keys` keys.
  GrowthPlan Aged(uint64_t keys) const;
  GrowthPlan Stack(StackLayers layers = StackLayers::kClassic) const;
  GrowthPlan Incremental(GrowthPolicy policy, uint64_t copies, bool presized = false) const;
  // With one copy an insert more than just finishes.
  GrowthPlan Incremental(GrowthPolicy policy) const;

 private:
  GrowthPlan Plan(std::string name, GrowthPolicy policy, int reserved_bits, double most_rate) const;
};

// The `--filter` that has the plan's layout.
std::string LayoutOf(const GrowthPlan& plan);

}  // namespace lb::growth
