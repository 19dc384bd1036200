// The sentences that open a report. Each is computed, and no stronger than its intervals and the run's noise.
#pragma once

#include "report/review/timings.h"

namespace lb {

// Which filter is fastest in each race, and which are when a lower rate is wanted.
std::vector<std::string> SpeedFindings(const Records& timed);

// What AVX-512 buys over AVX2 in each race, or why that was not measured and what was instead.
std::vector<std::string> IsaFindings(const Records& timed, const Record& machine);

// The advice, those two, the lines-a-lookup accounting, the claims, and the other `finding` records.
std::vector<std::string> Findings(const Results& results);

}  // namespace lb
