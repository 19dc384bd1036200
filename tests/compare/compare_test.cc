#include <doctest/doctest.h>

#include "base/error.h"
#include "results/lines.h"
#include "tests/compare/runs.h"

namespace lb {
namespace {

TimingRow Edited(const std::function<void(TimingRow&)>& edit) {
  TimingRow row = NewRow("a", 10);
  edit(row);
  return row;
}

Comparisons AfterEdit(const std::function<void(TimingRow&)>& edit) {
  return Compared(NewRow("a", 10), Edited(edit));
}

TEST_CASE("rows match on all that was asked for, in any order, and on nothing that was obtained") {
  const Rows rows = {Edited([](auto& row) { row.isa = "scalar"; }),
                     Edited([](auto& row) { row.op = "range"; }),
                     Edited([](auto& row) { row.op = "insert", row.load = 0.5; }),
                     Edited([](auto& row) { row.op = "insert", row.load = 0.9; }),
                     Edited([](auto& row) { row.op = "delete", row.load = 0.9; }),
                     Edited([](auto& row) { row.workload = "lsm:files=300,zipf=1"; }),
                     Edited([](auto& row) { row.workload = "lsm:files=30,zipf=1"; }),
                     Edited([](auto& row) { row.mode = "single"; }),
                     Edited([](auto& row) { row.hash = "xxh64"; }),
                     Edited([](auto& row) { row.hit_rate = 0.5; }),
                     Edited([](auto& row) { row.batch = 32; }),
                     Edited([](auto& row) { row.threads = 2; }),
                     Edited([](auto& row) { row.keys = 5; }),
                     Edited([](auto& row) { row.budget_bytes = 64; })};
  for (size_t i = 0; i < rows.size(); ++i) {
    CHECK(Compared(NewRow("a", 10), rows[i]).size() == 2);
    for (size_t j = 0; j < i; ++j) CHECK(Compared(rows[i], rows[j]).size() == 2);
  }
  Rows others(rows.rbegin(), rows.rend());
  for (TimingRow& row : others) {
    row.page_size = 2 << 20;
    row.bytes += 64;
    if (row.workload == "lsm:files=300,zipf=1") row.workload = "lsm:zipf=1,files=300";
  }
  CHECK(Called(Compared(rows, others), "no difference") == rows.size());
  const Rows twice = {NewRow("a", 10), NewRow("a", 20)};
  CHECK(Called(Compared(twice, twice), "no difference") == 2);
}

TEST_CASE("a row that vanished fails --fail-missing, and a new one does not") {
  const Rows fewer = {NewRow("a", 1)};
  const Rows more = {NewRow("a", 1), NewRow("b", 1)};
  CHECK(ComparisonText(Compared(more, fewer)).ends_with("Rows: 1 no difference, 1 only in A.\n"));
  CHECK(Failing({.missing = true}, Compared(more, fewer)) == 1);
  CHECK(Failing({.slower = 0, .rate = 0, .larger = 0}, Compared(more, fewer)) == 0);
  CHECK(Failing({.missing = true}, Compared(fewer, more)) == 0);
  CHECK(Failing({.slower = 0, .missing = true}, Compared(NewRow("a", 1), NewRow("b", 1))) == 1);
}

TEST_CASE("a rate fails only if it surely grew by more than the limit") {
  const auto counted = [](uint64_t before, uint64_t after) {
    const auto row = [](uint64_t hits) { return Edited([=](auto& own) { own.fpr = Rate(hits, 1000000); }); };
    return Compared(row(before), row(after));
  };
  CHECK(Word(counted(4400, 60000)[0].fpr_verdict, kRateWords) == "higher");
  CHECK(ComparisonText(counted(4400, 60000)).find("0.44% to 6%: higher") != std::string::npos);
  CHECK(Failing({.rate = 10}, counted(4400, 60000)) == 1);
  CHECK(Failing({.rate = 13}, counted(4400, 60000)) == 0);
  CHECK(Failing({.rate = 0}, counted(60000, 4400)) == 0);
  CHECK(Failing({.rate = 0.1}, counted(0, 100)) == 1);
  CHECK(Failing({.rate = 0, .inconclusive = true}, counted(0, 0)) == 0);
  CHECK(Failing({.rate = 0, .inconclusive = true}, counted(50, 50)) == 0);
  CHECK(Failing({.rate = 0.1}, counted(50, 60)) == 0);
  CHECK(Failing({.rate = 0.1, .inconclusive = true}, counted(50, 60)) == 1);
  CHECK_THROWS_AS(Failing({.rate = 0.1}, AfterEdit([](auto& row) { row.fpr = {}; })), BadInput);
}

TEST_CASE("bytes are exact") {
  const Comparisons rows = AfterEdit([](auto& row) { row.bytes = 515000; });
  CHECK(ComparisonText(rows).find("500000 to 515000 (+3%)") != std::string::npos);
  CHECK(Failing({.larger = 0.029}, rows) == 1);
  CHECK(Failing({.larger = 0.03}, rows) == 0);
}

TEST_CASE("--fail-inconclusive fails whatever may be beyond the limit") {
  const Comparisons noisy = Compared(NewRow("a", 10), NewRow("a", 10, 0.5));
  CHECK(ApplyGate({.slower = 0.05}, noisy).in_doubt == 1);
  CHECK(Failing({.slower = 0.05}, noisy) == 0);
  CHECK(Failing({.slower = 0.05, .inconclusive = true}, noisy) == 1);
  CHECK(Failing({.inconclusive = true}, noisy) == 1);
  CHECK(Failing({.slower = 1, .inconclusive = true}, noisy) == 0);
  CHECK(Failing({.slower = 0.05, .inconclusive = true}, Compared(NewRow("a", 10), NewRow("a", 10.5))) == 1);
  CHECK(Failing({.slower = 0.05, .inconclusive = true}, Compared(NewRow("a", 10), NewRow("a", 10))) == 0);
  CHECK(Failing({.inconclusive = true}, AfterEdit([](auto& row) {
                  row.trial_ns = {10}, row.trial_reference_ns = {1, 1, 1};
                })) == 1);
  CHECK_THROWS_AS(Failing({.inconclusive = true}, Compared(NewRow("a", 1), NewRow("b", 1))), BadInput);
}

TEST_CASE("within a run, each filter is judged against the baseline by its paired ratio") {
  Rows rows = {NewRow("old", 10), NewRow("new", 10, 0.5)};
  rows[1].over_baseline = {1.1, 1.06, 1.14};
  rows[1].bytes *= 2;
  const Comparisons judged = CompareWithBaseline(rows, "old", {"old", "new", "lost"});
  REQUIRE(judged.size() == 2);
  CHECK(Failing({.slower = 0.05}, judged) == 1);
  CHECK(Failing({.slower = 0.1}, judged) == 0);
  CHECK(Gate{.slower = 0.1}.TimeUnclear(judged[0]));
  CHECK_FALSE(Gate{.slower = 0.05}.TimeUnclear(judged[0]));
  CHECK_FALSE(Gate{.slower = 0.05}.TimeUnclear(judged[1]));
  CHECK(Failing({.rate = 0, .larger = 0.5}, judged) == 1);
  CHECK(ApplyGate({.missing = true}, judged).failures.at(0).starts_with("missing from B: lost"));
}

TEST_CASE("lines are the traced ones where both sides have them, and else the model's") {
  const auto run = [](double model, double traced, bool timed = true) {
    Results results = RunOf(timed ? Rows{Edited([=](auto& row) { row.lines_model = model; })} : Rows());
    if (traced > 0) {
      results.records.push_back(
          LinesRow{.filter = "a", .isa = "avx2", .keys = 1000, .lines_traced = Exact(traced), .bytes = 2000});
    }
    return Side{results};
  };
  const auto text = [](const Side& a, const Side& b) { return ComparisonText(Compare(a, b)); };
  CHECK(text(run(1, 1), run(1, 2)).find("1 to 2 (traced)") != std::string::npos);
  CHECK(text(run(1, 1), run(1.5, 0)).find("1 to 1.5 (model)") != std::string::npos);
  CHECK(text(run(1, 1), run(1, 1)).find("lines differ: 0.") != std::string::npos);
  const Comparisons untimed = Compare(run(1, 1, false), run(1, 2, false));
  CHECK(Word(untimed.at(0).verdict) == "not timed");
  CHECK(untimed.at(0).lines_b == 2);
  CHECK_THROWS_AS(Failing({.slower = 0.05}, untimed), BadInput);
}

TEST_CASE("advice matches across the sizes and instruction sets that it chose") {
  AdviceRow resized = {NewRow("a", 13)};
  resized.isa = "avx512";
  resized.bytes = resized.budget_bytes = 600000;
  const AdviceRow other = {NewRow("b", 12)};
  const AdviceRow none = {{.filter = "none", .ns = Exact(0)}};
  const Side a = {RunOf(std::vector<AdviceRow>{{NewRow("a", 10)}, other, none})};
  const Side b = {RunOf(std::vector{other, resized, none})};
  const Comparisons rows = Compare(a, b);
  REQUIRE(rows.size() == 2);
  CHECK(Failing({.slower = 0.05, .larger = 0.1, .missing = true}, rows) == 2);
  CHECK((ComparisonWarnings(a, b) == std::vector<std::string>{"the pick differs: a in A, b in B"}));
}

TEST_CASE("each difference of machine, build or input is a warning") {
  const auto reading = [](const char* checksum, const char* name) {
    Results results = RunOf(NewRow("a", 1));
    results.records.push_back(Input{.flag = "--key-file", .name = name, .checksum = checksum});
    return results;
  };
  const Results a = reading("01", "keys");
  CHECK(ComparisonWarnings({a}, {reading("01", "renamed")}).empty());
  CHECK(ComparisonWarnings({a, reading("02", "keys")}, {a, reading("02", "keys")}).size() == 1);
  Results b = reading("02", "keys");
  b.records[0] = Edited([](auto& row) { row.page_size = 2 << 20; });
  b.machine = Machine{.cpu = "Other CPU", .gather_data_sampling = "Mitigation: Microcode"};
  b.complete = false;
  const std::vector<std::string> expected = {
      "the CPU differs: Invented CPU in A, Other CPU in B",
      "the gather mitigation (gather_data_sampling) differs: n/a in A, Mitigation: Microcode in B",
      "the page size differs: 4 KiB in A, 2 MiB in B", "run B did not finish",
      "the checksum of --key-file differs: 01 in A, 02 in B"};
  CHECK((ComparisonWarnings({a}, {b}) == expected));
}

}  // namespace
}  // namespace lb
