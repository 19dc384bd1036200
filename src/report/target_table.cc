#include "report/target_table.h"

#include <fmt/core.h>

#include "base/units.h"
#include "report/timing_table.h"

namespace lb {

std::vector<Table> TargetTables(std::span<const Record> targets) {
  std::vector<Table> tables;
  for (const std::vector<Record>& alike : GroupBy(targets, {"op", "mode"})) {
    const Record& first = alike.front();
    Table table = {"targets",
                   "Targets: " + (first.Text("op") == "build" ? "builds" : first.Text("mode") + " lookups")};
    for (const Record& target : alike) {
      const bool speed = target.Text("measure") == "speed";
      table.rows.push_back(
          Record{}
              .Set("filter", target.Text("filter"))
              .Set("isa", target.Text("isa"))
              .Set("size", BytesText(target.Number("budget_bytes").value_or(0)))
              .Set("against", target.Text("rival"))
              .Set("target", fmt::format("{} {}", speed ? "speed >" : "time <", target.Text("bound")))
              .Set("measured", RatioText(target, "ratio"))
              .SetValue("verdict", target.Get("verdict")));
      const std::string why = "n/a: " + target.Text("note") + '\n';
      if (!target.Text("note").empty() && table.note.find(why) == std::string::npos) table.note += why;
    }
    tables.push_back(std::move(table));
  }
  if (!tables.empty()) {
    tables.back().note +=
        "Speed and time are multiples of the rival's, with 95% intervals. Unclear: the interval "
        "includes the target, or the distance to it is within the A/A noise";
  }
  return tables;
}

}  // namespace lb
