// A workload's Work under way: its filters, built and checked, and its cases' trials so far.
#pragma once

#include <deque>
#include <set>

#include "base/progress.h"
#include "bench/harness/work.h"

namespace lb {

// The filters that get no time, over a whole plan.
struct Exclusions {
  std::set<std::string> wrong;  // those that answered wrongly, which are left out from then on
  int status = 0;

  // Turns a filter's BadInput or Failure into a warning and an exit status.
  void Add(const std::string& label, const std::runtime_error& error);
};

// Sets each row against the same filter's on another instruction set: AVX-512 against AVX2, and otherwise
// against the first of that filter's rows. And against the filter `baseline`, if that is among them.
void AddRatios(Measurements& rows, const std::string& baseline = "");

class RunningWork {
 public:
  // Builds the filters. `share` is this work's of its step's cost.
  RunningWork(std::shared_ptr<const JobInputs> inputs, Work work, double share, const Counters& counters,
              Exclusions& exclusions, Progress& progress);

  bool Finished() const;
  // One more of each case that wants one, calling `after_each`.
  void RunTrials(const std::function<void()>& after_each);
  Records Results() const;

 private:
  std::span<const Isa> Isas(const FilterSpec& spec) const;
  void BuildAll();
  void Attempt(const FilterSpec& spec, const std::function<void()>& work) const;
  CandidateSet Candidates(const Scenario& scenario) const;
  std::vector<Measurements> Complete(std::vector<Measurements> sets) const;
  void Show(std::string_view what) const;

  std::shared_ptr<const JobInputs> inputs_;
  Work work_;
  double share_;
  Exclusions& exclusions_;
  Progress& progress_;
  std::vector<BuiltDesign> built_;  // the twin last
  std::deque<Scenario> kernels_alone_;
  std::deque<TimedCase> cases_;
};

}  // namespace lb
