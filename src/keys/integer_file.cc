#include "keys/integer_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/units.h"
#include "keys/text_file.h"

namespace lb {
namespace {

constexpr std::string_view kSeparators = ",;\t ";

[[noreturn]] void Refuse(const TextFile& file, std::string_view text, std::string_view why) {
  constexpr size_t kMostShown = 60;
  throw BadInput(fmt::format("{}: '{}{}' {}", file.Where(text), Printable(text.substr(0, kMostShown)),
                             text.size() > kMostShown ? "..." : "", why));
}

// Spreadsheets pad rows with separators, and write empty rows as nothing but separators.
std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
  return text.substr(0, text.find_last_not_of(kSeparators) + 1);
}

std::string_view Unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

uint64_t Parse(const TextFile& file, std::string_view field) {
  std::string_view digits = Unquoted(field);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(hex ? 2 : 0);
  uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, hex ? 16 : 10);
  if (error == std::errc::result_out_of_range) Refuse(file, field, "does not fit in 64 bits");
  if (error != std::errc() || stop != end) {
    Refuse(file, field, "is not an unsigned integer in decimal or 0x hex");
  }
  return value;
}

// Names only: a first row with anything like a number in it is data, and its faults are reported.
bool IsHeader(std::string_view line) {
  bool starts_field = true;
  for (const unsigned char c : line) {
    if (starts_field && std::isdigit(c) != 0) return false;
    starts_field = c < 0x80 && c != '_' && std::isalnum(c) == 0;
  }
  return true;
}

Range ParseRange(const TextFile& file, std::string_view line) {
  const std::string_view low = line.substr(0, line.find_first_of(kSeparators));
  const std::string_view high = Trimmed(line.substr(low.size()));
  if (high.empty() || high.find_first_of(kSeparators) != std::string_view::npos) {
    Refuse(file, line, "is not two numbers, low and high");
  }
  const Range range = {Parse(file, low), Parse(file, high)};
  if (range.low > range.high) Refuse(file, line, "has low above high");
  return range;
}

}  // namespace

std::vector<uint64_t> ReadIntegers(const std::string& path) {
  const TextFile file(path);
  std::vector<uint64_t> integers;
  integers.reserve(file.Lines().size());
  for (const std::string_view line : file.Lines()) {
    if (const std::string_view field = Trimmed(line); !field.empty()) integers.push_back(Parse(file, field));
  }
  if (integers.empty()) throw BadInput(fmt::format("'{}' holds no numbers", path));
  return integers;
}

std::vector<Range> ReadRanges(const std::string& path) {
  const TextFile file(path);
  std::vector<Range> ranges;
  bool first = true;
  for (const std::string_view whole : file.Lines()) {
    const std::string_view line = Trimmed(whole);
    if (line.empty()) continue;
    if (!first || !IsHeader(line)) ranges.push_back(ParseRange(file, line));
    first = false;
  }
  if (ranges.empty()) throw BadInput(fmt::format("'{}' holds no ranges", path));
  return ranges;
}

}  // namespace lb
