#include "bench/harness/repeater.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "measure/clock.h"

namespace lb {
namespace {

using std::chrono_literals::operator""us;
// Of untimed passes, which train the predictors and wake the vector units.
constexpr auto kWarmUp = 200us;
// Some CPUs run wide code at a lower clock, and a Skylake server keeps that for this long after it has ended.
constexpr auto kClockChange = 2000us;
constexpr double kSameClock = 0.03;

// Keeps the times of the last run, and prints nothing.
class Clocks final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    wall = runs.back().real_accumulated_time;
    cpu = runs.back().cpu_accumulated_time;
  }

  double wall = NAN;
  double cpu = NAN;
};

// The library's own interleaving does not keep repetitions in rounds, which paired ratios need, so it is
// handed one repetition at a time.
Clocks RunBenchmark(int64_t passes, bool threaded, const std::function<void(benchmark::State&)>& body) {
  std::exception_ptr error;
  auto* benchmark = benchmark::RegisterBenchmark("repetition", [&](benchmark::State& state) {
    try {
      body(state);
    } catch (...) {
      error = std::current_exception();
      state.SkipWithError("threw");
    }
  });
  benchmark->Iterations(passes)->Repetitions(1)->UseRealTime();
  if (threaded) benchmark->MeasureProcessCPUTime();
  Clocks clocks;
  benchmark::RunSpecifiedBenchmarks(&clocks, "all");
  benchmark::ClearRegisteredBenchmarks();
  if (error) std::rethrow_exception(error);
  if (std::isnan(clocks.wall))
    throw std::logic_error("Google Benchmark ran nothing; unset its BENCHMARK_ variables");
  return clocks;
}

}  // namespace

Repeater::Repeater(const Workload& first, const Counters& counters, double seconds)
    : first_(first), seconds_(seconds) {
  if (!first.check) throw std::logic_error("a workload has no check of its answers");
  while (meters_.size() < (first.threads != nullptr ? first.threads->size() : 1))
    meters_.emplace_back(counters);
}

Repetition Repeater::Repeat(const Workload& work) {
  constexpr int64_t kMostPasses = int64_t{1} << 30;
  if (passes_ == 0) {
    passes_ = 1;
    if (!work.once) {
      const auto pass_seconds = [&] { return 1e-9 * Run(work, false).ns * work.ops; };
      double one = pass_seconds();
      for (; one * static_cast<double>(passes_) < seconds_ / 4 && passes_ < kMostPasses; one = pass_seconds())
        passes_ *= 4;
      passes_ = std::clamp<int64_t>(std::llround(seconds_ / one), 1, kMostPasses);
    }
  }
  return Run(work, true);
}

Repetition Repeater::Run(const Workload& work, bool counted) {
  const double ops = work.ops * static_cast<double>(passes_);
  const double ops_per_thread = ops / static_cast<double>(meters_.size());
  const auto on_each_meter = [&](const std::function<void(Meter&)>& action) {
    if (!counted || work.starts_threads) return;
    const auto task = [&](size_t thread) { action(meters_[thread]); };
    work.threads != nullptr ? work.threads->Run(task) : task(0);
  };
  Repetition repetition;
  const Clocks clocks =
      RunBenchmark(passes_, meters_.size() > 1 || work.starts_threads, [&](benchmark::State& state) {
        // Opening events disturbs the caches, so it comes before they are warmed.
        on_each_meter(&Meter::Open);
        const bool same_clock = std::abs(ClockGhz() / clock_ghz_ - 1) < kSameClock;
        if (work.prepare) work.prepare();
        const auto warm = std::chrono::steady_clock::now() + (same_clock ? kWarmUp : kClockChange);
        while (!work.once && std::chrono::steady_clock::now() < warm) work.pass();
        on_each_meter(&Meter::Start);
        if (work.threads != nullptr) work.threads->TakeBusyTimes();
        for ([[maybe_unused]] auto pass : state) work.pass();
        if (work.threads != nullptr) repetition.thread_ns = work.threads->TakeBusyTimes();
        on_each_meter([&](Meter& meter) { meter.Stop(ops_per_thread); });
        repetition.clock_ghz = clock_ghz_ = ClockGhz();
      });
  if (!std::exchange(checked_, true)) work.check();
  if (work.finish) work.finish();
  for (double& ns : repetition.thread_ns) ns /= ops_per_thread;
  repetition.ns = 1e9 * clocks.wall / ops;
  repetition.cpu_ns = 1e9 * clocks.cpu / ops;
  return repetition;
}

TimingRow Repeater::Described() const {
  TimingRow row = first_.row;
  if (first_.describe) first_.describe(row);
  return row;
}

std::vector<Counts> Repeater::ReadCounts() const {
  std::vector<Counts> counts;
  counts.reserve(meters_.size());
  for (const Meter& meter : meters_) counts.push_back(meter.Read({first_.prefetch, first_.row.kernel}));
  // Threads spin while they wait for each other, inside their windows.
  for (size_t i = 0; counts.size() > 1 && i < counts.size(); ++i) {
    for (const char* column : {"cycles", "instructions"}) counts[i].values.Set(column, std::nullopt);
  }
  return counts;
}

}  // namespace lb
