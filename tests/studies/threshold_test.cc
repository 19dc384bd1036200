#include <doctest/doctest.h>

#include "bench/studies/threshold/study.h"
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
    return JudgeClaim("", claim, Exact(measured)).verdict;
  };
  CHECK(verdict(LinesClaim({"", "2.0100"}), 2.0104) == "near");
  CHECK(verdict(LinesClaim({"", "2.0100"}), 2.0110) == "fails");
  CHECK(verdict(BitsClaim({"", "3.190"}), 3.21) == "near");
  CHECK(verdict(BitsClaim({"", "3.190"}), 3.24) == "fails");
  // No saving at all is within a step of this one.
  CHECK(verdict(DifferenceClaim({"", "0.012"}), 0) == "fails");
}

TEST_CASE("trials build one filter a seed, and account for a block's bits") {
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
  CHECK(std::abs(Mean(builds.Rates(kWorst)) - 0.225) < 0.01);
}

TEST_CASE("the threshold study judges every claim, and a table of the wrong size fails some") {
  std::map<std::string, ClaimRow> claims;
  for (const ClaimRow& row :
       All<ClaimRow>(LinebenchRecords("study threshold --part counts --table-keys 8Ki", "claim")))
    claims[row.claim] = row;
  CHECK(claims.size() == 61);
  CHECK(claims.at("threshold.worst.small.bits").verdict != "fails");
  CHECK(claims.at("threshold.closed.64").verdict == "holds");
  CHECK(claims.at("threshold.worst.large.bits").verdict == "fails");
  CHECK(claims.at("threshold.carry.z0.queue").verdict == "fails");
}

TEST_CASE("the threshold study times every layout and builder beside a twin") {
  size_t layouts = 0;
  size_t builders = 0;
  for (const Record& row : LinebenchRecords(
           "study threshold --part times --size 64KiB --repetitions 1 --trials 3 --table-keys 8Ki",
           "ledger")) {
    layouts += row.Number("over worst_low") > 0 && row.Number("noise") >= 0;
    builders += row.Number("build, ns a key_low") > 0 && row.Number("noise") >= 0;
  }
  CHECK(layouts == 12);
  CHECK(builders == 5);
}

TEST_CASE("the threshold study refuses what it cannot do") {
  CheckRefused("study threshold --table-keys 100", "--table-keys");
  CheckRefused("study threshold --seeds 4", "--seeds");
  CheckRefused("study threshold --size 1KiB", "--size");
}

}  // namespace lb::threshold
