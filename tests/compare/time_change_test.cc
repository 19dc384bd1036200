#include <doctest/doctest.h>

#include "base/random.h"
#include "tests/compare/runs.h"

namespace lb {
namespace {

// The row as a machine would have timed it that slows it, and each of the fixed loops, by these factors.
TimingRow OnMachine(double factor, const std::array<double, 3>& loops, TimingRow row) {
  for (double& ns : row.samples) ns *= factor;
  SummarizeSamples(row);
  for (size_t i = 0; i < row.trial_reference_ns.size(); ++i)
    row.trial_reference_ns[i] *= loops.at(i / row.trials);
  return row;
}

Comparison Against10(const TimingRow& b) { return Compared(NewRow("a", 10), b).at(0); }

TEST_CASE("a time's verdict needs its whole interval") {
  const Comparison slower = Against10(NewRow("a", 12));
  CHECK(Word(slower.verdict) == "slower");
  CHECK(slower.ratio.value == doctest::Approx(1.2));
  CHECK(slower.change.value == doctest::Approx(1.2));
  CHECK(Failing({.slower = 0.19}, {slower}) == 1);
  CHECK(Failing({.slower = 0.2}, {slower}) == 0);
  CHECK(Word(Against10(NewRow("a", 8)).verdict) == "faster");
  CHECK(Word(Against10(NewRow("a", 10.1, 0.04)).verdict) == "no difference");
  CHECK(Word(Against10(NewRow("a", 12, 0.4)).verdict) == "inconclusive");
  CHECK(Word(Against10(NewRow("a", 10, 0.5)).verdict) == "inconclusive");
}

TEST_CASE("a result without trials shows only a gross change, and says so") {
  for (const auto make : {NewRow, OldRow}) {
    const auto verdict = [&](double ns) {
      return Word(Compared(OldRow("a", 10), make("a", ns, 0.005)).at(0).verdict);
    };
    CHECK(verdict(10) == "inconclusive");
    CHECK(verdict(14) == "inconclusive");
    CHECK(verdict(16) == "slower");
    CHECK(verdict(6) == "faster");
  }
  const auto warnings = ComparisonWarnings({RunOf(OldRow("a", 1))}, {RunOf(NewRow("a", 1))});
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with("run A has times without trials, which cannot be judged closely"));
}

TEST_CASE("drift is no change, and hides none") {
  for (const double drift : {0.8, 1.3}) {
    CHECK(Word(Against10(OnMachine(drift, {drift, drift, drift}, NewRow("a", 10))).verdict) ==
          "no difference");
    const Comparison slowed = Against10(OnMachine(drift, {drift, drift, drift}, NewRow("a", 12.5)));
    CHECK(Word(slowed.verdict) == "slower");
    CHECK(slowed.change.value == doctest::Approx(1.25));
    CHECK(slowed.drift.value == doctest::Approx(drift));
  }
}

TEST_CASE("where only one fixed loop moved, a row that moved no further is inconclusive") {
  const Comparison row = Against10(OnMachine(1.4, {1, 1.7, 1}, NewRow("a", 10)));
  CHECK(Word(row.verdict) == "inconclusive");
  CHECK(ComparisonText({row}).find("may take 1.00 to 1.70 times as long") != std::string::npos);
  CHECK(Word(Against10(OnMachine(1.4, {1, 1.7, 1}, NewRow("a", 14))).verdict) == "slower");
}

TEST_CASE("several results a side pool their trials") {
  const auto side = [](const std::vector<double>& times) {
    Side runs;
    for (const double ns : times) runs.push_back(RunOf(NewRow("a", ns, 0.4)));
    return runs;
  };
  CHECK(Word(Compare(side({10}), side({12.5})).at(0).verdict) == "inconclusive");
  CHECK(Word(Compare(side({10, 10.1, 9.9, 10}), side({12.5, 12.4, 12.6, 12.5})).at(0).verdict) == "slower");
  const Comparison row = Compare(side({10, 30, 11}), side({12})).at(0);
  CHECK(row.ns_a == doctest::Approx(11));
  CHECK(row.results_a == 3);
}

TEST_CASE("unchanged rows whose trials scatter are seldom flagged, and slowed ones are") {
  Random random(1);
  const auto luck = [&] {
    return 1 + 0.06 * (random.Fraction() + random.Fraction() + random.Fraction() - 1.5);
  };
  const auto run = [&](double ns) {
    const double drift = 1 + 0.2 * random.Fraction();
    Rows rows;
    while (rows.size() < 400) {
      TimingRow& row = rows.emplace_back(NewRow(std::to_string(rows.size()), ns, 0));
      for (auto* times : {&row.trial_ns, &row.trial_reference_ns}) {
        for (double& time : *times) time *= drift * luck();
      }
    }
    return rows;
  };
  const Comparisons same = Compared(run(10), run(10));
  CHECK(Called(same, "slower") + Called(same, "faster") <= 8);
  CHECK(Called(Compared(run(10), run(11.2)), "slower") >= 380);
}

TEST_CASE("the interval of a ratio across runs covers the true ratio 95 times in 100, or a little more") {
  Random random(1);
  const auto run = [&](double ns) {
    std::vector<double> samples(21);
    for (double& sample : samples) sample = ns * (1 - 0.1 * std::log(1 - random.Fraction()));
    return Median(samples);
  };
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Estimate b = run(3);
    covered += IndependentRatio(b, run(2)).Excludes(1.5) ? 0 : 1;
  }
  CHECK(covered >= 1900);
  CHECK(covered < 1990);
}

}  // namespace
}  // namespace lb
