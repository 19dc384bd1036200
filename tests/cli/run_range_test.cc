#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/command.h"

namespace lb {
namespace {

constexpr const char* kQuickRangeRun = "run --isa best --repetitions 1 --trials 2 ";

}  // namespace

TEST_CASE("run --op range times the designs that answer ranges, and counts their rate on empty ones") {
  const std::vector<Record> rows = LinebenchRecords(
      kQuickRangeRun + std::string("--op range:length=32,place=beside --keys 20000 --hit-rate 0.5"),
      "timing");
  REQUIRE(rows.size() == 2);
  for (const Record& row : rows) {
    CHECK(row.Text("op") == "range");
    CHECK(row.Text("workload") == "range:length=32,place=beside");
    CHECK(std::abs(row.Number("positives").value() / row.Number("queries").value() - 0.5) < 0.05);
    CHECK(!row.Number("fpr_model"));
  }
  CHECK(rows[1].Text("filter") == "grafite");
  // 1.25 x 32 / 2^14 is 0.24%.
  CHECK(std::abs(rows[1].Number("fpr").value() - 0.0024) < 0.001);
  CHECK(rows[0].Number("fpr_low").value() > rows[1].Number("fpr_high").value());
}

TEST_CASE("run --op range takes the user's keys and ranges") {
  const TempDir dir;
  std::string keys;
  for (int i = 1; i <= 1000; ++i) keys += fmt::format("{}\n", i << 20);
  const std::string run =
      fmt::format("{}--filter range-prefix:coarse-shift=24,fine-shift=10 --bits-per-key 64 --key-file {} ",
                  kQuickRangeRun, dir.Write("keys", keys));
  // One holds a key; one, given twice, shares a key's fine prefix; one is far from all.
  const std::string file =
      "--query-file " +
      dir.Write("ranges", "low,high\n1048570,1048580\n1048577,1048578\n1048577,1048578\n5,9\n");
  const Record row = LinebenchRecords(run + "--op range " + file, "timing").at(0);
  CHECK(row.Number("hit_rate") == 0.25);
  CHECK(row.Number("positives") == 3);
  CHECK(row.Number("fpr_queries") == 2);
  CHECK(row.Number("fpr") == 0.5);

  CheckRefused(run + "--op range,lookup " + file, "holds ranges");
  CheckRefused(run + "--op range --hash xxh3", "order");
  const Outcome too_long = Linebench(run + "--op range:length=2Mi");
  CHECK(too_long.status == 2);
  CHECK(too_long.err.find("ask for shorter") != std::string::npos);
  CheckRefused("run --op range --filter sectored --keys 1000", "answers no ranges");
}

}  // namespace lb
