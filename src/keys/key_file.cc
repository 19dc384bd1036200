#include "keys/key_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "keys/expand.h"
#include "keys/foreign.h"
#include "keys/hash.h"
#include "keys/table_layout.h"

namespace lb {
namespace {

using std::string_view_literals::operator""sv;

// Enough of a file to tell what kind it is.
constexpr size_t kSampleBytes = 4096;
// A value's view, its hash and place, and their sorted copies.
constexpr size_t kBytesPerValue = 56;

bool HasControlBytes(std::string_view bytes) {
  return std::ranges::any_of(bytes.substr(0, kSampleBytes), [](unsigned char c) {
    return c != 0 && std::iscntrl(c) != 0 && std::isspace(c) == 0;
  });
}

// A few random integers may well lack control bytes, so a short file must also be ASCII.
bool IsPlainlyText(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const std::string_view head = bytes.substr(0, kSampleBytes);
  return head.find_first_of("\r\n") != std::string_view::npos && head.find('\0') == std::string_view::npos &&
         !HasControlBytes(head) &&
         (head.size() >= 256 || std::ranges::all_of(head, [](unsigned char c) { return c < 0x80; }));
}

// A file without any line feed may have the bare carriage returns of older Mac programs.
char LineEnd(std::string_view text) { return text.find('\n') == std::string_view::npos ? '\r' : '\n'; }

uint64_t LittleEndian(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

// The bytes of each integer if the file's length fits the format, and else 0.
size_t ArrayWidth(std::string_view bytes, KeyFormat format) {
  for (const size_t width : {8, 4}) {
    if (bytes.size() % width != 0) continue;
    if (format == (width == 8 ? KeyFormat::kU64 : KeyFormat::kU32)) return width;
    if (format != KeyFormat::kSosd || bytes.size() < 8) continue;
    if (LittleEndian(bytes.substr(0, 8)) == (bytes.size() - 8) / width) return width;
  }
  return 0;
}

// The array formats that the length allows: "sosd", "u64 or u32", "u32", or none.
std::string FittingArrays(std::string_view bytes) {
  if (ArrayWidth(bytes, KeyFormat::kSosd) != 0) return "sosd";
  return bytes.size() % 8 == 0 ? "u64 or u32" : bytes.size() % 4 == 0 ? "u32" : "";
}

// Of a row's first cell. Under other words, "total" is one more.
bool IsTotal(std::string_view cell, std::string_view above) {
  const auto says = [label = Trimmed(cell, ": ")](std::string_view word) { return SameLetters(label, word); };
  return (says("total") || says("totals") || says("grand total") || says("sum")) &&
         KindOfCell(above) != CellKind::kWord;
}

// Rows that share a doubt.
struct Suspects {
  size_t count = 0;
  size_t first = 0;

  void Add(bool suspect, size_t place) {
    if (suspect && count++ == 0) first = place;
  }
};

}  // namespace

// Without a mark, UTF-16 and UTF-32 show as zero bytes beside every line end, or in every other place.
bool IsWide(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.starts_with("\0\0\xFE\xFF"sv)) {
    return true;
  }
  const std::string_view head = text.substr(0, kSampleBytes);
  size_t zeros[2] = {};
  size_t ends = 0;
  size_t padded_ends = 0;
  for (size_t i = 0; i < head.size(); ++i) {
    zeros[i % 2] += head[i] == 0;
    ends += head[i] == '\n';
    padded_ends += head[i] == '\n' && (i ^ 1) < head.size() && head[i ^ 1] == 0;
  }
  return text.size() % 2 == 0 &&
         (ends > 0 ? padded_ends == ends : 4 * std::max(zeros[0], zeros[1]) > head.size());
}

ParsedInteger ParseId(std::string_view text, bool in_table) {
  text = Trimmed(text);
  const size_t comma = text.find(',');
  if (comma == std::string_view::npos) return ParseInteger(text);
  const ParsedInteger integer = ParseInteger(std::string(text).replace(comma, 1, "."));
  // On a line of its own, 5,0 may as well be two cells.
  return in_table || integer.form == ParsedInteger::kRounded ? integer : ParsedInteger();
}

std::string IdText(const ParsedInteger& id) {
  return fmt::format("{}{}", id.negative && id.magnitude != 0 ? "-" : "", id.magnitude);
}

bool KeyFileSpec::IsComment(std::string_view line) const {
  return !comment.empty() && (line.starts_with(comment) || Trimmed(line).starts_with(comment));
}

KeyFile::KeyFile(KeyFileSpec spec) : spec_(std::move(spec)) {
  if (spec_.IsTable()) spec_.format = KeyFormat::kCsv;
  // A string that grows holds its old bytes and twice as many for a moment.
  const size_t most_bytes = std::min(kMostBytes, spec_.memory / 3);
  bytes_ =
      Expand(ReadFile(spec_.path == "-" ? "/dev/stdin" : spec_.path, most_bytes), spec_.path, most_bytes);
  summary_ = {spec_.FileFlag(), spec_.path, bytes_.size(), Checksum(bytes_),
              std::string(kKeyFormatNames[static_cast<size_t>(Format())])};
  if (const char* foreign = ForeignFormat(bytes_)) Refuse(foreign);

  if (Format() != KeyFormat::kLines && Format() != KeyFormat::kCsv) {
    ReadArray();
  } else {
    CheckIsText();
    Format() == KeyFormat::kCsv ? ReadTable() : ReadLines();
    RestoreIntegers();
  }
  if (Size() == 0)
    Refuse(Format() == KeyFormat::kCsv && summary_.bytes != 0 ? "is empty under its header" : "is empty");
}

void KeyFile::Refuse(std::string_view why) const { throw BadInput(fmt::format("'{}' {}", spec_.path, why)); }

void KeyFile::RequireRoom(size_t values) const {
  const size_t needed = bytes_.size() + kBytesPerValue * values;
  if (needed <= spec_.memory) return;
  Refuse(
      fmt::format("needs {} of memory or more, and {} is free", BytesText(needed), BytesText(spec_.memory)));
}

void KeyFile::ReadArray() {
  if (IsPlainlyText(bytes_)) {
    Refuse(
        fmt::format("is text, not an array of {}; use {} lines or csv", summary_.format, spec_.FormatFlag()));
  }
  width_ = ArrayWidth(bytes_, Format());
  const std::string fitting = FittingArrays(bytes_);
  const bool counted = Format() == KeyFormat::kSosd;
  if (width_ == 0 && !bytes_.empty()) {
    Refuse(fmt::format(
        "has {} bytes, which is not {}; it is cut short{}", bytes_.size(),
        counted ? "a count and that many keys, as in sosd" : "a whole array of " + summary_.format,
        fitting.empty() ? fmt::format(", or needs {} lines", spec_.FormatFlag())
                        : fmt::format(", or needs {} {}", spec_.FormatFlag(), fitting)));
  }
  array_ = std::string_view(bytes_).substr(counted && width_ != 0 ? 8 : 0);
  if (counted) summary_.format += fmt::format(", {}-bit", 8 * width_);
  // Only a doubt, since an array may start with any number.
  if (!counted && fitting == "sosd") {
    summary_.doubts.push_back(fmt::format("'{}' starts with its count; if that is no key, use {} sosd",
                                          spec_.path, spec_.FormatFlag()));
  }
  if (Size() % spec_.fields != 0) Refuse("holds an odd number of integers, not pairs of low and high");
  RequireRoom(Size());
}

void KeyFile::CheckIsText() const {
  const bool binary = spec_.format != KeyFormat::kLines && bytes_.find('\0') != std::string::npos;
  const std::string fitting = FittingArrays(bytes_);
  // An array of small integers has the zeros of UTF-16, but bytes that no text has as well.
  if (IsWide(bytes_) && !(binary && !fitting.empty() && HasControlBytes(bytes_))) {
    Refuse("is UTF-16 or UTF-32; save it as UTF-8, or convert it with iconv");
  }
  if (!binary) return;
  const std::string array =
      fitting.empty() ? "" : fmt::format("{} {} reads it as integers; ", spec_.FormatFlag(), fitting);
  Refuse(fmt::format(
      "holds NUL bytes, so it is not text: {}tr '\\0' '\\n' makes lines of keys that NULs divide; "
      "{} lines takes any bytes",
      array, spec_.FormatFlag()));
}

void KeyFile::ReadLines() {
  std::string_view rest = bytes_;
  const char end = LineEnd(rest);
  const size_t lines = std::ranges::count(rest, end) + 1;
  RequireRoom(lines);
  texts_.reserve(lines);
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find(end));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    // Files that were joined with cat have marks in the middle.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    while (line.ends_with('\r')) line.remove_suffix(1);
    if ((spec_.format ? line : Trimmed(line)).empty() || spec_.IsComment(line)) continue;
    texts_.push_back(line);
    if (spec_.format || line.find('\r') == std::string_view::npos) continue;
    throw BadInput(
        fmt::format("{0}: a carriage return is inside the line; {1} csv ends a row there, and {1} lines "
                    "keeps it in the key",
                    Where(texts_.size() - 1), spec_.FormatFlag()));
  }
}

