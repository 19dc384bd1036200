#include "tools/cli/filter_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "keys/integer_file.h"
#include "linebench/engine_bytes.h"
#include "measure/system_memory.h"

namespace lb {
namespace {

constexpr std::pair<Hash, KeyHash> kRecordedHashes[] = {
    {Hash::kXxh3, KeyHash::kXxh3}, {Hash::kXxh64, KeyHash::kXxh64}, {Hash::kXxph3, KeyHash::kXxph3}};

}  // namespace

Flag ContainerFlag(const std::string& summary) {
  return {"--as", "FORMAT", summary, "", {kContainerNames.begin(), kContainerNames.end()}};
}

Flag ParquetTypeFlag() {
  return {"--parquet-type",
          "TYPE",
          "the column's physical type, which decides how Parquet hashes its values",
          "",
          {"string", "int32", "int64"}};
}

std::optional<Container> ReadContainer(const Arguments& arguments) {
  if (!arguments.Given("--as")) return std::nullopt;
  return static_cast<Container>(std::ranges::find(kContainerNames, arguments.Text("--as")) -
                                kContainerNames.begin());
}

std::optional<Container> ContainerOf(std::string_view bytes) {
  const ByteSpan stored = std::as_bytes(std::span(bytes));
  if (bytes.starts_with(kSavedMagic)) return Container::kLinebench;
  if (BitsetAfterHeader(stored)) return Container::kParquet;
  return HasRocksDbTrailer(stored) ? std::optional(Container::kRocksDb) : std::nullopt;
}

FilterFile OpenFilter(std::string_view bytes, std::optional<Container> as) {
  using linebench::Filter;
  const ByteSpan stored = std::as_bytes(std::span(bytes));
  const std::optional<Container> marked = ContainerOf(bytes);
  if (!as && !marked) {
    throw BadInput(
        "it is not a whole filter of linebench, Parquet or RocksDB; --as parquet reads a bitset that has no "
        "header");
  }
  // The last bytes of a bare bitset may be anything.
  if (as && marked && as != marked && (as != Container::kParquet || marked != Container::kRocksDb))
    throw BadInput(fmt::format("it is in the format of {}", kContainerNames[static_cast<size_t>(*marked)]));
  const Container container = as ? *as : *marked;
  try {
    if (container == Container::kRocksDb) return {Filter::FromRocksDb(stored), container};
    if (container == Container::kParquet)
      return {marked == container ? Filter::FromParquetBytes(stored) : Filter::FromParquet(stored),
              container};
    FilterFile file = {Filter::LoadBytes(stored), container, 0};
    std::memcpy(&*file.version, &bytes[kSavedMagic.size()], sizeof(uint64_t));
    return file;
  } catch (const linebench::Error& error) {
    constexpr std::string_view kLead = "cannot load the buffer: ";
    const std::string_view text = error.what();
    throw BadInput(std::string(text.substr(text.starts_with(kLead) ? kLead.size() : 0)));
  }
}

FilterFile ReadFilterFile(const std::string& path, std::optional<Container> as) {
  const std::string bytes = ReadFile(path, AvailableMemory() / 2);
  try {
    return OpenFilter(bytes, as);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("cannot load '{}': {}", path, error.what()));
  }
}

KeyHash RecordOf(Hash hash) {
  for (const auto& [named, recorded] : kRecordedHashes) {
    if (named == hash) return recorded;
  }
  return KeyHash::kNone;
}

std::optional<Hash> HashOfFile(const FilterFile& file) {
  if (file.container == Container::kParquet) return Hash::kXxh64;
  for (const auto& [named, recorded] : kRecordedHashes) {
    if (recorded == file.filter.RecordedHash()) return named;
  }
  if (file.filter.RecordedHash() == KeyHash::kUnknown) return std::nullopt;
  return file.filter.Kind() == linebench::KeyKind::kFoldedIntegers ? Hash::kFold : Hash::kMix;
}

size_t ReadParquetWidth(const Arguments& arguments, std::string_view first) {
  const std::string type = arguments.Text("--parquet-type");
  if (type.empty() && IntegerSpelledBy(first)) {
    throw BadInput(fmt::format(
        "Parquet hashes {} differently in each type of column; give --parquet-type string, int32 or int64",
        Quoted(first)));
  }
  return type == "int32" ? 4 : type == "int64" ? 8 : 0;
}

std::optional<uint64_t> ParquetKey(std::string_view text, size_t width) {
  if (width == 0) return linebench::ParquetHash(text);
  const std::optional<uint64_t> integer = IntegerSpelledBy(text);
  // INT32 also holds unsigned values.
  if (!integer || (width == 4 && *integer > UINT32_MAX && *integer < static_cast<uint64_t>(INT32_MIN)))
    return std::nullopt;
  return linebench::ParquetHash({reinterpret_cast<const char*>(&*integer), width});
}

}  // namespace lb
