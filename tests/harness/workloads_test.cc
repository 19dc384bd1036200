#include <doctest/doctest.h>

#include <unistd.h>

#include <algorithm>

#include "bench/harness/measure.h"
#include "bench/harness/running_work.h"
#include "bench/workloads/join.h"
#include "bench/workloads/lsm_budget.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "measure/cpus.h"
#include "results/verdict.h"
#include "tests/harness/made_up_rows.h"
#include "tests/support/command.h"

namespace lb {
namespace {

std::vector<TimingRow> RunRows(const std::string& flags) {
  return All<TimingRow>(LinebenchRecords("run --isa best --repetitions 1 --trials 2 " + flags, "timing"));
}

TEST_CASE("workloads take parameters, in lists, and refuse wrong ones by name") {
  const std::vector<Job> jobs =
      ParseJobs("--workload", "many:size=1KiB,run=8, lsm:files=4/1k,probes=4/1,join");
  REQUIRE(jobs.size() == 3);
  CHECK(jobs[0].Number("size") == 1024);
  CHECK(jobs[1].Numbers("files") == std::vector<double>{4, 1000});
  CHECK(jobs[1].Number("keys") == 10000);
  CHECK(jobs[2].label == "join");
  for (const auto& [flags, cause] : {std::pair{"--workload nope", "uniform, skewed"},
                                     {"--op lsm", "lookup, build"},
                                     {"--workload lsm:file=3", "no parameter 'file'"},
                                     {"--workload lsm:files=3", "probes=5 of files=3"},
                                     {"--workload lsm:files=9/9,keys=1/2/3", "2 values for 3 levels"},
                                     {"--workload lsm:bits=8,split=monkey", "not together with split"},
                                     {"--workload skewed:zipf=1/2", "takes one value"},
                                     {"--op delete --filter sectored", "takes no deletes"}}) {
    CheckRefused(std::string("run ") + flags, cause);
  }
}

TEST_CASE("a flag that no workload uses is named") {
  for (const auto& [flags, flag] : {std::pair{"--op build --hit-rate 0.5", "--hit-rate"},
                                    {"--op build --threads 2 --filter ribbon", "--threads"},
                                    {"--mode single --batch 32", "--batch"},
                                    {"--op build --workload skewed", "--workload"},
                                    {"--op build --prefetch off", "--prefetch"},
                                    {"--load 50%", "--load"}}) {
    if (std::string(flag) == "--threads" && CpusFrom(CurrentCpu()).size() < 2) continue;
    const Outcome outcome = Linebench(
        std::string("run --filter sectored --keys 4k --isa best --repetitions 1 --trials 1 ") + flags);
    INFO(outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.err.find(flag) < outcome.err.find("does not apply"));
    CHECK(outcome.err.find("does not apply") != std::string::npos);
  }
}

TEST_CASE("an lsm read wastes its probes times the rate, and stops at its key") {
  const auto rows = RunRows(
      "--workload lsm:files=300,keys=500,probes=5 --filter sectored --bits-per-key 10 --hit-rate 0,1");
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].parts == 300);
  CHECK(rows[0].bytes <= 300 * 500 * 10 / 8);
  CHECK(std::abs(rows[0].wasted_reads.value / (5 * rows[0].fpr.value) - 1) < 0.1);
  CHECK(rows[0].ns_p99 >= rows[0].ns_p50);
  CHECK(rows[0].clock_ns > 0);
  CHECK(rows[1].filter == "none");
  CHECK(rows[1].wasted_reads.value == 5);
  // A key is in any of the five runs, so two come before its own.
  CHECK(std::abs(rows[3].wasted_reads.value - 2) < 0.01);
}

TEST_CASE(
    "a rival kernel serves the same reads in the same rounds, whether or not the levels share a layout") {
  for (const char* bits : {"24/24", "24/14"}) {
    CAPTURE(bits);
    const Plan plan = {
        .filters = {ParseFilter("fuse")},
        .isas = {BestIsa()},
        .jobs = ParseJobs("--workload", std::string("lsm:files=4/4,keys=2k,probes=2/2,bits=") + bits),
        .hit_rates = {0.5},
        .repetitions = 1,
        .rate_spread = 1e9,
        .trials = 2,
        .pins = {"pairs"},
        .rival_kernel = "single calls"};
    Progress progress(1);
    std::vector<TimingRow> rows = All<TimingRow>(Measure(plan, KeySource({}), Counters(), progress).records);
    std::erase_if(rows, [](const TimingRow& row) { return !row.tests_keys; });
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].kernel == "pairs");
    CHECK(rows[1].kernel == "single calls");
    CHECK(rows[0].wasted_reads.value == rows[1].wasted_reads.value);
    // Each case times the fixed loops once.
    CHECK(rows[0].reference_ns == rows[1].reference_ns);
  }
}

