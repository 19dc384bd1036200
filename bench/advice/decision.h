// The one rule that prices and ranks candidates. Nothing here builds a filter or reads a clock.
#pragma once

#include "results/advice.h"

namespace lb {

// Whether the whole interval of the counted rate is within `rate`, which may be NaN for any. Where false
// positives are too rare to count closely, the design's model decides, unless the count refutes it.
bool MeetsRate(const TimingRow& row, double rate);

// Fills in `wasted`, unless the row has it, and
//   total = ns + wasted x miss_ns + (build + reads_per_key x read_ns) / lookups_per_key
// at each end of the intervals. Lookups of keys that are present cost the same behind any filter, or none.
AdviceRow Priced(AdviceRow row, const Question& question);

// Prices the rows, sets each one's standing and its ratio to the pick, and sorts them: the pick, those that
// compete with it, the larger, and those that came marked kMisses, each by total. "No filter" joins them
// wherever it can be priced. Throws BadInput if no filter meets the rate.
std::vector<AdviceRow> Ranked(std::vector<AdviceRow> rows, const Question& question);

// Whether more trials could settle "switch" or "stay": the baseline holds its place, but only by a tie.
bool SwitchUnclear(std::vector<AdviceRow> rows, const Question& question);

// The question, each candidate's first row, and its other rows as variants.
Records AdviceRecords(const std::vector<AdviceRow>& ranked, const Question& question);

}  // namespace lb
