// The threshold study: what a threshold table costs in bits, lines and time. docs/threshold.md has its terms.
#pragma once

#include "bench/harness/harness.h"
#include "bench/studies/threshold/builds.h"
#include "filters/memory.h"
#include "kernels/isa.h"
#include "results/study.h"

namespace lb::threshold {

inline constexpr const char* kTopic = "threshold";

// Tables as --filter names them, up to where "z=" follows.
inline const std::string kOverflow = "threshold-overflow:";
inline const std::string kFitted = "threshold-overflow:offset=fitted,";
inline const std::string kReserve = "threshold-reserve:";
inline const std::string kCarry = "threshold-carry:";
inline const std::string kWorst = "threshold-worst:block=64";

// A line holds a whole number of blocks, so at 64-bit blocks a table's bits per block move in steps of this
// size.
inline constexpr double kBitsStep = 0.025;

// A claim of bits per block is near within one step, and one of lines within 5% of its part above two. A step
// would swallow a difference of two tables' bits, so that is near within a tenth of itself.
Claim BitsClaim(Claim claim);
Claim LinesClaim(Claim claim);
Claim DifferenceClaim(Claim claim);

// Rates by block width, where a block's bits go, and the filters with no table. Run it first, so that the
// filters whose rates it counts are built only once.
Records CountedTables(SeededBuilds& builds);
// Every published figure, judged.
Records PublishedClaims(SeededBuilds& builds);
// The open questions that counting can answer: a table, the predictions as claims, and a finding for each.
Records OpenQuestions(SeededBuilds& builds);
// Bits per block against lines per lookup, for all layouts.
Records BitsAgainstLines(SeededBuilds& builds);
// The published figures beside those.
Records PublishedPoints();

// For the timed parts. Pin the thread first.
struct TimingOptions {
  std::vector<Isa> isas;  // the best last
  Pages pages = Pages::kHuge;
  Schedule schedule;
  double miss_ns = 0;  // what a false positive costs
};

// The filter and its build's working memory, with the keys.
inline constexpr double kTimingBytesPerByte = 14;

// What the answer sets side by side. The first is the others' baseline, and the last two have no table.
inline constexpr std::array kCompared = {"threshold-plain",        "threshold-worst", "threshold-overflow",
                                         "threshold-overflow:z=0", "threshold-carry", "threshold-carry:z=0",
                                         "threshold-inline",       "threshold-solved"};

// Times every layout's table in front of one and the same array of blocks, in a filter of `bytes`, and beside
// them the filters with no table. Throws Failure if a layout answers otherwise than the filter.
std::vector<StudyTiming> TimeTables(uint64_t bytes, const TimingOptions& options);
// Each builder's time, beside its rate.
Records BuilderTimes(SeededBuilds& builds, const TimingOptions& options);

// Which table to take. `times` are those of one size or more, the smallest first.
Records TableAnswer(SeededBuilds& builds, std::span<const StudyTiming> times, const TimingOptions& options);
// Two of its sentences, from rows that were timed together and have their false-positive rates.
std::string TakeText(std::span<const TimingRow> tables, double miss_ns);
std::string BuyText(const TimingRow& other, const TimingRow& table);

}  // namespace lb::threshold
