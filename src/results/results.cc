#include "results/results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace lb {
namespace {

std::string CsvCell(const Record& record, std::string_view column) {
  std::string text = record.Text(column);
  // A spreadsheet would run text that starts like a formula.
  const bool is_text = std::holds_alternative<std::string>(record.Get(column));
  if (is_text && text.size() > 1 && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::vector<Record> OfType(std::span<const Record> records, std::string_view type) {
  std::vector<Record> chosen;
  for (const Record& record : records) {
    if (type.empty() ? !record.Text("table").empty() : record.type == type) chosen.push_back(record);
  }
  return chosen;
}

std::vector<std::string> Columns(std::span<const Record> records) {
  std::vector<std::string> columns;
  for (const Record& record : records) {
    for (const auto& [name, value] : record.fields) {
      if (std::ranges::find(columns, name) == columns.end()) columns.push_back(name);
    }
  }
  return columns;
}

std::string ToCsv(std::span<const Record> records) {
  if (records.empty()) return "";
  const std::vector<std::string> columns = Columns(records);
  std::string csv = fmt::format("{}\n", fmt::join(columns, ","));
  for (const Record& record : records) {
    for (const std::string& column : columns) {
      csv += CsvCell(record, column) + (&column == &columns.back() ? '\n' : ',');
    }
  }
  return csv;
}

}  // namespace lb
