// Advice in words, tables and charts, all from its records.
#pragma once

#include "report/page.h"
#include "results/advice.h"
#include "results/machine.h"

namespace lb {

// The answer, and then the section that supports it. Both are empty unless the records hold a question and
// its candidates.
std::pair<Section, Section> DrawAdvice(std::span<const Record> records, const Machine& machine);

// The bits per key of each level, for every store that has several.
Table LevelBitsTable(const std::vector<StoreLevel>& levels);

}  // namespace lb
