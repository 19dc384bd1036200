// The study of the essay "One bit a key, divided": range filters on a levelled store.
#pragma once

#include "bench/studies/range/experiment.h"
#include "bench/studies/range/timing.h"
#include "results/study.h"
#include "results/tables.h"

namespace lb {

struct RangeStudy {
  size_t keys = kPublishedKeys;
  bool claims = true;
  bool layouts = true;
  bool timing = true;
  bool scaling = true;
  RangeTimer timer;           // its rounds' seed is the study's
  std::function<void()> pin;  // the thread, once the parts that use several have ended
};

// Hands over each part's records as it ends. The functions below make them.
void RunRangeStudy(const RangeStudy& study, const std::function<void(Records)>& sink);

// Every published figure with the essay's prefix lengths, over eight seeds from this experiment's on; and
// what its own, wider, lengths change.
Records RangeClaimRecords(RangeExperiment& wider);

// The essay's open question: can the levels' sizes alone set the division? A level gains `step` bits per key
// for each factor of 4 by which it is smaller. The best step captures most of the fitting queries' saving, on
// average over both orders and the whole fill.
inline constexpr std::array<double, 10> kSizeSteps = {0, 1, 2, 3, 4, 5, 6, 8, 12, 16};
double BestSizeStep(RangeExperiment& experiment);
Records SizeRuleRecords(RangeExperiment& experiment, double step);

// The saving against the budget.
Records BudgetRecords(StoreFit& fit, const std::string& name);
// For charts of each level's curve, up to `most_bits` a key in all, and of a split's memory beside the keys.
Records LevelCharts(StoreFit& fit, const Split& split, double most_bits);

// Keys and queries that the essay did not try, and Grafite beside the prefix layouts.
Records LayoutRecords(const RangeExperiment& experiment);

// What the essay took as free: a lookup's time and cache lines. Throws Failure if a kernel or its trace is
// wrong.
Records LookupCostRecords(RangeExperiment& experiment, const RangeTimer& timer);

// The time and memory that filling a store and dividing its budget take, at about `keys` and ten times as
// many.
Records ScalingRecords(size_t keys, const RangeTimer& timer);

inline constexpr const char* kRangeTopic = "range";

// The top level first, to two decimals.
inline std::vector<double> BitsByLevel(const Split& split) {
  std::vector<double> bits;
  for (const LevelOutcome& level : split.levels)
    bits.push_back(std::round(level.setting.bits_per_key * 100) / 100);
  return bits;
}

SplitRow RowOf(const char* table, const char* division, const Split& split);
// With `key_bits` it has the prefixes' lengths.
RangeLevelRow RowOf(const char* table, const LevelOutcome& level, int key_bits = 0);

}  // namespace lb
