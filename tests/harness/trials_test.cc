// The harness's statistics, on simulated times with a known effect and a known spread.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "base/progress.h"
#include "bench/harness/harness.h"
#include "results/verdict.h"

namespace lb {
namespace {

// Spreads are standard deviations of logarithms.
struct SimulatedMachine {
  double between_trials = 0.02;  // of each candidate on its own: its pages and tuning
  double between_rounds = 0.003;
  double disturbed_share = 0.05;  // of repetitions, which take half as long again
  Random random{1};

  double Factor(double spread) {
    return std::exp(spread * 2 * (random.Fraction() + random.Fraction() + random.Fraction() - 1.5));
  }

  // The time of a candidate that takes `effect` times as long as another, over that one's.
  std::pair<Estimate, uint64_t> Ratio(double effect, std::optional<double> limit = std::nullopt) {
    static const Counters counters;
    double drift = 1;
    const auto taking = [&](double ns) {
      return Candidate("", [&, ns] {
        drift = Factor(0.2);
        return Variants{{.ops = ns * Factor(between_trials), .check = [] {}}};
      });
    };
    Case simulated = {.sets = {{{taking(effect), taking(1)}}}, .simulate = [&](const Workload& work) {
                        return work.ops * drift * Factor(between_rounds) *
                               (random.Fraction() < disturbed_share ? 1.5 : 1);
                      }};
    const auto ratio = [](const std::vector<Measurements>& sets) {
      return TimeRatio(sets[0][0], sets[0][1]);
    };
    if (limit)
      simulated.unclear = [&](const auto& sets) {
        return Judge(ratio(sets), AtMost(*limit)) == Verdict::kUnclear;
      };
    TimedCase timed(simulated, counters);
    while (!timed.Finished()) timed.RunTrial();
    return {ratio(timed.Rows()), timed.Rows()[0][0].trials};
  }
};

TEST_CASE("a ratio's interval holds the truth 95 times in 100, though trials differ far more than rounds") {
  SimulatedMachine machine;
  int held = 0;
  std::vector<double> reaches;
  for (int run = 0; run < 1000; ++run) {
    const Estimate ratio = machine.Ratio(1.3).first;
    held += !ratio.Excludes(1.3);
    reaches.push_back(ratio.Spread());
  }
  CHECK(held >= 945);
  CHECK(held <= 985);
  // The drift that the candidates share is ten times their own spread, and must cancel.
  CHECK(Median(reaches).value < 0.04);
}

TEST_CASE("added trials find a small change, and keep the error rate at the limit itself") {
  SimulatedMachine machine;
  const auto verdicts = [&](double effect, int runs) {
    std::map<Verdict, int> counts;
    for (int run = 0; run < runs; ++run) ++counts[Judge(machine.Ratio(effect, 1.05).first, AtMost(1.05))];
    return counts;
  };
  CHECK(verdicts(1.1, 200)[Verdict::kFails] >= 198);
  CHECK(verdicts(1, 200)[Verdict::kHolds] >= 198);
  CHECK(verdicts(1.05, 500)[Verdict::kUnclear] >= 475);
  CHECK(machine.Ratio(2, 1.05).second == Schedule().trials);
  machine.between_trials = 0;
  machine.between_rounds = 0.1;
  CHECK(machine.Ratio(1.05, 1.05).second == 4 * Schedule().trials);
}

TEST_CASE("twins that differ are reported") {
  const auto taking = [](const char* name, double ns) {
    return Workload{.row = {.filter = name}, .ops = ns, .check = [] {}};
  };
  const Counters counters;
  TimedCase timed({.sets = {{{taking("unlike", 1)}, taking("unlike", 1.05)},
                            {{taking("alike", 1)}, taking("alike", 1.005)}},
                   .simulate = [](const Workload& work) { return work.ops; }},
                  counters);
  while (!timed.Finished()) timed.RunTrial();
  const auto warned = [](const char* start) {
    return std::ranges::any_of(Warnings(), [&](const std::string& text) { return text.starts_with(start); });
  };
  CHECK(warned("a second copy of unlike took 1.05 times"));
  CHECK_FALSE(warned("a second copy of alike"));
}

}  // namespace
}  // namespace lb
