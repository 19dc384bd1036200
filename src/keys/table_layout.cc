#include "keys/table_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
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

// The cells that equal the name, or else those that do in another letter case.
std::vector<size_t> CellsNamed(const CsvRow& row, const std::string& name) {
  std::vector<size_t> exact;
  std::vector<size_t> loose;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (strcasecmp(row.cells[i].c_str(), name.c_str()) == 0)
      (row.cells[i] == name ? exact : loose).push_back(i);
  }
  return exact.empty() ? loose : exact;
}

// The first rows of a table, as one separator splits them.
class TableHead {
 public:
  TableHead(std::string_view text, char separator, const std::string& name) : separator_(separator) {
    CsvRows parser(text, separator);
    while (rows_.size() < kHeadRows && parser.Next())
      ++widths_[rows_.emplace_back(parser.Row()).cells.size()];
    for (const auto& [width, count] : widths_) {
      if (width_ == 0 || count >= widths_.at(width_)) width_ = width;
    }
    // A title may hold the name too, so a later and wider row that does is preferred.
    for (size_t i = 0; i < rows_.size() && !name.empty(); ++i) {
      if (CellsNamed(rows_[i], name).empty()) continue;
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

    if (spec.columns.empty() && top.Extent() > spec.fields) Refuse(spec, top, "has several columns");
    for (size_t i = 0; i < spec.fields; ++i) {
      const std::string column = spec.columns.empty() ? std::to_string(i + 1) : spec.columns.at(i);
      std::vector<size_t> found = CellsNamed(top, column);
      if (IsDigits(column)) found = {ParseCount(column).value_or(0) - 1};
      if (found.size() > 1) Refuse(spec, top, fmt::format("has several columns named '{}'", column));
      if (found.empty() || found[0] >= layout.width)
        Refuse(spec, top, fmt::format("has no column '{}'", column));
      layout.columns.push_back(found[0]);
    }
    return layout;
  }

 private:
  [[noreturn]] static void Refuse(const KeyFileSpec& spec, const CsvRow& top, std::string_view fault) {
    std::vector<std::string> columns;
    for (size_t i = 0; i < std::min(top.Extent(), kMostListedColumns); ++i) {
      columns.push_back(fmt::format("{} {}", i + 1, Quoted(top.cells[i])));
    }
    throw BadInput(fmt::format("'{}' {}; {} takes a name or number of: {}{}{}", spec.path, fault,
                               spec.ColumnFlag(), fmt::join(columns, ", "),
                               top.Extent() > kMostListedColumns ? ", ..." : "",
                               spec.queries ? "; --query-format lines reads a plain list" : ""));
  }

  // Whether some cell of the row is more like a name than all those under it.
  bool StandsOut(size_t row) const {
    for (size_t column = 0; column < rows_[row].cells.size(); ++column) {
      std::optional<CellKind> least;
      for (const CsvRow& under : std::span(rows_).subspan(row + 1)) {
        const std::string_view cell = under.Cell(column);
        // A file joined from several repeats its header.
        if (cell.empty() || under.cells == rows_[row].cells) continue;
        least = std::min(least.value_or(CellKind::kInteger), KindOfCell(cell));
      }
      if (!rows_[row].cells[column].empty() && least > KindOfCell(rows_[row].cells[column])) return true;
    }
    return false;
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
      if (!merged && (extent > 1 || cells[0].find(' ') == std::string::npos)) break;
    }
    return std::nullopt;
  }

  char separator_;
  std::vector<CsvRow> rows_;
  std::map<size_t, size_t> widths_;  // how many rows have each number of cells
  size_t width_ = 0;                 // the header's if it is named, or else the commonest
  std::optional<size_t> named_;      // the row that holds the wanted name
};

}  // namespace

CellKind KindOfCell(std::string_view cell) {
  if (IsDigits(cell.substr(cell.starts_with('-')))) return CellKind::kInteger;
  return cell.find_first_of("0123456789@./:") != std::string_view::npos ? CellKind::kCode : CellKind::kWord;
}

TableLayout FindLayout(std::string_view text, const KeyFileSpec& spec) {
  const auto named = std::ranges::find_if_not(spec.columns, IsDigits);
  const std::string name = named == spec.columns.end() ? "" : *named;
  // In a tie the first wins: cells hold commas more often than semicolons, and those more often than tabs.
  const TableHead heads[] = {{text, '\t', name}, {text, ';', name}, {text, ',', name}};
  return std::ranges::max_element(heads, {}, &TableHead::Score)->Layout(spec);
}

}  // namespace lb