void KeyFile::ReadTable() {
  const TableLayout layout = FindLayout(bytes_, spec_);
  std::string cells;
  std::vector<size_t> ends;
  Suspects empty;
  Suspects narrow;
  bool ends_in_total = false;
  std::string first_above;
  CsvRows rows(bytes_, layout.separator, spec_);
  while (rows.Next()) {
    const CsvRow& row = rows.Row();
    if (!IsDataRow(row, layout, spec_)) continue;
    const bool lacks = std::ranges::any_of(layout.columns, [&](size_t i) { return row.Cell(i).empty(); });
    ends_in_total = !lacks && IsTotal(row.cells[0], first_above);
    first_above = row.cells[0];
    empty.Add(lacks, row.line);
    if (lacks) continue;
    narrow.Add(row.cells.size() < (layout.header ? layout.header->Extent() : layout.width), row.line);
    for (const size_t column : layout.columns) ends.push_back(cells.append(row.Cell(column)).size());
    table_lines_.push_back(row.line);
    RequireRoom(ends.size());
  }
  if (rows.Broken()) throw BrokenQuotes(rows.Row(), spec_);
  if (ends_in_total) {
    summary_.doubts.push_back(
        fmt::format("{}:{}: the last row is a total, and is left out", spec_.path, table_lines_.back()));
    ends.resize(ends.size() - layout.columns.size());
  }
  if (ends.empty() && empty.count != 0) Refuse("has no value in that column");
  bytes_ = std::move(cells);
  for (size_t i = 0, start = 0; i < ends.size(); start = ends[i++]) {
    texts_.push_back(std::string_view(bytes_).substr(start, ends[i] - start));
  }

  for (const size_t column : layout.columns) {
    summary_.format += fmt::format(", column {}", column + 1);
    if (layout.header) summary_.format += " " + Quoted(layout.header->Cell(column));
  }
  const auto doubt = [&](const Suspects& suspects, const char* what) {
    if (suspects.count == 0) return;
    summary_.doubts.push_back(
        fmt::format("{}:{}: {} ({} in all)", spec_.path, suspects.first, what, suspects.count));
  };
  doubt(empty, "a row has no value in the column, and is left out");
  doubt(narrow, "a row has fewer cells than the table, and is read all the same");
  if (!layout.header && !texts_.empty() && KindOfCell(texts_[0]) == CellKind::kWord) {
    summary_.doubts.push_back(fmt::format("{}: {} is read as a key; if it is a header, give that name to {}",
                                          Where(0), Quoted(texts_[0]), spec_.ColumnFlag()));
  }
}

