// `linebench query`: prints the lines that may be in a filter.
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "keys/integer_file.h"
#include "keys/row_stream.h"
#include "tools/cli/filter_file.h"
#include "tools/cli/flags.h"
#include "tools/cli/key_files.h"

namespace lb {
namespace {

Hash ReadQueryHash(const Arguments& arguments, const FilterFile& file) {
  const std::optional<Hash> recorded = HashOfFile(file);
  if (!arguments.Given("--hash")) {
    if (recorded) return *recorded;
    throw BadInput(
        fmt::format("'{}' does not say how its keys were hashed; give --hash xxh3 if by linebench::Hash, "
                    "xxh64 if by ParquetHash, "
                    "or mix if they were integers",
                    arguments.Text("filter")));
  }
  const Hash given = HashNamed(arguments.Text("--hash"));
  if (recorded.value_or(given) == given) return given;
  throw BadInput(fmt::format("--hash {}: the keys of '{}' were hashed with {}", HashName(given),
                             arguments.Text("filter"), HashName(*recorded)));
}

// False if nobody reads any more.
bool WriteOut(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EPIPE) return false;
    if (written < 0) throw BadInput(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
    text.remove_prefix(written);
  }
  return true;
}

// Tells which rows may be in the filter.
class RowTester {
 public:
  RowTester(const Arguments& arguments, const FilterFile& file, bool table)
      : arguments_(arguments), file_(file), hash_(ReadQueryHash(arguments, file)), table_(table) {}

  const std::vector<uint8_t>& Test(std::span<const StreamedRow> rows) {
    keys_.clear();
    places_.clear();
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string_view text = rows[i].key;
      if (text.empty()) continue;
      Ask(i, text);
      // The build read 10001.0 as 10001 if its other keys were integers, and otherwise as it stands.
      const char last = text.back();
      if ((last < '0' || last > '9') && last != ' ' && last != '\t' && last != '.') continue;
      if (const ParsedInteger id = ParseId(text, table_); id.form == ParsedInteger::kFloat)
        Ask(i, IdText(id));
    }
    answers_.resize(keys_.size());
    file_.filter.MayContain(keys_, answers_);
    held_.assign(rows.size(), 0);
    for (size_t i = 0; i < keys_.size(); ++i) held_[places_[i]] |= answers_[i];
    return held_;
  }

 private:
  // A text that cannot be a key is not in the filter.
  void Ask(size_t place, std::string_view text) {
    const bool parquet = file_.container == Container::kParquet;
    if (parquet && !parquet_width_) parquet_width_ = ReadParquetWidth(arguments_, text);
    const std::optional<uint64_t> key = parquet             ? ParquetKey(text, *parquet_width_)
                                        : OfIntegers(hash_) ? IntegerSpelledBy(text)
                                                            : HashBytes(hash_, text);
    if (!key && ParseId(text, table_).form == ParsedInteger::kRounded)
      throw BadInput(fmt::format("{} {}", Quoted(text), kRoundedId));
    if (!key) return;
    keys_.push_back(*key);
    places_.push_back(place);
  }

  const Arguments& arguments_;
  const FilterFile& file_;
  Hash hash_;
  bool table_;
  std::optional<size_t> parquet_width_;
  std::vector<uint64_t> keys_;
  std::vector<size_t> places_;
  std::vector<uint8_t> answers_;
  std::vector<uint8_t> held_;
};

int QueryAction(const Arguments& arguments) {
  KeyFileSpec spec = StreamOf(arguments);
  const FilterFile file = ReadFilterFile(arguments.Text("filter"), ReadContainer(arguments));
  if (file.container != Container::kParquet) arguments.Refuse({"--parquet-type"}, "is for a Parquet filter");
  RowTester tester(arguments, file, spec.IsTable());
  const bool invert = arguments.Given("--invert");
  const bool count_only = arguments.Given("--count");
  uint64_t selected = 0;
  bool heard = true;
  std::string out;
  for (const std::string& path : arguments.AllOr("files", {"-"})) {
    if (!heard) break;
    spec.path = path;
    StreamRows(spec, [&](std::span<const StreamedRow> rows) {
      const std::vector<uint8_t>& held = tester.Test(rows);
      out.clear();
      for (size_t i = 0; i < rows.size(); ++i) {
        if ((held[i] != 0) == invert) continue;
        ++selected;
        if (!count_only) out += rows[i].text;
      }
      if (!out.empty() && out.back() != '\n' && out.back() != '\r') out += '\n';
      return heard = WriteOut(out);
    });
  }
  if (count_only) WriteOut(fmt::format("{}\n", selected));
  return selected != 0 ? 0 : 1;
}

}  // namespace

Command QueryCommand() {
  std::vector<Flag> flags = {
      {"filter",
       "FILE",
       "a filter that `linebench build`, the library, Parquet or RocksDB wrote",
       "",
       {},
       false,
       true},
      {"files", "FILE", "the lines to look up; by default, or as -, standard input", "", {}, true},
      {"--invert", "", "print the lines that are surely not in the filter"},
      {"--count", "", "print only how many lines there would be"}};
  std::ranges::move(TextFlags(), std::back_inserter(flags));
  flags.insert(flags.end(),
               {HashFlag("how the keys were hashed, for a file that does not say"),
                ContainerFlag("the filter's format, if its bytes do not show it"), ParquetTypeFlag()});
  return {"query",
          "Print the lines that may be in a filter; as with grep, the status is 0 if any is, 1 if none is, "
          "and 2 for an error",
          flags,
          QueryAction,
          {"linebench query domains.filter < seen.txt",
           "linebench query orders.filter --column id --invert today.csv"}};
}

}  // namespace lb
