// The deciding functions, and the words drawn from their records, on made-up rows with no clock.
#include <doctest/doctest.h>

#include <fmt/format.h>
#include <algorithm>

#include "bench/advice/decision.h"
#include "bench/advice/sizing.h"
#include "bench/workloads/lsm_budget.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "report/report.h"
#include "results/machine.h"
#include "tests/harness/made_up_rows.h"

namespace lb {
namespace {

using Candidates = std::vector<AdviceRow>;

// Its time is known to 1%.
AdviceRow MadeUpCandidate(const std::string& filter, double ns, double fpr, double bits = 16,
                          const char* isa = "avx2") {
  AdviceRow row = {MadeUpRow(filter, isa, ns, fpr)};
  row.allowed_bits = row.bits_per_key = bits;
  row.budget_bytes = row.bytes = BudgetAt(row.keys, bits);
  return row;
}

// Their totals cross at a miss cost of 1 µs and of 20 µs.
Candidates ThreeCandidates() {
  return {MadeUpCandidate("quick", 2, 0.01), MadeUpCandidate("middle", 15, 0.001),
          MadeUpCandidate("middle", 11, 0.001, 16, "avx512"), MadeUpCandidate("exact", 29, 0.0001)};
}

// As each was sized for a rate of 0.1%.
Candidates SizedForARate() {
  return {MadeUpCandidate("fuse", 4, 0.000015, 18), MadeUpCandidate("ribbon", 9, 0.00098, 10.6),
          MadeUpCandidate("solved", 7, 0.00098, 10.8), MadeUpCandidate("sectored", 2, 0.00099, 15.9)};
}

Question Costing(double miss_ns, const char* baseline = "") {
  return {.keys = 1000, .memory_bytes = 2000, .miss_ns = miss_ns, .baseline = baseline};
}

Candidates Ranking(const Question& question, const Candidates& rows = ThreeCandidates()) {
  return All<AdviceRow>(AdviceRecords(Ranked(rows, question), question));
}

Results ResultsOf(const Question& question, const Candidates& rows, const Records& more = {}) {
  Results results = {Machine{.version = "1.2.3"}, AdviceRecords(Ranked(rows, question), question)};
  results.records.insert(results.records.end(), more.begin(), more.end());
  return results;
}

// The terminal's text, on one line with single spaces.
std::string Said(const Question& question, const Candidates& rows = ThreeCandidates(),
                 const Records& more = {}) {
  std::string text = ToTerminal(ResultsOf(question, rows, more));
  std::ranges::replace(text, '\n', ' ');
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             text.end());
  return text;
}

void CheckSays(const std::string& text, const std::string& words) {
  CHECK_MESSAGE(text.find(words) != std::string::npos, words, " is not in: ", text);
}

TEST_CASE("candidates rank by time plus the cost of their false positives, on their best instruction set") {
  const Candidates ranked = Ranking(Costing(10000));
  REQUIRE(ranked.size() == 4);
  CHECK(ranked[0].filter == "middle");
  CHECK(ranked[0].isa == "avx512");
  CHECK(ranked[0].total.value == doctest::Approx(21));
  CHECK(ranked[1].total.value == doctest::Approx(30));
  CHECK(ranked[1].over_pick.value == doctest::Approx(30.0 / 21));
  CHECK(ranked[2].total.value == doctest::Approx(102));
  CHECK(ranked[3].filter == "none");
  CHECK(ranked[3].total.value == 10000);
  Candidates half_hits = ThreeCandidates();
  for (AdviceRow& row : half_hits) row.hit_rate = 0.5;
  CHECK(Ranking(Costing(10000), half_hits).at(0).total.value == doctest::Approx(16));
}

TEST_CASE("a build and its store reads are shared among the lookups, and counted reads replace the rate") {
  AdviceRow row = MadeUpCandidate("a", 11, 0.001);
  row.build = Exact(1000);
  CHECK(Priced(row, {.miss_ns = 10000}).total.value == doctest::Approx(21));
  CHECK(Priced(row, {.miss_ns = 10000, .lookups_per_key = 1000}).total.value == doctest::Approx(22));
  row.reads_per_key = 2;
  CHECK(Priced(row, {.lookups_per_key = 1000, .read_ns = 1500}).total.value == doctest::Approx(15));
  row.wasted_reads = Exact(0.005);
  CHECK(Priced(row, {.miss_ns = 10000}).total.value == doctest::Approx(61));
}

TEST_CASE("with a rate and a miss cost, no candidate wins by memory that the others were denied") {
  const Question question = {.keys = 1000, .rate = 0.001, .miss_ns = 80000};
  const Candidates ranked = Ranking(question, SizedForARate());
  CHECK(ranked[0].filter == "ribbon");
  for (const AdviceRow& row : std::span(ranked).subspan(1))
    CHECK(row.standing == (row.tests_keys ? Standing::kLarger : Standing::kDearer));
  CheckSays(Said(question, SizedForARate()),
            "Of those that need more, the nearest is solved, at 10.8 bits per key");
}

TEST_CASE("with a rate alone, advice names the fastest and the smallest") {
  Candidates rows = SizedForARate();
  rows.push_back(MadeUpCandidate("word", 1, 0.004, 9));
  rows.back().standing = Standing::kMisses;
  const std::string text = Said({.keys = 1000, .rate = 0.001}, rows);
  CheckSays(text, "Pick sectored in 1988 bytes");
  CheckSays(text, "The smallest that meets the rate is ribbon, at 10.6 bits per key, which costs 4.5");
  CHECK_THROWS_WITH_AS(Ranked({rows.back()}, {.rate = 0.001, .miss_ns = 1}),
                       doctest::Contains("reach --fpr 0.1%"), BadInput);
}

TEST_CASE("a rate is met only by its whole interval, or by the model where too few can be counted") {
  CHECK(MeetsRate({.fpr = {0.00098, 0.00097, 0.00099}}, 0.001));
  CHECK_FALSE(MeetsRate({.fpr = {0.001009, 0.000999, 0.001019}, .fpr_model = 0.000999}, 0.001));
  CHECK_FALSE(MeetsRate({.fpr = {0.000995, 0.000985, 0.001005}, .fpr_model = 0.000995}, 0.001));
  CHECK_FALSE(MeetsRate({.fpr = Rate(0, 1 << 26)}, 1e-9));
  CHECK(MeetsRate({.fpr = Rate(0, 1 << 26), .fpr_model = 9e-10}, 1e-9));
  CHECK_FALSE(MeetsRate({.fpr = Rate(9, 1 << 26), .fpr_model = 9e-10}, 1e-9));
}

TEST_CASE("no false positive seen is not a rate of zero") {
  Candidates rows = {MadeUpCandidate("blocked", 1, 0), MadeUpCandidate("ribbon", 4, 0)};
  for (AdviceRow& row : rows) row.fpr = Rate(0, 100);
  const Candidates ranked = Ranking(Costing(2e6), rows);
  CHECK(ranked[0].total.high > 70000);
  CHECK(ranked[1].standing == Standing::kTie);
  CHECK(Ranking(Costing(0), rows).at(1).standing == Standing::kDearer);
}

TEST_CASE("totals are compared trial by trial, so a slow spell that all share hides nothing") {
  Candidates rows = {MadeUpCandidate("a", 10, 0.001), MadeUpCandidate("b", 11, 0.001)};
  const auto slow_down = [](AdviceRow& row, size_t first) {
    for (size_t i = first; i < row.samples.size(); i += 2) row.samples[i] *= 2;
    SummarizeSamples(row);
  };
  slow_down(rows[0], 1);
  Candidates apart = rows;
  slow_down(rows[1], 1);
  REQUIRE(rows[0].ns.high > rows[1].ns.low);
  CHECK(Ranking(Costing(1000), rows).at(1).standing == Standing::kDearer);
  slow_down(apart[1], 0);
  CHECK(Ranking(Costing(1000), apart).at(1).standing == Standing::kTie);
}

TEST_CASE("the answer to a baseline is switch only where another is surely cheaper") {
  Candidates rows = ThreeCandidates();
  for (AdviceRow& row : rows) {
    row.build = Exact(row.filter == "quick" ? 5 : 20);
    row.build_trial_ns.assign(7, row.build.value);
  }
  rows[2].bytes = 1500;
  const std::string text = Said(Costing(10000, "quick"), rows);
  CheckSays(text, "Switch from quick (linebench 1.2.3; on avx2) to middle, which costs 0.20");
  for (const char* line :
       {"memory 1.95 KiB 1.46 KiB 0.75×", "wasted reads per lookup 0.01 0.001 0.1×",
        "ns per lookup 2.00 [1.98, 2.02] 11.0 [10.9, 11.1] 5.5×", "build ns per key 5 20 4×"})
    CheckSays(text, line);
  CheckSays(Said(Costing(10000, "middle")),
            "Stay with middle (linebench 1.2.3; on avx512): the best of the others, exact, costs 1.4");

  rows[3].fpr = {0.0001, 0.00009, 0.00011};
  REQUIRE(Ranking(Costing(20100), rows).at(0).filter == "exact");
  CHECK(Ranking(Costing(20100, "middle"), rows).at(0).filter == "middle");
  CHECK(SwitchUnclear(rows, Costing(20100, "middle")));
  CHECK_FALSE(SwitchUnclear(rows, Costing(10000, "middle")));
  CHECK_FALSE(SwitchUnclear(rows, Costing(20100, "quick")));
  CheckSays(Said(Costing(20100, "middle"), rows), "we cannot tell that a switch would pay");

  rows[0].standing = Standing::kMisses;
  Question plugged = Costing(0, "quick");
  plugged.rate = 0.005;
  plugged.baseline_version = "Theirs 6.29";
  CheckSays(Said(plugged, rows),
            "Switch from quick (Theirs 6.29; on avx2), whose false-positive rate of 1% misses");
}

TEST_CASE("where false positives have no price, a switch does not buy speed with more of them") {
  CHECK(Ranking(Costing(0)).at(0).filter == "quick");
  CHECK(Ranking(Costing(0, "middle")).at(0).filter == "middle");
  CHECK(Ranking(Costing(0, "middle")).back().standing == Standing::kMisses);
}

TEST_CASE("the choice flips at the miss costs that the advice names") {
  const std::string text = Said(Costing(10000));
  CheckSays(text, "flips to quick if a false positive costs less than about 1 µs");
  CheckSays(text, "flips to exact if a false positive costs more than about 20 µs");
  CheckSays(text, "If a false positive costs less than about 2.02 ns, it is cheaper to use no filter at all");
  for (const auto& [miss_ns, pick] :
       {std::pair{0, "quick"}, {990, "quick"}, {1010, "middle"}, {19900, "middle"}, {20100, "exact"}}) {
    CHECK(Ranking(Costing(miss_ns)).at(0).filter == pick);
  }
}

TEST_CASE("ways to grow are ranked by the same rule, and flip with the cost of a store read") {
  Candidates rows = {MadeUpCandidate("quotient", 7, 0.01, 18), MadeUpCandidate("quotient", 9, 0.01, 28)};
  for (AdviceRow& row : rows) row.build = Exact(100);
  std::tie(rows[0].policy, rows[0].reads_per_key) = std::pair("rebuild", 2);
  std::tie(rows[1].policy, rows[1].reads_per_key) = std::pair("reserve", 0);
  Question question = {.keys = 1000, .rate = 0.01, .lookups_per_key = 100, .growth = 10, .read_ns = 50};
  CheckSays(Said(question, rows), "flips to quotient (reserve) if a store read costs more than about 100 ns");
  question.read_ns = 101;
  CheckSays(Said(question, rows), "Pick quotient (reserve)");
  CheckSays(Said(question, rows), "The smallest that meets the rate is quotient (rebuild)");
}

TEST_CASE("no filter is picked where none pays") {
  CheckSays(Said(Costing(2.0)), "Pick no filter");
  CheckSays(Said(Costing(2.1)), "Pick quick");
  Candidates all_hits = ThreeCandidates();
  for (AdviceRow& row : all_hits) row.hit_rate = 1;
  CheckSays(Said(Costing(1e6), all_hits), "Pick no filter");
  CheckSays(Said(Costing(1e6), all_hits), "at any miss cost");
}

TEST_CASE("the pick stands beside its limits, and the page counts every unstable time that it draws") {
  Candidates rows = ThreeCandidates();
  rows[1].unstable = true;
  CheckSays(Said(Costing(10000), rows), "It takes no inserts");
  CheckSays(Said(Costing(10000), rows), "1 of 4 times unstable");
  const Results results = ResultsOf(Costing(10000), rows);
  const Chart times = ReportPage({&results, 1}).sections.at(1).charts.at(1);
  std::vector<std::string> bars;
  for (const ChartSeries& series : times.series) {
    for (const ChartPoint& point : series.points) bars.push_back(point.label);
  }
  CHECK(bars == Sentences{"middle, avx512", "middle, avx2, unstable", "exact, avx2", "quick, avx2"});
}

TEST_CASE("total cost is drawn against bits per key, with the timed points told from the estimates") {
  const Results results =
      ResultsOf({.rate = 0.001, .miss_ns = 80000}, SizedForARate(), {CostPoint{"ribbon", 18.6, 7.6e-6, 9.6}});
  const ChartSeries ribbon = ReportPage({&results, 1}).sections.at(1).charts.at(0).series.at(0);
  REQUIRE(ribbon.points.size() == 2);
  CHECK(ribbon.points[0].x == 10.6);
  CHECK(ribbon.points[0].y.value == doctest::Approx(87.4));
  CHECK(ribbon.points[0].label == "timed, the pick");
  CHECK(ribbon.points[1].y.value == 9.6);
  CHECK(ribbon.points[1].label.empty());
}

TEST_CASE("AVX-512's worth is a share of the total cost, and older CPUs may want another pick") {
  CheckSays(Said(Costing(10000)), "AVX-512 saves 4 ns per lookup, 16% of the total cost");
  CheckSays(Said(Costing(290000)), "is 50% of the pick's cost, so no instruction set could save more.");
  CheckSays(Said(Costing(10000)), "On avx2 the pick is the same.");
  CheckSays(Said(Costing(1100)), "On avx2 the pick changes to quick.");
  Candidates rows = ThreeCandidates();
  rows[0].fpr = {0.01, 0.0099, 0.0101};
  CheckSays(Said(Costing(1440), rows), "On avx2 the pick ties with quick.");
}

TEST_CASE("a join's answer is the gain, and the hit rate up to which a filter pays") {
  Candidates rows = {MadeUpCandidate("split-block", 4, 0.001), MadeUpCandidate("none", 12, NAN)};
  rows[1].tests_keys = false;
  rows[0].gain = Exact(3);
  rows[0].break_even = {0.61, 0.58, 0.63};
  CheckSays(Said(Costing(0), rows),
            "the gain over no filter is 3×, without its build. It pays up to a hit rate of 61% [58, 63].");
  rows[0].break_even = {NAN, 0, 0.01};
  CheckSays(Said(Costing(0), rows), "It does not pay at a hit rate above 1%.");
}

TEST_CASE("a store too large for the machine keeps as many files as fit, if they outgrow the last cache") {
  constexpr double kRoom = 2e9;
  const KeySource source({});
  const Question question = {.keys = 100'004'000'000};
  const Plan whole = {.isas = {BestIsa()},
                      .jobs = ParseJobs("--workload", "lsm:files=4/100000,keys=1M,probes=4/1")};
  ShortList list = {{ParseFilter("sectored"), 10}, {ParseFilter("blocked"), 10}};
  Plan plan = whole;
  FitToMachine(plan, list, source, question, kRoom, 32 << 20);
  CHECK(list.size() == 2);
  const double files = plan.jobs[0].Number(kTimedFiles);
  CHECK(plan.scales.at(0).keys == (4 + files) * 1e6);
  CHECK(MemoryNeeded(plan, source, plan.scales[0]) <= kRoom);
  plan.jobs[0].values[kTimedFiles] = {fmt::to_string(files + 1)};
  plan = PlanFor(plan, list, question.keys);
  CHECK(MemoryNeeded(plan, source, plan.scales[0]) > kRoom);
  plan = whole;
  CHECK_THROWS_WITH_AS(FitToMachine(plan, list, source, question, kRoom, 1 << 30),
                       doctest::Contains("would not outgrow the last cache"), BadInput);
}

}  // namespace
}  // namespace lb
