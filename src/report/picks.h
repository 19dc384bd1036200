// What a run's times recommend. No sentence or cell is stronger than its intervals.
#pragma once

#include "report/page.h"
#include "report/timings.h"
#include "results/lines.h"

namespace lb {

// The fastest filter, and those that the run cannot tell from it, of those whose rate is surely within the
// limit. Where a filter's gain was measured, "none" competes too.
Timings Leaders(const Timings& together, double most_rate = 1);
// "a, 1.24 ns", or "a or b, 1.24 ns"
std::string LeadersText(const Timings& leaders);

// Which filter is fastest, and what a lower rate costs. Of the first scenario, builds coming last.
Sentences SpeedSentences(const Timings& timed);
// How the filters that have a threshold table compare, in L2 if that was timed; empty with fewer than two.
std::string TablesSentence(const Timings& timed, const std::vector<LinesRow>& lines);

// The leaders at each size, for a few rates: a small table, and then one that names every tie.
std::vector<Table> PickTables(const Timings& timed);

}  // namespace lb
