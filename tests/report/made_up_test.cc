// Whole results that this machine may be unable to give. They are made up, as their CPUs' names say, and are
// left in the build directory, where tests/report_check has a browser read their pages.
#include <doctest/doctest.h>

#include <filesystem>

#include "base/files.h"
#include "results/lines.h"
#include "tests/report/made_up_results.h"
#include "tests/support/command.h"

namespace lb {
namespace {

constexpr std::array kMadeUpFilters = {"split-block",
                                       "sectored",
                                       "blocked:block=64",
                                       "blocked",
                                       "threshold-inline",
                                       "threshold-plain",
                                       "threshold-overflow",
                                       "threshold-carry",
                                       "threshold-worst",
                                       "threshold-solved",
                                       "cuckoo",
                                       "bloom",
                                       "fuse",
                                       "ribbon",
                                       "a-plug-in",
                                       "floor"};

Results Saved(const std::string& name, const Results& results) {
  const std::string dir = BuildDir() + "/made-up/";
  std::filesystem::create_directories(dir);
  WriteFile(dir + name + ".json", ToJson(results));
  return ReadResults(dir + name + ".json");
}

// Four sizes, on AVX2 and perhaps AVX-512, with counters and lines.
Results MadeUpSuite(const std::string& cpu, double slowness, bool avx512) {
  Records records;
  for (int level = 0; level < 4; ++level) {
    for (size_t i = 0; i < kMadeUpFilters.size(); ++i) {
      const auto timed = [&](double speed) {
        const double ns = slowness * (1 + level * level) * std::pow(1.17, i == 15 ? -2.0 : i) / speed;
        TimingRow row =
            MadeUpRow(kMadeUpFilters[i], ns, 0.0013 / (1 + i * i * (i % 3) / 9.0), i == 11 ? 0.1 : 0.02);
        row.bytes = row.budget_bytes = uint64_t{16384} << (5 * level);
        row.keys = row.bytes / 2;
        row.level = std::array{"L1", "L2", "L3", "memory"}[level];
        row.tests_keys = row.filter != "floor";
        row.abilities = i > 3 ? "static" : "inserts";
        row.l1_expected = level > 0;
        row.counts = {"pmu", CountValues{}
                                 .Set("cycles", 3 * ns)
                                 .Set("l1_fills", level * 0.4 + i / 8.0)
                                 .Set("llc_misses", level / 3.0)};
        return row;
      };
      records.push_back(timed(1));
      if (avx512) records.push_back(OnAvx512(timed(1.9 - 0.3 * level), timed(1)));
      if (level != 1) continue;
      records.push_back(LinesRow{.filter = kMadeUpFilters[i],
                                 .isa = "avx2",
                                 .keys = 262144,
                                 .lines_model = 2,
                                 .lines_traced = Exact(2),
                                 .lines_observed = {2.5, 2.4, 2.6},
                                 .observed_by = "pmu",
                                 .verdict = Accounting::kAgrees,
                                 .lines_confirmed = {2, 1.995, 2.005},
                                 .lines_added = {0.5, 0.4, 0.6}});
    }
  }
  Results results = MadeUp(records, cpu);
  results.machine.Set("command", "linebench").Set("isas", avx512 ? "avx2 avx512" : "avx2");
  return results;
}

TEST_CASE("made-up suites answer in 150 words, and in one screen of a terminal") {
  for (const Results& results : {Saved("avx512", MadeUpSuite("Made-up CPU with AVX-512", 1, true)),
                                 Saved("avx2", MadeUpSuite("Made-up CPU without AVX-512", 1.3, false))}) {
    const Section answer = ReportPage({&results, 1}).sections.at(0);
    size_t words = 0;
    for (const Sentences& texts : {answer.sentences, answer.doubts}) {
      for (const std::string& text : texts) words += 1 + std::ranges::count(text, ' ');
    }
    CHECK(words <= 150);
    CHECK(Has(answer.doubts.at(0), "bare metal; hardware counters"));
    REQUIRE(answer.tables.size() == 1);
    CHECK(answer.tables[0].rows.size() == 4);
    CHECK(std::ranges::count(ToTerminal(results), '\n') <= 30);
  }
}

TEST_CASE("made-up workloads get their own columns and charts") {
  Records records;
  for (int i = 1; i <= 4; ++i) {
    for (int step = 1; step <= 4; ++step) {
      const TimingRow plain = MadeUpRow(kMadeUpFilters[i], i + step, 0.001, 0.02);
      TimingRow join = plain;
      join.workload = "join";
      join.hit_rate = step / 4.0;
      join.gain = Exact(6.0 / (i + step));
      TimingRow read = plain;
      read.workload = "lsm:files=300,probes=5";
      read.bytes = read.budget_bytes = 131072 * (1 + step);
      read.bits_per_key = BitsAllowed(read);
      read.wasted_reads = Exact(std::pow(0.3 / i, step));
      read.ns_p99 = 777;
      TimingRow insert = plain;
      insert.op = "insert";
      insert.hit_rate = NAN;
      insert.load = step / 5.0;
      records.insert(records.end(), {join, read, insert});
    }
  }
  const Results results = Saved("workloads", MadeUp(records));
  const auto last_of_first = [&](const char* chart) {
    const std::vector<ChartPoint> points = ChartNamed(results, chart).series.at(0).points;
    CHECK(points.size() == 4);
    return std::pair(points.back().x, points.back().y.value);
  };
  CHECK(last_of_first("gain") == std::pair(100.0, 1.2));
  CHECK(last_of_first("wasted-reads") == std::pair(655360.0, std::pow(0.3, 4)));
  CHECK(last_of_first("time-load") == std::pair(80.0, 5.0));
  const std::string text = ToTerminal(results);
  for (const char* part :
       {"25% hits, join", "wasted reads", "p99 ns", "777", "inserts in batches of 4096\n", "80%"}) {
    CHECK_MESSAGE(Has(text, part), part);
  }
}

}  // namespace
}  // namespace lb
