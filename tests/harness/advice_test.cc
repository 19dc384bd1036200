#include "bench/advice/advice.h"

#include <doctest/doctest.h>

#include "results/study.h"
#include "tests/harness/made_up_rows.h"

namespace lb {
namespace {

// Their totals cross at a miss cost of 1 µs and of 20 µs.
std::vector<TimingRow> ThreeCandidates() {
  return {MadeUpRow("quick", "avx2", 2, 0.01), MadeUpRow("middle", "avx2", 15, 0.001),
          MadeUpRow("middle", "avx512", 11, 0.001), MadeUpRow("exact", "avx2", 29, 0.0001)};
}

std::vector<AdviceRow> Ranking(Costs costs, const std::vector<TimingRow>& rows = ThreeCandidates()) {
  return All<AdviceRow>(WeighCandidates(rows, costs, {}));
}

bool Advises(const std::string& words, Costs costs, const std::vector<TimingRow>& rows = ThreeCandidates()) {
  std::string text;
  for (const Finding& finding : All<Finding>(WeighCandidates(rows, costs, {}))) text += finding.text + ' ';
  return text.find(words) != std::string::npos;
}

TEST_CASE("candidates rank by time plus the cost of their false positives, on their best instruction set") {
  const std::vector<AdviceRow> ranked = Ranking({10000});
  REQUIRE(ranked.size() == 4);
  CHECK(ranked[0].filter == "middle");
  CHECK(ranked[0].isa == "avx512");
  CHECK(ranked[0].total.value == doctest::Approx(21));
  CHECK(ranked[1].total.value == doctest::Approx(30));
  CHECK(ranked[2].total.value == doctest::Approx(102));
  CHECK(ranked[3].filter == "none");
  CHECK(ranked[3].total.value == 10000);
  std::vector<TimingRow> half_hits = ThreeCandidates();
  for (TimingRow& row : half_hits) row.hit_rate = 0.5;
  CHECK(Ranking({10000}, half_hits).at(0).total.value == doctest::Approx(16));
}

TEST_CASE("a build is shared among its lookups, and counted reads replace the rate") {
  std::vector<TimingRow> rows = ThreeCandidates();
  rows.emplace_back(MadeUpRow("middle", "avx512", 1000)).op = "build";
  CHECK(Ranking({10000, 1000}, rows).at(0).total.value == doctest::Approx(22));
  CHECK(Ranking({10000, 10}, rows).at(0).isa == "avx2");
  rows[0].wasted_reads = Exact(0.001);
  CHECK(Ranking({10000}, rows).at(0).total.value == doctest::Approx(12));
}

TEST_CASE("the choice flips at the miss costs that the advice names") {
  CHECK(Advises("flips to quick if a false positive costs less than about 1 µs", {10000}));
  CHECK(Advises("flips to exact if a false positive costs more than about 20 µs", {10000}));
  CHECK(Advises("No filter pays if a false positive costs less than about 2.02 ns", {10000}));
  for (const auto& [miss_ns, pick] :
       {std::pair{0, "quick"}, {990, "quick"}, {1010, "middle"}, {19900, "middle"}, {20100, "exact"}}) {
    CHECK(Advises(std::string("Pick: ") + pick, {1.0 * miss_ns}));
  }
}

TEST_CASE("no filter is picked where none pays") {
  CHECK(Advises("Pick: no filter", {2.0}));
  CHECK(Advises("Pick: quick", {2.1}));
  std::vector<TimingRow> all_hits = ThreeCandidates();
  for (TimingRow& row : all_hits) row.hit_rate = 1;
  CHECK(Advises("Pick: no filter", {1e6}, all_hits));
  CHECK(Advises("at any miss cost", {1e6}, all_hits));
}

TEST_CASE("the pick stands beside its doubt and its limits") {
  CHECK(Advises("Too close to call: exact, middle tie", {20100}));
  CHECK_FALSE(Advises("Too close", {10000}));
  CHECK(Advises("It takes no inserts", {10000}));
  std::vector<TimingRow> noisy = ThreeCandidates();
  for (TimingRow& row : noisy) row.noise = 0.85;
  noisy[0].unstable = true;
  CHECK(Advises("noise is 85%, and 1 of 4 times are unstable", {10000}, noisy));
}

TEST_CASE("AVX-512's worth is a share of the total cost, and older CPUs may want another pick") {
  CHECK(Advises("AVX-512 saves 4 ns a lookup, 16% of the total cost", {10000}));
  CHECK(Advises("is 50% of the pick's cost, so no instruction set could save more.", {290000}));
  CHECK(Advises("On avx2 the pick is the same.", {10000}));
  CHECK(Advises("On avx2 the pick changes to quick.", {1100}));
  CHECK(Advises("On avx2 it ties with quick.", {1440}));
}

}  // namespace
}  // namespace lb
