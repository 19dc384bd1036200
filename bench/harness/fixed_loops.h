// Fixed loops that are timed in the same rounds as the candidates. They share no code with any kernel, so
// between two runs they change only if the machine does. Stored results are compared by them: never edit one.
#pragma once

#include "bench/harness/harness.h"
#include "filters/memory.h"

namespace lb {

// A chain of multiplications, which follows the clock alone; independent additions, which also lose to a busy
// sibling hyperthread; and random loads from `bytes` of memory, or from 128 MiB if that is less.
CandidateSet FixedLoops(uint64_t bytes, Pages pages);

// Gives a row the times of those loops.
void AddFixedLoopTimes(const Measurements& loops, TimingRow& row);

}  // namespace lb
