// Filters as Parquet and RocksDB store them. Not installed. All of these throw BadInput, naming the cause.
#pragma once

#include "linebench/saved.h"

namespace lb {

using ByteSpan = std::span<const std::byte>;

// Parquet's filter is a Thrift header and then a bitset:
//
//   15 | twice the bitset's bytes, as a varint | 1C 1C 00 00, three times | 00 | the bitset
//
// The three are the algorithm, the hash and the compression, each of which has one defined value.
SavedFilter FromParquetBitset(ByteSpan bitset);
ByteSpan ParquetBitsetOf(const SavedFilter& saved);
std::vector<std::byte> ParquetHeader(size_t bitset_bytes);
// The bitset after the header that starts `stored`, or nothing if no whole filter starts there.
std::optional<ByteSpan> BitsetAfterHeader(ByteSpan stored);

// The share of absent keys that a bitset passes, exactly, from the set bits of each block.
double RateOfBitset(ByteSpan bitset);
// Halves a Parquet filter for as long as the half would have a rate of at most `rate`.
SavedFilter ShrunkToRate(const SavedFilter& saved, double rate);

// RocksDB's filter is whole lines and then a trailer:
//
//   the lines | FF 00 k 00 00
SavedFilter FromRocksDbBytes(ByteSpan stored);
std::vector<std::byte> RocksDbBytesOf(const SavedFilter& saved);
// Whether the bytes end as those of any of RocksDB's newer filters do.
bool HasRocksDbTrailer(ByteSpan stored);

}  // namespace lb
