// The commands that stand on the harness, end to end at small sizes.
#include <doctest/doctest.h>

#include <algorithm>

#include "results/lines.h"
#include "results/results.h"
#include "results/timing.h"
#include "tests/support/command.h"

namespace lb {
namespace {

std::vector<AdviceRow> Advice(const std::string& flags) {
  return All<AdviceRow>(LinebenchRecords("advise --isa best --repetitions 1 --trials 3 " + flags, "advice"));
}

TEST_CASE("the default suite times, checks lines and writes a report") {
  const TempDir dir;
  const Outcome outcome =
      Linebench("--filter sectored --filter fuse --size 64KiB --isa best --repetitions 1 --trials 2 --out " +
                dir.Path());
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const Results results = ReadResults(dir.Path());
  CHECK(results.complete);
  CHECK(All<LinesRow>(results.records).size() == 2);
  const std::vector<TimingRow> rows = All<TimingRow>(results.records);
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].parameters == "fuse:bits=8");
  CHECK(rows[1].abilities == "static");
  CHECK(rows[1].cpu_samples.size() == rows[1].samples.size());
  CHECK(rows[1].cpu_samples != rows[1].samples);
  CHECK(dir.Read("report.html").find("<svg") != std::string::npos);
}

TEST_CASE("targets judges every row whose rival ran") {
  const Outcome outcome = Shell("LINEBENCH_PEERS=/dev/null '" + BuildDir() +
                                "/linebench' targets --op build --size 64KiB,128KiB --build-keys 66k,70k "
                                "--repetitions 1 --trials 2 --format json");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const TempDir dir;
  const std::vector<TargetRow> rows =
      All<TargetRow>(ReadResults(dir.Write("results.json", outcome.out)).records);
  CHECK(std::ranges::count(rows, "blocked", &TargetRow::rival) == 4);
  for (const TargetRow& row : rows) CHECK(row.verdict.empty() == (row.rival == "Boost"));
}

TEST_CASE("advise picks for a rate, with every parameter resolved") {
  const auto rows =
      Advice("--keys 20k --fpr 1% --miss-cost 1us --filter blocked --filter cuckoo --lookups-per-key 5");
  REQUIRE(rows.size() == 3);
  CHECK(rows[0].fpr.low <= 0.0105);
  CHECK(rows[0].total.value ==
        doctest::Approx(rows[0].ns.value + 1000 * rows[0].fpr.value + rows[0].build_ns / 5));
  for (const AdviceRow& row : rows) CHECK(row.parameters.find("best") == std::string::npos);
  CHECK(rows[2].filter == "none");
  CheckRefused("advise --fpr 1%", "number of keys");
  CheckRefused("advise --keys 1M --fpr 0.1% --memory 1KiB", "too little");
  CheckRefused("advise --keys 1k --fpr 1% --deletes --filter sectored", "takes no deletes");
}

TEST_CASE("advise tries fold for single calls, unless a hash is given") {
  const auto tries_fold = [](const std::string& flags) {
    const Outcome outcome = Linebench(
        "advise --keys 5k --fpr 1% --filter sectored --repetitions 1 --trials 2 --format json " + flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out.find(", fold") != std::string::npos;
  };
  CHECK(tries_fold("--mode single"));
  CHECK_FALSE(tries_fold("--mode single --hash mix"));
  CHECK_FALSE(tries_fold("--mode batch"));
  CheckRefused("run --filter grafite --keys 5k --hash fold --op range", "--hash");
}

TEST_CASE("advise answers for an lsm store, a join, and filters that delete") {
  const auto lsm =
      Advice("--workload lsm:files=10,keys=2k --memory 25KiB --miss-cost 10us --filter sectored");
  REQUIRE(lsm.size() == 2);
  CHECK(lsm[0].total.value == doctest::Approx(lsm[0].ns.value + 1e4 * lsm[0].wasted_reads.value));
  CHECK(lsm[1].wasted_reads.value == 5);
  const auto join = Advice("--workload join --keys 5k --memory 8KiB --hit-rate 10% --filter split-block");
  CHECK(std::ranges::count(join, "none", &AdviceRow::filter) == 1);
  const auto deleting = Advice("--keys 5k --memory 16KiB --deletes");
  CHECK(deleting.size() >= 2);
  for (const AdviceRow& row : deleting) CHECK(row.abilities == "inserts deletes");
}

}  // namespace
}  // namespace lb
