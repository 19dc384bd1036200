// The whole counter path, on counts that nobody made up: Callgrind simulates an L1 under the kernels' own
// machine code, and stands behind the system calls. It has no prefetchers, and ignores evictions and
// prefetches.
#include <dlfcn.h>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <sstream>

#include "base/files.h"
#include "bench/harness/measure.h"
#include "bench/survey/evidence.h"
#include "bench/survey/lines.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "measure/caches.h"
#include "measure/lines/counted.h"
#include "measure/system_files.h"
#include "report/report.h"
#include "results/machine.h"
#include "results/timing.h"
#include "tests/measure/fake_machine.h"
#include "tests/measure/wrong_layouts.h"
#include "tests/support/filter_checks.h"
#include "tests/support/skip.h"

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>

namespace lb {
namespace {

constexpr uint64_t kSimulatedL1 = 32768;
constexpr const char* kDumpVariable = "LINEBENCH_CALLGRIND_OUT";

// An Emerald Rapids whose other events count nothing, or are refused.
class CallgrindPerf final : public FakePerf {
 public:
  CallgrindPerf() {
    for (const uint64_t config : {0x2051, 0x1f25, 0xe12, 0xf024, 0xc824}) refused[config] = ENOENT;
  }

  int Switch(int leader, bool on) override {
    if (on) {
      FakePerf::Switch(leader, true);
      CALLGRIND_ZERO_STATS;
      return 0;
    }
    CALLGRIND_DUMP_STATS;
    std::map<std::string, uint64_t> counts = TakeDump();
    Happen(PERF_COUNT_HW_INSTRUCTIONS, counts["Ir"]);
    Happen(PERF_COUNT_HW_BRANCH_MISSES, counts["Bcm"] + counts["Bim"]);
    Happen(0x151, counts["D1mr"] + counts["D1mw"]);
    // l1_misses; and, wired wrongly, l2_misses and llc_misses.
    for (const uint64_t config : {0x8d1, 0x2124, 0x412e}) Happen(config, counts["D1mr"]);
    return FakePerf::Switch(leader, false);
  }

 private:
  std::map<std::string, uint64_t> TakeDump() {
    const std::string path = fmt::format("{}.{}", std::getenv(kDumpVariable), ++dumps_);
    std::istringstream names(SystemSetting(path, "events"));
    std::istringstream values(SystemSetting(path, "summary"));
    std::filesystem::remove(path);
    std::map<std::string, uint64_t> counts;
    for (std::string name; names >> name;) values >> counts[name];
    return counts;
  }

