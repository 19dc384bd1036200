// The lines that the hardware moved for lookups whose lines were all cold.
#pragma once

#include <string>

#include "measure/lines/trace.h"

namespace lb {

// How many of some lines were found in cache.
struct Arrivals {
  double share = NAN;
  size_t tried = 0;
};

// What one round saw. Arrays are by LookupClass.
struct Reading {
  std::array<Arrivals, 2> own;  // traced lines outside any walk
  Arrivals walk;
  Arrivals unasked;               // control: own lines, with no lookup made
  Arrivals walk_unasked;          // control: the counterparts of walks' lines, after plain lookups
  std::array<double, 2> added{};  // untraced lines per lookup, but for `far`
  double far = NAN;               // those far from every traced line, if they can be told apart
};

// A way to observe one set of lookups. It works in rounds, so that several can take turns.
class Observer {
 public:
  virtual ~Observer() = default;
  // Empty if the round could tell nothing.
  virtual std::optional<Reading> Round() = 0;
};

// In lines per lookup; results/lines.h says what each is.
struct Observation {
  std::string by;       // "pmu" or "probe"; empty if neither could
  std::string why_not;  // in that case
  std::string cache;    // where the lines were seen to arrive
  Estimate lines;       // confirmed and added
  Estimate confirmed;
  Estimate added;
  Estimate far;
  Estimate unasked;
  Estimate walk_confirmed;
  Estimate walk_observed;
  Estimate walk_unasked;
};

// Weights the classes by their shares of the trace. The rounds' spread gives the intervals.
Observation Summarize(std::span<const Reading> rounds, const Trace& trace);

// a - b, for independent estimates.
Estimate Excess(const Estimate& a, const Estimate& b);

}  // namespace lb
