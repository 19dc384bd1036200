#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "report/compare/compare.h"
#include "report/terminal.h"
#include "results/verdict.h"

namespace lb {
namespace {

Record NameCells(const Comparison& row) {
  Record cells = Record{}.Set("filter", row.filter);
  if (!row.policy.empty()) cells.Set("policy", row.policy);
  return row.isa.empty() ? cells : cells.Set("isa", row.isa);
}

Record TimeCells(const Comparison& row) {
  return NameCells(row)
      .Set("A ns", Digits(row.ns_a))
      .Set("B ns", Digits(row.ns_b))
      .Set("B/A", IntervalText({row.ratio.value}, 3))
      .Set("without drift", IntervalText(row.change, 3))
      .Set("verdict", Word(row.verdict));
}

// Only what differs has a cell.
Record OtherCells(const Comparison& row) {
  Record cells;
  if (row.fpr_verdict != Change::kNone && row.fpr_a != row.fpr_b) {
    cells.Set("false positives", fmt::format("{} to {}: {}", Percent(row.fpr_a), Percent(row.fpr_b),
                                             Word(row.fpr_verdict, kRateWords)));
  }
  if (row.bytes_a != 0 && row.bytes_b != 0 && row.bytes_a != row.bytes_b) {
    cells.Set("bytes", fmt::format("{} to {} ({:+.3g}%)", row.bytes_a, row.bytes_b,
                                   100.0 * row.bytes_b / row.bytes_a - 100));
  }
  if (Digits(row.lines_a, 4) != Digits(row.lines_b, 4)) {
    cells.Set("lines",
              fmt::format("{} to {} ({})", Digits(row.lines_a, 4), Digits(row.lines_b, 4), row.lines_by));
  }
  return cells;
}

std::string DriftNote(const Comparisons& rows) {
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Comparison& row : rows) {
    lows.push_back(row.drift.low);
    highs.push_back(row.drift.high);
  }
  const double low = Median(lows).value;
  const double high = Median(highs).value;
  if (std::isnan(low) || Judge({low, low, high}, Within(kSameWithin, 1)) == Verdict::kHolds) return "";
  return fmt::format(
      "The machine itself drifted: unchanged code may take {:.2f} to {:.2f} times as long in B.\n", low,
      high);
}

}  // namespace

std::string ComparisonText(const Comparisons& comparisons) {
  std::string text;
  size_t others = 0;
  for (const Comparisons& rows : Group(comparisons, &Comparison::setting)) {
    Records times;
    Records changed;
    for (const Comparison& row : rows) {
      times.push_back(TimeCells(row));
      const Record cells = OtherCells(row);
      if (cells.fields.empty()) continue;
      std::ranges::copy(cells.fields, std::back_inserter(changed.emplace_back(NameCells(row)).fields));
    }
    text += "\n" + Wrap(Printable(rows[0].setting)) + "\n" + TextTable(times) + DriftNote(rows);
    if (!changed.empty()) text += "\n" + TextTable(changed);
    others += changed.size();
  }
  std::vector<std::string> counts;
  for (const Comparisons& rows : Group(comparisons, &Comparison::verdict)) {
    counts.push_back(fmt::format("{} {}", rows.size(), Word(rows[0].verdict)));
  }
  return fmt::format("{}\nRows whose rate, bytes or lines differ: {}.\nRows: {}.\n", text, others,
                     fmt::join(counts, ", "));
}

}  // namespace lb
