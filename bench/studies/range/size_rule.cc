// The essay's open question: can the levels' sizes alone set the division?
#include <fmt/format.h>

#include <algorithm>

#include "bench/studies/range/study.h"

namespace lb {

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
  Records records;
  std::vector<double> over_fitted;
  std::vector<double> over_even;
  for (const Arrival arrival : kArrivals) {
    for (const double fill : kFills) {
      StoreFit& fit = experiment.At(arrival, fill);
      const auto add = [&](const char* table, const char* division, const Split& split,
                           double own_step = NAN) {
        SplitRow row = RowOf(table, division, split);
        std::tie(row.workload, row.budget, row.fill, row.step) =
            std::tuple(ArrivalName(arrival), kPublishedBudget, fill, own_step);
        records.push_back(row);
        return 100 * row.captured;
      };
      const double by_sizes = add("fill", "by sizes", fit.BySizes(kPublishedBudget, step), step);
      over_even.push_back(by_sizes - add("fill", "even", fit.Even(kPublishedBudget)));
      over_fitted.push_back(by_sizes - add("fill", "fitted", fit.Fitted(kPublishedBudget)));
      for (const double any : kSizeSteps) add("steps", "by sizes", fit.BySizes(kPublishedBudget, any), any);
    }
  }
  records.push_back(Finding{kRangeTopic,
                            fmt::format("Can the levels' sizes alone set the division? With {:g} more bits "
                                        "per key for a level 4 times smaller, in both orders and "
                                        "through the whole fill, the rule captures from {:+.1f} to {:+.1f} "
                                        "points against the fitted division, and from {:+.1f} to "
                                        "{:+.1f} against the even split (first seed). That step and the "
                                        "prefix lengths are still chosen on the fitting queries.",
                                        step, std::ranges::min(over_fitted), std::ranges::max(over_fitted),
                                        std::ranges::min(over_even), std::ranges::max(over_even)),
                            kAnswerRole});
  return records;
}

}  // namespace lb
