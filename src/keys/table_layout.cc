#include "keys/table_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <span>
#include <tuple>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

constexpr size_t kHeadRows = 200;
constexpr size_t kMostTitleRows = 20;
constexpr size_t kMostListedColumns = 40;

bool IsDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool IsPhrase(std::string_view text) { return text.find(' ') != std::string_view::npos; }

bool IsIntegerCell(std::string_view cell) { return KindOfCell(cell) == CellKind::kInteger; }

// The cells that equal the name, or else those that do in another letter case.
std::vector<size_t> CellsNamed(const CsvRow& row, const std::string& name) {
  std::vector<size_t> exact;
  std::vector<size_t> loose;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (SameLetters(row.cells[i], name)) (row.cells[i] == name ? exact : loose).push_back(i);
  }
  return exact.empty() ? loose : exact;
}

// The first rows of a table, as one separator splits them.
class TableHead {
 public:
  TableHead(std::string_view text, const std::string& separator, const KeyFileSpec& spec)
      : separator_(separator) {
    const auto by_name = std::ranges::find_if_not(spec.columns, IsDigits);
    const std::string name = by_name == spec.columns.end() ? "" : *by_name;
    CsvRows parser(text, separator, spec);
    while (rows_.size() < kHeadRows && parser.Next())
      ++widths_[rows_.emplace_back(parser.Row()).cells.size()];
    for (const auto& [width, count] : widths_) {
      if (width_ == 0 || count >= widths_.at(width_)) width_ = width;
    }
    // A title may hold the name too, so a later and wider row that does is preferred.
    for (size_t i = 0; i < rows_.size() && !name.empty(); ++i) {
      if (CellsNamed(rows_[i], name).empty() || !IsUnderTitles(i)) continue;
      if (!named_ || (i <= kMostTitleRows && rows_[*named_].Extent() == 1 && rows_[i].Extent() > 1))
        named_ = i;
    }
    if (named_) width_ = rows_[*named_].cells.size();
  }

  // The right separator finds the header, and splits most rows alike.
  auto Score() const {
    return std::tuple(named_.has_value(), width_ > 1, rows_.empty() ? 0 : widths_.at(width_));
  }

  TableLayout Layout(const KeyFileSpec& spec) const {
    TableLayout layout = {.separator = separator_, .width = width_};
    // Reading the rows will say whether the file is empty or broken.
    if (rows_.empty()) return layout;
    const auto first_wide =
        std::ranges::find_if(rows_, [&](const CsvRow& row) { return row.cells.size() >= width_; });
    const std::optional<size_t> header = named_ ? named_ : GuessHeader();
    const CsvRow& top = header ? rows_[*header] : *first_wide;
    if (header) layout.header = top;
    layout.first_line = top.line + header.has_value();
    if (header) layout.width = top.cells.size();
    // In a single column, the header's word may be a key too.
    layout.header_may_repeat =
        header && (top.Extent() > 1 || LeastKindUnder(*header, 0) == CellKind::kInteger);

    if (spec.columns.empty() && top.Extent() > spec.fields) Refuse(spec, top, "has several columns");
    for (size_t i = 0; i < spec.fields; ++i) {
      const std::string column = spec.columns.empty() ? std::to_string(i + 1) : spec.columns.at(i);
      std::vector<size_t> found = named_ ? CellsNamed(top, column) : std::vector<size_t>();
      if (IsDigits(column)) found = {ParseCount(column).value_or(0) - 1};
      if (found.size() > 1) Refuse(spec, top, fmt::format("has several columns named '{}'", column));
      if (found.empty() || found[0] >= layout.width)
        Refuse(spec, top, fmt::format("has no column '{}'{}", column, NoHeaderNote(spec, column)));
      layout.columns.push_back(found[0]);
    }
    // Without a header, short rows at the top are titles unless they hold a key like the next row's.
    for (auto row = first_wide; !header && row != rows_.begin(); --row) {
      const std::string_view cell = row[-1].Cell(layout.columns[0]);
      if (cell.empty() || IsPhrase(cell) || KindOfCell(cell) != KindOfCell(top.Cell(layout.columns[0])))
        break;
      layout.first_line = row[-1].line;
    }
    return layout;
  }

