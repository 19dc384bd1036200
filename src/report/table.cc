#include "report/table.h"

#include <algorithm>
#include <set>

#include "base/units.h"

namespace lb {
namespace {

constexpr size_t kMostShownColumns = 100;

std::string_view UnitByName(std::string_view name) {
  const auto ends = [&](const char* word) { return name.ends_with(word); };
  if (ends("bytes") || name == "size") return "bytes";
  // Version 1 studies stored percentages, under headings that say so.
  const bool share =
      name.starts_with("fpr") || std::ranges::any_of(std::array{"rate", "share", "noise"}, ends);
  return share && name.find('%') == std::string_view::npos ? "fraction" : "";
}

int DigitsToTellApart(const std::vector<double>& numbers) {
  const auto distinct = [&](int digits) {
    std::set<std::string> texts;
    for (const double x : numbers) texts.insert(Digits(x, digits));
    return texts.size();
  };
  return distinct(3) >= distinct(5) ? 3 : 5;
}

// "1.52 ±2%" is a figure; a sentence that starts with one is not.
bool ReadsAsFigure(const std::string& cell) {
  return cell.empty() || cell == "n/a" || (cell.find_first_of("0123456789") < 2 && cell.size() <= 32);
}

// A column that earlier rows lack goes before the first known one that follows it in its own row.
std::vector<std::string> NamesInOrder(std::span<const Record> rows) {
  std::vector<std::string> names;
  for (const Record& row : rows) {
    if (names.size() > 3 * kMostShownColumns) break;
    auto next = names.end();
    for (size_t i = row.fields.size(); i-- > 0;) {
      const auto known = std::ranges::find(names, row.fields[i].first);
      next = known != names.end() ? known : names.insert(next, row.fields[i].first);
    }
  }
  return names;
}

TextColumn ColumnOf(std::span<const Record> rows, const std::string& name, std::string_view unit) {
  TextColumn column{name == "fpr" ? "false-positive rate" : Printable(name)};
  std::ranges::replace(column.heading, '_', ' ');
  for (const Record& row : rows) column.numbers.push_back(row.Number(name).value_or(NAN));
  const int digits = DigitsToTellApart(column.numbers);
  for (const Record& row : rows) {
    std::string cell = Printable(row.Text(name));
    if (row.Number(name)) {
      cell = FigureText(row.Interval(name), unit, name.ends_with("noise") ? 2 : digits);
    } else if (std::ranges::count(row.fields, std::pair(name, Value())) != 0) {
      cell = "n/a";
    } else {
      column.figures &= ReadsAsFigure(cell);
    }
    column.cells.push_back(std::move(cell));
  }
  return column;
}

}  // namespace

std::string FigureText(Estimate figure, std::string_view unit, int digits) {
  if (std::isnan(figure.value)) return "n/a";
  if (unit == "bytes") return BytesText(figure.value);
  std::pair<double, const char*> shown = {1, unit == "ratio" ? "×" : ""};
  if (unit == "fraction") shown = {100, "%"};
  for (const auto& time : {std::pair(1.0, " ns"), {1e-3, " µs"}, {1e-6, " ms"}, {1e-9, " s"}}) {
    if (unit == "ns" && (time.first == 1 || std::abs(figure.value) * time.first >= 1)) shown = time;
  }
  figure = Scaled(figure, shown.first);
  std::string text =
      figure.low < figure.high
          ? IntervalText(figure,
                         unit == "fraction" ? std::min(DecimalsFor(figure.high - figure.low, 1), 12) : -1)
          : Digits(figure.value, figure.low == figure.high ? 5 : digits);
  return text.insert(std::min(text.find(' '), text.size()), shown.second);
}

std::vector<TextColumn> TextColumns(std::span<const Record> rows, const Units& units) {
  const std::vector<std::string> names = NamesInOrder(rows);
  std::set<std::string> ends;
  for (const std::string& name : names) ends.insert({name + "_low", name + "_high"});
  std::vector<TextColumn> columns;
  for (const std::string& name : names) {
    if (ends.contains(name)) continue;
    if (columns.size() == kMostShownColumns) {
      columns.back().heading += " (results.json has more columns)";
      break;
    }
    columns.push_back(ColumnOf(rows, name, units.contains(name) ? units.at(name) : UnitByName(name)));
  }
  return columns;
}

}  // namespace lb
