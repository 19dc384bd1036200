#include "report/table.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "report/views.h"
#include "results/tables.h"

namespace lb {
namespace {

std::vector<std::string> CellsOf(const std::string& name, const std::vector<Value>& values) {
  Records rows;
  for (const Value& value : values) rows.push_back(Record{}.SetValue(name, value));
  return TextColumns(rows).at(0).cells;
}

TEST_CASE("a column's name gives its unit, and its values its digits") {
  using Cells = std::vector<std::string>;
  CHECK(CellsOf("lines", {2.00471, 2.00123, 1.0}) == Cells{"2.0047", "2.0012", "1"});
  CHECK(CellsOf("lines", {2.00471, 3.14159, Value()}) == Cells{"2.00", "3.14", "n/a"});
  CHECK(CellsOf("keys", {uint64_t{1048576}}) == Cells{"1048576"});
  CHECK(CellsOf("peak_bytes", {uint64_t{1048576}}) == Cells{"1 MiB"});
  CHECK(CellsOf("fpr_model", {0.001234}) == Cells{"0.123%"});
  CHECK(CellsOf("fpr %", {0.1234}) == Cells{"0.123"});
  CHECK(CellsOf("noise", {0.0234}) == Cells{"2.3%"});
}

TEST_CASE("an interval is one cell, and a cell that a row lacks is blank") {
  const std::vector<TextColumn> columns =
      TextColumns(Records{Record{}.Set("hit_rate", Estimate{0.5, 0.4, 0.6}), Record{}.Set("why", "no run")});
  REQUIRE(columns.size() == 2);
  CHECK(columns[0].heading == "hit rate");
  CHECK(columns[0].cells == std::vector<std::string>{"50% [40, 60]", ""});
  CHECK((columns[0].figures && !columns[1].figures));
}

TEST_CASE("a figure carries its unit") {
  CHECK(FigureText({1.5, 1.4, 1.6}, "ratio") == "1.50× [1.40, 1.60]");
  CHECK(FigureText({2500}, "ns") == "2.5 µs");
  CHECK(FigureText({0.25}, "ns") == "0.25 ns");
  CHECK(FigureText({0.001}, "fraction") == "0.1%");
  CHECK(FigureText({}, "ratio") == "n/a");
}

TEST_CASE("a declared table crosses its records, and its chart shows the published points too") {
  const auto split = [](const char* division, double budget, double captured, bool published = false) {
    return SplitRow{.table = "budget",
                    .division = division,
                    .layout = "a",
                    .budget = budget,
                    .captured = captured,
                    .published = published};
  };
  const Records records = {split("even", 1, 0.5), split("divided", 1, 0.75), split("even", 2, 0.6),
                           split("even", 4, 0.9, true)};
  const Table table = DeclaredTables(records).at(0);
  const std::vector<TextColumn> columns = TextColumns(table.rows, table.units);
  REQUIRE(columns.size() == 4);
  CHECK(columns[2].heading == "even");
  CHECK(columns[2].cells == std::vector<std::string>{"50%", "60%"});
  CHECK(columns[3].cells == std::vector<std::string>{"75%", ""});
  const std::vector<ChartPoint> points = DeclaredCharts(records).at(0).series.at(0).points;
  REQUIRE(points.size() == 3);
  CHECK((points[2].published && points[2].y.value == 90));
}

TEST_CASE("every column that a form names is a column of some record") {
  std::string known = " ";
  for (const Record& row : DescribeColumns()) known += row.Text("column") + ' ';
  for (const std::string_view column : kCounterColumns) known += std::string(column) + ' ';
  std::string texts;
  for (const TableForm& form : TableForms())
    texts += fmt::format("{}|{}|{}|", form.title, form.columns, form.note);
  for (const ChartForm& form : ChartForms())
    texts += fmt::format("{}|{}|{}|{}|", form.title, form.x, form.y, form.series);
  for (size_t at = 0; (at = texts.find_first_of("{=", at)) != std::string::npos;) {
    const size_t end = texts.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", ++at);
    if (texts[end] != '}' && texts[end] != '|') continue;
    CHECK_MESSAGE(known.find(' ' + texts.substr(at, end - at) + ' ') != std::string::npos,
                  texts.substr(at, end - at));
  }
}

}  // namespace
}  // namespace lb
