// The lookups of levels' filters, as workloads of the harness.
#pragma once

#include "bench/harness/harness.h"
#include "bench/studies/range/fit.h"

namespace lb {

using RangeTimes = std::vector<Measurements>;  // by level, then by instruction set

struct TimedLevel {
  std::span<const uint64_t> keys;
  FilterSetting setting;  // with bits enough for a filter
  std::span<const Range> ranges;
};

// Pin the thread before using it.
struct RangeTimer {
  std::vector<Isa> isas;  // the best last
  const Counters& counters;
  Schedule schedule;

  // All in the same rounds, with their answers checked against the reference lookup.
  RangeTimes Lookups(std::span<const TimedLevel> levels, bool cold = false) const;
};

}  // namespace lb
