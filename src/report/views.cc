#include "report/views.h"

#include <algorithm>
#include <sstream>

#include "base/counts.h"
#include "report/timings.h"
#include "results/version1.h"

namespace lb {
namespace {

// A record, with its columns' units.
struct Shown {
  Record record;
  Units units;

  std::string_view Unit(const std::string& column) const {
    return units.contains(column) ? units.at(column) : "";
  }

  Estimate Figure(const std::string& column) const {
    const std::string stem = column == "ns_per_op" ? "ns" : column;
    return {record.Interval(column).value, record.Interval(stem).low, record.Interval(stem).high};
  }

  std::string Filled(std::string text) const {
    for (size_t at = 0; (at = text.find('{', at)) != std::string::npos;) {
      const std::string column = text.substr(at + 1, text.find('}', at) - at - 1);
      const std::string value =
          record.Number(column) ? FigureText({Figure(column).value}, Unit(column)) : record.Text(column);
      text.replace(at, column.size() + 2, value);
      at += value.size();
    }
    return text;
  }
};

std::vector<std::vector<Shown>> ByTitle(std::span<const Record> records, std::string_view source,
                                        const char* title) {
  std::vector<Shown> rows;
  for (const Record& record : records) {
    const std::string topic = record.Text("topic");
    if (record.type != StoredRow::kType && record.Get("table") != Value() &&
        (source == topic || source == topic + '/' + record.Text("table")))
      rows.push_back({record, UnitsOf(record.type)});
  }
  return Group(rows, [&](const Shown& row) { return row.Filled(title); });
}

std::pair<std::string, std::string> HeadingAndColumn(const std::string& text) {
  return {text.substr(0, text.rfind('=')), text.substr(text.rfind('=') + 1)};
}

Table TableOf(const TableForm& form, std::vector<Shown> rows) {
  Table table = {rows[0].record.Text("topic"),
                 rows[0].Filled(form.title),
                 {},
                 rows[0].Filled(form.note),
                 form.place == TableForm::kDetail};
  table.answer = form.place == TableForm::kAnswer;
  std::erase_if(rows, [](const Shown& row) { return row.record.Number("published") == 1; });
  std::vector<std::pair<std::string, std::string>> columns;
  std::istringstream all(form.columns);
  for (std::string text; std::getline(all, text, '|');) columns.push_back(HeadingAndColumn(text));
  const auto varies = [](const auto& column) { return column.first.find('{') != std::string::npos; };
  const bool crossed = std::ranges::any_of(columns, varies);
  for (size_t i = 0; !crossed && i < kCounterColumns.size(); ++i)
    columns.emplace_back(kCounterColumns[i], kCounterColumns[i]);
  std::erase_if(columns, [&](const auto& column) {
    return std::ranges::all_of(rows,
                               [&](const Shown& row) { return row.record.Get(column.second) == Value(); });
  });
  const std::span names(columns.begin(), std::ranges::find_if(columns, varies));
  if (crossed && names.size() == columns.size()) return table;
  std::map<std::string, size_t> places;
  double noise = NAN;
  for (const Shown& row : rows) {
    std::string name;
    for (const auto& [heading, column] : names) name += row.record.Text(column) + '\n';
    if (!crossed || !places.contains(name)) places[name] = table.rows.size(), table.rows.emplace_back();
    for (const auto& [form_of_heading, column] : columns) {
      const bool has = std::ranges::any_of(
          row.record.fields, [wanted = column](const auto& cell) { return cell.first == wanted; });
      if (crossed ? row.record.Get(column) == Value() : !has) continue;
      const std::string heading = row.Filled(form_of_heading);
      Record& line = table.rows[places[name]].SetValue(heading, row.record.Get(column));
      if (row.record.Number(column)) line.Set(heading, row.Figure(column));
      table.units[heading] = row.Unit(column);
    }
    noise = std::fmax(noise, row.record.Interval("noise").value);
  }
  if (!std::isnan(noise)) table.note += "\nA/A noise: " + NoiseText(noise) + ".";
  return table;
}

void AddPoints(const ChartForm& form, const std::vector<Shown>& rows, std::vector<Chart>& charts) {
  const auto [x_label, x] = HeadingAndColumn(form.x);
  const auto [y_label, y] = HeadingAndColumn(form.y);
  const auto scale = [&](const std::string& column) { return rows[0].Unit(column) == "fraction" ? 100 : 1; };
  const std::string title = rows[0].Filled(form.title);
  if (charts.empty() || charts.back().title != title) {
    charts.push_back({form.name,
                      rows[0].record.Text("topic"),
                      title,
                      rows[0].Filled(form.note),
                      form.kind,
                      {form.kind == Chart::kBars ? "" : x_label, (form.options & ChartForm::kLogX) != 0},
                      {y_label, (form.options & ChartForm::kLogY) != 0}});
    charts.back().frontier = (form.options & ChartForm::kLabelled) != 0;
  }
  for (const Shown& row : rows) {
    const std::string label = form.kind == Chart::kBars ? row.Filled(form.x)
                              : charts.back().frontier  ? row.record.Text("filter")
                                                        : "";
    charts.back().Add(row.Filled(form.series),
                      {scale(x) * row.Figure(x).value, Scaled(row.Figure(y), scale(y)), label,
                       row.record.Number("published") == 1});
  }
}

}  // namespace

std::vector<Table> DeclaredTables(std::span<const Record> records) {
  std::vector<Table> tables;
  for (const TableForm& form : TableForms()) {
    for (const std::vector<Shown>& rows : ByTitle(records, form.source, form.title))
      tables.push_back(TableOf(form, rows));
  }
  for (const auto& rows :
       Group(All<StoredRow>(records), [](const StoredRow& row) { return std::pair(row.topic, row.table); })) {
    tables.push_back({rows[0].topic, rows[0].table, {}, "", rows[0].role == "detail"});
    for (const StoredRow& row : rows) tables.back().rows.push_back(row.cells);
  }
  return tables;
}

std::vector<Chart> DeclaredCharts(std::span<const Record> records) {
  std::vector<Chart> charts;
  for (const ChartForm& form : ChartForms()) {
    for (const std::vector<Shown>& rows : ByTitle(records, form.source, form.title))
      AddPoints(form, rows, charts);
  }
  std::map<std::string, size_t> places;
  for (const StoredChart& stored : All<StoredChart>(records)) {
    places.emplace(stored.name, charts.size());
    charts.push_back({stored.name,
                      stored.topic,
                      stored.title,
                      stored.note,
                      stored.kind == "bars"     ? Chart::kBars
                      : stored.kind == "points" ? Chart::kPoints
                                                : Chart::kLines,
                      {stored.x_label, stored.x_log, stored.x_unit == "bytes"},
                      {stored.y_label, stored.y_log}});
    charts.back().frontier = stored.frontier;
  }
  for (const StoredPoint& point : All<StoredPoint>(records)) {
    if (places.contains(point.chart))
      charts[places[point.chart]].Add(point.series, {point.x, point.y, point.label, point.published});
  }
  return charts;
}

}  // namespace lb
