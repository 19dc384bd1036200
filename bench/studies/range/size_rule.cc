// The essay's open question: can the levels' sizes alone set the division?
#include <fmt/format.h>

#include <algorithm>

#include "bench/studies/range/study.h"

namespace lb {
namespace {

void AddStepSweep(RangeExperiment& experiment, Records& records) {
  records.push_back(StoredChart{"range.sizes", kRangeTopic, "Dividing by the levels' sizes alone", "lines",
                                "s: more bits a key for a level 4 times smaller", "saving captured, %"});
  for (const double fill : kFills) {
    for (const double step : kSizeSteps) {
      TableRow row = {.topic = kRangeTopic,
                      .table = "The size rule at each s: share captured (classic, 2 bits a key, first seed)",
                      .role = kDetailRole};
      row.Add("fill", fill).Add("s", step);
      Split split;
      for (const Arrival arrival : kArrivals) {
        split = experiment.At(arrival, fill).BySizes(kPublishedBudget, step);
        row.Add(ArrivalName(arrival), split.Captured());
        if (fill == 0.25 || fill == 0.75) continue;  // six lines are enough for one chart
        records.push_back(StoredPoint{"range.sizes",
                                      fmt::format("{}, {:g}% full", ArrivalName(arrival), 100 * fill),
                                      step,
                                      {100 * split.Captured()}});
      }
      records.push_back(row.Add("bits_by_level", BitsByLevel(split)));
    }
  }
}

}  // namespace

double BestSizeStep(RangeExperiment& experiment) {
  return std::ranges::max(kSizeSteps, {}, [&](double step) {
    double captured = 0;
    for (const Arrival arrival : kArrivals) {
      for (const double fill : kFills) {
        captured += experiment.At(arrival, fill).BySizes(kPublishedBudget, step).CapturedInFitting();
      }
    }
    return captured;
  });
}

Records SizeRuleRecords(RangeExperiment& experiment, double step) {
  Records records = {StoredChart{"range.fill", kRangeTopic, "The saving captured as the store fills", "lines",
                                 "share of the keys inserted", "saving captured, %"}};
  std::vector<double> over_fitted;
  std::vector<double> over_even;
  for (const Arrival arrival : kArrivals) {
    for (const double fill : kFills) {
      StoreFit& fit = experiment.At(arrival, fill);
      TableRow row = {kRangeTopic, "Through the fill: share captured (classic, 2 bits a key, first seed)"};
      row.Add("arrival", ArrivalName(arrival)).Add("fill", fill);
      const auto add = [&](const char* name, const Split& split) {
        row.Add(name, split.Captured());
        records.push_back(StoredPoint{
            "range.fill", fmt::format("{}, {}", name, ArrivalName(arrival)), fill, {100 * split.Captured()}});
        return 100 * split.Captured();
      };
      const Split fitted = fit.Fitted(kPublishedBudget);
      const Split by_sizes = fit.BySizes(kPublishedBudget, step);
      over_even.push_back(100 * by_sizes.Captured() - add("even", fit.Even(kPublishedBudget)));
      over_fitted.push_back(100 * by_sizes.Captured() - add("fitted", fitted));
      add("by_sizes", by_sizes);
      records.push_back(
          row.Add("fitted_bits", BitsByLevel(fitted)).Add("by_sizes_bits", BitsByLevel(by_sizes)));
    }
  }
  AddStepSweep(experiment, records);
  records.push_back(Finding{
      kRangeTopic,
      fmt::format(
          "Can the levels' sizes alone set the division? With one s = {:g} for both orders and the whole "
          "fill, "
          "the rule captures from {:+.1f} to {:+.1f} points against the fitted division, and from {:+.1f} to "
          "{:+.1f} against the even split (first seed). Only the division is blind to the workload: s and "
          "the "
          "prefix lengths are still chosen on the fitting queries.",
          step, std::ranges::min(over_fitted), std::ranges::max(over_fitted), std::ranges::min(over_even),
          std::ranges::max(over_even))});
  return records;
}

}  // namespace lb
