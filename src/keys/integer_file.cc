#include "keys/integer_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

constexpr std::string_view kSeparators = ",;\t ";
constexpr size_t kMostHeadLines = 21;

[[noreturn]] void Refuse(const KeyFile& file, size_t i, std::string_view text, std::string_view why) {
  throw BadInput(fmt::format("{}: {} {}", file.Where(i), Quoted(text), why));
}

// Spreadsheets pad rows with separators, and write empty rows as nothing but separators.
std::string_view Unpadded(std::string_view text) { return Trimmed(text, kSeparators); }

std::string_view Unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? Trimmed(text.substr(1, text.size() - 2)) : text;
}

// `field` is value `i` of the file, or a part of it. Keys that are only hashed may be negative.
uint64_t ParseField(const KeyFile& file, size_t i, std::string_view field, bool hashed = false) {
  const ParsedInteger integer = ParseInteger(Unquoted(field));
  if (integer.form == ParsedInteger::kRounded) Refuse(file, i, field, kRoundedId);
  if (integer.form == ParsedInteger::kNone || (integer.negative && !hashed)) {
    const bool row =
        file.Format() == KeyFormat::kLines && field.find_first_of(",;\t") != std::string_view::npos;
    Refuse(file, i, field,
           hashed
               ? "is not an integer, as --hash mix and fold need; use xxh3 or xxh64, or --column for a table"
           : row ? "is not an unsigned integer in decimal or 0x hex; --column picks one of a table's columns"
                 : "is not an unsigned integer in decimal or 0x hex");
  }
  if (!integer.Exact() || (integer.negative && integer.magnitude > uint64_t{1} << 63))
    Refuse(file, i, field,
           hashed ? "does not fit in 64 bits; use --hash xxh3 or xxh64" : "does not fit in 64 bits");
  return integer.negative ? 0 - integer.magnitude : integer.magnitude;
}

uint64_t IntegerAt(const KeyFile& file, size_t i) {
  return file.IsArray() ? file.Integer(i) : ParseField(file, i, Unpadded(file.Texts()[i]));
}

// Names only: a row with anything like a number in it is data, and its faults are reported.
bool IsHeader(std::string_view line) {
  bool starts_field = true;
  for (const unsigned char c : line) {
    if (starts_field && std::isdigit(c) != 0) return false;
    starts_field = c < 0x80 && c != '_' && std::isalnum(c) == 0;
  }
  return !Unpadded(line).empty();
}

// The first value under the header. Lines above a header are titles, unless one starts as a number does.
size_t FirstData(const KeyFile& file) {
  size_t first = 0;
  for (size_t i = 0; file.Format() == KeyFormat::kLines && i < std::min(file.Size(), kMostHeadLines); ++i) {
    const std::string_view line = file.Texts()[i];
    const size_t start = line.find_first_not_of(",;\t \"+-");
    if (start != std::string_view::npos && std::isdigit(static_cast<unsigned char>(line[start])) != 0) break;
    if (IsHeader(line)) first = i + 1;
  }
  return first;
}

// Calls use(i) with the first value of each row of data.
template <class Use>
void ForRows(const KeyFile& file, size_t step, Use use) {
  const size_t first = FirstData(file);
  for (size_t i = first; i < file.Size(); i += step) {
    const bool padding =
        file.Format() == KeyFormat::kLines &&
        (Unpadded(file.Texts()[i]).empty() || (first != 0 && file.Texts()[i] == file.Texts()[first - 1]));
    if (!padding) use(i);
  }
}

Range RangeOnLine(const KeyFile& file, size_t i) {
  const std::string_view line = Unpadded(file.Texts()[i]);
  const std::string_view low = line.substr(0, line.find_first_of(kSeparators));
  const std::string_view high = Unpadded(line.substr(low.size()));
  if (high.empty() || high.find_first_of(kSeparators) != std::string_view::npos) {
    Refuse(file, i, line,
           "is not two numbers, low and high; --query-column LOW,HIGH picks two of a table's columns");
  }
  return {ParseField(file, i, low), ParseField(file, i, high)};
}

template <class T, class Key>
uint64_t CountDistinct(std::vector<T> values, Key key) {
  std::ranges::sort(values, {}, key);
  return std::unique(
             values.begin(), values.end(),
             [&](const auto& a, const auto& b) { return std::invoke(key, a) == std::invoke(key, b); }) -
         values.begin();
}

}  // namespace

std::optional<uint64_t> IntegerSpelledBy(std::string_view text) {
  const ParsedInteger integer = ParseInteger(Unquoted(Unpadded(text)));
  if (!integer.Exact() || (integer.negative && integer.magnitude > uint64_t{1} << 63)) return std::nullopt;
  return integer.negative ? 0 - integer.magnitude : integer.magnitude;
}

std::optional<uint64_t> IntegerToHash(const KeyFile& file, size_t i) {
  if (file.IsArray()) return file.Integer(i);
  const std::string_view field = Unpadded(file.Texts()[i]);
  return field.empty() ? std::nullopt : std::optional(ParseField(file, i, field, true));
}

std::vector<uint64_t> ReadIntegers(const KeyFileSpec& spec, FileSummary* summary) {
  const KeyFile file(spec);
  std::vector<uint64_t> integers;
  integers.reserve(file.Size());
  ForRows(file, 1, [&](size_t i) { integers.push_back(IntegerAt(file, i)); });
  if (integers.empty()) throw BadInput(fmt::format("'{}' holds no numbers", spec.path));
  if (summary != nullptr) {
    *summary =
        file.Summary(integers.size(), CountDistinct(integers, std::identity()), std::to_string(integers[0]));
  }
  return integers;
}

std::vector<Range> ReadRanges(KeyFileSpec spec, FileSummary* summary) {
  spec.fields = 2;
  spec.queries = true;
  const KeyFile file(spec);
  const bool lines = file.Format() == KeyFormat::kLines;
  const auto text = [](const Range& range) { return fmt::format("{},{}", range.low, range.high); };
  std::vector<Range> ranges;
  ForRows(file, lines ? 1 : 2, [&](size_t i) {
    const Range range = lines ? RangeOnLine(file, i) : Range{IntegerAt(file, i), IntegerAt(file, i + 1)};
    if (range.low > range.high) Refuse(file, i, text(range), "has low above high");
    ranges.push_back(range);
  });
  if (ranges.empty()) throw BadInput(fmt::format("'{}' holds no ranges", spec.path));
  if (summary != nullptr) {
    const auto ends = [](const Range& range) { return std::pair(range.low, range.high); };
    *summary = file.Summary(ranges.size(), CountDistinct(ranges, ends), text(ranges[0]));
  }
  return ranges;
}

}  // namespace lb
