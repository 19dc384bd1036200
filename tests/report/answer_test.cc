// The first screen says no more than the evidence does.
#include <doctest/doctest.h>

#include "report/isas.h"
#include "report/machines.h"
#include "report/picks.h"
#include "results/advice.h"
#include "results/study.h"
#include "tests/report/made_up_results.h"

namespace lb {
namespace {

std::string SpeedOf(const Timings& timed) { return SpeedSentences(timed).at(0); }
Section AnswerOf(const std::vector<Results>& all) { return ReportPage(all).sections.at(0); }

TEST_CASE("a filter is called fastest only beyond the interval, and a floor never is") {
  TimingRow floor = MadeUpRow("floor", 0.5);
  floor.tests_keys = false;
  const TimingRow a = MadeUpRow("a", 2);
  CHECK(SpeedOf({floor, MadeUpRow("b", 3), a})
            .ends_with("a is fastest, at 2 ns on avx2, with a false-positive rate of 0.100% [0.098, 0.102]; "
                       "b takes 1.5× as long."));
  CHECK(Has(SpeedOf({a, MadeUpRow("b", 2.02, 0.001, 0.02)}), "a and b are too close to call"));
  CHECK(Has(SpeedOf({a, MadeUpRow("b", 2.2, 0.001, 0.3)}), "a and b are too close to call"));
  TimingRow once = MadeUpRow("b", 9);
  once.samples.resize(1);
  CHECK(Has(SpeedOf({a, once}), "too close to call"));
  TimingRow no_twin = MadeUpRow("b", 9);
  no_twin.noise = NAN;
  CHECK(Has(SpeedOf({a, no_twin}), "a is fastest"));
}

TEST_CASE("over several sizes, a tie is not counted as a win") {
  Timings timed;
  for (const double rival_ns : {3.0, 3.1, 2.01, 1.0}) {
    for (TimingRow row : {MadeUpRow("a", 2), MadeUpRow("b", rival_ns, 0.001, 0.02)}) {
      row.keys *= 1 + timed.size() / 2;
      timed.push_back(row);
    }
  }
  CHECK(
      SpeedOf(timed).ends_with("a, whose false-positive rate is 0.100% [0.098, 0.102], is fastest at 2 of 4 "
                               "sizes, and too close to call at 1."));
}

TEST_CASE("a filter is picked for a rate only if its whole interval meets it") {
  TimingRow exact = MadeUpRow("c", 5, 0.0005);
  exact.abilities = "static";
  const Timings timed = {MadeUpRow("a", 1, 0.005), MadeUpRow("borderline", 2, 0.00099), exact,
                         MadeUpRow("d", 5.05, 0.0006, 0.03)};
  const Table table = PickTables(timed).at(0);
  CHECK(table.rows.at(0).Text("any false-positive rate") == "a: 1 ns on avx2");
  CHECK(table.rows.at(0).Text("at most 0.1%") == "c or d: 5 ns on avx2");
  CHECK(Has(table.note, "no inserts after their build: c."));
  Timings both_static = timed;
  both_static.back().abilities = "static";
  CHECK(Has(PickTables(both_static).at(0).note, "no inserts after their build: c, d."));
  CHECK(Has(SpeedSentences(timed).at(1),
            "c cuts a's false-positive rate from 0.50% [0.49, 0.51] to 0.050% [0.049, 0.051], and takes 5×"));
  CHECK(SpeedSentences({MadeUpRow("a", 1, 0.01), MadeUpRow("same", 2, 0.0099)}).at(1).empty());
}

TEST_CASE("no filter is the pick in a join that is faster without one, but never where a miss is not timed") {
  TimingRow none = MadeUpRow("none", 1);
  none.tests_keys = false;
  TimingRow filter = MadeUpRow("a", 2);
  CHECK(LeadersText(Leaders({none, filter})) == "a: 2 ns on avx2");
  filter.gain = Exact(0.5);
  CHECK(LeadersText(Leaders({none, filter})) == "no filter: 1 ns on avx2");
}

TEST_CASE("the verdict on AVX-512 names the filters, and where it was not timed the report says why") {
  Timings timed;
  const auto add = [&](const char* filter, double ns, uint64_t batch = 4096) {
    TimingRow base = MadeUpRow(filter, 4);
    base.batch = batch;
    timed.insert(timed.end(), {base, OnAvx512(MadeUpRow(filter, ns, 0.001, 0.03), base)});
    timed.back().batch = batch;
  };
  add("gains", 2), add("loses", 5), add("level", 3.96), add("both", 3), add("both", 8, 32);
  const Machine wide = {.isas = "scalar avx2 avx512"};
  const std::string verdict = IsaSentence(timed, wide);
  for (const char* part :
       {"Ship avx512 for gains (up to 2× as fast", "keep avx2 for loses (down to 0.8×",
        "depends on the call for both (from 0.5× to 1.33×", "no clear difference for level"})
    CHECK_MESSAGE(verdict.find(part) != std::string::npos, verdict);
  CHECK(IsaSentence({timed[0]}, wide).starts_with("AVX-512 was not timed beside AVX2"));
  CHECK(IsaSentence({timed[0]}, {.isas = "scalar avx2"}) == "This CPU has no AVX-512.");
}

TEST_CASE("a filter is bound by memory where it is hardly slower than the floor of its lines") {
  const auto note = [](double ns) {
    Timings timed = {MadeUpRow("floor", 4), MadeUpRow("a", ns)};
    timed[0].tests_keys = false;
    timed.push_back(OnAvx512(timed[1], timed[1]));
    for (TimingRow& row : timed) std::tie(row.lines_model, row.level) = std::pair(1, "memory");
    return IsaTables(timed).at(0).note;
  };
  CHECK(note(4.2).find("Bound by memory at") != std::string::npos);
  CHECK(note(6).find("Bound by memory") == std::string::npos);
}

TEST_CASE("a command's own answer comes first, with the noise and the unstable rows beside it") {
  AdviceRow row = {MadeUpRow("a", 2, 0.001, 0.4)};
  row.noise = 0.85;
  row.counts.status = "no PMU";
  Results results = MadeUp({row, Finding{"advice", "Aside."}, Finding{"advice", "Pick: a.", kAnswerRole}});
  results.machine.Set("virtual", 1);
  results.complete = false;
  const Section answer = AnswerOf({results});
  CHECK(answer.sentences == Sentences{"Pick: a."});
  CHECK(answer.doubts.at(0).ends_with(
      "the run did not finish; a virtual machine, whose caches may be shared or misreported; no hardware "
      "counters; A/A noise up to 85%; 1 of 1 times unstable."));
}

TEST_CASE("the targets that were missed by the most come first, and say what was timed against what") {
  const auto target = [](const char* filter, double speed) {
    TargetRow row = {filter, "avx2", "lookup", "batch", 1024, "rival", "speed", 1.5};
    row.batch = 32;
    return row.Judged(Exact(speed));
  };
  const Section answer =
      AnswerOf({MadeUp({Finding{"growth", "All is well.", kAnswerRole}, target("a", 2), target("b", 1.2),
                        target("c", NAN), JudgeTarget("growth", "d", Exact(2), AtMost(1)),
                        ClaimRow{"growth", "kept", 1, Exact(1), Verdict::kHolds},
                        ClaimRow{"growth", "broken", 1, Exact(2), Verdict::kFails},
                        ClaimRow{"growth", "given", 1, Exact(1), Verdict::kByConstruction}})});
  CHECK(answer.sentences == Sentences{"All is well.", "Of 4 targets: 2 missed, 1 met, 1 not measured.",
                                      "Of the 3 published claims that the growth study tests: 1 failed, 1 "
                                      "held, 1 true by construction."});
  const Records& misses = answer.tables.at(0).rows;
  REQUIRE(misses.size() == 2);
  CHECK(misses[0].Text("verdict") == "MISSED by 100%");
  CHECK(misses[1].Text("target") == "b on avx2: lookups in batches of 32 at 1 KiB");
  CHECK(misses[1].Text("measured") == "1.2× as fast as rival");
}

TEST_CASE("a target names the clocks, if its sides ran at different ones") {
  const auto text = [](double ghz) {
    TargetRow row = {"a",     "avx2", "lookup", "batch", 1024,           "b",
                     "speed", 1.5,    Exact(1), 0.01,    Verdict::kFails};
    row.clock_ghz = ghz;
    row.rival_clock_ghz = 2.4;
    return AnswerOf({MadeUp({row})}).tables.at(0).rows.at(0).Text("measured");
  };
  CHECK(text(1.8) == "1× as fast as b (1.8 and 2.4 GHz)");
  CHECK(text(2.3) == "1× as fast as b");
}

TEST_CASE("two runs of one CPU are named, and flagged if they disagree") {
  const auto run = [](const char* path, double ns, const char* cpu = "One") {
    Results results = MadeUp({MadeUpRow("a", ns, 0.001, 0.02), MadeUpRow("b", 9)}, cpu);
    results.path = path;
    return results;
  };
  const Results monday = run("/runs/monday/results.json", 2);
  CHECK(AnswerOf({monday, run("/runs/friday/results.json", 3)}).sentences.at(0) ==
        "monday and friday ran on one kind of CPU, yet disagree on 1 of 2 shared times: a on avx2 (512 KiB "
        "(L2), 16 bits per key, lookups in batches of 4096, 0% hits) took 1.50× [1.47, 1.53] as long in "
        "friday.");
  const Records changes = ReportPage(std::vector{monday, run("friday", 3)}).sections.at(1).tables.at(0).rows;
  CHECK(changes.at(0).Text("verdict") == "! slower");
  CHECK(changes.at(1).Text("verdict") == "no difference");
  CHECK(Has(AnswerOf({monday, run("friday", 2.02)}).sentences.at(0),
            "none of their 2 shared times clearly differs"));
  CHECK(AnswerOf({monday, run("friday", 3, "Other")}).sentences.at(0).starts_with("One: For lookups"));
  CHECK(NamedRuns(std::vector{monday, monday}).at(1).name == "result 2");
}

TEST_CASE("machines are set side by side, by size or else by cache level") {
  const auto shared = [](uint64_t times, const char* level) {
    TimingRow row = MadeUpRow("b", 5);
    row.keys *= times;
    row.budget_bytes *= times;
    row.level = level;
    const Section answer = AnswerOf({MadeUp({MadeUpRow("a", 3)}, "First"), MadeUp({row}, "Second")});
    if (answer.tables.empty()) return std::string();
    CHECK(answer.tables[0].rows.at(0).Text("Second") == "b: 5 ns on avx2");
    return answer.tables[0].rows.back().Text("at");
  };
  CHECK(shared(1, "L2") == "512 KiB");
  CHECK(shared(1, "L3") == "512 KiB");
  CHECK(shared(2, "L2") == "In L2");
  CHECK(shared(2, "L3").empty());
}

TEST_CASE("the command that repeats a run writes elsewhere") {
  CHECK(RepeatCommand("linebench advise --config examples/lsm.toml --out a", "repeat-2") ==
        "linebench --config a/experiment.toml --out repeat-2");
  CHECK(RepeatCommand("linebench") == "linebench --out repeat");
  CHECK(RepeatCommand("linebench run --out a --seed 2") == "linebench run --seed 2 --out repeat");
  CHECK(RepeatCommand("linebench run '--out=a b'") == "linebench run --out repeat");
  CHECK(RepeatCommand("linebench --out ./repeat/") == "linebench --out repeat-2");
  CHECK(RepeatCommand(R"(linebench --out 'it'\''s here' --key-file 'a --out b')") ==
        "linebench --key-file 'a --out b' --out repeat");
}

TEST_CASE("times with fold are named, and kept apart from those with mix") {
  Timings rows = {MadeUpRow("sectored", 5), MadeUpRow("sectored", 4)};
  rows[0].hash = "mix";
  rows[1].hash = "fold";
  CHECK(TimedTogether(rows).size() == 2);
  CHECK(ScenarioText(rows[1]) == ScenarioText(rows[0]) + ", with fold");
}

}  // namespace
}  // namespace lb
