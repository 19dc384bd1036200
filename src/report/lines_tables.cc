#include "report/lines_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/units.h"

namespace lb {
namespace {

using LinesRows = std::vector<LinesRow>;

Value FixedInterval(const Estimate& lines, int decimals) {
  if (std::isnan(lines.value)) return {};
  // Without a sign where it rounds to nothing.
  const auto rounded = [&](double x) { return std::abs(x) < 0.5 * std::pow(10, -decimals) ? 0 : x; };
  return IntervalText({rounded(lines.value), rounded(lines.low), rounded(lines.high)}, decimals);
}

template <class Member>
bool Varies(const LinesRows& rows, Member member) {
  return Group(rows, member).size() > 1;
}

// A row for each that `fill` accepts, after the cells that tell it from the others.
template <class Fill>
Table LinesTableOf(const LinesRows& rows, Table table, Fill fill) {
  table.topic = "lines";
  for (const LinesRow& row : rows) {
    Record cells;
    cells.Set("filter", row.filter);
    if (Varies(rows, &LinesRow::isa)) cells.Set("isa", row.isa);
    if (Varies(rows, &LinesRow::keys)) cells.Set("keys", row.keys);
    if (fill(row, cells)) table.rows.push_back(std::move(cells));
  }
  return table;
}

std::string MethodOf(const LinesRow& row) {
  if (row.observed_by == "probe") return "the flush-and-reload probe";
  return row.observed_in.empty() ? "hardware counters" : row.observed_in + "'s counters";
}

// The distinct texts that `text` gives for the rows that `wanted` accepts, and how many rows those are.
struct NamedRows {
  std::string text;
  size_t rows = 0;
};
template <class Wanted, class Text>
NamedRows ListOf(const LinesRows& rows, Wanted wanted, Text text) {
  constexpr size_t kMostNamed = 4;
  LinesRows chosen;
  std::ranges::copy_if(rows, std::back_inserter(chosen), wanted);
  std::vector<std::string> texts;
  for (const LinesRows& alike : Group(chosen, text)) texts.push_back(std::invoke(text, alike[0]));
  if (texts.size() > kMostNamed + 1) {
    texts[kMostNamed] = fmt::format("and {} more", texts.size() - kMostNamed);
    texts.resize(kMostNamed + 1);
  }
  return {fmt::to_string(fmt::join(texts, ", ")), chosen.size()};
}

bool WasObserved(const LinesRow& row) { return !row.observed_by.empty(); }
bool Walks(const LinesRow& row) { return row.walk_traced.value > 0; }
bool IsConfirmed(const LinesRow& row) {
  return !row.Wrong() && row.LinesArrived() == Verdict::kHolds && row.WalkArrived() == Verdict::kHolds;
}

Table MainLinesTable(const LinesRows& rows) {
  Table table = {.title = rows[0].op == "range" ? "Cache lines per range query" : "Cache lines per lookup"};
  if (!Varies(rows, &LinesRow::isa)) table.title += ", on " + rows[0].isa;
  if (!Varies(rows, &LinesRow::keys)) table.title += fmt::format(", {} keys", rows[0].keys);
  table.note =
      "Model: by the layout's accounting. Traced: the lines that the kernel's source loads or prefetches.";
  if (const NamedRows methods = ListOf(rows, WasObserved, MethodOf); methods.rows != 0) {
    table.note += fmt::format(
        " Observed: all that arrived for a lookup whose lines were cold, by {}. Confirmed: the traced part "
        "of "
        "that. Added: the rest, which prefetchers fetch. Brackets are 95% intervals.\n",
        methods.text);
  }
  const auto declared = [](const LinesRow& row) { return row.traced_by == "author"; };
  if (const NamedRows listed = ListOf(rows, declared, &LinesRow::filter); listed.rows != 0) {
    table.note += fmt::format("For {} the lines are declared by the plug-in, not traced.\n", listed.text);
  }
  return LinesTableOf(rows, table, [&](const LinesRow& row, Record& cells) {
    cells.SetValue("model", FixedInterval({row.lines_model}, 3))
        .SetValue("traced", FixedInterval({row.lines_traced.value}, 3))
        .SetValue("confirmed", FixedInterval(row.lines_confirmed, 3))
        .SetValue("added", FixedInterval(row.lines_added, 2))
        .SetValue("observed", FixedInterval({row.lines_observed.value}, 2))
        .Set("verdict", Word(row.verdict) + (declared(row) ? " (declared)" : ""));
    return true;
  });
}

Table WalksTable(const LinesRows& rows) {
  const Table table = {.title = "Walks: lines per lookup beyond the design's shortest lookup",
                       .note =
                           "Confirmed: seen to arrive because of the walk. Seen without a walk: those that "
                           "arrive anyway. Observed: all that the walks bring, with the prefetchers' lines."};
  return LinesTableOf(rows, table, [](const LinesRow& row, Record& cells) {
    const int decimals = DecimalsFor(row.walk_traced.value, 3);
    if (!Walks(row)) return false;
    cells.SetValue("traced", FixedInterval(row.walk_traced, decimals))
        .SetValue("confirmed", FixedInterval(row.walk_confirmed, decimals))
        .SetValue("seen without a walk", FixedInterval({row.walk_unasked.value}, decimals))
        .SetValue("observed", FixedInterval({row.walk_observed.value}, decimals));
    return true;
  });
}

Table LineSharesTable(const LinesRows& rows) {
  const Table table = {.title = "Share of lookups by lines read, in percent (traced)", .detail = true};
  return LinesTableOf(rows, table, [](const LinesRow& row, Record& cells) {
    const std::vector<double>& shares = row.line_shares;
    const auto percent = [&](size_t first, size_t last) {
      return 100 * std::accumulate(shares.begin() + std::min(first, shares.size()),
                                   shares.begin() + std::min(last + 1, shares.size()), 0.0);
    };
    for (size_t count = 1; count <= 4; ++count) cells.Set(fmt::to_string(count), percent(count, count));
    cells.Set("5-8", percent(5, 8)).Set("9+", percent(9, shares.size())).Set("longest", row.longest_walk);
    cells.Set("table bits", row.table_bits_per_block);
    return !shares.empty();
  });
}

Table ControlsTable(const LinesRows& rows) {
  const Table table = {
      .title = "Observed lines beside their controls",
      .note =
          "Control: the same for a loop that only reads as many lines. Seen without a lookup: traced lines "
          "that seemed to arrive anyway. Far: lines over 16 from any traced line, where the probe can tell.",
      .detail = true};
  return LinesTableOf(rows, table, [](const LinesRow& row, Record& cells) {
    cells.SetValue("observed", FixedInterval(row.lines_observed, 2))
        .SetValue("control", FixedInterval(row.lines_control, 2))
        .SetValue("seen without a lookup", FixedInterval({row.lines_unasked.value}, 2))
        .SetValue("far", FixedInterval({row.lines_far}, 2))
        .SetValue("far at 32 KiB", FixedInterval({row.lines_far_small}, 2));
    return WasObserved(row);
  });
}

Table MissesTable(const LinesRows& rows) {
  const std::string& status = rows[0].counts.status;
  const Table table = {
      .title = "Misses per lookup in a steady stream: expected from the sizes, and counted",
      .note = status == "pmu" || status.empty() ? "" : "Nothing was counted: " + status + ".",
      .detail = true};
  return LinesTableOf(rows, table, [](const LinesRow& row, Record& cells) {
    const auto add = [&](const std::string& level, double expected, std::optional<double> counted) {
      cells.SetValue(level + " expect", FixedInterval({expected}, 2))
          .SetValue(level + " count", FixedInterval({counted.value_or(NAN)}, 2));
    };
    cells.Set("size", row.bytes);
    add("L1", row.l1_expected, row.counts["l1_fills"]);
    add("L2", row.l2_expected, row.counts["l2_fills"]);
    add("L3", row.l3_expected, row.counts["llc_misses"]);
    return row.bytes != 0;
  });
}

Table OtherCountsTable(const LinesRows& rows) {
  const Table table = {.title = "All counts a lookup in that stream",
                       .note = "Dry: the same loop with no filter. Only l1 fills has it subtracted.",
                       .detail = true};
  return LinesTableOf(rows, table, [](const LinesRow& row, Record& cells) {
    const size_t names = cells.fields.size();
    for (const auto& [column, count] : row.counts.values.fields) {
      if (count) cells.Set(column, count);
    }
    return cells.fields.size() > names;
  });
}

}  // namespace

std::vector<Table> LinesTables(const LinesRows& rows) {
  if (rows.empty()) return {};
  return {MainLinesTable(rows), WalksTable(rows),  LineSharesTable(rows),
          ControlsTable(rows),  MissesTable(rows), OtherCountsTable(rows)};
}

std::string LinesSummary(const LinesRows& rows) {
  if (rows.empty()) return "";
  const auto missing = [](const LinesRow& row) {
    return !row.Wrong() && (row.LinesArrived() == Verdict::kFails || row.WalkArrived() == Verdict::kFails);
  };
  const NamedRows wrong = ListOf(rows, &LinesRow::Wrong, &LinesRow::filter);
  const NamedRows short_of = ListOf(rows, missing, &LinesRow::filter);
  const NamedRows confirmed = ListOf(rows, IsConfirmed, MethodOf);
  std::string text = "Lines per lookup:";
  if (wrong.rows != 0) text += fmt::format(" the accounting is wrong for {};", wrong.text);
  if (short_of.rows != 0) text += fmt::format(" traced lines did not arrive for {};", short_of.text);
  if (confirmed.rows != 0) {
    text += fmt::format(" {} of {} confirmed by {}, walks included;", confirmed.rows, rows.size(),
                        confirmed.text);
  }
  std::vector<double> added;
  for (const LinesRow& row : rows) {
    if (IsConfirmed(row) && Judge(row.lines_added, AtMost(0)) == Verdict::kFails)
      added.push_back(row.lines_added.value);
  }
  if (!added.empty()) {
    text += fmt::format(" for {} of them prefetchers add lines, up to {:.2f};", added.size(),
                        std::ranges::max(added));
  }
  const size_t unknown = rows.size() - wrong.rows - short_of.rows - confirmed.rows;
  if (unknown != 0)
    text += fmt::format(" for {} of {} it is unknown which lines arrived;", unknown, rows.size());
  text.back() = '.';
  return text;
}

std::vector<std::string> LinesRemarks(const LinesRows& rows) {
  std::vector<std::string> remarks;
  for (const LinesRow& row : rows) {
    if (row.verdict == Accounting::kAgrees) continue;
    remarks.push_back(fmt::format("{} on {}, {}: {}.", row.filter, row.isa, Word(row.verdict), row.reason));
  }
  return remarks;
}

}  // namespace lb
