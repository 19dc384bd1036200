// One instruction set against another.
#pragma once

#include "report/page.h"
#include "report/timings.h"
#include "results/machine.h"

namespace lb {

// For which filters to ship the wider one, and for which not; or why AVX-512 was not timed.
std::string IsaSentence(const Timings& timed, const Machine& machine);

// What the wider one does to the scalar code that follows it; empty if that was not measured.
std::string ClockSentence(const Timings& timed);

// A heat table of filters by size for each way of calling, and then what each gain or loss is made of.
std::vector<Table> IsaTables(const Timings& timed);

}  // namespace lb
