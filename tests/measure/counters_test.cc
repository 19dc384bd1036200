#include <doctest/doctest.h>

#include <algorithm>

#include "base/error.h"
#include "bench/survey/evidence.h"
#include "results/lines.h"
#include "results/results.h"
#include "tests/measure/fake_machine.h"

namespace lb {
namespace {

constexpr uint64_t kIntelL1Fills = 0x151;

// A hundred operations of 30 cycles and two L1 fills each.
Counts CountFakeWork(FakeMachine& machine, const Counters& counters) {
  const auto work = [&] {
    machine.perf.Happen(PERF_COUNT_HW_CPU_CYCLES, 3000);
    machine.perf.Happen(kIntelL1Fills, 200);
  };
  return counters.Run(work, 100, 1, [&] { machine.perf.Happen(kIntelL1Fills, 999); }).Read();
}

bool NothingCounted(const Counts& counts) {
  return std::ranges::none_of(kCounterColumns,
                              [&](std::string_view column) { return counts[column].has_value(); });
}

bool NotesSay(const Counters& counters, std::string_view text) {
  return std::ranges::any_of(counters.Notes(),
                             [&](const std::string& note) { return note.find(text) != note.npos; });
}

TEST_CASE("counters: a sound PMU gives each column for an operation, in small groups") {
  FakeMachine machine;
  const Counters counters = machine.Open();
  const Counts counts = CountFakeWork(machine, counters);
  CHECK(counts.status == "pmu");
  CHECK(counts["cycles"] == 30);
  CHECK(counts["l1_fills"] == 2);
  CHECK(counts["ghz"] >= 3);
  CHECK(counts["l2_fills"] == 0);
  CHECK(!counts["fills_from_l3"]);
  CHECK(counters.Notes().empty());
  CHECK(machine.perf.largest_group == 5);
  CHECK_THROWS_AS(counts["l1_fils"], std::logic_error);
  // One event stays open between the passes.
  CHECK(machine.perf.OpenNow() == 1);
}

TEST_CASE("counters: every listed x86 CPU counts all its columns within seven passes") {
  for (const EventSet& set : EventSets()) {
    if (set.vendor == Vendor::kArm) continue;
    CAPTURE(set.name);
    FakeMachine machine;
    machine.root.X86(set.vendor == Vendor::kAmd ? 2 : 0, set.family, set.models.front().first);
    const Counters counters = machine.Open();
    CHECK(counters.Passes() <= 7);
    for (const Metric& metric : set.metrics) {
      const auto work = [&] {
        for (const Event& event : metric.events) machine.perf.Happen(event.raw, 10);
      };
      CHECK(counters.Run(work, 10).Read()[metric.column] == metric.events.size());
    }
    CHECK(CalibrationRows(counters).size() == set.metrics.size() + 3);
  }
}

TEST_CASE("counters: each errno gives its reason, and empty cells") {
  for (const auto& [error, words] : std::map<int, std::string>{{ENOENT, "no PMU"},
                                                               {ENODEV, "no PMU"},
                                                               {EOPNOTSUPP, "no PMU"},
                                                               {EACCES, "perf_event_paranoid=2"},
                                                               {EPERM, "--cap-add PERFMON"},
                                                               {ENOSYS, "no perf_event_open"},
                                                               {EINVAL, "rejects"},
                                                               {EBUSY, "no counter is free"},
                                                               {ENOSPC, "no counter is free"},
                                                               {EMFILE, "ulimit"},
                                                               {EIO, "Input/output"}}) {
    FakeMachine machine;
    machine.perf.error = error;
    const Counters counters = machine.Open();
    CHECK(counters.Notes().size() == 1);
    CHECK(NotesSay(counters, words));
    CHECK(counters.Passes() == 0);
    const Record row = LinesRow{.counts = CountFakeWork(machine, counters)};
    CHECK(row.Text("counters") == counters.Missing().reason);
    for (const std::string_view column : kCounterColumns) {
      CHECK(std::ranges::count(row.fields, std::pair<std::string, Value>(column, Value())) == 1);
    }
  }
}

TEST_CASE("counters: a window that is not whole is never a count") {
  FakeMachine machine;
  const Counters counters = machine.Open();
  std::string due;
  SUBCASE("multiplexed") { machine.perf.running_share = 0.999, due = "multiplexed"; }
  SUBCASE("never scheduled") { machine.perf.running_share = 0, due = "never scheduled"; }
  SUBCASE("a word short") { machine.perf.bytes_short = 8, due = "the kernel gave a short read"; }
  SUBCASE("no bytes") { machine.perf.bytes_short = 1000, due = "the kernel gave a short read"; }
  SUBCASE("no longer opens") { machine.perf.error = EMFILE, due = "too many open files"; }
  const Counts counts = CountFakeWork(machine, counters);
  CHECK(counts.status == due);
  CHECK(NothingCounted(counts));
  CHECK(machine.perf.OpenNow() == 1);
}

TEST_CASE("counters: whole windows still count beside multiplexed ones") {
  FakeMachine machine;
  const Counters counters = machine.Open();
  Meter meter(counters);
  for (size_t pass = 0; pass < 3 * counters.Passes(); ++pass) {
    const bool whole = pass < counters.Passes();
    machine.perf.running_share = whole ? 1 : 0.5;
    meter.Start();
    machine.perf.Happen(kIntelL1Fills, whole ? 20 : 10);
    meter.Stop(10);
  }
  CHECK(meter.Read()["l1_fills"] == 2);
}

TEST_CASE("counters: groups shrink to what the PMU will open and schedule") {
  for (const size_t most : {1, 2, 3}) {
    for (size_t FakePerf::*limit : {&FakePerf::most_opened, &FakePerf::most_scheduled}) {
      CAPTURE(most);
      FakeMachine machine;
      machine.perf.*limit = most;
      const Counters counters = machine.Open();
      const Counts counts = CountFakeWork(machine, counters);
      CHECK(counters.Notes().empty());
      CHECK(counts["cycles"] == 30);
      CHECK(counts["l1_fills"] == 2);
    }
  }
}

TEST_CASE("counters: one bad event costs only its own column") {
  FakeMachine machine;
  std::string due;
  SUBCASE("refused") { machine.perf.refused[kIntelL1Fills] = EINVAL, due = "rejects"; }
  SUBCASE("silent") { machine.readings[Loop::kOneLine].values.Set("l1_fills", 0.0), due = "counts nothing"; }
  SUBCASE("double") { machine.readings[Loop::kOneLine].values.Set("l1_fills", 2.0), due = "one_line"; }
  SUBCASE("flat") { machine.readings[Loop::kTwoLines].values.Set("l1_fills", 1.0), due = "two_lines"; }
  SUBCASE("counts hits") { machine.readings[Loop::kResident].values.Set("l1_fills", 1.0), due = "resident"; }
  const Counters counters = machine.Open();
  const Counts counts = CountFakeWork(machine, counters);
  CHECK(!counts["l1_fills"]);
  CHECK(counts["cycles"] == 30);
  CHECK(NotesSay(counters, due));
  const auto rows = All<CalibrationRow>(CalibrationRows(counters));
  CHECK(std::ranges::find(rows, "l1_fills", &CalibrationRow::counter)->verdict.starts_with("unusable"));
}

TEST_CASE("counters: the event of one cache does not pass for another's") {
  const std::array columns = {"l1_fills", "l2_fills", "llc_misses"};
  for (const char* column : columns) {
    for (const char* wired : columns) {
      CAPTURE(column);
      CAPTURE(wired);
      Readings readings = SoundReadings();
      for (Counts& counts : readings.by_loop) counts.values.Set(column, counts[wired]);
      CHECK(CalibrationFault(column, readings).empty() == (column == wired));
    }
  }
  Readings no_l3 = SoundReadings();
  no_l3[Loop::kInL3] = {};
  CHECK(CalibrationFault("l2_fills", no_l3) == "");
  CHECK(CalibrationFault("fills_from_l3", no_l3).starts_with("no loop can test it"));
}

TEST_CASE("counters: the evidence holds each encoding, raw window and rejection") {
  FakeMachine machine;
  machine.perf.refused[kIntelL1Fills] = EINVAL;
  const auto multiplexed = [&](const Counters& all) {
    machine.perf.running_share = 0.5;
    return RunKnownLoops(all, 1);
  };
  const Counters counters({}, {machine.root.Path(), &machine.perf, multiplexed});
  const std::string csv = ToCsv(CounterEvidence(counters));
  INFO(csv);
  for (const std::string due :
       {"Emerald Rapids", "0x151", "the kernel rejects the event", "no whole window in the",
        "one_line,,0 1 2 4 5,multiplexed,0 0 0 0 0,1000,500,2048"}) {
    CHECK_MESSAGE(csv.find(due) != std::string::npos, due);
  }
}

TEST_CASE("counters: Intel's count of missing loads is marked where the kernel gathers") {
  FakeMachine machine;
  CHECK(machine.Open().Run([] {}, 1).Read({.kernel = "gather"})[kGathersCountOnce] == 1);
  CHECK(!machine.Open().Run([] {}, 1).Read({.kernel = "loads"})[kGathersCountOnce]);
  machine.root.X86(2, 0x19, 0x11);
  CHECK(!machine.Open().Run([] {}, 1).Read({.kernel = "gather"})[kGathersCountOnce]);
}

TEST_CASE("counters: fills that the prefetcher is seen to cause do not fail calibration") {
  Readings readings = SoundReadings();
  readings[Loop::kOneLine].values.Set("l1_fills", 1.9).Set("fills_hardware", 0.8);
  CHECK(CalibrationFault("l1_fills", readings) == "");
}

TEST_CASE("counters: a PMU that reads zero throughout fails the real calibration") {
  FakeMachine machine;
  const Counters counters(
      {}, {machine.root.Path(), &machine.perf, [](const Counters& all) { return RunKnownLoops(all, 1); }});
  CHECK(counters.Status() == "the counters fail calibration");
  CHECK(NothingCounted(CountFakeWork(machine, counters)));
  REQUIRE(!CalibrationRows(counters).empty());
  for (const CalibrationRow& row : All<CalibrationRow>(CalibrationRows(counters)))
    CHECK(row.verdict == "unusable: it counts nothing");
}

TEST_CASE("counters: fills that miss software prefetches are withheld from work that prefetches") {
  FakeMachine machine;
  machine.readings[Loop::kPrefetched].values.Set("l1_fills", 0.02);
  machine.readings[Loop::kPrefetchedL2].values.Set("llc_misses", 0.02);
  machine.readings[Loop::kPrefetchedNta].values.Set("l1_fills", 0.02);
  const Counters counters = machine.Open();
  const Meter meter = counters.Run([] {}, 1);
  CHECK(meter.Read()["l1_fills"]);
  CHECK(!meter.Read({Prefetch::kL1})["l1_fills"]);
  CHECK(meter.Read({Prefetch::kL1})["l1_misses"]);
  CHECK(meter.Read({Prefetch::kL1})["llc_misses"]);
  CHECK(!meter.Read({Prefetch::kL2})["llc_misses"]);
  CHECK(meter.Read({Prefetch::kNonTemporal})["llc_misses"]);
  CHECK(!meter.Read({Prefetch::kNonTemporal})["l1_fills"]);
  CHECK(NotesSay(counters, "llc_misses is blind to software prefetch into L2"));
}

TEST_CASE("counters: a hybrid CPU's events go to the core's own PMU") {
  FakeMachine machine;
  machine.root.X86(0, 6, 0x97);
  const auto describe = [&](const std::string& kind, int type, const char* cpus) {
    machine.root.Write("sys/bus/event_source/devices/" + kind + "/type", std::to_string(type));
    machine.root.Write("sys/bus/event_source/devices/" + kind + "/cpus", cpus);
  };
  const auto opened = [&](EventCode code) { return std::ranges::count(machine.perf.opened, code) != 0; };
  SUBCASE("performance core") {
    describe("cpu_core", 8, "0-8191");
    describe("cpu_atom", 10, "8192");
    CHECK(machine.Open().Usable("l1_fills"));
    CHECK(opened({PERF_TYPE_HARDWARE, uint64_t{8} << 32 | PERF_COUNT_HW_INSTRUCTIONS}));
    CHECK(opened({8, kIntelL1Fills}));
  }
  SUBCASE("big.LITTLE") {
    describe("armv8_cortex_a55", 9, "8192");
    describe("armv8_cortex_a76", 11, "0-8191");
    CHECK(machine.Open().Usable("cycles"));
    CHECK(opened({PERF_TYPE_HARDWARE, uint64_t{11} << 32 | PERF_COUNT_HW_INSTRUCTIONS}));
  }
  SUBCASE("efficiency core") {
    describe("cpu_core", 8, "8192,8194");
    describe("cpu_atom", 10, "0-8191");
    const Counters counters = machine.Open();
    CHECK(counters.Usable("cycles"));
    CHECK(!counters.Usable("l1_fills"));
    CHECK(counters.Usable("l1_misses"));
    for (const EventCode& code : machine.perf.opened) CHECK((code.config >> 32 == 10 || code.type == 10));
    CHECK(FirstPerformanceCore(std::array{0, 1, 8194, 8192}, machine.root.Path()) == 8194);
    CHECK(FirstPerformanceCore(std::array{3, 1}, machine.root.Path()) == 3);
  }
}

TEST_CASE(
    "counters: fills that leave out prefetched lines are rejected, and so are untested last-level misses") {
  FakeMachine machine;
  machine.readings[Loop::kSweep].values.Set("l1_fills", 0.1);
  machine.readings[Loop::kInL3] = {};
  const Counters counters = machine.Open();
  CHECK((!counters.Usable("l1_fills") && NotesSay(counters, "in the sweep loop")));
  CHECK((!counters.Usable("llc_misses") && NotesSay(counters, "tell it from L2's misses")));
  CHECK(counters.Usable("l2_misses"));
}

TEST_CASE("counters: an unlisted CPU gets generic events only, and the user's") {
  FakeMachine machine;
  machine.root.X86(0, 6, 0x3f);
  const Counters counters = machine.Open({"r0151"});
  const Counts counts = CountFakeWork(machine, counters);
  CHECK(counts["cycles"] == 30);
  CHECK(!counts["l1_fills"]);
  CHECK(counts["event:r0151"] == 2);
  CHECK_THROWS_AS(machine.Open({"NO_SUCH_EVENT"}), BadInput);
}

TEST_CASE("counters: only the dry run's L1 fills are subtracted, and threads are averaged") {
  Counts work = {"pmu"};
  Counts dry = {"pmu"};
  work.values.Set("cycles", 10.0).Set("l1_fills", 2.125).Set("l2_fills", 1.0).Set("dtlb_misses", 0.25);
  dry.values.Set("cycles", 2.0).Set("l1_fills", 0.125).Set("dtlb_misses", 0.01);
  const Counts rest = work.Less(dry);
  CHECK(rest["cycles"] == 10);
  CHECK(rest["l1_fills"] == 2);
  CHECK(rest["dry_cycles"] == 2);
  CHECK(rest["dtlb_misses"] == 0.25);
  CHECK(rest["dry_dtlb_misses"] == 0.01);
  CHECK(rest["l2_fills"] == 1);
  CHECK(!rest["dry_l2_fills"]);
  const Counts mean = MeanCounts(std::vector{work, dry});
  CHECK(mean["cycles"] == 6);
  CHECK(!mean["l2_fills"]);
}

}  // namespace
}  // namespace lb
