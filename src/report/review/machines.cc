#include "report/review/machines.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/review/timings.h"
#include "report/terminal.h"

namespace lb {
namespace {

bool AllDiffer(const std::vector<std::string>& names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  return distinct.size() == names.size() && !distinct.contains("");
}

std::string MachineCell(const Record& machine, const std::string& field) {
  const std::optional<double> number = machine.Number(field);
  if (number && field.ends_with("_bytes")) return BytesText(*number);
  if (number && field == "virtual") return *number == 1 ? "yes" : "no";
  return Brief(machine.Get(field));
}

// Each filter's best row of each race, with its `source` and its race's `bits_allowed`.
Records BestRows(std::span<const Results> all) {
  Records rows;
  for (size_t source = 0; source < all.size(); ++source) {
    for (const Records& race : Races(Timed(all[source]))) {
      for (Record& row : BestOfEachFilter(race)) {
        rows.push_back(
            row.Set("source", source).Set("bits_allowed", Digits(8 * Budget(row) / Figure(row, "keys"))));
      }
    }
  }
  return rows;
}

size_t SourceOf(const Record& row) { return std::get<uint64_t>(row.Get("source")); }

size_t Sources(const Records& rows) { return GroupBy(rows, {"source"}).size(); }

std::vector<Records> Alike(const Records& rows, std::string_view size_field) {
  std::vector<std::string_view> fields = kScenario;
  fields.insert(fields.end(), {size_field, "bits_allowed"});
  return GroupBy(rows, fields);
}

std::string FastestText(const Records& group, const std::vector<std::string>& names) {
  std::vector<std::string> parts;
  for (const Records& rows : GroupBy(RealFilters(group), {"source"})) {
    const Record& row = rows[0];
    parts.push_back(fmt::format("{} on {} ({}, {})", TimeText(Figure(row, "ns_per_op")), names[SourceOf(row)],
                                row.Text("filter"), row.Text("isa")));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

SideBySide Compare(const Records& group, const std::string& title, const std::vector<std::string>& names) {
  SideBySide side = {.chart = {.name = "machines",
                               .topic = "machines",
                               .title = title,
                               .note = "Each filter's fastest instruction set. Whiskers are 95% intervals.",
                               .kind = Chart::kBars,
                               .y = {group[0].Text("op") == "build" ? "ns a key" : "ns a lookup"}},
                     .grid = {{"filter"}}};
  if (const std::string fastest = FastestText(group, names); !fastest.empty()) {
    side.finding = fmt::format("{}: the least times are {}.", title, fastest);
  }
  side.grid.columns.insert(side.grid.columns.end(), names.begin(), names.end());
  for (const Records& rows : GroupBy(group, {"filter"})) {
    std::vector<std::string>& cells = side.grid.rows.emplace_back(names.size() + 1, "n/a");
    cells[0] = rows[0].Text("filter");
    for (const Records& of_source : GroupBy(rows, {"source"})) {
      const Record& row = of_source[0];
      const double ns = Figure(row, "ns_per_op");
      cells[1 + SourceOf(row)] =
          fmt::format("{} ({}, {})", TimeText(ns), row.Text("isa"), BytesText(Budget(row)));
      side.chart.Add(names[SourceOf(row)], {0, ns, row.Number("ns_low"), row.Number("ns_high"), cells[0]});
    }
  }
  return side;
}

}  // namespace

std::vector<std::string> SourceNames(std::span<const Results> all) {
  std::vector<std::string> cpus;
  std::vector<std::string> paths;
  for (const Results& results : all) {
    constexpr std::string_view kUsualName = "/results.json";
    cpus.push_back(results.machine.Text("cpu"));
    std::string& path = paths.emplace_back(results.path);
    if (path.ends_with(kUsualName)) path.resize(path.size() - kUsualName.size());
  }
  if (AllDiffer(cpus)) return cpus;
  if (AllDiffer(paths)) return paths;
  for (size_t i = 0; i < paths.size(); ++i) paths[i] = fmt::format("result {}", i + 1);
  return paths;
}

Page::Grid MachineGrid(std::span<const Results> all) {
  Page::Grid grid = {{"field"}};
  Records machines;
  for (const Results& results : all) machines.push_back(results.machine);
  for (const std::string& name : SourceNames(all)) grid.columns.push_back(all.size() == 1 ? "value" : name);
  for (const std::string& field : Columns(machines)) {
    if (field == "command") continue;
    std::vector<std::string>& cells = grid.rows.emplace_back(1, field);
    for (const Record& machine : machines) cells.push_back(MachineCell(machine, field));
  }
  return grid;
}

std::vector<SideBySide> SetSideBySide(std::span<const Results> all) {
  const std::vector<std::string> names = SourceNames(all);
  const Records rows = BestRows(all);
  std::vector<SideBySide> sides;
  const auto add = [&](const Records& group, const std::string& size) {
    const std::string title = fmt::format("{}, {} bits a key, {}", size, group[0].Text("bits_allowed"),
                                          ScenarioText(group[0], rows));
    sides.push_back(Compare(group, title, names));
  };
  const size_t sources = Sources(rows);
  Records unmatched;
  for (const Records& group : Alike(rows, "budget_bytes")) {
    if (sources > 1 && Sources(group) == sources) {
      add(group, BytesText(Budget(group[0])));
    } else {
      unmatched.insert(unmatched.end(), group.begin(), group.end());
    }
  }
  for (const Records& group : Alike(unmatched, "level")) {
    if (Sources(group) > 1) add(group, "In " + group[0].Text("level"));
  }
  return sides;
}

}  // namespace lb
