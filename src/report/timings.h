// What timing rows say, and how firmly.
#pragma once

#include "results/results.h"
#include "results/timing.h"
#include "results/verdict.h"

namespace lb {

using Timings = std::vector<TimingRow>;

// "1.42× [1.38, 1.47]"
std::string RatioText(const Estimate& ratio);

// How many times as long `a` takes as `b` in one run, which may have kept no samples.
Estimate WithinRun(const TimingRow& a, const TimingRow& b);

// Groups of rows that differ only in filter and instruction set.
std::vector<Timings> TimedTogether(const Timings& rows);
// Each filter's fastest row, the fastest first.
Timings BestOfEachFilter(const Timings& together);
// Without the floors, and the row of no filter.
Timings RealFilters(Timings rows);

// The row that this one's instruction set is measured against: AVX2 for AVX-512, and otherwise the least that
// its filter was timed on. Null if there is none.
const TimingRow* IsaBaseline(const TimingRow& row, const Timings& together);
bool IsAvx512(const TimingRow& row);
// Later is better, within one architecture.
int IsaRank(const TimingRow& row);

// The memory that every candidate was allowed, and the same in bits per key, to a tenth.
uint64_t Budget(const TimingRow& row);
double BitsAllowed(const TimingRow& row);
// "512 KiB (L2)"
std::string SizeText(const TimingRow& row);
// A workload, or its last parameter alone, with a store's split of its budget in words.
std::string WorkloadText(std::string workload);
// "lookups in batches of 4096, 0% hits, skewed, 2 threads". It tells every scenario from every other.
std::string ScenarioText(const TimingRow& row);
// The same without `swept`, such as the load.
std::string ScenarioApartFrom(const TimingRow& row, double TimingRow::*swept);
// "0.103%", or "under 0.0002%" if no false positive was seen.
std::string RateText(const Estimate& fpr);

// "2.3%", or "unknown".
std::string NoiseText(double noise);
double GreatestNoise(const Timings& rows);

// The rows that have a speed-up, grouped by scenario and pair of instruction sets, the best pair first.
std::vector<Timings> Speedups(Timings rows);
// For point queries, and for each kind of range, a rate for each filter and bits per key, by rising bits; but
// only where the bits per key differ.
std::vector<Timings> SpaceSweeps(Timings rows);
// What the rates of such a sweep are of.
std::string SweptText(const TimingRow& row);
inline constexpr const char* kPointQueries = "point queries";
// "2", or "1.9 to 2.4": lines per lookup by the model. Empty without one.
std::string LinesText(const Timings& rows);

}  // namespace lb
