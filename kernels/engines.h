// The Bloom filters of RocksDB and DuckDB, bit for bit. Each hashes its own keys, so KeyForm::kRaw and
// kFolded both mean its own hash. Their view is a BlocksView.
#pragma once

#include "kernels/blocked.h"
#include "kernels/xxph3.h"

namespace lb {

// RocksDB's FastLocalBloom. An integer is hashed as its eight little-endian bytes.
//
//   63              32 31               0
//  [       seed       |       line       ]    bit i is the top 9 bits of seed x 0x9E3779B9^i
inline constexpr uint32_t kMaxRocksK = 30;
inline constexpr auto kRocksSalts = [] {
  std::array<uint32_t, 32> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 0x9E3779B9;
  return powers;
}();

constexpr uint32_t RocksPosition(uint64_t hash, uint32_t i, uint32_t /*bits*/) {
  return static_cast<uint32_t>(hash >> 32) * kRocksSalts[i] >> 23;
}

inline uint64_t RocksHash(uint64_t key, KeyForm form) {
  return form == KeyForm::kHashed ? key : form == KeyForm::kBytes ? Xxph3(BytesOfKey(key)) : Xxph3Short(key);
}

// The last of each's kernels is named "engine", and calls the filter as the engine does. RocksDB hashes and
// prefetches 32 keys, and then tests them. Unless `aligned`, a block lies across two lines.
LookupKernels RocksKernels(Isa isa, bool aligned);
void RocksInsert(Isa isa, const BlocksView& view, Keys keys);

// The filter of DuckDB's hash join: a power of two of 64-bit words.
//
//   63      56      48      40      32 31          0
//  [  bit 3 | bit 2 | bit 1 | bit 0   |    word     ]    a bit is its byte's low six bits
inline constexpr uint64_t kDuckFactor = 0xD6E8FEB86659FD93;

constexpr uint64_t DuckHash(uint64_t key, KeyForm form) {
  return form == KeyForm::kHashed
             ? key
             : XorShifted(XorShifted(XorShifted(key, 32) * kDuckFactor, 32) * kDuckFactor, 32);
}
constexpr uint64_t DuckWord(uint64_t hash, uint64_t words) { return hash & (words - 1); }
constexpr uint32_t DuckPosition(uint64_t hash, uint32_t i, uint32_t /*bits*/) {
  return (hash >> (32 + 8 * i)) & 63;
}

// DuckDB hashes 2,048 keys, and then tests them in a scalar loop with no prefetch.
LookupKernels DuckKernels(Isa isa);
void DuckInsert(Isa isa, const BlocksView& view, Keys keys);

}  // namespace lb
