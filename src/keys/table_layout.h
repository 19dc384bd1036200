// How a table was saved, as its first rows show: the separator, the header, and the wanted columns.
#pragma once

#include <optional>

#include "keys/csv_rows.h"
#include "keys/key_file.h"

namespace lb {

struct TableLayout {
  std::string separator;
  std::optional<CsvRow> header;
  bool header_may_repeat = false;  // as in files that were joined with cat
  size_t first_line = 0;           // rows that start before it are titles or the header
  size_t width = 0;
  std::vector<size_t> columns;  // from 0
};

// Throws BadInput, listing the columns, if one that `spec` wants is not among them.
TableLayout FindLayout(std::string_view text, const KeyFileSpec& spec);

// If the row's quotes run over lines that look like whole rows of the table, how many do; else 0.
size_t RowsInQuotes(const CsvRow& row, const TableLayout& layout);

// From what a header would hold to what it would not. A code has a digit or one of "@./:".
enum class CellKind : uint8_t { kWord, kCode, kInteger };
CellKind KindOfCell(std::string_view cell);

}  // namespace lb
