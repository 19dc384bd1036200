// What a workload is given, and what it gives back: the filters to build, and how to make candidates of them.
#pragma once

#include "bench/harness/candidates.h"
#include "bench/harness/checks.h"
#include "bench/harness/plan.h"

namespace lb {

// One filter's share of the keys and bytes.
struct Part {
  Keys keys;
  size_t bytes = 0;
};

// A design, built on a job's keys and checked.
struct BuiltDesign {
  const FilterSpec* spec = nullptr;
  std::vector<std::unique_ptr<Filter>> parts;
  TimingRow row;  // the columns that do not depend on how it is timed

  std::vector<const Filter*> Filters() const;
};

// The stored keys, hashed and as bytes, each made when first wanted.
using StoredKeys = std::array<std::optional<KeyList>, 2>;

struct JobInputs : PlanStep {
  const KeySource& source;
  std::shared_ptr<StoredKeys> stored;

  // Whether a design is given the keys' bytes, and not hashes or integers.
  bool AsBytes(const FilterSpec& spec) const;
  Keys Stored(bool as_bytes) const;
  uint64_t Budget(const FilterSpec& spec) const;
  // Each mode and batch length; `batch` is the workload's default, and it may have no answers to chain.
  std::vector<Calls> CallStyles(size_t batch, bool chains = true) const;
  // The plan's, or the query file's own, or else `fallback`.
  std::vector<double> HitRates(const std::vector<double>& fallback = {0}) const;

  // The columns that are known before any filter is built.
  TimingRow BlankRow(const std::string& filter) const;
  // For the same work done with no filter.
  TimingRow NoFilterRow() const;
};

// With every parameter that the build chose, where all the filters chose alike.
std::string SpellingAsBuilt(FilterSpec spec, std::span<const std::unique_ptr<Filter>> filters);

// Checks a design's answers, and fills in its row. Without `absent`, the rate is of absent keys.
void Examine(const JobInputs& inputs, BuiltDesign& built, std::span<const Part> parts,
             std::span<const Isa> isas, const AbsentQueries& absent = {}, bool with_rate = true);

// One way to use the filters, in which they are set against each other.
struct Scenario {
  // Called in each trial, for each design on each instruction set. It may throw, or give no variant.
  std::function<Variants(const BuiltDesign&, Isa)> variants;
  Candidate no_filter;  // optional; its row comes last
  Candidate dry_run;    // optional
  // Optional: the same on keys that have been hashed already, for a design whose time includes hashing bytes.
  std::function<Variants(const BuiltDesign&, Isa)> kernel_alone;
};

struct WorkCase {
  std::vector<Scenario> scenarios;  // all timed in the same rounds
  bool builds = false;  // every repetition builds its own filter, so it needs only each design's `spec`
};

// A workload's cases on one build of each filter.
struct Work {
  std::vector<WorkCase> cases;
  // Optional: where a design is more than one filter of all the stored keys.
  std::function<std::vector<Part>(const FilterSpec&)> divide;
  AbsentQueries absent;  // optional: to count the rate on
  // Optional: adds the columns that take several rows, and may drop rows or give further records. It has the
  // rows of every scenario in order, without those that failed or have had no trial yet.
  std::function<Records(std::vector<Measurements>&)> conclude;
};

// Builds the design's filters. Any earlier ones stay until the new ones stand, which so get other memory.
std::vector<Part> BuildParts(const JobInputs& inputs, const Work& work, BuiltDesign& built);

}  // namespace lb
