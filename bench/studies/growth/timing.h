// A growth's inserts, and the grown filters' lookups, handed to the harness. Pin the thread first.
#pragma once

#include "bench/harness/harness.h"
#include "bench/studies/growth/history.h"

namespace lb::growth {

struct InsertRun {
  GrowthPlan plan;
  Keys keys;
};

// The time is the mean over a whole growth, one key per call, with its doublings, rebuilds and page faults.
struct InsertTimes : Measurement {
  // Of groups of inserts, in nanoseconds, one for each round.
  std::vector<double> p999;
  // A group counts with the lesser of its times in this round and the next, so that the design's pauses stay
  // and the system's interruptions go.
  std::vector<double> pauses;
  std::vector<double> charged_pauses;  // with the store reads of the group's greediest insert
  double longest_seen = 0;             // in any round, interruptions included
};

struct InsertClock {
  int trials = 3;  // of one round each
  // Inserts between two readings of the clock: by default too many for the clock to show in the mean, and too
  // few to show in a pause. Groups of one give only `p999`.
  size_t group = 32;
  double read_ns = 0;
};

// The twin is the first run's.
std::vector<InsertTimes> TimeInserts(std::span<const InsertRun> runs, const InsertClock& clock);

// Batch lookups in each filter as it ended. The twin is the first, grown again.
Measurements TimeGrownLookups(std::span<const History> histories, Keys queries);

}  // namespace lb::growth
