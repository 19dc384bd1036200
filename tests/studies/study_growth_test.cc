#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "results/advice.h"
#include "results/results.h"
#include "results/study.h"
#include "tests/support/command.h"

namespace lb {
namespace {

// The first record of that design to have the column.
std::string GrowthCell(const std::vector<Record>& rows, const std::string& design,
                       const std::string& column) {
  const auto row = std::ranges::find_if(rows, [&](const Record& record) {
    return record.Text("design") == design && !record.Text(column).empty();
  });
  return row == rows.end() ? "" : row->Text(column);
}

}  // namespace

TEST_CASE("the growth study prices every design, and picks among those that keep the rate") {
  const TempDir dir;
  const auto rows = LinebenchRecords(
      "study growth --part ledger --forecast 100 --keys 5000 --read-cost 1s --out " + dir.Path("run"),
      "ledger");
  for (const char* design :
       {"reserve", "rebuild", "loose", "death", "dual write c=2", "catch-up c=3", "stack", "stack blocked"}) {
    for (const char* column : {"lookup_ns", "lines_traced", "allocated_bits", "peak_bytes", "insert_ns",
                               "p999_ns", "pause_ms_low", "noise"}) {
      CHECK(std::stod(GrowthCell(rows, design, column)) > 0);
    }
  }
  CHECK(GrowthCell(rows, "stack blocked", "lines_traced") == "6");
  CHECK(GrowthCell(rows, "rebuild", "next_rebuild_reads") == "5242");
  CHECK(std::stod(GrowthCell(rows, "rebuild", "charged_pause_ms")) >= 2621e3);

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
    ++verdicts[row.verdict];
    if (row.verdict == "fails") CHECK(std::abs(row.measured.value / failing.at(row.claim) - 1) < 0.005);
    if (row.claim.find(".rate-") != std::string::npos)
      CHECK(std::abs(row.measured.value / row.published - 1) < 0.4);
  }
  // One seed can judge no counted figure.
  CHECK(verdicts == std::map<std::string, int>{{"by construction", 26}, {"fails", 6}, {"unclear", 10}});
}

TEST_CASE("every growth target has an interval, and every timed one its noise") {
  const auto targets =
      StudyTargets(LinebenchRecords("study growth --part targets --target-keys 100k", "ledger"));
  REQUIRE(targets.size() == 8);
  for (const StudyTarget& target : targets) {
    CAPTURE(target.target);
    CHECK(target.measured.low < target.measured.high);
    CHECK((target.target.starts_with("lines") ? target.verdict == "met" : target.noise >= 0));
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
  CHECK(outcome.out.find("catch-up c=1,no") != std::string::npos);
  CHECK(outcome.out.find("catch-up c=2,yes") != std::string::npos);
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