  int dumps_ = 0;
};

const Counters& SimulatedCounters() {
  static const FakeRoot root;
  static CallgrindPerf perf;
  static const Counters counters = [] {
    root.X86(0, 6, 0xcf);
    return Counters({}, {root.Path(), &perf, [](const Counters& all) { return RunKnownLoops(all, 3); }});
  }();
  return counters;
}

LinesRow SimulatedLines(const Filter& filter, const std::string& name, size_t queries, double effort = 0.1) {
  return CheckLines({.filter = name, .keys = 1 << 20}, filter, {AbsentKeys(1, queries)}, SimulatedCounters(),
                    {.effort = effort, .isa = Isa::kAvx2});
}

Records counted_records;

TEST_SUITE("under Callgrind" * doctest::skip()) {
  TEST_CASE("calibration keeps what counts, and rejects what is silent or of another cache") {
    const Counters& counters = SimulatedCounters();
    std::map<std::string, std::string> verdicts;
    for (const CalibrationRow& row : All<CalibrationRow>(CalibrationRows(counters)))
      verdicts[row.counter] = row.verdict;
    for (const char* column : {"instructions", "branch_misses", "l1_fills", "l1_misses"})
      CHECK(verdicts[column] == "usable");
    CHECK(verdicts["cycles"] == "unusable: it counts nothing");
    for (const char* column : {"l2_misses", "llc_misses"}) {
      if (CacheBytes()[1] != 0) CHECK(verdicts[column].find("in the in_l2 loop") != std::string::npos);
    }
    CHECK(counters.Passes() == 1);
  }

  TEST_CASE("run counts the fills that the sizes predict, less the dry run's") {
    const Plan plan = {.filters = {ParseFilter("floor")},
                       .isas = {Isa::kAvx2},
                       .jobs = ParseJobs("--workload", "uniform"),
                       .scales = {{64, 4 * kSimulatedL1}},
                       .repetitions = 1,
                       .rate_spread = 1e9,
                       .trials = 1};
    Progress progress(1);
    const auto [records, status] = Measure(plan, KeySource({}), SimulatedCounters(), progress);
    CHECK(status == 0);
    counted_records = records;
    const Counts counts = All<TimingRow>(records).at(0).counts;
    CHECK(counts.status == "pmu");
    // The keys take their share of L1, so a little more than three quarters miss.
    CHECK(counts["l1_fills"] > 0.74);
    CHECK(counts["l1_fills"] < 0.85);
    CHECK(counts["dry_l1_fills"] > 0.1);
    CHECK(counts["instructions"] > counts["dry_instructions"]);
    CHECK(!counts["cycles"]);
  }

  TEST_CASE("lines confirms the walks of carry and overflow, and the report says by what") {
    const std::vector<uint64_t> keys = PresentKeys(1, 1 << 17);
    Results results;
    for (const char* name : {"threshold-carry:z=0", "threshold-overflow:z=0"}) {
      const auto filter = BuildFilter(name, {keys}, 1 << 20);
      const LinesRow row = SimulatedLines(*filter, name, 4096, 0.25);
      CAPTURE(row.reason);
      CHECK(row.observed_by == "pmu");
      CHECK(Word(row.verdict) == "agrees");
      CHECK(row.walk_traced.value > 0);
      CHECK(row.walk_observed.value == doctest::Approx(row.walk_traced.value).scale(0).epsilon(0.1));
      CHECK(row.walk_confirmed.value == doctest::Approx(row.walk_traced.value).scale(0).epsilon(0.1));
      // Callgrind has no prefetcher, and one stray fill in each window would be 0.03.
      CHECK(std::abs(row.lines_added.value) < 0.025);
      results.records.push_back(row);

      const std::vector<uint64_t> queries =
          AbsentKeys(1, 32768);  // many, since each pass starts with a cold L1
      const auto& [set, trace] =
          TracedSet(LookupSetOf(*filter, filter->Kernels(Isa::kAvx2).front(), {queries}));
      const double fills = CountSteadily(set, SimulatedCounters())["l1_fills"].value();
      // The keys stream through L1 and take their share of it. Their own fills are the dry run's.
      std::vector<Region> regions = set.regions;
      std::vector<double> lines = trace.by_region;
      regions.push_back({.bytes = size_t{1} << 30});
      lines.push_back(1.0 / 8);
      CHECK(std::abs(fills - (ExpectedMisses(regions, lines, kSimulatedL1) - lines.back())) < 0.08);
    }
    CHECK(ToTerminal(results).find("2 of 2 confirmed by L1's counters") != std::string::npos);
    CHECK(ToTerminal(results).find("prefetchers add lines") == std::string::npos);
    // For tests/report_check, which so sees a page with counters' columns.
    results.records.insert(results.records.end(), counted_records.begin(), counted_records.end());
    std::ranges::move(CalibrationRows(SimulatedCounters()), std::back_inserter(results.records));
    results.machine = Machine{.cpu = "Callgrind's simulated caches"};
    std::filesystem::create_directory(BuildDir() + "/made-up");
    WriteFile(BuildDir() + "/made-up/callgrind.json", ToJson(results));
  }

  TEST_CASE("lines catches a walk that is skipped, and counts one that goes too far") {
    Allocator allocator;
    const auto check = [&](Flaw flaw) {
      return SimulatedLines(FlawedFilter(flaw, {{}, 1 << 20, allocator}), "flawed", 8192);
    };
    const LinesRow skipped = check(Flaw::kSkippedWalk);
    CHECK(Word(skipped.verdict) == "fewer");
    CHECK(skipped.walk_confirmed.high < 0.1 * skipped.walk_traced.value);
    const LinesRow further = check(Flaw::kHiddenStep);
    CHECK(further.walk_observed.low > 1.7 * further.walk_traced.value);
    CHECK(further.walk_observed.high < 2.3 * further.walk_traced.value);
  }
}

TEST_CASE("counters: the whole path runs on Callgrind's counts") {
  const bool sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr;
  if (!IsSupported(Isa::kAvx2) || sanitized || Shell("command -v valgrind").status != 0) {
    return Skip("it needs AVX2, valgrind and no sanitizer");
  }
  const TempDir dir;
  // Exact registers keep a load whose value is unused, and let a load go on after its fault. Binding a symbol
  // late would miss the cache in mid-window.
  const Outcome outcome = Shell(fmt::format(
      "LD_BIND_NOW=1 {0}='{1}' valgrind -q --tool=callgrind --callgrind-out-file='{1}' --cache-sim=yes "
      "--branch-sim=yes "
      "--I1=32768,8,64 --D1={2},8,64 --LL=1048576,16,64 --dump-line=no --px-default=allregs-at-each-insn "
      "--px-file-backed=allregs-at-each-insn '{3}' --no-skip --no-colors -d '-ts=under Callgrind'",
      kDumpVariable, dir.Path("out"), kSimulatedL1,
      std::filesystem::read_symlink("/proc/self/exe").string()));
  CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  CHECK_MESSAGE(outcome.out.find(" 4 passed") != std::string::npos, outcome.out);
}

}  // namespace
}  // namespace lb

#else
TEST_CASE("counters: the whole path runs on Callgrind's counts") {
  lb::Skip("it was built without valgrind's headers");
}
#endif
