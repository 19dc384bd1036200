// A filter in a file, in linebench's format or an engine's, and the way from a user's keys to its own.
#pragma once

#include "keys/hash.h"
#include "linebench/filter.h"
#include "tools/cli/command.h"

namespace lb {

enum class Container : uint8_t { kLinebench, kParquet, kRocksDb };
inline constexpr std::array<std::string_view, 3> kContainerNames = {"linebench", "parquet", "rocksdb"};

// --as and --parquet-type.
Flag ContainerFlag(const std::string& summary);
Flag ParquetTypeFlag();
std::optional<Container> ReadContainer(const Arguments& arguments);

// The format whose marks the bytes have, if any.
std::optional<Container> ContainerOf(std::string_view bytes);

struct FilterFile {
  linebench::Filter filter;
  Container container;
  std::optional<uint64_t> version;  // of linebench's format
};

// Both throw BadInput. With no `as` the bytes decide; a Parquet bitset without its header needs one.
FilterFile OpenFilter(std::string_view bytes, std::optional<Container> as);
FilterFile ReadFilterFile(const std::string& path, std::optional<Container> as);

linebench::KeyHash RecordOf(Hash hash);
// The --hash that the file's keys had, if it says.
std::optional<Hash> HashOfFile(const FilterFile& file);

// Parquet hashes a value's plain encoding, and its filter does not say of which type. Throws BadInput if
// --parquet-type is not given and `first` is an integer. The result is the bytes of an integer, or 0 for
// strings.
size_t ReadParquetWidth(const Arguments& arguments, std::string_view first);
// Nothing if the text is no integer of that width.
std::optional<uint64_t> ParquetKey(std::string_view text, size_t width);

}  // namespace lb
