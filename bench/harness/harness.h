// The one loop that times anything, on Google Benchmark. It checks each candidate's answers, runs them all in
// interleaved rounds beside an A/A twin, and reads the hardware counters.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/error.h"
#include "bench/harness/thread_group.h"
#include "measure/counters/counters.h"
#include "results/timing.h"

namespace lb {

// Work that is ready to be timed. A repetition is `prepare`, one or more of `pass`, and `finish`; only the
// passes are timed and counted.
struct Workload {
  TimingRow row;                  // the columns that are known beforehand
  double ops = 1;                 // in one pass, over all threads
  std::function<void()> prepare;  // optional: warms the caches, or resets what a pass changes
  std::function<void()> pass;
  // Throws Failure if the answers are wrong. It follows the first repetition's passes, before `finish`.
  std::function<void()> check;
  std::function<void()> finish;              // optional
  std::function<void(TimingRow&)> describe;  // optional: adds the columns that are known at the end
  bool once = false;                         // a repetition is exactly one pass, as a build needs
  Prefetch::Into prefetch = Prefetch::kOff;  // in software, which some counters cannot see
  ThreadGroup* threads = nullptr;            // that a pass runs on, if not the calling thread alone
  bool starts_threads = false;               // of its own, which the counters cannot follow
  // Where rounds may be added, they go on for up to this many seconds until this work has run undisturbed.
  double patience = 0;
};

// One or more variants of one piece of work. All are timed, and the fastest counts.
struct Candidate {
  Candidate() = default;
  Candidate(Workload only) : variants{std::move(only)} {}
  std::vector<Workload> variants;
};

struct CandidateSet {
  std::vector<Candidate> candidates;
  // The A/A twin: candidate `twin_of` made again, in memory of its own. Their difference is the noise.
  Candidate twin;
  size_t twin_of = 0;
  std::optional<Workload> dry_run;  // the same loop with nothing to measure in it
};

struct Rounds {
  int least = 15;
  int most = 0;            // rounds are added up to this many while any time is unstable
  double seconds = 0.004;  // that a repetition should last
  uint64_t seed = 1;       // of the order within each round
  std::function<void()> after_each;
  // Told of a candidate that throws Failure or BadInput, and so gets no time. Without it, that ends the
  // timing.
  std::function<void(const TimingRow& row, const std::runtime_error& error)> on_failure;
};

// The fastest variant's row, with its times, noise and counts.
struct Measurement : TimingRow {
  std::vector<ReaderRow> readers;  // if it ran on several threads
  bool Failed() const { return samples.empty(); }
};

// One for each candidate, in order. Every round runs each variant of every set once, in a fresh order, so
// that a slow spell of the machine falls on all alike. Pin the thread first.
std::vector<std::vector<Measurement>> TimeSets(std::span<const CandidateSet> sets, const Counters& counters,
                                               const Rounds& rounds);
inline std::vector<Measurement> Time(const CandidateSet& set, const Counters& counters,
                                     const Rounds& rounds = {}) {
  return TimeSets({&set, 1}, counters, rounds).front();
}

}  // namespace lb
