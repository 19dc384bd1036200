#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/units.h"
#include "measure/lines/survey.h"

namespace lb {
namespace {

Record LinesLedgerRow(std::string_view table, const Record& lines) {
  Record row = {"ledger"};
  row.Set("topic", "lines")
      .Set("table", table)
      .Set("filter", lines.Text("filter"))
      .Set("isa", lines.Text("isa"));
  return row.Set("size", BytesText(lines.Number("bytes").value_or(0)));
}

// Without a sign where it rounds to nothing.
Value FixedOrNone(std::optional<double> x, int digits = 2) {
  if (!x) return {};
  return fmt::format("{:.{}f}", std::abs(*x) < 0.5 * std::pow(10, -digits) ? 0 : *x, digits);
}

Value IntervalOf(const Record& lines, const std::string& name) {
  const std::optional<double> low = lines.Number(name + "_low");
  if (!low) return {};
  return fmt::format("{:.2f} to {:.2f}", *low, lines.Number(name + "_high").value_or(NAN));
}

Record DistributionRow(const Record& lines, const std::vector<double>& shares) {
  Record row = LinesLedgerRow("Share of lookups by lines read, in percent (traced)", lines);
  const auto percent = [&](size_t first, size_t last) {
    const double share = std::accumulate(shares.begin() + std::min(first, shares.size()),
                                         shares.begin() + std::min(last + 1, shares.size()), 0.0);
    return share == 0 ? "0" : fmt::format("{:.3f}", 100 * share);
  };
  for (size_t count = 1; count <= 4; ++count) row.Set(fmt::to_string(count), percent(count, count));
  return row.Set("5-8", percent(5, 8)).Set("9+", percent(9, shares.size())).Set("longest", shares.size() - 1);
}

Record ObservationRow(const Record& lines) {
  return LinesLedgerRow("Observed lines: 95% intervals, and lines far from any traced line", lines)
      .SetValue("observed", IntervalOf(lines, "lines_observed"))
      .SetValue("control", IntervalOf(lines, "lines_control"))
      .SetValue("far", FixedOrNone(lines.Number("lines_far")))
      .SetValue("far at 32 KiB", FixedOrNone(lines.Number("lines_far_small")));
}

Record MissesRow(const Record& lines) {
  const std::string status = lines.Text("counters");
  Record row = LinesLedgerRow("Misses a lookup in a steady stream: expected from the sizes, and counted" +
                                  (status == "pmu" ? "" : " (n/a: " + status + ")"),
                              lines);
  int level = 1;
  for (const char* counted : {"l1_fills", "l2_fills", "llc_misses"}) {
    row.SetValue(fmt::format("L{} expect", level),
                 FixedOrNone(lines.Number(fmt::format("l{}_expected", level))))
        .SetValue(fmt::format("L{} count", level), FixedOrNone(lines.Number(counted)));
    ++level;
  }
  return row;
}

// The counter columns that have a value, but for those that MissesRow shows.
Record CountedRow(const Record& lines) {
  Record row = LinesLedgerRow("Other counts a lookup in that stream", lines);
  for (const auto& [column, value] : lines.fields) {
    const bool counter = std::ranges::count(kCounterColumns, column) != 0 || column.starts_with("event:");
    const bool shown = column.ends_with("_fills") || column == "llc_misses";
    if (counter && !shown && lines.Number(column)) row.SetValue(column, value);
  }
  return row;
}

Record LinesFinding(const std::string& text) {
  return Record{"finding"}.Set("topic", "lines").Set("text", text);
}

// What the hardware adds to a read that is known to be of one line or two.
std::optional<Record> PrefetcherFinding(std::span<const Record> records) {
  for (const Record& lines : records) {
    const double traced = lines.Number("lines_traced").value_or(NAN);
    if (std::abs(traced - std::round(traced)) > 0.01 ||
        !(lines.Number("lines_control_low") > 1.05 * traced)) {
      continue;
    }
    return LinesFinding(fmt::format(
        "The hardware adds lines of its own: for the control's {:.0f} it moved {} ({}), so compare observed "
        "with control, not with traced.",
        traced, std::get<std::string>(IntervalOf(lines, "lines_control")), lines.Text("observed_by")));
  }
  return std::nullopt;
}

}  // namespace

std::vector<Record> ExplainLines(std::span<const Record> records) {
  std::vector<Record> told;
  for (const Record& lines : records) {
    if (const auto* shares = std::get_if<std::vector<double>>(&lines.Get("line_shares"))) {
      told.push_back(DistributionRow(lines, *shares));
    }
    if (lines.Number("lines_observed")) told.push_back(ObservationRow(lines));
    told.push_back(MissesRow(lines));
    if (Record row = CountedRow(lines); row.fields.back().first != "size") told.push_back(std::move(row));
    if (lines.Text("verdict") == "agrees") continue;
    told.push_back(LinesFinding(fmt::format("{} on {}, {}: {}.", lines.Text("filter"), lines.Text("isa"),
                                            lines.Text("verdict"), lines.Text("reason"))));
  }
  if (std::optional<Record> finding = PrefetcherFinding(records)) told.push_back(std::move(*finding));
  return told;
}

}  // namespace lb
