// Text for a terminal.
#pragma once

#include "report/table.h"

namespace lb {

inline constexpr size_t kTerminalWidth = 110;

// Words broken into lines of the terminal's width; lines after the first are indented.
std::string Wrap(std::string_view text, size_t indent = 0);

// Aligned columns under their names, as table.h formats them. Long text wraps, and columns that still do not
// fit continue in a further table.
std::string TextTable(std::span<const Record> records, const Units& units = {});
// The same under its title, with its notes.
std::string TableText(const Table& table);

}  // namespace lb
