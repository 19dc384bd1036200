// Blocked Bloom filters: all of a key's bits lie in one block, and no block straddles two lines.
#pragma once

#include <algorithm>

#include "kernels/hash.h"

namespace lb {

inline constexpr int kMaxBlockK = 16;

// Blocks lie back to back. Bit p of a block is bit p % 8 of its byte p / 8.
struct BlocksView {
  uint8_t* data = nullptr;
  uint64_t count = 0;
  uint32_t bits = 0;  // that keys may set in a block: 64, 128, 256, 512 or kInlineBits
  uint32_t k = 0;

  constexpr size_t BlockBytes() const { return std::bit_ceil(bits) / 8; }
  uint8_t* Block(uint64_t block) const { return data + block * BlockBytes(); }
};

// A line less the four bits of a threshold.
inline constexpr uint32_t kInlineBits = 508;

// Odd, and otherwise random.
inline constexpr std::array<uint32_t, kMaxBlockK> kBlockSalts = {
    0x8F1BBCDD, 0x6A09E667, 0xBB67AE85, 0x3C6EF373, 0xA54FF53B, 0x510E527F, 0x9B05688D, 0x1F83D9AB,
    0x5BE0CD19, 0xCBBB9D5D, 0x629A292B, 0x9159015B, 0x152FECD9, 0x67332667, 0xDB0C2E0D, 0x47B5481D};

// Uniform among the keys of a block, whichever half of the hash chose the block.
constexpr uint32_t BlockSeed(uint64_t hash) { return hash ^ (hash >> 32); }

// Where a seed's i-th bit lies in a block of more than 64 bits.
constexpr uint32_t WidePosition(uint32_t seed, uint32_t i, uint32_t bits) {
  return (((seed * kBlockSalts[i]) >> 16) * bits) >> 16;
}

// Where a key's i-th bit lies in its block.
constexpr uint32_t BlockPosition(uint64_t hash, uint32_t i, uint32_t bits) {
  return bits == 64 ? WordPosition(hash, i) : WidePosition(BlockSeed(hash), i, bits);
}

constexpr bool BitAt(const uint8_t* bytes, uint64_t bit) { return ((bytes[bit / 8] >> (bit % 8)) & 1) != 0; }

// The plain test of one block, which the reference lookups share.
inline bool BlockHolds(const BlocksView& view, uint64_t block, uint64_t hash) {
  for (uint32_t i = 0; i < view.k; ++i) {
    if (!BitAt(view.Block(block), BlockPosition(hash, i, view.bits))) return false;
  }
  return true;
}

// Which of a key's two candidate blocks is meant.
enum class Choice { kFirst, kSecond };

// Their view is a BlocksView, and they ask a key's first block.
LookupKernels BlockedKernels(Isa isa, uint32_t bits);
void BlockedInsert(Isa isa, const BlocksView& view, Keys keys, Choice choice = Choice::kFirst);

}  // namespace lb
