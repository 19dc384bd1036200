// Where a join's filter stops paying.
#pragma once

#include "results/timing.h"

namespace lb {

// The hit rate at which the gain of one filter's rows first falls to 1, by interpolation. The interval comes
// from the gains' intervals. It has no value if it lies outside the sweep.
Estimate BreakEven(std::vector<TimingRow> sweep, Estimate TimingRow::*gain);

}  // namespace lb
