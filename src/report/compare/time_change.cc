#include "report/compare/time_change.h"

#include <algorithm>

namespace lb {
namespace {

constexpr size_t kFixedLoops = 3;

// Over all the trials of one side. `figure` has the row's times and the loop's, in each trial of one result.
template <class Figure>
Estimate OverTrials(const std::vector<ComparedRow>& runs, size_t loop, Figure figure) {
  std::vector<double> all;
  for (const ComparedRow& run : runs) {
    const size_t trials = run.trial_ns.size();
    const std::span loop_ns = std::span(run.trial_reference_ns).subspan(loop * trials, trials);
    std::ranges::copy(figure(run.trial_ns, loop_ns), std::back_inserter(all));
  }
  return Median(all);
}

// From the least of the intervals to the most.
Estimate Spanning(const std::vector<Estimate>& estimates) {
  std::vector<double> values(estimates.size());
  std::ranges::transform(estimates, values.begin(), &Estimate::value);
  return {Median(values).value, std::ranges::min(estimates, {}, &Estimate::low).low,
          std::ranges::max(estimates, {}, &Estimate::high).high};
}

Estimate TimeOfSide(const std::vector<ComparedRow>& runs) {
  std::vector<Estimate> times(runs.size());
  std::ranges::transform(runs, times.begin(), &ComparedRow::ns);
  return Spanning(times);
}

}  // namespace

bool HasTrials(const TimingRow& row) {
  return !row.trial_ns.empty() && row.trial_reference_ns.size() == kFixedLoops * row.trial_ns.size();
}

TimeChange ChangeBetweenRuns(const Match& match) {
  if (!std::ranges::all_of(match.a, HasTrials) || !std::ranges::all_of(match.b, HasTrials)) {
    const auto [ratio, low, high] = IndependentRatio(TimeOfSide(match.b), TimeOfSide(match.a));
    return {{ratio, std::min(low, ratio / kReachWithoutTrials), std::max(high, ratio * kReachWithoutTrials)},
            {},
            "median"};
  }
  // The machine moves each fixed loop in its own way, and a kernel is some blend of them. So the row is set
  // against each, trial by trial, and has changed only as far as it has against all.
  std::vector<Estimate> changes;
  std::vector<Estimate> drifts;
  for (size_t loop = 0; loop < kFixedLoops; ++loop) {
    const auto ratio = [&](auto figure) {
      return IndependentRatio(OverTrials(match.b, loop, figure), OverTrials(match.a, loop, figure));
    };
    changes.push_back(ratio(Quotients));
    drifts.push_back(Exact(ratio([](auto& /*row_ns*/, auto loop_ns) { return loop_ns; }).value));
  }
  return {Spanning(changes), Spanning(drifts), "trials"};
}

}  // namespace lb
