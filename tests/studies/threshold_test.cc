#include <doctest/doctest.h>

#include "bench/studies/threshold/study.h"
#include "results/results.h"
#include "tests/support/command.h"

namespace lb::threshold {

TEST_CASE("a curve is read in the logarithm of the lines above two, and not beyond its ends") {
  const std::pair<double, double> curve[] = {{2.1, 3.0}, {2.001, 3.4}, {2.001, 3.4}, {2.0001, 3.6}};
  CHECK(BitsAtLines(curve, 2.01) == doctest::Approx(3.2));
  CHECK(BitsAtLines(curve, 2.001) == doctest::Approx(3.4));
  CHECK(BitsAtLines(curve, 2.5) == 3.0);
  CHECK(BitsAtLines(curve, 2.0001) == 3.6);
  CHECK(std::isnan(BitsAtLines(curve, 2.00001)));
}

TEST_CASE("a claim of lines is judged on its part above two, and one of bits by the step of C") {
  const auto verdict = [](const Claim& claim, double measured) {
    return ClaimWord(JudgeClaim("", claim, Exact(measured)).verdict);
  };
  CHECK(verdict(LinesClaim({"", "2.0100"}), 2.0104) == "near");
  CHECK(verdict(LinesClaim({"", "2.0100"}), 2.0110) == "fails");
  CHECK(verdict(BitsClaim({"", "3.190"}), 3.21) == "near");
  CHECK(verdict(BitsClaim({"", "3.190"}), 3.24) == "fails");
  // No saving at all is within a step of this one.
  CHECK(verdict(DifferenceClaim({"", "0.012"}), 0) == "fails");
}

TEST_CASE("the study builds one filter a seed, and account for a block's bits") {
  Progress progress(1);
  SeededBuilds builds(1, 3, kLarge, progress);
  const Sample closed = builds.Of(kWorst, &Built::ClosedShare, kSmall);
  REQUIRE(closed.size() == 3);
  CHECK(closed.min() < closed.max());
  CHECK(Mean(builds.Of(kWorst, &Built::Outside, kSmall)) == 0);
  CHECK(Mean(builds.Of(kOverflow + "z=1", &Built::FieldWidth, kSmall)) == 13);
  CHECK(Mean(builds.Of(kOverflow + "z=1", &Built::FieldWidth)) == 19);
  // One standard deviation of 151 blocks' closed count, rounded up, and the bits that a line leaves unused.
  const double least_room = 4 * std::sqrt(0.25 / 151);
  CHECK(builds.Of(kOverflow + "z=1", &Built::Room).min() > least_room - 0.001);
  CHECK(builds.Of(kOverflow + "z=1", &Built::Room).max() < least_room + 8.0 / 151);
  CHECK(std::abs(Mean(builds.Rates(kWorst)) - 0.00225) < 0.0001);
}

TEST_CASE("the threshold study judges every claim, and a table of the wrong size fails some") {
  std::map<std::string, ClaimRow> claims;
  for (const ClaimRow& row :
       All<ClaimRow>(LinebenchRecords("study threshold --part counts --table-keys 8Ki", "claim")))
    claims[row.claim] = row;
  CHECK(claims.size() == 61);
  CHECK(ClaimWord(claims.at("threshold.worst.small.bits").verdict) != "fails");
  CHECK(ClaimWord(claims.at("threshold.closed.64").verdict) == "holds");
  CHECK(ClaimWord(claims.at("threshold.worst.large.bits").verdict) == "fails");
  CHECK(ClaimWord(claims.at("threshold.carry.z0.queue").verdict) == "fails");
}

TEST_CASE("the threshold study opens with its answer, on every instruction set") {
  const TempDir dir;
  const Outcome outcome = Linebench(
      "study threshold --part times --size 64KiB,1MiB --isa all --repetitions 1 --trials 3 --table-keys 8Ki "
      "--out " +
      dir.Path("out"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const Records records = ReadResults(dir.Path("out")).records;
  const std::vector<TableSummary> tables = All<TableSummary>(records);
  REQUIRE(tables.size() == 8);
  for (const TableSummary& row : tables) {
    CAPTURE(row.filter);
    CHECK((row.fpr.value > 0 && row.in_cache.low > 0 && row.in_memory.low > 0));
    CHECK(row.lines_traced == doctest::Approx(row.lines_model).epsilon(0.03));
  }
  CHECK(tables[0].in_cache.value == 1);
  const std::vector<StudyTiming> times = All<StudyTiming>(records);
  CHECK(std::ranges::count(times, "threshold-carry", &TimingRow::filter) >= 2 * std::ssize(SupportedIsas()));
  const std::string page = dir.Read("out/report.md");
  CHECK(page.find("Take threshold-") < page.find("Contents"));
  CHECK(page.find("stops paying") < page.find("Contents"));
}

TEST_CASE("a table is taken for its total cost, and a filter with no table is the better buy above a price") {
  const auto row = [](const char* filter, double ns, double rate) {
    return TimingRow{.filter = filter,
                     .isa = "avx2",
                     .ns = {ns, 0.99 * ns, 1.01 * ns},
                     .fpr = {rate, 0.999 * rate, 1.001 * rate},
                     .level = "memory",
                     .budget_bytes = 1 << 20};
  };
  const std::vector<TimingRow> tables = {row("plain", 4, 0.0024), row("carry", 6, 0.0022)};
  CHECK(TakeText(tables, 1000).starts_with("Take plain"));
  CHECK(TakeText(tables, 80'000).starts_with("Take carry"));
  CHECK(TakeText(tables, 80'000).find("less than about 10 µs, take plain") != std::string::npos);
  CHECK(BuyText(row("solved", 8, 0.0002), tables[1]).find("if a false positive costs more than about 1 µs") !=
        std::string::npos);
  CHECK(BuyText(row("solved", 3, 0.0002), tables[1]).find("whatever a false positive costs") !=
        std::string::npos);
  CHECK(BuyText(row("solved", 8, 0.003), tables[1]).find("not shown to be the better buy") !=
        std::string::npos);
}

TEST_CASE("the threshold study refuses what it cannot do") {
  CheckRefused("study threshold --table-keys 100", "--table-keys");
  CheckRefused("study threshold --seeds 4", "--seeds");
  CheckRefused("study threshold --size 1KiB", "--size");
}

}  // namespace lb::threshold
