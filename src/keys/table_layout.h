// How a table was saved, as its first rows show: the separator, the header, and the wanted columns.
#pragma once

#include <optional>

#include "base/error.h"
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

// False for a title or a header. Throws BadInput for a row that is too wide, or whose quotes hide other rows.
bool IsDataRow(const CsvRow& row, const TableLayout& layout, const KeyFileSpec& spec);
// For the row at which CsvRows is Broken.
BadInput BrokenQuotes(const CsvRow& row, const KeyFileSpec& spec);

// From what a header would hold to what it would not. A code has a digit or one of "@./:".
enum class CellKind : uint8_t { kWord, kCode, kInteger };
CellKind KindOfCell(std::string_view cell);

}  // namespace lb
