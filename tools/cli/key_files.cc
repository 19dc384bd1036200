#include "tools/cli/key_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "keys/integer_file.h"
#include "measure/system_memory.h"

namespace lb {
namespace {

// Stands for the files of a command that names them itself.
const std::string kStream(1, '\0');

std::string SeparatorOf(const Arguments& arguments, const char* flag) {
  std::string text = arguments.Text(flag);
  if (SameLetters(text, "tab") || text == "\\t") return "\t";
  if (SameLetters(text, "blanks")) return std::string(kBlanks);
  // In UTF-8, a character's further bytes are 10xxxxxx.
  const bool one =
      text.empty() || std::all_of(text.begin() + 1, text.end(), [](char c) { return (c & 0xC0) == 0x80; });
  if (one && text.find_first_of("\"\r\n") == std::string::npos) return text;
  throw BadInput(fmt::format("{} {}: use tab, blanks, or one character that is no quote or line end", flag,
                             Quoted(text)));
}

// What no flag sets stays as it is in `spec`.
KeyFileSpec SpecFromFlags(const Arguments& arguments, bool queries, KeyFileSpec spec = {}) {
  spec.queries = queries;
  if (spec.path != kStream) spec.path = arguments.Text(spec.FileFlag());
  const auto table_flags = {spec.ColumnFlag(), spec.SeparatorFlag(), spec.QuotesFlag()};
  if (spec.path.empty()) {
    const std::string why = fmt::format("needs {}", spec.FileFlag());
    arguments.Refuse({spec.FormatFlag(), spec.CommentFlag()}, why.c_str());
    arguments.Refuse(table_flags, why.c_str());
  }
  spec.memory = AvailableMemory();
  if (const std::string name = arguments.Text(spec.FormatFlag()); !name.empty()) {
    spec.format = static_cast<KeyFormat>(std::ranges::find(kKeyFormatNames, name) - kKeyFormatNames.begin());
    spec.columns.clear();
    spec.separator.clear();
    spec.quotes.reset();
    if (spec.format != KeyFormat::kCsv) {
      arguments.Refuse(table_flags, fmt::format("is for csv, not {}", name).c_str());
      if (spec.format != KeyFormat::kLines)
        arguments.Refuse({spec.CommentFlag()}, fmt::format("is for text, not {}", name).c_str());
    }
  }
  if (arguments.Given(spec.ColumnFlag())) spec.columns = arguments.All(spec.ColumnFlag());
  if (arguments.Given(spec.SeparatorFlag())) spec.separator = SeparatorOf(arguments, spec.SeparatorFlag());
  if (arguments.Given(spec.QuotesFlag())) spec.quotes = arguments.Text(spec.QuotesFlag()) == "csv";
  if (arguments.Given(spec.CommentFlag())) spec.comment = arguments.Text(spec.CommentFlag());
  return spec;
}

}  // namespace

KeyFileSpec KeyFileOf(const Arguments& arguments) { return SpecFromFlags(arguments, false); }

KeyFileSpec StreamOf(const Arguments& arguments) { return SpecFromFlags(arguments, false, kStream); }

KeyFileSpec QueryFileOf(const Arguments& arguments) {
  return SpecFromFlags(arguments, true, KeyFileOf(arguments));
}

KeyFileSpec RangeFileOf(const Arguments& arguments) {
  KeyFileSpec spec = SpecFromFlags(arguments, true);
  if (!spec.columns.empty()) {
    const std::string both = spec.columns.front();
    const size_t comma = both.find(',');
    if (comma == std::string::npos)
      throw BadInput("--query-column takes two columns here, as in low,high or 2,3");
    spec.columns = {both.substr(0, comma),
                    both.substr(std::min(both.find_first_not_of(' ', comma + 1), both.size()))};
  }
  return spec;
}

std::vector<uint64_t> ReadKeyIntegers(const Arguments& arguments) {
  FileSummary summary;
  std::vector<uint64_t> keys = ReadIntegers(KeyFileOf(arguments), &summary);
  arguments.AddInput(summary);
  return keys;
}

std::vector<Range> ReadQueryRanges(const Arguments& arguments) {
  const KeyFileSpec spec = RangeFileOf(arguments);
  if (spec.path.empty()) return {};
  FileSummary summary;
  std::vector<Range> ranges = ReadRanges(spec, &summary);
  arguments.AddInput(summary);
  return ranges;
}

}  // namespace lb
