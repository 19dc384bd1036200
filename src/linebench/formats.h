// The integer hashes, and the three line formats whose lookups a caller's compiler can inline. This is their
// one definition, for the kernels too. Programs use it through linebench/inline.h.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace linebench::formats {

using MixFactors = std::array<uint64_t, 4>;
// Even, so that each round of Mix can be undone and no two keys share a hash.
inline constexpr MixFactors kMixFactors = {0x9E3779B8, 0xD256D192, 0xCD9E8D56, 0xB5297A4C};

constexpr uint64_t Low32(uint64_t x) { return x & 0xFFFFFFFF; }

constexpr uint64_t MixRound(uint64_t x, uint64_t factor) { return x ^ (Low32(x) * factor); }

// Built from 32 x 32 -> 64-bit products, the widest multiply that is one instruction on every vector
// unit, so that the hash favours no instruction set. With three rounds, patterned keys show in the rates.
// So they do with a swap between the middle two, which would only multiply a small upper half twice.
constexpr uint64_t MixBy(uint64_t x, const MixFactors& factors) {
  x = std::rotl(MixRound(x, factors[0]), 32);
  x = std::rotl(MixRound(MixRound(x, factors[1]), factors[2]), 32);
  return MixRound(x, factors[3]);
}
constexpr uint64_t Mix(uint64_t x) { return MixBy(x, kMixFactors); }

inline constexpr uint64_t kFoldFactor = 0x9E3779B97F4A7C15;

constexpr uint64_t FoldRound(uint64_t x) {
  const __uint128_t product = __uint128_t{x} * kFoldFactor;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// For keys that are asked one at a time: half of Mix's scalar instructions, but no vector unit has its
// multiply. After one round, patterned keys have from 0.7 to 1.6 times the rate that is due.
constexpr uint64_t Fold(uint64_t x) { return FoldRound(FoldRound(x)); }

// The hash's top half picks a key's block.
constexpr uint64_t FirstBlock(uint64_t hash, uint64_t blocks) { return ((hash >> 32) * blocks) >> 32; }

// Both are close to 3 x 2^30, which leaves the low six bits of a product's top byte uniform.
inline constexpr std::array<uint32_t, 2> kSpreadFactors = {0xC02B7A6D, 0xBFE94D35};

// Bits for positions within a block. Keys that share a block share the top of one half of their hashes,
// so every byte here draws on both halves.
constexpr uint64_t Spread(uint64_t hash) {
  return (Low32(hash) * kSpreadFactors[0]) ^ ((hash >> 32) * kSpreadFactors[1]);
}

// `split-block`: a block is eight 32-bit words, and a key sets one bit in each. The salts are fixed by the
// Parquet format.
inline constexpr std::array<uint32_t, 8> kParquetSalts = {0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D,
                                                          0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31};

constexpr uint32_t SplitBlockPosition(uint64_t hash, uint32_t word) {
  return word * 32 + ((static_cast<uint32_t>(hash) * kParquetSalts[word]) >> 27);
}

// `sectored`: a block is eight 64-bit words, and a key sets one bit in each.
// Word w takes its bit from this byte of Spread(hash). The order spares AVX2 a shuffle.
inline constexpr std::array<uint8_t, 8> kSectorBytes = {0, 1, 4, 5, 2, 3, 6, 7};

constexpr uint32_t SectoredPosition(uint64_t hash, uint32_t word) {
  return word * 64 + ((Spread(hash) >> (8 * kSectorBytes[word])) & 63);
}

// `blocked:block=64`: a block is one word, and each of a key's bits is named by one byte.
constexpr uint32_t WordPosition(uint64_t hash, uint32_t i) {
  return ((i < 8 ? Spread(hash) : Mix(Spread(hash))) >> (i % 8 * 8)) & 63;
}

}  // namespace linebench::formats
