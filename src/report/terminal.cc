#include "report/terminal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/units.h"
#include "report/page.h"
#include "report/text.h"

namespace lb {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kLeastWrapped = 28;

double CellsOfByte(char c) { return (c & 0xC0) == 0x80 ? 0 : 1; }
size_t Width(std::string_view text) { return std::ranges::count(text, 1, CellsOfByte); }

struct Column {
  std::vector<std::string> cells;  // the heading first
  bool figures = false;
  size_t width = 0;
  size_t least = 0;  // to which it may be wrapped
};

size_t TotalWidth(const std::vector<Column>& columns, size_t Column::*width) {
  return std::accumulate(columns.begin(), columns.end(), kGap * (columns.size() - 1),
                         [&](size_t sum, const Column& column) { return sum + column.*width; });
}

std::string AlignedRows(std::vector<Column> columns) {
  while (TotalWidth(columns, &Column::width) >
         std::max(kTerminalWidth, TotalWidth(columns, &Column::least))) {
    --std::ranges::max_element(columns, {}, [](const Column& column) {
        return column.width - column.least;
      })->width;
  }
  std::string text;
  for (size_t row = 0; row < columns[0].cells.size(); ++row) {
    std::vector<std::string> lines(1);
    size_t start = 0;
    for (const Column& column : columns) {
      const std::vector<std::string> parts = BreakLines(column.cells[row], column.width, CellsOfByte);
      lines.resize(std::max(lines.size(), parts.size()));
      for (size_t i = 0; i < parts.size(); ++i) {
        const size_t at = start + (column.figures ? column.width - Width(parts[i]) : 0);
        lines[i] += std::string(at - Width(lines[i]), ' ') + parts[i];
      }
      start += column.width + kGap;
    }
    for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string WrappedLines(const Sentences& texts, const char* before = "") {
  std::string lines;
  for (const std::string& text : texts) lines += Wrap(before + text, 2) + '\n';
  return lines;
}

}  // namespace

std::string Wrap(std::string_view text, size_t indent) {
  return fmt::to_string(fmt::join(BreakLines(Printable(text), kTerminalWidth - indent, CellsOfByte),
                                  '\n' + std::string(indent, ' ')));
}

std::string TextTable(std::span<const Record> records, const Units& units) {
  std::string text;
  std::vector<Column> part;
  for (const TextColumn& source : TextColumns(records, units)) {
    Column column{source.cells, source.figures};
    column.cells.insert(column.cells.begin(), source.heading);
    for (const std::string& cell : column.cells) {
      column.width = std::max(column.width, std::min(Width(cell), kTerminalWidth));
      // A name stays whole, so that it can be copied.
      if (column.figures || cell.find(' ') == std::string::npos)
        column.least = std::max(column.least, Width(cell));
    }
    column.least = std::min(column.width, std::max(column.least, kLeastWrapped));
    if (part.size() > 1 && TotalWidth(part, &Column::least) + kGap + column.least > kTerminalWidth) {
      text += AlignedRows(part) + '\n';
      part.resize(1);
    }
    part.push_back(std::move(column));
  }
  return part.empty() ? "" : text + AlignedRows(part);
}

std::string TableText(const Table& table) {
  return fmt::format("\n{}\n{}{}", Wrap(table.title), TextTable(table.rows, table.units),
                     WrappedLines(Paragraphs(table.note)));
}

std::string PageText(Page page, bool verbose) {
  std::rotate(page.sections.begin(), page.sections.begin() + 1, page.sections.end());
  if (!verbose) std::erase_if(page.sections, [](const Section& section) { return section.detail; });
  for (Section& section : page.sections) {
    section.heading.clear();
    section.charts.clear();
    if (verbose) continue;
    section.remarks.clear();
    std::erase_if(section.tables, [](const Table& table) { return table.detail; });
  }
  DefineTerms(page.sections);
  std::string text = WrappedLines({page.title, page.subtitle});
  for (const Section& section : page.sections) {
    const std::string said = WrappedLines(section.sentences, "- ") + WrappedLines(section.doubts, "! ") +
                             WrappedLines(section.remarks, "- ");
    if (!said.empty()) text += '\n' + said;
    for (const Table& table : section.tables) text += TableText(table);
    for (const std::string& command : section.commands) text += "  " + Printable(command) + '\n';
    text += WrappedLines(section.definitions);
  }
  return text;
}

}  // namespace lb
