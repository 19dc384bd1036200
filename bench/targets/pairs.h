// The targets for one batch across many filters, as an LSM store's reads make it.
#pragma once

#include "bench/harness/harness.h"
#include "bench/harness/plan.h"
#include "results/results.h"

namespace lb {

// The speed of `pairs` over that of a call for each probe, within the last cache and beyond it. `base` gives
// the pages and the schedule.
Records PairsTargets(Plan base, const KeySource& source, const Counters& counters);

}  // namespace lb
