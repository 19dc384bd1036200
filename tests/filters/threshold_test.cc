#include <doctest/doctest.h>

#include <cmath>

#include "filters/threshold/threshold_filter.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

constexpr size_t kLarge = 524288;

std::unique_ptr<Filter> Large(const std::string& spec, uint64_t seed = 1) {
  return BuildFilter(spec, {PresentKeys(seed, kLarge)}, 2 * kLarge);
}

// The closing rule, word for word.
Thresholds PlainRounds(std::span<const uint64_t> hashes, uint64_t blocks, const ClosingRule& rule) {
  const int64_t cap = std::lround(static_cast<double>(hashes.size()) / blocks);
  Thresholds thresholds(blocks, rule.levels);
  std::vector<int64_t> loads(blocks);
  for (uint32_t level = 0; level < rule.levels; ++level) {
    std::vector<int64_t> arrivals(blocks);
    for (const uint64_t hash : hashes)
      arrivals[FirstBlock(hash, blocks)] += Level(hash, rule.levels) == level;
    for (uint64_t i = 0; i < blocks && level >= rule.lowest; ++i) {
      if (thresholds[i] == rule.levels && arrivals[i] != 0 && loads[i] + arrivals[i] > cap)
        thresholds[i] = level;
    }
    for (const uint64_t hash : hashes) {
      if (Level(hash, rule.levels) != level) continue;
      const uint64_t first = FirstBlock(hash, blocks);
      ++loads[level < thresholds[first] ? first : SecondBlock(hash, blocks)];
    }
  }
  return thresholds;
}

}  // namespace

TEST_CASE("the fast closing rule closes as the plain one does") {
  const auto hashes = PresentKeys(3, 140000);
  for (const uint64_t blocks : {7, 4400, 33000, 300000}) {
    for (const auto& [levels, lowest] : {std::pair{16U, 0U}, {8U, 1U}}) {
      const ClosingRule rule = {Builder::kRounds, levels, lowest, 64};
      CHECK(Close(rule.Sort({hashes, KeyForm::kHashed}, BestIsa()), blocks, rule) ==
            PlainRounds(hashes, blocks, rule));
    }
  }
}

TEST_CASE("threshold filters keep the contract at every width, with every builder") {
  uint64_t seed = 0;
  for (const std::string table :
       {"plain:", "plain:bits=3,", "worst:", "overflow:z=0,", "overflow:offset=fitted,",
        "grouped:group=16,z=0,", "reserve:z=0,", "carry:z=0,", "capped:z=0,cap=1,"}) {
    for (const char* rest :
         {"block=64", "block=128,builder=balanced", "block=256,builder=rate", "block=512,k=16"}) {
      CheckContract("threshold-" + table + rest, 9000, 16, ++seed);
    }
    CheckContract("threshold-" + table, 0, 16);
    CheckContract("threshold-" + table, 4000, 200);
    CheckContract("threshold-" + table, 30000, 0.3);
  }
  CheckContract("threshold-carry:z=100", 5000, 16);
}

TEST_CASE("in-line thresholds and two choices keep the contract" * doctest::test_suite("kernels")) {
  for (const char* spec :
       {"threshold-inline", "threshold-inline:levels=16,lowest=2,builder=rate,k=3",
        "threshold-inline:levels=128,builder=rounds", "two-choice", "two-choice:by=load"}) {
    CheckContract(spec, 6000, 7);
  }
}

TEST_CASE("a budget or a lowest threshold that no line can hold is refused with what would work") {
  const auto keys = PresentKeys(1, 40);
  CHECK_THROWS_WITH_AS(BuildFilter("threshold-carry", {keys}, 64),
                       "64 bytes do not hold a line of blocks and its threshold table; the least is 128",
                       BadInput);
  CHECK(YesShare(*BuildFilter("threshold-carry", {keys}, 128), {keys}) == 1);
  CHECK_THROWS_WITH_AS(ParseFilter("threshold-inline:lowest=16"),
                       "threshold-inline: four bits cannot hold lowest=16 with 32 levels; use 17..32",
                       BadInput);
}

TEST_CASE("the large tables' bits and lines are those of a counting model") {
  struct Expected {
    const char* spec;
    double bits_low, bits_high, lines_low, lines_high;
  };
  for (const Expected& expected : {Expected{"threshold-plain", 4, 4, 2, 2},
                                   {"threshold-worst", 3.53, 3.71, 2, 2},
                                   {"threshold-overflow", 3.36, 3.41, 2.002, 2.004},
                                   {"threshold-carry", 3.26, 3.283, 2.0025, 2.0055},
                                   {"threshold-carry:z=0.5", 3.2, 3.222, 2.01, 2.024}}) {
    INFO(std::string(expected.spec));
    const auto filter = Large(expected.spec);
    CHECK(filter->Bytes() > 0.997 * 2 * kLarge);
    CHECK(filter->TableBitsPerBlock().value() >= expected.bits_low);
    CHECK(filter->TableBitsPerBlock().value() <= expected.bits_high);
    CHECK(filter->ModelLines().value() >= expected.lines_low);
    CHECK(filter->ModelLines().value() <= expected.lines_high);
  }
}

TEST_CASE("thresholds' rates at 16 bits per key are those of a counting model") {
  for (const auto& [spec, percent] : {std::pair{"threshold-plain", 0.236},
                                      {"threshold-carry", 0.225},
                                      {"threshold-carry:block=128", 0.114},
                                      {"threshold-carry:block=256", 0.075},
                                      {"threshold-carry:block=512", 0.059},

                                      {"threshold-inline:lowest=28", 0.067},
                                      {"threshold-inline", 0.054}}) {
    const std::string name = spec;
    CAPTURE(name);
    CHECK(std::abs(100 * Large(spec)->PredictedRate().value() / percent - 1) < 0.03);
  }
}

TEST_CASE("the better rules are better") {
  const auto rate = [](const char* spec) { return Large(spec)->PredictedRate().value(); };
  CHECK(rate("threshold-carry:builder=balanced") <= 0.0016);
  CHECK(rate("threshold-carry:builder=rate") < rate("threshold-carry:builder=balanced"));
  CHECK(rate("two-choice:by=bits") < rate("two-choice:by=load"));
  const auto in_line = Large("threshold-inline");
  CHECK(in_line->ModelLines().value() <= 1.15);
  CHECK(std::abs(TracedLines(*in_line, {AbsentKeys(1, 50000)}) - in_line->ModelLines().value()) < 0.006);
}

}  // namespace lb
