#include "bench/targets/targets.h"

#include <doctest/doctest.h>

#include "bench/targets/repeatability.h"
#include "tests/harness/made_up_rows.h"

namespace lb {
namespace {

TargetRow JudgedOnly(SpeedTarget target, const std::vector<TimingRow>& rows) {
  target.filters = {"ours"};
  const std::vector<TargetRow> judged =
      JudgeTargets({&target, 1}, rows, std::vector<std::string>{"loose", "slow", "close"});
  REQUIRE(judged.size() == 1);
  return judged[0];
}

TEST_CASE("the peer is its fastest design that is as accurate") {
  std::vector<TimingRow> rows = {MadeUpRow("ours", "avx2", 2), MadeUpRow("loose", "avx2", 1, 0.00104),
                                 MadeUpRow("slow", "avx2", 9), MadeUpRow("close", "avx2", 3, 0.00102),
                                 MadeUpRow("another", "avx2", 1)};
  rows[0].samples[0] = 2.06;
  rows[0].clock_ghz = 1.8;
  rows[3].clock_ghz = 2.4;
  const auto judged = [&](const char* isa, double least) {
    return JudgedOnly({.isa = isa, .kind = SpeedTarget::kPeer, .bound = AtLeast(least)}, rows);
  };
  CHECK(judged("avx2", 1.3).rival == "close");
  CHECK(judged("avx2", 1.3).ratio.value == 1.5);
  CHECK(TargetWord(judged("avx2", 1.3).verdict) == "met");
  CHECK(judged("avx2", 1.3).clock_ghz == 1.8);
  CHECK(judged("avx2", 1.3).rival_clock_ghz == 2.4);
  CHECK(TargetWord(judged("avx2", 1.48).verdict) == "unclear");
  CHECK(TargetWord(judged("avx2", 2).verdict) == "missed");
  CHECK(judged("avx512", 2).note == "this CPU lacks avx512");
  CHECK(judged("avx512", 2).verdict == Verdict::kNotMeasured);
}

TEST_CASE("a floor is its fastest row, and is none if anything beats it") {
  std::vector<TimingRow> rows = {MadeUpRow("ours", "avx2", 12), MadeUpRow("floor", "scalar", 8),
                                 MadeUpRow("floor", "avx2", 11)};
  rows[1].tests_keys = rows[2].tests_keys = false;
  const TargetRow row =
      JudgedOnly({.kind = SpeedTarget::kFloor, .rival = "floor", .bound = AtMost(1.25)}, rows);
  CHECK(row.ratio.value == 1.5);
  CHECK(TargetWord(row.verdict) == "missed");
  CHECK(TargetWord(JudgeFloor(rows).at(0).verdict) == "met");
  rows.push_back(MadeUpRow("peer", "avx2", 7));
  CHECK(TargetWord(JudgeFloor(rows).at(0).verdict) == "missed");
  CHECK(JudgeFloor(rows).at(0).rival == "peer");
}

TEST_CASE("a target is met only against every rival, whichever has the least median") {
  // A neighbour triples the times of some rounds: one more of `ours` and `close` than of `slow`.
  const auto disturbed = [](const char* name, double ns, size_t rounds) {
    TimingRow row = MadeUpRow(name, "avx2", ns);
    row.samples.assign(21, ns);
    std::fill_n(row.samples.begin(), rounds, 3 * ns);
    row.ns = Median(row.samples);
    return row;
  };
  std::vector<TimingRow> rows = {disturbed("ours", 7, 11), disturbed("close", 6, 11),
                                 disturbed("slow", 15, 10)};
  const SpeedTarget target = {
      .op = rows[0].op, .filters = {"ours"}, .kind = SpeedTarget::kPeer, .bound = AtLeast(1)};
  CHECK(JudgedOnly(target, rows).rival == "close");
  CHECK(TargetWord(JudgedOnly(target, rows).verdict) == "missed");
  CHECK(FastestOfPeer({&target, 1}, rows, std::vector<std::string>{"slow", "close"}).front() == "close");

  rows = {disturbed("floor", 5, 11), disturbed("floor", 12, 10), disturbed("ours", 7, 11)};
  rows[0].tests_keys = rows[1].tests_keys = false;
  CHECK(TargetWord(JudgeFloor(rows).at(0).verdict) == "met");
}

TEST_CASE("short batches are set against long ones, and vectors against scalar") {
  std::vector<TimingRow> rows = {MadeUpRow("ours", "avx2", 2), MadeUpRow("ours", "avx2", 3),
                                 MadeUpRow("ours", "scalar", 1)};
  rows[1].batch = 32;
  CHECK(JudgedOnly({.kind = SpeedTarget::kLongBatches, .bound = AtMost(1.3)}, rows).ratio.value == 1.5);
  CHECK(JudgedOnly({.kind = SpeedTarget::kScalar, .bound = AtLeast(1)}, rows).ratio.value == 0.5);
}

TEST_CASE("separate runs agree if each one's intervals hold the median of all") {
  const auto verdicts = [](double stray, double reach) {
    std::vector<Results> runs(4);
    for (Results& run : runs) {
      const double shift = &run == runs.data() ? stray : 1;
      TimingRow row = MadeUpRow("a", "avx512", 2 * shift);
      row.level = "L1";
      row.speedup = {shift, shift - reach, shift + reach};
      row.trial_ns = row.samples;
      row.trial_reference_ns.assign(3 * row.samples.size(), 1);
      run.records = {row};
    }
    std::string words;
    for (const TargetRow& target : All<TargetRow>(AgreementTargets(runs)))
      words += TargetWord(target.verdict) + ' ';
    return words;
  };
  CHECK(verdicts(1, 0.02) == "met met met ");
  CHECK(verdicts(1.1, 0.02) == "missed met missed ");
  CHECK(verdicts(1.1, 0.2) == "met missed missed ");
}

}  // namespace
}  // namespace lb
