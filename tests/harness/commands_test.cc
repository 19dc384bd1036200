// The commands that stand on the harness, end to end at small sizes.
#include <doctest/doctest.h>

#include <algorithm>

#include "results/lines.h"
#include "results/results.h"
#include "results/study.h"
#include "results/timing.h"
#include "tests/support/command.h"

namespace lb {
namespace {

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
  CHECK(rows[1].parameters == "fuse:bits=13,arity=3");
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
  for (const TargetRow& row : rows) CHECK((row.verdict == Verdict::kNotMeasured) == (row.rival == "Boost"));
}

}  // namespace
}  // namespace lb
