// The record of `compare`.
#pragma once

#include "results/fields.h"

namespace lb {

// From A to B. A rate has only the first four.
enum class Change : uint8_t {
  kNone,
  kMore,
  kLess,
  kSame,
  kInconclusive,
  kNoInterval,
  kNotTimed,
  kOnlyInA,
  kOnlyInB
};
inline constexpr Domain kTimeWords =
    OneOf("slower|faster|no difference|inconclusive|unknown|not timed|only in A|only in B");
inline constexpr Domain kRateWords = OneOf("higher|lower|no difference|inconclusive");
inline std::string Word(Change change, const Domain& words = kTimeWords) {
  return WordIn(words, static_cast<size_t>(change));
}

// clang-format off
#define LB_COMPARISON(F) \
  F(std::string, filter, kName, "as in the timing rows") \
  F(std::string, isa, kAny, "the same") \
  F(std::string, op, kAny, "the same") \
  F(std::string, workload, kAny, "the same") \
  F(std::string, mode, kAny, "the same") \
  F(std::string, hash, kAny, "the same") \
  F(double, hit_rate, kShare, "the same") \
  F(uint64_t, batch, kCount, "the same") \
  F(uint64_t, threads, kCount, "the same") \
  F(uint64_t, keys, kCount, "the same") \
  F(uint64_t, budget_bytes, kInBytes, "the same") \
  F(double, ns_a, kInNs, "nanoseconds per operation in A; of several results, their median") \
  F(double, ns_b, kInNs, "and in B") \
  F(Estimate, ratio, kAsRatio, "ns_b over ns_a; its interval also takes in that of `change`") \
  F(double, noise, kAmount, "the longer arm of the interval of `change`, as a share") \
  F(Change, verdict, kTimeWords.Required(), "slower, faster, no difference, inconclusive, unknown, not timed, only in A or only in B") \
  F(double, load, kShare, "as in the timing rows") \
  F(std::string, policy, kAny, "as in the advice rows") \
  F(Estimate, change, kAsRatio, "B's time over A's without the machine's drift: what the verdict is on") \
  F(std::string, basis, OneOf("trials|median|fastest"), "trials; or median, where a result has none. Earlier releases also wrote fastest") \
  F(Estimate, drift, kAsRatio, "the machine's own part of B's time over A's") \
  F(uint64_t, results_a, kWhole, "results of A that have the row") \
  F(uint64_t, results_b, kWhole, "and of B") \
  F(double, fpr_a, kShare, "the false-positive rate in A") \
  F(double, fpr_b, kShare, "and in B") \
  F(Estimate, fpr_ratio, kAmount, "B's over A's; empty where that has no limit") \
  F(Change, fpr_verdict, kRateWords, "higher, lower, no difference or inconclusive") \
  F(uint64_t, bytes_a, kInBytes, "the filter's memory in A") \
  F(uint64_t, bytes_b, kInBytes, "and in B") \
  F(double, lines_a, kAmount, "cache lines per lookup in A") \
  F(double, lines_b, kAmount, "and in B") \
  F(std::string, lines_by, OneOf("traced|model"), "traced, if both ran `lines`, or else model")
// clang-format on

struct ComparisonRow {
  LB_RECORD(ComparisonRow, "comparison", "", LB_COMPARISON)
};

}  // namespace lb
