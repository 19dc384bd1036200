#include "bench/studies/range/study.h"

#include <future>

#include "base/progress.h"

namespace lb {

void RunRangeStudy(const RangeStudy& study, const std::function<void(Records)>& sink) {
  if (study.keys != kPublishedKeys && study.claims) {
    Warn("the essay's figures are for 1Mi keys, so at another size their verdicts are only a guide");
  }
  RangeExperiment experiment(study.timer.schedule.seed, study.keys);
  Progress progress(8 * study.claims + 2 * study.layouts + 3 * study.timing + 2 * study.scaling);
  // It fills stores of its own, and nothing is being timed yet.
  std::future<Records> layouts;
  if (study.layouts) layouts = std::async(std::launch::async, LayoutRecords, std::cref(experiment));
  if (study.claims) {
    progress.Show("the published claims");
    sink(RangeClaimRecords(experiment));
    for (const RangeLayout layout : {RangeLayout::kClassic, RangeLayout::kCacheLine})
      sink(BudgetRecords(experiment.Full(layout), LayoutName(layout)));
    sink(SizeRuleRecords(experiment, BestSizeStep(experiment)));
    sink(LevelCharts(experiment.Full(), experiment.Full().Fitted(kPublishedBudget), 16));
    progress.Advance(8);
  }
  if (study.layouts) {
    progress.Show("other keys and queries, and Grafite");
    sink(layouts.get());
    progress.Advance(2);
  }
  study.pin();
  if (study.timing) {
    progress.Show("lines and nanoseconds per query");
    sink(LookupCostRecords(experiment, study.timer));
    progress.Advance(3);
  }
  if (study.scaling) {
    progress.Show("ten times the keys");
    sink(ScalingRecords(study.keys, study.timer));
    progress.Advance(2);
  }
}

}  // namespace lb
