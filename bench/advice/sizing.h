// The memory that each candidate gets, and the plan that times them in it.
#pragma once

#include "bench/harness/plan.h"
#include "results/advice.h"

namespace lb {

struct SizedFilter {
  FilterSpec spec;
  double bits_per_key = 0;
};
using ShortList = std::vector<SizedFilter>;

// Why the design cannot serve at any size, or nothing.
std::string Inability(const Design& design, const Question& question);

// To the byte, since whole lines would give a small filter more than was asked.
uint64_t BudgetAt(uint64_t keys, double bits_per_key);

// The keys of each filter that the job builds: one of all `keys`, unless it says otherwise.
std::vector<uint64_t> FilterKeys(const Job& job, uint64_t keys);

// The plan with these filters at their sizes, on `keys` keys.
Plan PlanFor(Plan plan, const ShortList& list, uint64_t keys);

// Rates at any size, from builds on up to 2^20 keys in filters as small as the job's smallest.
class RateSampler {
 public:
  RateSampler(const KeySource& source, const std::vector<uint64_t>& filter_keys);
  double Rate(const FilterSpec& spec, double bits_per_key);

 private:
  const KeySource& source_;
  uint64_t keys_;  // of each filter
  uint64_t filters_;
  std::map<bool, KeyList> by_form_;
};

// Gives each of the plan's filters the question's memory, or else the fewest tenths of a bit per key at which
// its sample meets the rate. Warns of each that it drops. Throws BadInput, naming the constraint that fails,
// if none is left or the baseline cannot be built.
ShortList SizeOnSamples(const Plan& plan, const Question& question, RateSampler& sampler);

// Makes the plan fit in `room` bytes. A store keeps as many files as fit, if their filters still outgrow
// `cache_bytes`; after that, the most demanding candidates go, with a warning.
void FitToMachine(Plan& plan, ShortList& list, const KeySource& source, const Question& question, double room,
                  uint64_t cache_bytes);

// Adds bits to each candidate until it meets the rate as the workload builds and counts it, which is how it
// will be judged. One that never does keeps its size.
void GrowToRate(ShortList& list, const Plan& plan, const KeySource& source, const Question& question);

}  // namespace lb
