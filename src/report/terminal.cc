#include "report/terminal.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"

namespace lb {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kLeastWrapped = 28;

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

struct Column {
  std::vector<std::string> cells;  // the heading first
  size_t width = 0;
  bool numeric = true;
};

Column MakeColumn(std::span<const Record> records, const std::string& name) {
  Column column{{Printable(name)}};
  for (const Record& record : records) {
    const Value& value = record.Get(name);
    const std::string& cell = column.cells.emplace_back(Brief(value));
    // Text such as "1.52 +-2%" is a figure too; a sentence that starts with one is not.
    const bool figure =
        cell.empty() || cell == "n/a" || (cell.find_first_of("0123456789") == 0 && cell.size() < 26);
    if (std::holds_alternative<std::string>(value) && !figure) column.numeric = false;
  }
  for (const std::string& cell : column.cells) column.width = std::max(column.width, Width(cell));
  return column;
}

// Continues a line that has reached column `start`.
std::string WrapFrom(std::string_view text, size_t start, size_t indent) {
  std::string wrapped;
  for (size_t at = start; !text.empty();) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (!wrapped.empty()) {
      const bool fits = at + 1 + Width(word) <= kTerminalWidth;
      wrapped += fits ? " " : "\n" + std::string(indent, ' ');
      at = fits ? at + 1 : indent;
    }
    wrapped += word;
    at += Width(word);
  }
  return wrapped;
}

std::string Rows(const std::vector<const Column*>& columns) {
  std::string text;
  for (size_t row = 0; row < columns.front()->cells.size(); ++row) {
    std::string line;
    for (const Column* column : columns) {
      const std::string& cell = column->cells[row];
      const std::string padding(column->width - Width(cell) + kGap, ' ');
      if (column->numeric) {
        line += padding.substr(kGap) + cell + std::string(kGap, ' ');
      } else {
        line += column == columns.back() ? WrapFrom(cell, Width(line), Width(line)) : cell + padding;
      }
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string Heading(const Results& results) {
  const Record& machine = results.machine;
  const auto bytes = [&](const char* field) {
    const std::optional<double> number = machine.Number(field);
    return number ? BytesText(*number) : "n/a";
  };
  return fmt::format("{}{}; L1d {}, L2 {}, L3 {}\nlinebench {} ({}), {}; this CPU runs {}\n{}",
                     Brief(machine.Get("cpu")), machine.Number("virtual") == 1 ? " (virtual machine)" : "",
                     bytes("l1d_bytes"), bytes("l2_bytes"), bytes("l3_bytes"), Brief(machine.Get("version")),
                     Brief(machine.Get("commit")), Brief(machine.Get("compiler")), Brief(machine.Get("isas")),
                     results.complete ? "" : "Incomplete: these are the rows that were finished.\n");
}

std::string Section(std::string_view title, const std::string& table) {
  return table.empty() ? "" : "\n" + Wrap(title) + "\n" + table;
}

std::string LinesTable(std::span<const Record> records) {
  std::vector<Record> rows;
  for (const Record& record : records) {
    Record& row = rows.emplace_back();
    for (const char* field : {"filter", "isa", "keys"}) row.SetValue(field, record.Get(field));
    row.SetValue("table bits", record.Get("table_bits_per_block"));
    for (const std::string witness : {"model", "traced", "observed", "control"}) {
      const std::optional<double> lines = record.Number("lines_" + witness);
      row.Set(witness, lines ? fmt::format("{:.3f}", *lines) : "n/a");
    }
    row.SetValue("by", record.Get("observed_by")).SetValue("verdict", record.Get("verdict"));
  }
  return TextTable(rows);
}

std::string ClaimsTable(std::span<const Record> claims) {
  std::vector<Record> rows;
  std::string notes;
  for (const Record& claim : claims) {
    const std::string relation = claim.Text("relation");
    const std::string published = fmt::format("{:g}", claim.Number("published").value_or(NAN));
    Record& row = rows.emplace_back();
    row.SetValue("claim", claim.Get("claim"));
    row.Set("published", relation.size() > 1 ? relation + " " + published : published);
    for (const char* field : {"measured", "low", "high", "verdict"}) row.SetValue(field, claim.Get(field));
    if (claim.Text("verdict") != "holds" && !claim.Text("note").empty()) {
      notes += Wrap(claim.Text("claim") + ": " + claim.Text("note"), 2) + '\n';
    }
  }
  return TextTable(rows) + Section("Notes on the claims that do not hold outright", notes);
}

std::string Ledgers(std::span<const Record> records) {
  std::string text;
  for (const std::vector<Record>& ledger : GroupBy(records, {"topic", "table"})) {
    std::vector<std::string> columns = Columns(ledger);
    std::erase(columns, "topic");
    std::erase(columns, "table");
    text += Section(ledger.front().Text("table"), TextTable(ledger, columns));
  }
  return text;
}

}  // namespace

std::string Brief(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    return fmt::format(fmt::runtime(std::abs(*real) >= 1000 && std::abs(*real) < 1e15 ? "{:.0f}" : "{:.4g}"),
                       *real);
  }
  if (std::holds_alternative<std::monostate>(value)) return "n/a";
  return Printable(Record{}.SetValue("", value).Text(""));
}

std::string Wrap(std::string_view text, size_t indent) { return WrapFrom(Printable(text), 0, indent); }

std::string TextTable(std::span<const Record> records, std::vector<std::string> columns) {
  if (columns.empty()) columns = Columns(records);
  if (records.empty() || columns.empty()) return "";
  std::vector<Column> all;
  all.reserve(columns.size());
  for (const std::string& name : columns) all.push_back(MakeColumn(records, name));

  std::string text;
  std::vector<const Column*> part;
  size_t used = 0;
  for (const Column& column : all) {
    const bool wraps = &column == &all.back() && !column.numeric;
    if (part.size() > 1 &&
        used + (wraps ? std::min(column.width, kLeastWrapped) : column.width) > kTerminalWidth) {
      text += Rows(part) + '\n';
      part.erase(part.begin() + 1, part.end());
      used = part.front()->width + kGap;
    }
    part.push_back(&column);
    used += column.width + kGap;
  }
  return text + Rows(part);
}

std::string ToTerminal(const Results& results) {
  const auto of = [&](std::string_view type) { return OfType(results.records, type); };
  std::string findings;
  for (const Record& finding : of("finding")) findings += Wrap("- " + finding.Text("text"), 2) + '\n';
  return Heading(results) + Section("Cache lines a lookup", LinesTable(of("lines"))) +
         Section("Calibration", TextTable(of("calibration"))) + Ledgers(of("ledger")) +
         Section("Claims", ClaimsTable(of("claim"))) + Section("Findings", findings);
}

}  // namespace lb
