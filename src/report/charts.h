// The charts of timing rows and of lines.
#pragma once

#include "report/chart/chart.h"
#include "report/timings.h"
#include "results/lines.h"
#include "results/machine.h"

namespace lb {

// None is empty. Of each kind, all but the first are detail.
std::vector<Chart> MeasuredCharts(const Timings& timed, const std::vector<LinesRow>& lines,
                                  const Machine& machine);

// "ns per lookup"
std::string TimeLabel(const TimingRow& row);

}  // namespace lb