// Spreadsheets and data frames hold ids as floats, and save them so.
void KeyFile::RestoreIntegers() {
  const bool table = Format() == KeyFormat::kCsv;
  const auto parse = [&](std::string_view text) { return ParseId(text, table); };
  Suspects others;
  size_t floats = 0;
  for (size_t i = 0; i < texts_.size(); ++i) {
    const ParsedInteger::Form form = parse(texts_[i]).form;
    others.Add(form == ParsedInteger::kNone, i);
    floats += form == ParsedInteger::kFloat || form == ParsedInteger::kRounded;
  }
  const bool mostly = 2 * others.count <= texts_.size();
  integers_ = spec_.integers.value_or(mostly && (floats == 0 || spec_.format != KeyFormat::kLines));
  if (table && mostly && others.count != 0) {
    summary_.doubts.push_back(
        fmt::format("{}: a value is no integer as the others are, and is read as a key ({} in all)",
                    Where(others.first), others.count));
  }
  for (size_t i = 0; i < texts_.size() && floats != 0 && (integers_ || table); ++i) {
    const ParsedInteger integer = parse(texts_[i]);
    if (integer.form == ParsedInteger::kRounded) {
      throw BadInput(fmt::format(
          "{}: {} {}{}", Where(i), Quoted(texts_[i]), kRoundedId,
          spec_.integers ? "" : fmt::format("; {} lines takes a plain list as it is", spec_.FormatFlag())));
    }
    if (integer.form != ParsedInteger::kFloat || !integers_) continue;
    // In place, since the float has all these digits and more.
    const std::string digits = IdText(integer);
    std::ranges::copy(digits, bytes_.begin() + (texts_[i].data() - bytes_.data()));
    texts_[i] = texts_[i].substr(0, digits.size());
  }
}

uint64_t KeyFile::Integer(size_t i) const { return LittleEndian(array_.substr(i * width_, width_)); }

std::string KeyFile::Where(size_t i) const {
  if (IsArray()) return fmt::format("{}, integer {}", spec_.path, i + 1);
  if (Format() == KeyFormat::kCsv) return fmt::format("{}:{}", spec_.path, table_lines_[i / spec_.fields]);
  return fmt::format("{}:{}", spec_.path, 1 + std::count(bytes_.data(), texts_[i].data(), LineEnd(bytes_)));
}

FileSummary KeyFile::Summary(uint64_t rows, uint64_t distinct, std::string_view first) const {
  FileSummary summary = summary_;
  summary.rows = rows;
  summary.distinct = distinct;
  summary.first = Excerpt(first);
  return summary;
}

std::string Checksum(std::string_view bytes) { return fmt::format("{:016x}", HashBytes(Hash::kXxh3, bytes)); }

std::string_view Trimmed(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::string Excerpt(std::string_view text) {
  size_t length = std::min<size_t>(text.size(), 60);
  // Not in the middle of a UTF-8 character.
  while (length > 56 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return Printable(text.substr(0, length)) + (length < text.size() ? "..." : "");
}

}  // namespace lb
