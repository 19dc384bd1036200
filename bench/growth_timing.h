// The clocks of the growth study.
#pragma once

#include "bench/race.h"
#include "study/growth/study.h"

namespace lb::growth {

// Absent keys whose lines no cache holds from one turn to the next, unless it holds the filter.
inline constexpr uint64_t kTimedQueries = 1 << 21;

struct LookupRun {
  const Filter* filter;
  Isa isa;
};

// Batch lookups, each filter with its best kernel and prefetch, in one race.
std::vector<Timing> RaceLookups(std::span<const LookupRun> runs, Keys queries);

struct InsertRun {
  GrowthPlan plan;
  Keys keys;
};

// The mean over a whole growth, one key a call, with its doublings, rebuilds and page faults.
std::vector<Timing> RaceInserts(std::span<const InsertRun> runs, int repetitions);

// Every insert is clocked in two runs on the same keys and counts with its lesser time, so that the
// design's pauses stay and the system's interruptions go. Each time includes one reading of the clock.
struct Pauses {
  double p999_ns = 0;
  double longest_ns = 0;
  double longest_seen_ns = 0;        // in either run, interruptions included
  double longest_with_reads_ns = 0;  // each store read charged at the given cost
};
Pauses TimePauses(const InsertRun& run, double read_ns);

}  // namespace lb::growth
