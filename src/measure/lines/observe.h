// Observing sets of lookups, by counters where they can and else by the probe.
#pragma once

#include "measure/counters/counters.h"
#include "measure/lines/observation.h"

namespace lb {

struct LinesOptions {
  uint64_t seed = 1;
  double effort = 1;    // scales the trials; at 1, a filter and its control take up to two seconds
  Isa isa = BestIsa();  // of the kernels and the control
  Pages pages = Pages::kHuge;
  bool probe = false;  // even where there are counters
  int cache = 1;       // the level, 1 or 2, whose fills the counters watch
};

// A set with its trace. One that has none gets its faulting lines in place of it.
struct TracedSet {
  explicit TracedSet(const LookupSet& lookups);

  LookupSet set;
  Trace trace;
};

// The counter column that watches options.cache; empty if it is not usable, or if the probe is asked for.
std::string_view FillColumn(const Counters& counters, const LinesOptions& options);

// All in the same way, taking turns, since prefetchers grow more and less eager from second to second. The
// rounds double until `suffices` says that the observations will do, or the effort is spent. Pin the thread
// first.
std::vector<Observation> ObserveTogether(
    std::span<const TracedSet> sets, const Counters& counters, const LinesOptions& options = {},
    const std::function<bool(const std::vector<Observation>&)>& suffices = {});

}  // namespace lb