TEST_CASE("the best split of a budget wastes fewer reads than the even one, in no more memory") {
  const auto rows =
      RunRows("--workload lsm:files=4/4/40,keys=2k,probes=4/1/1 --filter blocked --bits-per-key 8");
  REQUIRE(rows.size() == 4);
  CHECK(rows[2].workload.ends_with("split=monkey"));
  CHECK(rows[2].wasted_reads.high < 0.6 * rows[0].wasted_reads.low);
  CHECK(rows[2].budget_bytes >= rows[2].bytes);

  // At a rate of 2^-bits, a run of a sixteenth of the keys is worth four bits more.
  const auto halving = [](const LsmLevel& /*level*/, double bits) { return std::exp2(-bits); };
  CHECK(BestBitsByLevel({{1, 100, 1}, {16, 100, 1}}, 10 + 4.0 / 17, halving) == std::vector<double>{14, 10});
}

TEST_CASE("a join sets each filter against the table alone") {
  const auto rows = RunRows("--workload join --keys 5k --filter split-block --hit-rate 1%,100%");
  REQUIRE(rows.size() == 5);
  CHECK(rows[0].op == "build");
  CHECK(rows[2].filter == "none");
  CHECK(rows[1].gain.value == TimeRatio(rows[2], rows[1]).value);
  CHECK(rows[1].gain_with_build.value < rows[1].gain.value);
}

TEST_CASE("the break-even is where the times cross, and is not claimed outside the sweep") {
  const auto sweep = [](double first, double last) {
    return BreakEven({{.hit_rate = 0.8, .gain = {last, last / 1.02, last * 1.02}},
                      {.hit_rate = 0.2, .gain = {first, first / 1.02, first * 1.02}}},
                     &TimingRow::gain);
  };
  CHECK(sweep(2, 0.8).value == doctest::Approx(0.6));
  CHECK(sweep(2, 0.8).low < 0.59);
  CHECK(sweep(2, 0.8).high > 0.61);
  CHECK(std::isnan(sweep(3, 2).value));
  CHECK(sweep(3, 2).low == 0.8);
  CHECK(std::isnan(sweep(0.9, 0.8).value));
  CHECK(sweep(0.9, 0.8).high == 0.2);
}

TEST_CASE("inserts and deletes are timed at each load, and a filter that is full first loses only that row") {
  const auto rows =
      RunRows("--op insert,delete --filter cuckoo --keys 20k --load 50%,100% --mode batch,single");
  REQUIRE(rows.size() == 4);
  CHECK(std::ranges::count(rows, 0.5, &TimingRow::load) == 4);
  CHECK(rows[1].batch == 1);
  CHECK(rows[2].op == "delete");
  CHECK(rows[2].bits_per_key > rows[0].bits_per_key);
}

TEST_CASE("AVX-512 is set against AVX2, and any other set against the first") {
  std::vector<Measurement> rows = {
      {MadeUpRow("a", "scalar", 9)}, {MadeUpRow("a", "avx2", 3)}, {MadeUpRow("a", "avx512", 2)}};
  AddRatios(rows);
  CHECK(rows[0].speedup_over.empty());
  CHECK(rows[1].speedup_over == "scalar");
  CHECK(rows[2].speedup.value == 1.5);
}

TEST_CASE("a row is set against the baseline on its own instruction set, or else on its fastest") {
  Measurements rows = {{MadeUpRow("a", "scalar", 8)},
                       {MadeUpRow("a", "avx2", 4)},
                       {MadeUpRow("b", "scalar", 2)},
                       {MadeUpRow("b", "avx512", 2)}};
  AddRatios(rows, "a");
  CHECK(rows[0].over_baseline.high == 1);
  CHECK(rows[2].over_baseline.value == 0.25);
  CHECK(rows[3].over_baseline.value == 0.5);
  CHECK(rows[3].baseline == "a");
}

TEST_CASE("a twin that fails leaves the other rows their intervals") {
  const auto rows =
      RunRows("--op insert --load 90% --size 256KiB --filter quotient --filter sectored --baseline cuckoo");
  REQUIRE(rows.size() == 2);
  CHECK(std::isnan(rows[0].noise));
  CHECK(Judge(rows[0].over_baseline, AtMost(1e7)) == Verdict::kHolds);
}

TEST_CASE("a row's kernel and prefetch can be pinned, in every workload that has them") {
  for (const std::string flags :
       {"--filter threshold-carry --keys 5k", "--filter sectored --keys 5k --workload join --hit-rate 0",
        "--filter sectored --workload lsm:files=5,keys=1k", "--filter grafite --keys 5k --op range"}) {
    CAPTURE(flags);
    const auto filtered = [](const std::string& all) {
      std::vector<TimingRow> rows = RunRows(all);
      std::erase_if(rows, [](const TimingRow& row) { return row.kernel.empty(); });
      return rows.at(0);
    };
    const TimingRow tuned = filtered(flags);
    const TimingRow pinned = filtered(flags + " --prefetch L2+128 --kernel '" + tuned.kernel + "'");
    CHECK(pinned.kernel == tuned.kernel);
    CHECK(pinned.prefetch == (tuned.prefetch.empty() ? "" : "L2+128"));
    const Outcome wrong = Linebench("run --isa best --trials 1 --repetitions 1 --kernel nope " + flags);
    CHECK(wrong.status == 2);
    CHECK(wrong.err.find("--kernel 'nope' is not among its kernels") != std::string::npos);
  }
  CheckRefused("run --prefetch L4+1", "L1+32");
}

}  // namespace
}  // namespace lb
