// The terminal's tables of `timing` and `reader` records.
#pragma once

#include "report/terminal.h"

namespace lb {

// "1.52 (1.49-1.55)", from the fields NAME, NAME_low and NAME_high.
std::string RatioText(const Record& record, const std::string& name);

// Whether that ratio's interval excludes 1, and its distance from 1 is more than the record's `noise`.
bool IsClear(const Record& record, const std::string& name);

// A table for each race: rates, times on each instruction set, and what the counters said.
std::vector<Table> TimingTables(std::span<const Record> records);

// One instruction set against another, by filter and size: AVX-512 against AVX2 where both ran.
std::vector<Table> SpeedupTables(const Results& results);

}  // namespace lb
