// `lines`, `doctor` and `prefetch`, as a user runs them.
#include <doctest/doctest.h>

#include <algorithm>

#include "results/lines.h"
#include "results/results.h"
#include "results/study.h"
#include "results/tables.h"
#include "tests/support/command.h"

namespace lb {
namespace {

std::vector<LinesRow> LinesOfCommand(const std::string& flags) {
  return All<LinesRow>(LinebenchRecords("lines " + flags, LinesRow::kType));
}

bool Prints(const Outcome& outcome, std::string_view words) {
  return outcome.out.find(words) != std::string::npos;
}

TEST_CASE("lines: the command traces and observes a walk, and its stored result is drawn again") {
  const TempDir dir;
  const Outcome outcome =
      Linebench("lines --filter threshold-carry:z=0.5 --size 1MiB --out " + dir.Path("out"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(Prints(outcome, "Walks"));
  const LinesRow row = All<LinesRow>(ReadResults(dir.Path("out")).records).at(0);
  CHECK(row.walk_traced.low > 0);
  CHECK(row.traced_by == "kernel");
  CHECK(row.observed_by.empty() == std::isnan(row.walk_confirmed.low));
  CHECK(dir.Read("out/results.csv")
            .starts_with("filter,isa,keys,table_bits_per_block,lines_model,lines_traced,lines_observed,lines_"
                         "control,observed_by,verdict,reason,"));
  CHECK(dir.Read("out/report.md").find("Walks") != std::string::npos);
}

TEST_CASE("lines: a tiny filter that is right is not wrong") {
  CHECK(!LinesOfCommand("--filter bloom-stack --keys 100 --bits-per-key 64").at(0).Wrong());
}

TEST_CASE("lines: ranges are asked of the designs that answer them") {
  const LinesRow row = LinesOfCommand("--op range --length 1000 --filter range-prefix --keys 20000").at(0);
  CHECK(row.op == "range");
  CHECK(row.lines_traced.value == doctest::Approx(row.lines_model).epsilon(0.02));
  CheckRefused("lines --op range --filter blocked", "answers no ranges");
}

TEST_CASE("doctor: it gives every check, and with --out the evidence on the counters") {
  const TempDir dir;
  const Outcome outcome = Linebench("doctor --out " + dir.Path("out"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  for (const char* check : {"counters", "probe", "huge pages", "caches"}) CHECK(Prints(outcome, check));
  const Records rows = OfType(ReadResults(dir.Path("out")).records, Evidence::kType);
  for (const char* column : {"code", "fault", "running_ns"})
    CHECK(std::ranges::any_of(rows, [&](const Record& row) { return row.Get(column) != Value(); }));
}

TEST_CASE("with caches unknown, doctor says so and no size is given a level") {
  const std::string command =
      "HWLOC_SYNTHETIC='pack:1 core:2 pu:1' HWLOC_THISSYSTEM=1 taskset -c 0 " + BuildDir() + "/linebench ";
  CHECK(Prints(Shell(command + "doctor"), "sizes are unknown"));
  CHECK(Prints(
      Shell(command + "run --filter floor --size 4KiB --isa best --repetitions 1 --trials 1 --format csv"),
      ",unknown,"));
}

TEST_CASE("prefetch: the command times walks and moved lookups, in numbers, and ends with its answer") {
  const TempDir dir;
  const Outcome outcome =
      Linebench("prefetch --size 1MiB --repetitions 1 --trials 2 --probe --out " + dir.Path("out"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const Records records = ReadResults(dir.Path("out")).records;
  const auto count = [&](const char* table) {
    return std::ranges::count(All<StudyTiming>(records), table, &StudyTiming::table);
  };
  CHECK(count("walks") == 2 * 16 * 3);
  CHECK(count("moved times") == 8);
  CHECK(count("kernels") == 16);
  CHECK(Prints(outcome, "L1+64"));
  CHECK(All<Finding>(records).back().text.starts_with("Out of cache, a walk over adjacent lines"));
  CheckRefused("prefetch --size 1MiB,2MiB", "one size");
}

}  // namespace
}  // namespace lb
