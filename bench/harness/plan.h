// What `run`, `targets` and `advise` measure.
#pragma once

#include <functional>
#include <map>

#include "bench/harness/lookup_loop.h"
#include "filters/design.h"
#include "filters/tune.h"
#include "keys/source.h"
#include "results/timing.h"

namespace lb {

struct Job;
struct JobInputs;
struct Work;

// An operation for --op, or for --op lookup a --workload. Each is one file of bench/workloads.
struct WorkloadKind {
  // The parts of a Plan that it uses. A flag that no job uses gets a warning.
  enum Part : uint8_t {
    kModes = 1,
    kBatches = 2,
    kHitRates = 4,
    kThreads = 8,
    kQueryFile = 16,
    kLoads = 32,
    kKernel = 64,
    kPrefetch = 128
  };

  std::string op;
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::vector<std::string> lists;  // the parameters that take several values, split by '/'
  int uses = 0;
  // Optional: the ability that a design needs, and in words. The default filters are then all that have it,
  // unless the ability is only to hold keys.
  bool Design::*needs = nullptr;
  std::string needs_text;
  bool builds_every_round = false;  // and holds one filter at a time
  double bytes_per_key = 0;         // of memory, beside the keys and the filters
  // Optional: the keys of each filter, where the parameters fix them. Throws BadInput if they do not agree.
  std::function<std::vector<uint64_t>(const Job&)> filter_keys;
  // Optional, with `filter_keys`: the bits per key over all, if the parameters fix them too.
  std::function<std::optional<double>(const Job&)> bits_per_key;
  // What to build and time. The inputs outlive it.
  std::function<std::vector<Work>(const JobInputs&)> prepare;

  bool Uses(Part part) const { return (uses & part) != 0; }
  bool Serves(const Design& design) const { return needs == nullptr || design.*needs; }
};

// A workload with its parameters resolved: what `--workload lsm:files=300,probes=5` names.
struct Job {
  const WorkloadKind* kind = nullptr;
  std::string label;                                       // as the user wrote it; rows show this
  std::map<std::string, std::vector<std::string>> values;  // checked, and with 64KiB or 1M written out

  std::string Flag() const { return (kind->op == "lookup" ? "--workload " : "--op ") + label; }
  const std::string& Text(const std::string& name) const { return values.at(name).front(); }
  std::vector<double> Numbers(const std::string& name) const;
  double Number(const std::string& name) const { return Numbers(name).front(); }
};

// Every combination is timed. Where a list is empty, each workload has its own default.
struct Plan {
  std::vector<FilterSpec> filters;
  std::vector<Isa> isas;  // the best last
  std::vector<Job> jobs;
  std::vector<Scale> scales;
  std::vector<double> bits_per_key = {16};  // for the jobs that fix their own keys
  std::vector<double> hit_rates;
  std::vector<Mode> modes = {Mode::kBatch};
  std::vector<uint64_t> batches;
  std::vector<uint64_t> threads = {1};
  std::vector<double> loads;
  Pages pages = Pages::kHuge;
  std::map<std::string, uint64_t> budgets;  // by label: a filter's own bytes, in place of the scale's
  std::optional<int> repetitions;           // rounds in each trial
  double rate_spread = 0.05;                // to which false-positive rates are sampled
  std::optional<int> trials;                // by default, as many as a case's cost allows
  bool generates_absent = false;  // where the query file has too few absent keys to reach `rate_spread`
  Pins pins;
  std::string rival_kernel;  // optional: batches are also timed with this one pinned, in the same rounds
  std::string baseline;      // the label of the filter whose time the others' are set against
  // Optional: whether a verdict on one case's rows is still unclear, which adds trials unless `trials` is
  // given.
  std::function<bool(const std::vector<TimingRow>&)> unclear;
  // Several steps are held at once within this, which leaves some of 4 GiB for what the estimates leave out.
  double memory_limit = 3.5 * (uint64_t{1} << 30);
};

// One job at one scale.
struct PlanStep {
  Plan plan;  // with only the filters that the job serves
  const Job* job;
  Scale scale;
};
// In the order of measuring.
std::vector<PlanStep> StepsOf(const Plan& plan);

// The filter that is timed twice, as a check on the method.
const FilterSpec& Twin(const Plan& plan);
// Those that need the most working memory first, while the least is held.
std::vector<const FilterSpec*> BuildOrder(const Plan& plan);

// In whole lines.
uint64_t BytesAtBits(uint64_t keys, double bits_per_key);

// Enough that no branch predictor learns them, and that their lines are most of a filter or outgrow a cache.
size_t QueryCount(uint64_t filter_bytes);

// The most memory that a step holds at once, and that any of the plan's does at one scale.
double MemoryNeeded(const PlanStep& step, const KeySource& source);
double MemoryNeeded(const Plan& plan, const KeySource& source, Scale scale);

// Throws BadInput for a plan that this machine or these keys cannot serve.
void CheckPlan(const Plan& plan, const KeySource& source);

}  // namespace lb
