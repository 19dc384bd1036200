#include <doctest/doctest.h>

#include "bench/studies/growth/study.h"
#include "keys/generated.h"

namespace lb::growth {

TEST_CASE("an incremental rebuild's peak rate is set by the inserts that it lasts") {
  const std::vector<uint64_t> keys = PresentKeys(1, 25000);
  const std::vector<uint64_t> absent = AbsentKeys(1, 100);
  const auto peak = [&](GrowthPolicy policy, uint64_t copies) {
    return Grow(Setting{}.Incremental(policy, copies), {keys}, {absent}, Detail::kEveryKey)
        .every_key.peak_rate;
  };
  for (const uint64_t c : {1, 2, 3, 8}) {
    const double due = 0.01 * (1 + 1.0 / c);
    CHECK(std::abs(peak(GrowthPolicy::kDualWrite, c) - due) < 1e-5);
    CHECK(std::abs(peak(GrowthPolicy::kCatchUp, c + 1) - due) < 1e-5);
  }
}

TEST_CASE("a filter that lacks a key is caught") {
  const std::vector<uint64_t> keys = PresentKeys(1, 5000);
  const History history = Grow(Setting{}.Reserve(), Keys{keys}.Slice(0, 4999), {});
  CHECK_NOTHROW(RequireHeld(*history.filter, history.held));
  CHECK_THROWS_WITH_AS(RequireHeld(*history.filter, {keys}), doctest::Contains("got a no"), Failure);
}

TEST_CASE("a pause is charged for the reads of one insert, not of its whole group") {
  const std::vector<uint64_t> keys = PresentKeys(1, 8000);
  const InsertRun runs[] = {{Setting{}.Incremental(GrowthPolicy::kDualWrite, 2), {keys}},
                            {Setting{}.OnRate(), {keys}}};
  const std::vector<InsertTimes> times = TimeInserts(runs, {.read_ns = 1e12});
  REQUIRE(times[0].pauses.size() >= 3);
  CHECK(std::round(times[0].charged_pauses[0] / 1e12) == 2);
  CHECK(std::round(times[1].charged_pauses[0] / 1e12) == 5242);
}

TEST_CASE("a pick is no stronger than the intervals") {
  const std::vector<uint64_t> keys = PresentKeys(1, 5000);
  // Two copies of one design, so that only the times given tell them apart.
  const auto answer = [&](Estimate lookup, Estimate insert) {
    std::vector<TimedGrowth> options(2);
    for (TimedGrowth& option : options) {
      GrowthPlan plan = Setting{}.Reserve();
      const bool first = &option == options.data();
      plan.name = first ? "slow" : "fast";
      option.history = Grow(plan, {keys}, {});
      option.lookup.ns = first ? lookup : Estimate{10, 9.9, 10.1};
      option.insert.ns = first ? insert : Exact(100);
    }
    const std::vector<AdviceRow> ranked =
        All<AdviceRow>(RankGrowths(options, {.rate = 0.01, .lookups_per_key = 100, .growth = 2.5}, 0));
    CHECK(ranked.at(0).policy == "fast");
    return ranked.at(1).standing;
  };
  CHECK(answer({12, 11.9, 12.1}, Exact(100)) == Standing::kDearer);
  CHECK(answer({12, 10, 14}, Exact(100)) == Standing::kTie);
  CHECK(answer({10, 9.9, 10.1}, {300, 290, 310}) == Standing::kDearer);
  CHECK(answer({10, 9.9, 10.1}, {300, 100, 900}) == Standing::kTie);
}

}  // namespace lb::growth
