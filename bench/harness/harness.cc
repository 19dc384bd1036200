#include "bench/harness/harness.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

#include "base/random.h"
#include "measure/clock.h"

namespace lb {
namespace {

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

// One variant, and what has been measured of it.
class TimedVariant {
 public:
  TimedVariant(const Workload& work, const Counters& counters, const Rounds& rounds)
      : work_(work), rounds_(rounds), thread_samples_(work.threads != nullptr ? work.threads->size() : 1) {
    while (meters_.size() < thread_samples_.size()) meters_.emplace_back(counters);
    if (!work.check) throw std::logic_error("a workload has no check of its answers");
  }

  // Finds how many passes fill a repetition.
  void WarmUp() {
    constexpr int64_t kMostPasses = int64_t{1} << 30;
    if (work_.once) return;
    double taken = Repeat(false);
    while (taken < rounds_.seconds / 4 && passes_ < kMostPasses) {
      passes_ *= 4;
      taken = Repeat(false);
    }
    if (!failed_)
      passes_ = std::clamp<int64_t>(std::llround(passes_ * rounds_.seconds / taken), 1, kMostPasses);
  }

  // Returns the seconds that the passes took, or NaN if the variant has failed.
  double Repeat(bool counted) {
    if (failed_) return NAN;
    try {
      return RepeatOrThrow(counted);
    } catch (const std::runtime_error& error) {
      if (!rounds_.on_failure) throw;
      rounds_.on_failure(work_.row, error);
      if (work_.finish) work_.finish();
      failed_ = true;
      return NAN;
    }
  }

  bool Failed() const { return failed_; }
  bool Unstable() const { return !failed_ && !(Median(samples_).Spread() <= kStableSpread); }
  // Undisturbed, a fixed loop takes the same time again and again; beside a busy hyperthread it never does.
  bool AwaitsQuiet(double seconds_so_far) const {
    constexpr size_t kQuietRounds = 8;
    if (seconds_so_far >= work_.patience) return false;
    const std::vector<double> times = FastestPasses({.samples = samples_, .fastest_passes = fastest_passes_});
    return times.size() < kQuietRounds || times[kQuietRounds - 1] > 1.01 * times[0];
  }
  double Nanoseconds() const { return Median(samples_).value; }

  Measurement Result(const TimedVariant* dry_run) const {
    Measurement row{work_.row};
    if (work_.describe) work_.describe(row);
    row.samples = samples_;
    row.cpu_samples = cpu_samples_;
    row.fastest_passes = fastest_passes_;
    row.clock_ghz = Median(clocks_).value;
    row.ns = Median(samples_);
    row.mops = 1000 / row.ns.value;
    row.unstable = Unstable();
    if (dry_run != nullptr) row.harness_ns = dry_run->Nanoseconds();
    std::vector<Counts> counts;
    for (size_t thread = 0; thread < meters_.size(); ++thread) {
      counts.push_back(meters_[thread].Read({work_.prefetch, row.kernel}));
      if (dry_run != nullptr) counts.back() = counts.back().Less(dry_run->meters_[thread].Read());
      if (meters_.size() == 1) break;
      ReaderRow& reader = row.readers.emplace_back(ReaderOf(row));
      reader.thread = thread;
      reader.cpu = work_.threads->Cpu(thread);
      reader.ns = Median(thread_samples_[thread]);
      reader.counts = counts.back();
    }
    row.counts = MeanCounts(counts);
    if (work_.starts_threads) row.counts.status = "threads not counted";
    return row;
  }

 private:
  double RepeatOrThrow(bool counted) {
    const bool metered = counted && !work_.starts_threads;
    const double ops = work_.ops * static_cast<double>(passes_);
    const double ops_a_thread = ops / static_cast<double>(meters_.size());
    double fastest = NAN;
    const Clocks clocks = RunOnce([&](benchmark::State& state) {
      // Opening events disturbs the caches, so it comes before they are warmed.
      if (metered) OnEachThread([&](size_t thread) { meters_[thread].Open(); });
      if (work_.prepare) work_.prepare();
      if (metered) OnEachThread([&](size_t thread) { meters_[thread].Start(); });
      if (work_.threads != nullptr) work_.threads->TakeBusyTimes();
      fastest = RunPasses(state);
      if (counted && work_.threads != nullptr) {
        const std::vector<double> busy = work_.threads->TakeBusyTimes();
        for (size_t i = 0; i < busy.size(); ++i) thread_samples_[i].push_back(busy[i] / ops_a_thread);
      }
      if (metered) OnEachThread([&](size_t thread) { meters_[thread].Stop(ops_a_thread); });
      if (counted) clocks_.push_back(ClockGhz());
    });
    if (!std::exchange(checked_, true)) work_.check();
    if (work_.finish) work_.finish();
    if (counted) {
      samples_.push_back(1e9 * clocks.wall / ops);
      cpu_samples_.push_back(1e9 * clocks.cpu / ops);
      fastest_passes_.push_back(std::min(fastest * static_cast<double>(passes_) / clocks.wall, 1.0));
    }
    return clocks.wall;
  }

