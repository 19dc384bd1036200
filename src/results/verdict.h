// The one rule for verdicts: a statement holds, or fails, only if the whole interval says so.
#pragma once

#include "results/fields.h"

namespace lb {

// Only a published claim can be near, or true by construction.
enum class Verdict : uint8_t { kNotMeasured, kHolds, kFails, kUnclear, kNear, kByConstruction };
inline constexpr Domain kTargetWords = OneOf("met|missed|unclear");
inline constexpr Domain kClaimWords = OneOf("holds|fails|unclear|near|by construction");

// The values that meet a statement, both ends included.
struct Bound {
  double least = -INFINITY;
  double most = INFINITY;
};
constexpr Bound AtLeast(double least) { return {.least = least}; }
constexpr Bound AtMost(double most) { return {.most = most}; }
constexpr Bound Within(double tolerance, double of) { return {of - tolerance, of + tolerance}; }

// With no interval nothing can be told; a count that cannot err is Exact.
Verdict Judge(const Estimate& measured, Bound bound);

// Whether a ratio is a clear win or loss.
inline bool AboveOne(const Estimate& ratio) { return Judge(ratio, AtMost(1)) == Verdict::kFails; }
inline bool BelowOne(const Estimate& ratio) { return Judge(ratio, AtLeast(1)) == Verdict::kFails; }

inline std::string TargetWord(Verdict verdict) { return WordIn(kTargetWords, static_cast<size_t>(verdict)); }
inline std::string ClaimWord(Verdict verdict) { return WordIn(kClaimWords, static_cast<size_t>(verdict)); }

}  // namespace lb
