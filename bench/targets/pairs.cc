#include "bench/targets/pairs.h"

#include <fmt/format.h>

#include "base/units.h"
#include "bench/harness/cost.h"
#include "bench/harness/measure.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "results/study.h"

namespace lb {

Records PairsTargets(Plan base, const KeySource& source, const Counters& counters) {
  base.filters = {ParseFilter("split-block"), ParseFilter("rocksdb"), ParseFilter("threshold-solved")};
  base.isas = {BestIsa()};
  base.bits_per_key = {10};
  base.pins.kernel = "pairs";
  base.rival_kernel = "single calls";
  Records records;
  for (const auto& [store, least] :
       {std::pair{"lsm:files=250,keys=10k,probes=5", 1.3}, {"lsm:files=2000,keys=100k,probes=5", 2.5}}) {
    base.jobs = ParseJobs("--workload", store);
    CheckPlan(base, source);
    Progress progress(PlanCost(base));
    const auto [rows, status] = Measure(base, source, counters, progress);
    if (status != 0) throw Failure(fmt::format("{} could not be timed with every filter", store));
    for (const std::vector<TimingRow>& ways : Group(All<TimingRow>(rows), &TimingRow::filter)) {
      const TimingRow& pairs = ways.front();
      if (!pairs.tests_keys) continue;
      const std::string what =
          fmt::format("{}: speed of pairs over single calls, in batches of {} reads over {} of filters",
                      pairs.filter, pairs.batch, BytesText(static_cast<double>(pairs.budget_bytes)));
      records.push_back(
          JudgeTarget("pairs", what, TimeRatio(ways.at(1), pairs), AtLeast(least), pairs.noise));
    }
  }
  return records;
}

}  // namespace lb
