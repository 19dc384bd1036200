// A user's file of keys or queries, in any of the formats of docs/inputs.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace lb {

enum class KeyFormat : uint8_t { kLines, kCsv, kU64, kU32, kSosd };
inline constexpr std::array<std::string_view, 5> kKeyFormatNames = {"lines", "csv", "u64", "u32", "sosd"};

// As a separator, this is any run of spaces and tabs.
inline constexpr std::string_view kBlanks = " \t";

struct KeyFileSpec {
  // A path alone stands for a file of lines.
  KeyFileSpec(std::string file = "") : path(std::move(file)) {}

  std::string path;                  // "-" is standard input
  std::optional<KeyFormat> format;   // by default lines, but only if the file looks like text
  std::vector<std::string> columns;  // of a table: none, or a name or number for each field
  size_t fields = 1;                 // of each row of a table or array; a range has two
  bool queries = false;
  uint64_t memory = UINT64_MAX;  // the most that reading may take
  std::string separator;         // of a table: one character or kBlanks; by default it is found
  std::optional<bool> quotes;    // whether they enclose cells; by default they do, unless that hides rows
  std::string comment;           // the prefix of lines to leave out
  // Whether 10001.0 is the key 10001. Queries must follow their keys; by default the values decide.
  std::optional<bool> integers;

  bool IsTable() const {
    return format == KeyFormat::kCsv || !columns.empty() || !separator.empty() || quotes;
  }
  bool IsComment(std::string_view line) const;

  // The flags that set these, for messages.
  const char* FileFlag() const { return queries ? "--query-file" : "--key-file"; }
  const char* FormatFlag() const { return queries ? "--query-format" : "--key-format"; }
  const char* ColumnFlag() const { return queries ? "--query-column" : "--column"; }
  const char* SeparatorFlag() const { return queries ? "--query-separator" : "--separator"; }
  const char* QuotesFlag() const { return queries ? "--query-quotes" : "--quotes"; }
  const char* CommentFlag() const { return queries ? "--query-comment" : "--comment"; }
};

// What was read, to tell the user and to keep with the result.
struct FileSummary {
  std::string flag;  // "--key-file"
  std::string path;
  uint64_t bytes = 0;    // after any expansion
  std::string checksum;  // of those bytes
  std::string format;    // "sosd, 32-bit", "csv, column 2 'url'"
  uint64_t rows = 0;
  uint64_t distinct = 0;
  std::string first;                // an Excerpt
  std::vector<std::string> doubts;  // what may have been misread
};

// The file's values in order: its lines, the wanted cells of its rows, or its integers.
class KeyFile {
 public:
  static constexpr size_t kMostBytes = size_t{16} << 30;

  // Throws BadInput if the file is unreadable, too large, empty, or plainly not what `spec` says.
  explicit KeyFile(KeyFileSpec spec);
  KeyFile(const KeyFile&) = delete;
  KeyFile& operator=(const KeyFile&) = delete;

  KeyFormat Format() const { return spec_.format.value_or(KeyFormat::kLines); }
  size_t Size() const { return width_ != 0 ? array_.size() / width_ : texts_.size(); }
  bool IsArray() const { return width_ != 0; }
  // Whether most values are integers, and none is left spelled as a float.
  bool HoldsIntegers() const { return IsArray() || integers_; }
  // A value of an array.
  uint64_t Integer(size_t i) const;
  // The values of a file that is no array.
  const std::vector<std::string_view>& Texts() const { return texts_; }
  // A value as text. An array's is in decimal, so that it is the same key in every format.
  std::string Text(size_t i) const { return IsArray() ? std::to_string(Integer(i)) : std::string(texts_[i]); }
  // "keys.txt:12". Takes time linear in the file: for messages.
  std::string Where(size_t i) const;

  // Completed by what only the caller knows.
  FileSummary Summary(uint64_t rows, uint64_t distinct, std::string_view first) const;

 private:
  void ReadArray();
  void CheckIsText() const;
  void ReadLines();
  void ReadTable();
  void RestoreIntegers();
  void RequireRoom(size_t values) const;
  [[noreturn]] void Refuse(std::string_view why) const;

  KeyFileSpec spec_;
  FileSummary summary_;
  std::string bytes_;
  std::vector<std::string_view> texts_;
  std::vector<size_t> table_lines_;  // of each row
  std::string_view array_;
  size_t width_ = 0;  // bytes of each of the array's integers
  bool integers_ = false;
};

// Whether a text is UTF-16 or UTF-32.
bool IsWide(std::string_view text);

// A line or a cell as an integer, which a spreadsheet or a data frame may have saved as a float; and its
// plain digits.
ParsedInteger ParseId(std::string_view text, bool in_table);
std::string IdText(const ParsedInteger& id);

// Why ParsedInteger::kRounded is refused.
inline constexpr std::string_view kRoundedId =
    "is a number that a spreadsheet or a float has rounded; export the ids again, as text";

// XXH3's 64 bits in hex, as `xxhsum -H3` prints them.
std::string Checksum(std::string_view bytes);

// The text without any of `padding` at either end.
std::string_view Trimmed(std::string_view text, std::string_view padding = kBlanks);

// A user's text, cut to 60 bytes and without control characters; and the same in quotes, for a message.
std::string Excerpt(std::string_view text);
inline std::string Quoted(std::string_view text) { return '\'' + Excerpt(text) + '\''; }

}  // namespace lb
