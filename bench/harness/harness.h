// The one loop that times anything. Its unit of evidence is the trial: a few interleaved rounds of all
// candidates, with pages and tuning of their own. Every interval is taken across trials.
#pragma once

#include <memory>

#include "base/error.h"
#include "base/random.h"
#include "bench/harness/workload.h"
#include "measure/counters/counters.h"

namespace lb {

struct Candidate {
  Candidate() = default;
  Candidate(const Workload& only) : filter(only.row.filter), variants([only] { return Variants{only}; }) {}
  Candidate(std::string name, std::function<Variants()> make)
      : filter(std::move(name)), variants(std::move(make)) {}

  std::string filter;
  // Called for each trial, so any tuning belongs in it. All are timed, and the trial's fastest counts. With
  // none the candidate gets no time.
  std::function<Variants()> variants;
};

struct CandidateSet {
  std::vector<Candidate> candidates;
  // The A/A twin: candidate `twin_of` made again, in memory of its own. It checks the method, which should
  // find no difference between them.
  Candidate twin;
  size_t twin_of = 0;
  Candidate dry_run;  // optional: the same loop with nothing to measure in it
};

// A candidate's row. Its variant is the one that was fastest in the most trials.
struct Measurement : TimingRow {
  std::vector<ReaderRow> readers;  // if it ran on several threads
  std::vector<double> clocks;      // in GHz, after each round
  bool Failed() const { return samples.empty(); }
};
using Measurements = std::vector<Measurement>;

struct Schedule {
  int trials = 12;
  int rounds = 9;  // in each
  // That a repetition should last. Neighbours come and go within milliseconds, and a round should see one
  // state.
  double seconds = 0.0005;
  uint64_t seed = 1;  // of the order within each round
};

// Sets whose candidates are all timed in the same rounds.
struct Case {
  std::vector<CandidateSet> sets;
  Schedule schedule;
  // Optional: whether a verdict that was asked for is still unclear. While it is, the trials are doubled,
  // twice at most.
  std::function<bool(const std::vector<Measurements>&)> unclear;
  // Told of a candidate that throws Failure or BadInput, and so gets no time. Without it, that ends the
  // timing.
  std::function<void(const std::string& filter, const std::runtime_error& error)> on_failure;
  // For tests of the statistics: gives a repetition's nanoseconds, and nothing is run.
  std::function<double(const Workload&)> simulate;
};

// A case and its trials so far. Visit several in turn, so that each one's trials are far apart in time. Pin
// the thread first.
class TimedCase {
 public:
  TimedCase(Case timed, const Counters& counters);
  TimedCase(const TimedCase&) = delete;
  TimedCase& operator=(const TimedCase&) = delete;
  ~TimedCase();

  bool Finished() const { return trials_ >= due_; }
  int Trials() const { return trials_; }
  // Every round runs each variant once, in a new order, so that a slow spell falls on all alike.
  void RunTrial();
  // By set, one for each candidate.
  std::vector<Measurements> Rows() const;

 private:
  class Entry;
  struct SetEntries {
    std::vector<Entry> candidates;
    std::unique_ptr<Entry> twin;
    std::unique_ptr<Entry> dry_run;
  };

  void CheckTwins() const;

  const Case case_;
  const Counters& counters_;
  std::vector<SetEntries> sets_;
  Random random_;
  int trials_ = 0;
  int due_;
};

// All the trials of one set.
Measurements Time(const CandidateSet& set, const Counters& counters, const Schedule& schedule = {});

}  // namespace lb
