// The records of advice. They hold the question, the prices and the verdicts; the report words them.
#pragma once

#include "results/timing.h"

namespace lb {

enum class Standing : uint8_t { kUnranked, kPick, kTie, kDearer, kLarger, kMisses, kPlusTwo };

// clang-format off
#define LB_QUESTION(F) \
  F(uint64_t, keys, kCount, "keys to hold; with growth, the forecast") \
  F(double, rate, kShare.StoredAs("fpr"), "the false-positive rate to reach") \
  F(uint64_t, memory_bytes, kInBytes, "the memory that every candidate gets; with growth, the most at its peak") \
  F(double, miss_ns, kAmount.In("ns"), "nanoseconds that a false positive costs") \
  F(double, lookups_per_key, kPositive, "lookups that share a key's build; without it the build is free") \
  F(bool, inserts, kAny, "1 if keys arrive after the build") \
  F(bool, deletes, kAny, "1 if keys are deleted") \
  F(double, growth, kPositive, "the most keys that there may be, over the forecast") \
  F(double, read_ns, kAmount.In("ns"), "with growth: nanoseconds to read one key back from the store") \
  F(std::string, baseline, kAny, "the filter in use today") \
  F(std::string, baseline_version, kAny, "how its plug-in or its engine's design describes it; none for one of linebench's own") \
  F(uint64_t, file_keys, kCount, "distinct keys in the key file") \
  F(std::optional<uint64_t>, file_absent, kWhole, "distinct absent keys in the query file") \
  F(std::string, build_command, kAny, "the command that builds the pick from a file of keys")

#define LB_ADVICE(F) \
  F(Estimate, total, kAmount.In("ns").StoredAs("total_ns", "total_"), "nanoseconds a lookup with all its costs") \
  F(Standing, standing, OneOf("pick|tie|dearer|larger|misses|plus two"), \
    "the pick; not told from it; surely dearer; given more memory; short of the rate; or two bits per key larger") \
  F(Estimate, over_pick, kAmount.In("ratio"), "the total over the pick's, trial by trial") \
  F(double, allowed_bits, kInBits, "bits per key that it was given; with growth, the mean that it took") \
  F(Estimate, wasted, kAmount, "reads behind the filter that find nothing, a lookup; with growth, by the model") \
  F(Estimate, build, kAmount.In("ns").Omitted().StoredAs("build_ns", "build_"), "nanoseconds per key to build or grow") \
  F(std::vector<double>, build_trial_ns, kPositive.Omitted(), "the same, in each trial") \
  F(Estimate, break_even, kShare.Omitted(), "join: the hit rate up to which it pays; only ends, if not swept") \
  F(double, reads_per_key, kAmount.Omitted(), "growth: keys read back from the store, for each key") \
  F(uint64_t, pause_reads, kCount.Omitted(), "growth: the most of those that one insert waits for, in a rebuild") \
  F(std::string, policy, kAny.Omitted(), "growth: how the filter grows") \
  F(double, insert_ns, kAmount.In("ns").Omitted(), "growth: nanoseconds per insert") \
  F(uint64_t, timed_keys, kCount.Omitted(), "growth, or a store that was sampled: the keys that it was timed with")
#define LB_TIMING_AND_ADVICE(F) LB_TIMING(F) LB_ADVICE(F)

#define LB_COST_POINT(F) \
  F(std::string, filter, kName, "the candidate") \
  F(double, bits_per_key, kAmount.Required(), "a budget at which it was not timed") \
  F(double, fpr, kShare, "the rate of a build on a sample of the keys: by the model, or else counted") \
  F(double, total_ns, kAmount.In("ns"), "an estimate: its total with that rate, and its times as measured at its own size")

#define LB_STORE_LEVEL(F) \
  F(std::string, filter, kName, "as in the timing row") \
  F(std::string, workload, kAny, "as in the timing row") \
  F(std::string, hash, kAny, "as in the timing row") \
  F(uint64_t, level, kWhole, "which level, from 0") \
  F(uint64_t, files, kCount, "its files") \
  F(uint64_t, timed_files, kCount, "those that were built and timed") \
  F(uint64_t, keys, kCount, "keys per file") \
  F(double, bits_per_key, kAmount, "the budget of each file's filter") \
  F(uint64_t, bytes, kWhole.In("bytes"), "the memory of the timed files' filters, scaled to all") \
  F(std::string, parameters, kAny, "the filter, with every parameter on which those files agree")
// clang-format on

// What the user asked. NaN and 0 are "not given".
struct Question {
  LB_RECORD(Question, "question", "", LB_QUESTION)
};

// A candidate at its cheapest; the pick comes first.
struct AdviceRow : TimingRow {
  LB_EXTENDED_RECORD(AdviceRow, "advice",
                     "filter bits_per_key bytes fpr ns_per_op total_ns total_low total_high", LB_TIMING,
                     LB_ADVICE)

  bool Competes() const {
    return standing != Standing::kLarger && standing != Standing::kMisses && standing != Standing::kPlusTwo;
  }
  std::string Name() const {
    return !tests_keys ? "no filter" : policy.empty() ? filter : filter + " (" + policy + ")";
  }
};

// A candidate on another instruction set, hash or split of its budget, or with two more bits per key.
struct AdviceVariant : AdviceRow {
  LB_EXTENDED_RECORD(AdviceVariant, "variant", "", LB_TIMING_AND_ADVICE, LB_NO_FIELDS)
};

struct CostPoint {
  LB_RECORD(CostPoint, "cost_point", "", LB_COST_POINT)
};

// The setting of one level's filters, in a store of many files.
struct StoreLevel {
  LB_RECORD(StoreLevel, "level", "", LB_STORE_LEVEL)

  bool Of(const TimingRow& row) const {
    return filter == row.filter && workload == row.workload && hash == row.hash;
  }
};

// The candidates, and then their variants.
std::vector<AdviceRow> AdviceAndVariants(std::span<const Record> records);

// The first row that is not the baseline's, of rows in their ranked order; null if there is none.
const AdviceRow* Challenger(std::span<const AdviceRow> ranked, const Question& question);

// a over b, where their errors are independent or not known to cancel: the worst case of both intervals.
inline Estimate WorstCaseRatio(const Estimate& a, const Estimate& b) {
  return {a.value / b.value, a.low / b.high, a.high / b.low};
}

// One total over another. The lookups' times are paired by trial, and the other costs take their worst case.
Estimate CostRatio(const AdviceRow& a, const AdviceRow& b);

}  // namespace lb
