#include "tools/cli/key_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "keys/integer_file.h"
#include "measure/system_memory.h"

namespace lb {
namespace {

KeyFileSpec SpecFromFlags(const Arguments& arguments, bool queries) {
  KeyFileSpec spec;
  spec.queries = queries;
  spec.path = arguments.Text(spec.FileFlag());
  if (spec.path.empty()) {
    arguments.Refuse({spec.FormatFlag(), spec.ColumnFlag()},
                     fmt::format("needs {}", spec.FileFlag()).c_str());
  }
  spec.columns = arguments.All(spec.ColumnFlag());
  spec.memory = AvailableMemory();
  if (const std::string name = arguments.Text(spec.FormatFlag()); !name.empty()) {
    spec.format = static_cast<KeyFormat>(std::ranges::find(kKeyFormatNames, name) - kKeyFormatNames.begin());
    if (spec.format != KeyFormat::kCsv) {
      arguments.Refuse({spec.ColumnFlag()}, fmt::format("is for csv, not {}", name).c_str());
    }
  }
  return spec;
}

}  // namespace

KeyFileSpec KeyFileOf(const Arguments& arguments) { return SpecFromFlags(arguments, false); }

KeyFileSpec QueryFileOf(const Arguments& arguments) {
  KeyFileSpec spec = SpecFromFlags(arguments, true);
  if (spec.format || !spec.columns.empty()) return spec;
  const KeyFileSpec keys = KeyFileOf(arguments);
  spec.format = keys.format;
  spec.columns = keys.columns;
  return spec;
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
