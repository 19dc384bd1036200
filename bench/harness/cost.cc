#include "bench/harness/cost.h"

#include <algorithm>

namespace lb {

Schedule ScheduleOf(const PlanStep& step, bool builds) {
  Schedule schedule;
  // Short repetitions are not worth a long preparation.
  if (builds || step.scale.bytes > 16 << 20) schedule = {.rounds = 3, .seconds = 0.002};
  if (builds && step.scale.keys > 1 << 20)
    schedule = {.trials = step.scale.keys <= 1 << 24 ? 9 : 3, .rounds = 1};
  schedule.trials = step.plan.trials.value_or(schedule.trials);
  schedule.rounds = step.plan.repetitions.value_or(schedule.rounds);
  return schedule;
}

double BuildCost(const FilterSpec& spec, Scale scale) {
  const double ns_per_key = spec.design->tests_keys ? 8 + 2 * spec.design->build_bytes_per_key : 0;
  return 1e6 + 0.5 * static_cast<double>(scale.bytes) + ns_per_key * static_cast<double>(scale.keys);
}

double TimingCost(const PlanStep& step) {
  const auto& [plan, job, scale] = step;
  const bool builds = job->kind->builds_every_round;
  const Schedule schedule = ScheduleOf(step, builds);
  const auto times = [&](WorkloadKind::Part list, size_t length) {
    return step.job->kind->Uses(list) ? static_cast<double>(std::max<size_t>(length, 1)) : 1;
  };
  constexpr double kTuningNs = 2e7;
  double per_trial = 0;
  for (const FilterSpec& spec : plan.filters) {
    const double one = builds ? BuildCost(spec, scale) * schedule.rounds
                              : kTuningNs + 3e9 * schedule.seconds * schedule.rounds + 0.3 * scale.bytes;
    per_trial +=
        one * static_cast<double>((spec.design->own_isa ? 1 : plan.isas.size()) + (&spec == &Twin(plan)));
  }
  return per_trial * schedule.trials * times(WorkloadKind::kModes, plan.modes.size()) *
         times(WorkloadKind::kBatches, plan.batches.size()) *
         times(WorkloadKind::kHitRates, plan.hit_rates.size()) *
         times(WorkloadKind::kThreads, plan.threads.size()) * times(WorkloadKind::kLoads, plan.loads.size());
}

double PlanCost(const Plan& plan) {
  double cost = 0;
  for (const PlanStep& step : StepsOf(plan)) {
    if (step.plan.filters.empty()) continue;
    cost += TimingCost(step);
    if (step.job->kind->builds_every_round) continue;
    for (const FilterSpec& spec : step.plan.filters) cost += BuildCost(spec, step.scale);
    cost += BuildCost(Twin(step.plan), step.scale);
  }
  return cost;
}

}  // namespace lb