  // Returns the seconds of the fastest.
  double RunPasses(benchmark::State& state) const {
    using Clock = std::chrono::steady_clock;
    Clock::duration fastest = Clock::duration::max();
    Clock::time_point start = Clock::now();
    for ([[maybe_unused]] auto pass : state) {
      work_.pass();
      const Clock::time_point end = Clock::now();
      fastest = std::min(fastest, end - std::exchange(start, end));
    }
    return std::chrono::duration<double>(std::max(fastest, Clock::duration(1))).count();
  }

  // The library's own interleaving does not keep repetitions in rounds, which paired ratios need, so it is
  // handed one repetition at a time.
  Clocks RunOnce(const std::function<void(benchmark::State&)>& body) const {
    std::exception_ptr error;
    auto* benchmark = benchmark::RegisterBenchmark("repetition", [&](benchmark::State& state) {
      try {
        body(state);
      } catch (...) {
        error = std::current_exception();
        state.SkipWithError("threw");
      }
    });
    benchmark->Iterations(passes_)->Repetitions(1)->UseRealTime();
    if (meters_.size() > 1 || work_.starts_threads) benchmark->MeasureProcessCPUTime();
    Clocks clocks;
    benchmark::RunSpecifiedBenchmarks(&clocks, "all");
    benchmark::ClearRegisteredBenchmarks();
    if (error) std::rethrow_exception(error);
    if (std::isnan(clocks.wall))
      throw std::logic_error("Google Benchmark ran nothing; unset its BENCHMARK_ variables");
    return clocks;
  }

  void OnEachThread(const std::function<void(size_t)>& task) const {
    work_.threads != nullptr ? work_.threads->Run(task) : task(0);
  }

  const Workload& work_;
  const Rounds& rounds_;
  std::vector<Meter> meters_;
  std::vector<std::vector<double>> thread_samples_;
  std::vector<double> samples_;
  std::vector<double> cpu_samples_;
  std::vector<double> fastest_passes_;
  std::vector<double> clocks_;
  int64_t passes_ = 1;
  bool checked_ = false;
  bool failed_ = false;
};

// The physical pages of the stack differ from process to process, and can change the time of a kernel with
// large local arrays by half. So the rounds take turns on 32 sets of pages, and their spread includes that.
[[gnu::noinline]] void RunRound(std::span<TimedVariant* const> order, size_t round) {
  constexpr size_t kStackStep = 16 << 10;
  benchmark::DoNotOptimize(__builtin_alloca((round % 32 + 1) * kStackStep));
  for (TimedVariant* variant : order) variant->Repeat(true);
}

void RunRounds(std::deque<TimedVariant>& variants, const Counters& counters, const Rounds& rounds) {
  std::vector<TimedVariant*> order;
  for (TimedVariant& variant : variants) order.emplace_back(&variant)->WarmUp();
  // A repetition counts one group of events, and every group must have its turn.
  const int least = std::max(rounds.least, static_cast<int>(counters.Passes()));
  Random random(rounds.seed);
  const auto start = std::chrono::steady_clock::now();
  const auto wants_more = [&](int round) {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return rounds.most > 0 && std::ranges::any_of(variants, [&](const TimedVariant& variant) {
             return (round < rounds.most && variant.Unstable()) || variant.AwaitsQuiet(taken.count());
           });
  };
  for (int round = 0; round < least || wants_more(round); ++round) {
    std::ranges::shuffle(order, random);
    RunRound(order, round);
    if (rounds.after_each) rounds.after_each();
  }
}

using VariantCursor = std::deque<TimedVariant>::const_iterator;

// Takes the candidate's variants from `next`. If one of them failed, so did the candidate.
Measurement TakeFastest(const Candidate& candidate, VariantCursor& next, const TimedVariant* dry_run) {
  const VariantCursor first = next;
  next += std::ssize(candidate.variants);
  if (first == next || std::ranges::any_of(first, next, &TimedVariant::Failed)) return {};
  return std::ranges::min_element(first, next, {}, &TimedVariant::Nanoseconds)->Result(dry_run);
}

}  // namespace

std::vector<std::vector<Measurement>> TimeSets(std::span<const CandidateSet> sets, const Counters& counters,
                                               const Rounds& rounds) {
  std::deque<TimedVariant> variants;
  const auto enter = [&](const Candidate& candidate) {
    for (const Workload& work : candidate.variants) variants.emplace_back(work, counters, rounds);
  };
  for (const CandidateSet& set : sets) {
    if (set.dry_run) variants.emplace_back(*set.dry_run, counters, rounds);
    std::ranges::for_each(set.candidates, enter);
    enter(set.twin);
  }
  RunRounds(variants, counters, rounds);

  std::vector<std::vector<Measurement>> results;
  VariantCursor next = variants.cbegin();
  for (const CandidateSet& set : sets) {
    const TimedVariant* dry_run = set.dry_run ? &*next++ : nullptr;
    std::vector<Measurement>& rows = results.emplace_back();
    for (const Candidate& candidate : set.candidates) rows.push_back(TakeFastest(candidate, next, dry_run));
    const Measurement twin = TakeFastest(set.twin, next, dry_run);
    const double ratio = rows.empty() ? NAN : TimeRatio(rows.at(set.twin_of), twin).value;
    for (Measurement& row : rows) row.noise = std::max(ratio, 1 / ratio) - 1;
  }
  return results;
}

}  // namespace lb
