// Records as text for a terminal.
#pragma once

#include "report/results.h"

namespace lb {

inline constexpr size_t kTerminalWidth = 110;

// For people: three or four significant digits, and "n/a" for what was not measured.
std::string Brief(const Value& value);

// Words broken into lines of the terminal's width; lines after the first are indented.
std::string Wrap(std::string_view text, size_t indent = 0);

// Aligned columns under their names; all the records' fields if none are named. Too long a last column
// wraps, and other columns that do not fit continue in a further table.
std::string TextTable(std::span<const Record> records, std::vector<std::string> columns = {});

// The machine in two lines, then the timings, lines, calibrations, ledgers, claims and findings.
std::string ToTerminal(const Results& results);

}  // namespace lb