 private:
  [[noreturn]] static void Refuse(const KeyFileSpec& spec, const CsvRow& top, std::string_view fault) {
    std::vector<std::string> columns;
    for (size_t i = 0; i < std::min(top.Extent(), kMostListedColumns); ++i) {
      columns.push_back(fmt::format("{} {}", i + 1, Quoted(top.cells[i])));
    }
    throw BadInput(fmt::format(
        "'{}' {}; {} takes a name or number of: {}{}{}{}", spec.path, fault, spec.ColumnFlag(),
        fmt::join(columns, ", "), top.Extent() > kMostListedColumns ? ", ..." : "",
        top.Extent() == 1 ? fmt::format("; {} splits cells at another character", spec.SeparatorFlag()) : "",
        spec.queries ? "; --query-format lines reads a plain list" : ""));
  }

  // Why a row that holds the name is not the header.
  std::string NoHeaderNote(const KeyFileSpec& spec, const std::string& column) const {
    const auto holder =
        std::ranges::find_if(rows_, [&](const CsvRow& row) { return !CellsNamed(row, column).empty(); });
    if (named_ || IsDigits(column) || holder == rows_.end()) return "";
    return fmt::format(" (line {} has it, but under a full row; {} leaves out a title)", holder->line,
                       spec.CommentFlag());
  }

  // Nothing if the column is empty there.
  std::optional<CellKind> LeastKindUnder(size_t row, size_t column) const {
    std::optional<CellKind> least;
    for (const CsvRow& under : std::span(rows_).subspan(row + 1)) {
      const std::string_view cell = under.Cell(column);
      // A file joined from several repeats its header.
      if (cell.empty() || under.cells == rows_[row].cells) continue;
      least = std::min(least.value_or(CellKind::kInteger), KindOfCell(cell));
    }
    return least;
  }

  // Whether some cell of the row is more like a name than all those under it. A word above codes is too
  // little beside a number, as in "127.0.0.1 localhost".
  bool StandsOut(size_t row) const {
    const std::vector<std::string>& cells = rows_[row].cells;
    const bool has_number = std::ranges::any_of(cells, [](const std::string& cell) {
      return std::isdigit(static_cast<unsigned char>(cell[0])) != 0;
    });
    for (size_t column = 0; column < cells.size(); ++column) {
      const std::optional<CellKind> least = LeastKindUnder(row, column);
      if (!cells[column].empty() && least > KindOfCell(cells[column]) &&
          (!has_number || least == CellKind::kInteger))
        return true;
    }
    return false;
  }

  // Whether all the rows above this one are titles. A title is shorter than the header, or leaves cells
  // empty under merged ones. A full row is the table's own, unless it is prose or is set apart above names.
  bool IsUnderTitles(size_t row) const {
    const CsvRow& header = rows_[row];
    const size_t extent = header.Extent();
    const auto is_name = [](const std::string& cell) { return KindOfCell(cell) == CellKind::kWord; };
    const bool names = std::ranges::all_of(header.cells, is_name);
    const bool apart = row > 0 && names && rows_[row - 1].line + 1 < header.line && row + 1 < rows_.size() &&
                       rows_[row + 1].line == header.line + 1;
    const auto is_prose = [&](const CsvRow& any) {
      return any.text.find(separator_ + ' ') != std::string_view::npos;
    };
    return std::ranges::all_of(std::span(rows_).first(row), [&](const CsvRow& above) {
      if (above.Extent() < extent ||
          std::count(above.cells.begin() + 1, above.cells.begin() + extent, "") != 0)
        return true;
      if (IsIntegerCell(above.cells[0])) return false;
      if (extent == 1) return apart || IsPhrase(above.text) || (is_name(above.cells[0]) && StandsOut(row));
      return apart || (names && is_prose(above) && !is_prose(header));
    });
  }

