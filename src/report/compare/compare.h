// What changed between two sides, A and B, of one or more results each.
#pragma once

#include "report/compare/matching.h"
#include "results/comparison.h"

namespace lb {

// "no difference" means that the whole interval lies within this share, or a wider one that the user gave.
inline constexpr double kSameWithin = 0.05;

struct Comparison : ComparisonRow {
  std::string setting;  // "512 KiB (L2), 16 bits per key, lookups in batches of 4096, 0% hits"

  // "sectored on avx2"
  std::string Name() const;
  bool Differs() const { return verdict == Change::kMore || verdict == Change::kLess; }
};
using Comparisons = std::vector<Comparison>;

// One for every row of either side. Rows of one setting are together.
Comparisons Compare(const Side& a, const Side& b, double time_within = kSameWithin,
                    double rate_within = kSameWithin);

// Within one run: each of `filters` is B, and the filter `baseline` is A.
Comparisons CompareWithBaseline(const std::vector<TimingRow>& rows, const std::string& baseline,
                                const std::vector<std::string>& filters);

// A sentence for each difference between the machines, builds or inputs that could explain a change.
std::vector<std::string> ComparisonWarnings(const Side& a, const Side& b);

// For a terminal: the times, the changes of rate, size and lines, and last a count of the verdicts.
std::string ComparisonText(const Comparisons& comparisons);

}  // namespace lb
