#include "bench/studies/claims.h"

#include <doctest/doctest.h>

namespace lb {

TEST_CASE("one rule judges every claim") {
  const auto verdict = [](const Claim& claim, const std::vector<double>& seeds) {
    return ClaimWord(JudgeClaim("study", claim, seeds).verdict);
  };
  SUBCASE("a figure holds to its printed digits") {
    CHECK(verdict({"c", "11.6"}, {11.56}) == "holds");
    CHECK(verdict({"c", "11.60"}, {11.56}) == "near");
    CHECK(verdict({"c", "11.60"}, {11.5, 11.7}) == "holds");
    CHECK(verdict({"c", "11.6"}, {10.9}) == "fails");
    CHECK(verdict({"c", "68%"}, {0.684}) == "holds");
    CHECK(verdict({"c", "68%"}, {0.701}) == "near");
    CHECK(verdict({.published = "700", .rounding = 50}, {671}) == "holds");
    CHECK(verdict({.published = "0.0", .absolute_margin = 0.1}, {0.12}) == "near");
  }
  SUBCASE("a wide range confirms no figure, but can refute one") {
    CHECK(verdict({"c", "8"}, {1, 12.7}) == "unclear");
    CHECK(verdict({"c", "20"}, {1, 12.7}) == "fails");
  }
  SUBCASE("a bound must be kept by every seed, or missed by every seed") {
    CHECK(verdict({"c", "2", "", Claim::kAtMost}, {1, 2}) == "holds");
    CHECK(verdict({"c", "2", "", Claim::kAtMost}, {1, 2.05}) == "near");
    CHECK(verdict({"c", "2", "", Claim::kAtMost}, {1, 2.2}) == "unclear");
    CHECK(verdict({"c", "2", "", Claim::kAtMost}, {2.2, 3}) == "fails");
    CHECK(verdict({"c", "2", "", Claim::kAtLeast}, {2, 9}) == "holds");
    CHECK(verdict({"c", "2", "", Claim::kAtLeast}, {1, 9}) == "unclear");
    CHECK(verdict({"c", "2", "", Claim::kAtLeast}, {1, 1.5}) == "fails");
  }
  SUBCASE("a figure fixed by the setting never holds, and can still fail") {
    CHECK(verdict(ByConstruction({"c", "28"}), {28}) == "by construction");
    CHECK(verdict(ByConstruction({"c", "28"}), {40}) == "fails");
  }
  SUBCASE("what was not measured has no verdict") {
    CHECK(verdict({"c", "2"}, {}).empty());
    CHECK(verdict({"c", "2"}, {2, NAN}).empty());
  }
  SUBCASE("the record holds the mean and the range") {
    const Record record =
        JudgeClaim("study", {"c", "0.07%", "It passes {} of 1.5 keys. A note."}, std::vector{1.0, 2.0, 6.0});
    CHECK(record.Text("statement") == "It passes 0.07% of 1.5 keys.");
    CHECK(record.Text("note") == "A note.");
    CHECK(record.Text("published") == "0.0007");
    CHECK(record.Number("measured") == 3);
    CHECK(record.Number("low") == 1);
    CHECK(record.Number("high") == 6);
  }
}

}  // namespace lb