  // With no name to look for: the first row that is no title, if it stands out. A title leaves cells empty.
  std::optional<size_t> GuessHeader() const {
    size_t extent = 0;
    for (const CsvRow& row : rows_) extent = std::max(extent, std::min(row.Extent(), width_));
    for (size_t i = 0; i < std::min(rows_.size(), kMostTitleRows + 1); ++i) {
      if (KindOfCell(rows_[i].cells[0]) == CellKind::kInteger) break;
      if (rows_[i].Extent() < extent) continue;
      if (StandsOut(i)) return i;
      // A title may also reach the last column: over merged cells, or as a phrase over a single column.
      const std::vector<std::string>& cells = rows_[i].cells;
      const bool merged = std::count(cells.begin(), cells.begin() + extent, "") != 0 &&
                          std::ranges::count(cells, CellKind::kWord, KindOfCell) == std::ssize(cells);
      if (!merged && (extent > 1 || !IsPhrase(cells[0]))) break;
    }
    return std::nullopt;
  }

  std::string separator_;
  std::vector<CsvRow> rows_;
  std::map<size_t, size_t> widths_;  // how many rows have each number of cells
  size_t width_ = 0;                 // the header's if it is named, or else the commonest
  std::optional<size_t> named_;      // the row that holds the wanted name
};

// If the row's quotes run over lines that look like whole rows of the table, how many do; else 0.
size_t RowsInQuotes(const CsvRow& row, const TableLayout& layout) {
  if (row.last_line == row.line) return 0;
  // A line of an address may have the table's number of commas, but hardly its integers too.
  std::vector<size_t> integers;
  for (size_t i = 0; i < row.cells.size() && row.cells.size() == layout.width; ++i) {
    if (IsIntegerCell(row.cells[i])) integers.push_back(i);
  }
  KeyFileSpec unquoted;
  unquoted.quotes = false;
  size_t lines = 0;
  size_t whole = 0;
  for (CsvRows parser(row.text, layout.separator, unquoted); parser.Next(); ++lines) {
    const CsvRow& line = parser.Row();
    whole += line.cells.size() >= layout.width && line.Extent() <= layout.width &&
             (integers.empty() ||
              std::ranges::any_of(integers, [&](size_t i) { return IsIntegerCell(line.Cell(i)); }));
  }
  return whole >= 2 && 2 * whole >= lines ? whole : 0;
}

}  // namespace

CellKind KindOfCell(std::string_view cell) {
  if (ParseInteger(cell).form != ParsedInteger::kNone) return CellKind::kInteger;
  return cell.find_first_of("0123456789@./:") != std::string_view::npos ? CellKind::kCode : CellKind::kWord;
}

TableLayout FindLayout(std::string_view text, const KeyFileSpec& spec) {
  if (!spec.separator.empty()) return TableHead(text, spec.separator, spec).Layout(spec);
  // In a tie the first wins: cells hold commas more often than semicolons, and those more often than tabs.
  const TableHead heads[] = {{text, "\t", spec}, {text, ";", spec}, {text, ",", spec}};
  return std::ranges::max_element(heads, {}, &TableHead::Score)->Layout(spec);
}

bool IsDataRow(const CsvRow& row, const TableLayout& layout, const KeyFileSpec& spec) {
  if (const size_t hidden = spec.quotes ? 0 : RowsInQuotes(row, layout); hidden != 0) {
    throw BadInput(
        fmt::format("{0}:{1}: a quoted cell runs over {2} lines that look like rows; {3} none reads them "
                    "as rows, and {3} csv as one cell",
                    spec.path, row.line, hidden, spec.QuotesFlag()));
  }
  if (row.line < layout.first_line || (layout.header_may_repeat && row.cells == layout.header->cells))
    return false;
  if (row.Extent() <= layout.width) return true;
  throw BadInput(
      fmt::format("{}:{}: the row has {} cells and the table {}; put quotes around a cell that holds the "
                  "separator, or give another to {}",
                  spec.path, row.line, row.Extent(), layout.width, spec.SeparatorFlag()));
}

BadInput BrokenQuotes(const CsvRow& row, const KeyFileSpec& spec) {
  return BadInput(
      fmt::format("{}:{}: a quoted cell is not closed, or holds a quote that is not doubled; {} none reads "
                  "quotes as text",
                  spec.path, row.line, spec.QuotesFlag()));
}

}  // namespace lb
