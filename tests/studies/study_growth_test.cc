#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "results/advice.h"
#include "results/results.h"
#include "results/study.h"
#include "results/tables.h"
#include "tests/support/command.h"

namespace lb {

TEST_CASE("the growth study prices every design, and picks among those that keep the rate") {
  const TempDir dir;
  REQUIRE(Linebench("study growth --part ledger --forecast 100 --keys 5000 --read-cost 1s --out " +
                    dir.Path("run"))
              .status == 0);
  const Records records = ReadResults(dir.Path("run")).records;
  std::map<std::string, GrownRow> costs;
  std::map<std::string, StudyTiming> times;
  for (const GrownRow& row : All<GrownRow>(records)) costs[row.design] = row;
  for (const StudyTiming& row : All<StudyTiming>(records)) times[row.table + " of " + row.filter] = row;
  for (const std::string design : {"reserve", "rebuild", "aged", "rebuild at ceiling", "rebuild when full",
                                   "dual write c=2", "catch-up c=3", "stack", "stack blocked"}) {
    const GrownRow& row = costs.at(design);
    CHECK((row.allocated_bits > 0 && row.peak_bytes > 0 && row.p999_ns > 0 && row.pause_ns.value > 0));
    for (const char* op : {"lookups of ", "inserts of "})
      CHECK((times.at(op + design).ns.value > 0 && times.at(op + design).noise >= 0));
  }
  CHECK(times.at("lookups of stack blocked").lines_traced == 6);
  CHECK(costs.at("rebuild").next_rebuild_reads == 5242);
  CHECK(costs.at("rebuild").charged_pause_ns >= 2621e9);

  const auto ranked = All<AdviceRow>(ReadResults(dir.Path("run/results.json")).records);
  CHECK(ranked.at(0).standing == Standing::kPick);
  CHECK(ranked.at(0).reads_per_key == 0);
  for (const AdviceRow& row : ranked) CHECK((row.standing == Standing::kMisses) == (row.fpr_model > 0.01));
  CHECK(std::ranges::count(ranked, Standing::kMisses, &AdviceRow::standing) == 4);
}

TEST_CASE("growth claims that no keys can change are by construction, unless they fail") {
  // What the definitions give, where that is not what was published.
  const std::map<std::string, double> failing = {
      {"growth.reserve.doublings", 15},       {"growth.death.doublings", 5},
      {"growth.rebuild.bits-range", 24.0},    {"growth.rebuild.bits-range-low", 13.33},
      {"growth.rebuild.reads-plateau", 1.08}, {"growth.stack.bits-mean", 25.60 / 27.62}};
  std::map<std::string, int> verdicts;
  for (const ClaimRow& row :
       All<ClaimRow>(LinebenchRecords("study growth --part claims --seeds 1", "claim"))) {
    CAPTURE(row.claim);
    ++verdicts[ClaimWord(row.verdict)];
    if (row.verdict == Verdict::kFails)
      CHECK(std::abs(row.measured.value / failing.at(row.claim) - 1) < 0.005);
    if (row.claim.find(".rate-") != std::string::npos)
      CHECK(std::abs(row.measured.value / row.published - 1) < 0.4);
  }
  // One seed can judge no counted figure.
  CHECK(verdicts == std::map<std::string, int>{{"by construction", 26}, {"fails", 6}, {"unclear", 10}});
}

TEST_CASE("every growth target has an interval, and every timed one its noise") {
  const auto targets =
      All<TargetRow>(LinebenchRecords("study growth --part targets --target-keys 100k", "target"));
  REQUIRE(targets.size() == 8);
  for (const TargetRow& target : targets) {
    CAPTURE(target.target);
    CHECK(target.ratio.low < target.ratio.high);
    CHECK((target.target.starts_with("lines") ? target.verdict == Verdict::kHolds : target.noise >= 0));
  }
}

TEST_CASE("the growth study takes a key file however it was saved") {
  const TempDir dir;
  std::string clean;
  std::string saved = "\xEF\xBB\xBF";
  for (int i = 0; i < 3000; ++i) {
    clean += "key" + std::to_string(i) + "\n";
    saved += "key" + std::to_string(i) + "\r\n\r\nkey0\r\n";
  }
  const std::string call = "study growth --part question --forecast 50 --format csv --key-file ";
  const Outcome outcome = Linebench(call + dir.Write("clean", clean));
  const auto finishes = [&](const std::string& design) {
    const size_t at = outcome.out.find(design + ',');
    return outcome.out.find(",yes,", at) < outcome.out.find('\n', at);
  };
  CHECK((!finishes("catch-up c=1") && finishes("catch-up c=2")));
  CHECK(Linebench(call + dir.Write("saved", saved)).out == outcome.out);
  CheckRefused(call + dir.Write("short", "a\nb\n"), "2 keys do not outgrow the forecast of 50");
}

TEST_CASE("the growth study refuses what cannot work") {
  CheckRefused("study growth --ceiling 1%", "not above the starting rate of 1%");
  CheckRefused("study growth --keys 2000", "do not outgrow");
  CheckRefused("study growth --copies 0", "--copies");
  CheckRefused("study growth --fpr 0.5", "--fpr");
}

}  // namespace lb
