// `advise` end to end, at small sizes. What is asserted rests on counts, and not on which filter is faster.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "results/advice.h"
#include "results/results.h"
#include "tests/support/command.h"

namespace lb {
namespace {

struct Advised {
  Records records;
  std::string text;  // the terminal's, on one line
  std::vector<AdviceRow> rows = All<AdviceRow>(records);

  bool Says(const std::string& words) const { return text.find(words) != std::string::npos; }
  AdviceRow Of(const std::string& filter) const {
    return rows.at(std::ranges::find(rows, filter, &AdviceRow::filter) - rows.begin());
  }
};

Advised RunAdvise(const std::string& flags) {
  const TempDir dir;
  const Outcome outcome =
      Linebench("advise --isa best --trials 6 --repetitions 1 --out " + dir.Path() + ' ' + flags);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  std::string text = outcome.out;
  for (size_t at = 0; (at = text.find("\n  ", at)) != std::string::npos;) text.replace(at, 3, " ");
  return {ReadResults(dir.Path()).records, text};
}

TEST_CASE("advise does not let a coarse design win by rounding, and prices two more bits") {
  const Advised advice =
      RunAdvise("--keys 50k --fpr 0.1% --miss-cost 80us --filter fuse --filter ribbon --lookups-per-key 5");
  const AdviceRow& pick = advice.rows.at(0);
  CHECK(pick.parameters.starts_with("ribbon:bits=10"));
  CHECK(pick.bits_per_key < 10.7);
  CHECK(pick.fpr.high <= 0.001);
  CHECK(pick.total.value == doctest::Approx(pick.ns.value + 80000 * pick.fpr.value + pick.build.value / 5));
  CHECK(advice.Of("fuse").standing == Standing::kLarger);
  CHECK(advice.Says("With two more bits per key, ribbon:bits=1"));
  const AdviceRow larger = All<AdviceVariant>(advice.records).at(0);
  CHECK(larger.allowed_bits == pick.allowed_bits + 2);
  CHECK(larger.fpr.high < pick.fpr.low);
  const std::vector<CostPoint> curves = All<CostPoint>(advice.records);
  CHECK(curves.back().filter == "ribbon");
  CHECK(curves.back().fpr < 2e-5);
}

TEST_CASE("advise counts generated keys where the query file has too few absent ones") {
  const TempDir dir;
  REQUIRE(Shell("cd " + dir.Path() + " && seq 1000 >k && seq 901 1100 >q").status == 0);
  const std::string flags =
      "--filter blocked:block=64 --filter ribbon --key-file " + dir.Path("k") + " --query-file ";
  const Advised few = RunAdvise(flags + dir.Path("q") + " --memory 2KiB --miss-cost 2ms");
  CHECK(few.rows.at(0).filter == "ribbon");
  CHECK(few.rows.at(1).over_pick.low > 30);
  CHECK(few.Says("100 distinct absent keys are too few"));
  const Advised none = RunAdvise(flags + dir.Path("k") + " --fpr 1%");
  CHECK(none.Of("ribbon").fpr.high <= 0.01);
  CHECK(none.Of("blocked:block=64").fpr.high <= 0.01);
}

TEST_CASE("advise resizes a candidate that misses the rate at full size") {
  for (const char* workload : {"lsm:files=200,keys=1k", "many:size=1KiB --keys 100k"}) {
    const Advised advice = RunAdvise(fmt::format(
        "--fpr 1% --filter blocked --filter sectored --filter threshold-solved --workload {}", workload));
    REQUIRE(advice.rows.size() == 3);
    for (const AdviceRow& row : advice.rows) CHECK_MESSAGE(row.fpr.high <= 0.01, row.filter, workload);
  }
}

TEST_CASE("a store's pick has a setting for each level, which gives the same filters again") {
  const std::string store = "--workload lsm:files=4/40,keys=2k,probes=4/1";
  const Advised advice = RunAdvise(store + " --bits-per-key 10 --miss-cost 1ms --filter ribbon");
  const AdviceRow& pick = advice.rows.at(0);
  std::vector<StoreLevel> levels = All<StoreLevel>(advice.records);
  std::erase_if(levels, [&](const StoreLevel& level) { return !level.Of(pick); });
  REQUIRE(levels.size() == 2);
  CHECK(levels[0].parameters != levels[1].parameters);
  CHECK(pick.parameters == "ribbon:bits=best");
  CHECK(pick.total.value == doctest::Approx(pick.ns.value + 1e6 * pick.wasted_reads.value));
  CHECK(advice.Of("none").wasted_reads.value == 5);
  const std::string bits = fmt::format("bits={:g}/{:g}", levels[0].bits_per_key, levels[1].bits_per_key);
  CHECK(advice.Says("Pick ribbon with " + bits));
  const AdviceRow again = RunAdvise(store + ',' + bits + " --miss-cost 1ms --filter ribbon").rows.at(0);
  CHECK(again.bytes == pick.bytes);
  CHECK(again.wasted_reads.value == pick.wasted_reads.value);
}

TEST_CASE("a store that is timed on some of its files says so, and has the memory of all") {
  const Advised advice = RunAdvise(
      "--workload lsm:files=4/100000,keys=2k,probes=4/1,split=monkey,timed=10 --memory 250MB --filter "
      "sectored");
  const AdviceRow& pick = advice.rows.at(0);
  CHECK(pick.timed_keys == 28'000);
  CHECK(pick.keys == 200'008'000);
  CHECK(pick.bytes <= 250'000'000);
  CHECK(pick.bytes > 230'000'000);
  CHECK(advice.Says("10 of the 100000 files of level 1"));
}

TEST_CASE("advise answers a baseline with switch or stay") {
  const std::string flags =
      "--keys 20k --bits-per-key 10 --miss-cost 1ms --filter blocked:block=64 --filter ribbon --baseline ";
  const Advised leave = RunAdvise(flags + "blocked");
  CHECK(leave.Says("Switch from blocked (linebench "));
  CHECK(leave.Of("blocked").budget_bytes == 25000);
  CHECK(leave.Of("blocked").build.low > 0);
  CHECK(leave.Of("ribbon").build.low > 0);
  CHECK(RunAdvise(flags + "ribbon").Says("Stay with ribbon"));
}

TEST_CASE("advise gives a join's gain and break-even") {
  const Advised join =
      RunAdvise("--workload join --keys 5k --memory 8KiB --hit-rate 10% --filter split-block");
  CHECK(join.Of("none").ns.value > 0);
  CHECK(join.Of("split-block").break_even.low <= join.Of("split-block").break_even.high);
  CHECK(join.Says("the gain over no filter is"));
}

TEST_CASE("advise's default candidates are those that can serve") {
  const Advised deleting = RunAdvise("--keys 5k --memory 16KiB --deletes");
  CHECK(deleting.rows.size() >= 2);
  for (const AdviceRow& row : deleting.rows) CHECK(row.abilities == "inserts deletes");
}

TEST_CASE("advise tries fold for single calls, unless a hash is given") {
  const auto tries_fold = [](const std::string& flags) {
    const Records records = RunAdvise("--keys 5k --bits-per-key 10 --filter sectored " + flags).records;
    return std::ranges::count(AdviceAndVariants(records), "fold", &AdviceRow::hash) != 0;
  };
  CHECK(tries_fold("--mode single"));
  CHECK_FALSE(tries_fold("--mode single --hash mix"));
  CHECK_FALSE(tries_fold("--mode batch"));
  CheckRefused("run --filter grafite --keys 5k --hash fold --op range", "--hash");
}

TEST_CASE("advise names the constraint that fails") {
  CheckRefused("advise --fpr 1%", "number of keys");
  CheckRefused("advise --keys 1k", "needs a target");
  CheckRefused("advise --keys 1M --fpr 0.1% --memory 1KiB", "too little");
  CheckRefused("advise --keys 1k --fpr 1% --bits-per-key 8 --filter sectored --filter blocked",
               "at best, sectored needs");
  CheckRefused("advise --keys 1k --fpr 1% --deletes --filter sectored", "takes no deletes");
  CheckRefused("advise --keys 1k --memory 1KiB --bits-per-key 8", "either sets the other");
  CheckRefused("advise --keys 1k --fpr 1% --baseline blocked", "give --bits-per-key or --memory");
  CheckRefused("advise --keys 1k --bits-per-key 4 --filter blocked --baseline fuse:bits=8",
               "--baseline fuse:bits=8 needs");
  CheckRefused("advise --keys 500G --fpr 1%", "memory");
}

}  // namespace
}  // namespace lb
