#include <doctest/doctest.h>

#include <filesystem>

#include "tests/compare/runs.h"
#include "tests/support/command.h"

namespace lb {
namespace {

TEST_CASE("each --fail flag sets the status, and a gate that can judge nothing is refused") {
  const TempDir dir;
  const auto saved = [&](const std::string& name, const Rows& rows) {
    return " " + dir.Write(name, ToJson(RunOf(rows)));
  };
  Rows worse = {NewRow("a", 12), NewRow("noisy", 10, 0.5)};
  worse[0].fpr = Rate(60000, 1000000);
  worse[0].bytes = 520000;
  const std::string a = saved("a", {NewRow("a", 10), NewRow("noisy", 10), NewRow("gone", 10)});
  const std::string b = saved("b", worse);
  const std::pair<const char*, int> calls[] = {{"", 0},
                                               {"--fail-slower 10", 1},
                                               {"--fail-slower 10%", 1},
                                               {"--fail-slower 25%", 0},
                                               {"--fail-rate 50%", 1},
                                               {"--fail-rate 2000", 0},
                                               {"--fail-larger 3%", 1},
                                               {"--fail-larger 4", 0},
                                               {"--fail-missing", 1},
                                               {"--fail-inconclusive", 1}};
  const std::string command = "compare" + a + b + " ";
  for (const auto& [flags, status] : calls) {
    const Outcome outcome = Linebench(command + flags);
    CHECK_MESSAGE(outcome.status == status, outcome.err);
  }
  CHECK(Linebench(command + "--fail-slower 25").err.find("cannot tell whether 1 of 3 rows") !=
        std::string::npos);
  const std::string csv = Linebench(command + "--format csv").out;
  CHECK(csv.starts_with(
      "filter,isa,op,workload,mode,hash,hit_rate,batch,threads,keys,budget_bytes,ns_a,ns_b,ratio,"
      "ratio_low,ratio_high,noise,verdict,"));
  CHECK(csv.find(",10,12,1.2,") != std::string::npos);
  CHECK(LinebenchRecords(command, "comparison").size() == 3);

  CheckRefused(command + "--fail-rate lots", "--fail-rate");
  CheckRefused("compare --fail-slower 5" + a + saved("other", {NewRow("b", 1)}), "no row of A matches");
  worse[0].trial_ns = {12};
  worse[0].trial_reference_ns = {1, 1, 1};
  CheckRefused("compare --fail-slower 5" + a + saved("once", {worse[0]}), "--trials");
  CheckRefused("compare" + a + saved("empty", {}), "holds no timings");
}

TEST_CASE("a side may be a directory of results, in which a copy counts once") {
  const TempDir dir;
  for (const char* name : {"a/run", "none"}) std::filesystem::create_directories(dir.Path(name));
  dir.Write("a/1.json", ToJson(RunOf(NewRow("a", 10))));
  dir.Write("a/copy.json", ToJson(RunOf(NewRow("a", 10))));
  dir.Write("a/notes.txt", "not a result");
  dir.Write("a/run/results.json", ToJson(RunOf(NewRow("a", 11))));
  const Records rows = LinebenchRecords("compare " + dir.Path("a") + " " + dir.Path("a/run"), "comparison");
  CHECK(All<ComparisonRow>(rows).at(0).results_a == 2);
  CHECK(All<ComparisonRow>(rows).at(0).results_b == 1);
  CheckRefused("compare " + dir.Path("a/run") + " " + dir.Path("none"), "results.json");
}

TEST_CASE("a stored result of release 1.0 agrees with itself") {
  const std::string stored = " '" + SourceDir() + "/tests/fixtures/v1/results.json'";
  const auto rows = All<ComparisonRow>(LinebenchRecords(
      "compare --fail-slower 0 --fail-rate 0 --fail-larger 0 --fail-missing" + stored + stored,
      "comparison"));
  REQUIRE(!rows.empty());
  for (const ComparisonRow& row : rows) CHECK(row.change.value == doctest::Approx(1));
  CHECK(Linebench("compare" + stored + stored).err.find("cannot be judged closely") != std::string::npos);
}

TEST_CASE("real runs carry trials and fixed loops, and the slowed plug-in gives the same answers") {
  const TempDir dir;
  for (const std::string name : {"steady", "slowed"}) {
    const Outcome outcome = Linebench(
        "run --filter gated --size 16KiB --op lookup,build --repetitions 1 --trials 3 --format json --plugin "
        "'" +
        BuildDir() + "/bench/" + name + ".so'");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    for (const TimingRow& row : All<TimingRow>(ReadResults(dir.Write(name, outcome.out)).records)) {
      CHECK(row.trials == 3);
      CHECK(row.trial_ns.size() == 3);
      CHECK(row.trial_reference_ns.size() == 9);
      CHECK(row.clock_cycles == doctest::Approx(row.ns.value * row.clock_ghz));
    }
  }
  const auto rows = All<ComparisonRow>(LinebenchRecords(
      "compare --fail-rate 0 --fail-missing " + dir.Path("steady") + " " + dir.Path("slowed"), "comparison"));
  REQUIRE(rows.size() == 2);
  for (const ComparisonRow& row : rows) CHECK((row.change.low > 0 && row.basis == "trials"));
}

TEST_CASE("run gates on a baseline with compare's flags and statuses, and keeps its result") {
  const TempDir dir;
  const std::string run =
      "run --isa best --size 16KiB --repetitions 1 --trials 2 --baseline sectored --filter ";
  const Outcome failed = Linebench(run + "blocked:block=64 --fail-rate 50 --out " + dir.Path());
  CHECK(failed.status == 1);
  CHECK(failed.err.find("more than 50% more false positives") != std::string::npos);
  CHECK(failed.out.find("Times as long as sectored") != std::string::npos);
  CHECK(ReadResults(dir.Path()).complete);
  CHECK(Linebench(run + "blocked:block=64 --fail-slower 1e6 --fail-larger 0 --fail-missing").status == 0);
  CheckRefused("run --fail-slower 5", "need --baseline");
  CheckRefused(run + "sectored --fail-slower 5", "another --filter");
  CheckRefused("run --baseline sectored --trials 1 --fail-slower 5", "--trials");
}

}  // namespace
}  // namespace lb
