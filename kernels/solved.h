// The threshold filter whose lines hold solved linear systems over GF(2). It takes bumping from Bumped Ribbon
// Retrieval (Dillinger, Hübschle-Schneider, Sanders and Walzer, 2022), and confines each system to one line.
//
// A hash gives a line, a level, a row of C bits and a fingerprint of R bits. The line holds R words of C
// bits, and for each of its keys the parity of word j AND the row is bit j of the fingerprint. A key whose
// level is below the line's threshold is turned away: it is hashed again, and goes to the next, smaller array
// of lines.
//
// So that a vector lane can take each word, the words are cut into up to two planes of 32 columns, and a
// packed field of the columns that are left:
//
//   0                     32 R                   32 R planes                504         512
//  [ plane 0: R x 32 bits | plane 1: R x 32 bits | R packed fields | unused | threshold ]
//
// With R = 8 or 16 the planes fill the line. Their last column is then given up, and its first eight bits are
// the threshold.
#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/hash.h"

namespace lb {

inline constexpr uint32_t kSolvedLeastBits = 5;
inline constexpr uint32_t kSolvedMostBits = 24;
inline constexpr uint32_t kSolvedMostColumns = 96;
// One fewer than a threshold's values, so that a line can turn away none of them, or all.
inline constexpr uint32_t kSolvedLevels = 255;

//   39    32 31          32 - R
//  [ level  | fingerprint | ... ]
constexpr uint64_t SolvedTag(uint64_t hash) { return Low32(hash) * kSolvedLevels; }
constexpr uint32_t SolvedLevel(uint64_t hash) { return SolvedTag(hash) >> 32; }

// A row's columns from 64 on skip this many of a product's low bits, which are linear in the other columns.
inline constexpr int kSolvedSkippedBits = 24;

struct SolvedFormat {
  uint32_t bits = 0;  // R
  uint32_t planes = 0;
  uint32_t packed = 0;  // bits a packed field

  static constexpr SolvedFormat Of(uint32_t bits) {
    if (bits == 8 || bits == 16) return {bits, 16 / bits, 0};
    const uint32_t room = (kLineBits - 8) / bits;
    const uint32_t planes = std::min(room / 32, 2U);
    uint32_t packed = std::min(room - 32 * planes, 32U);
    // Each field must lie within four bytes, wherever in a byte it starts.
    while (packed + 8 - std::min(packed & -packed, 8U) > 32) --packed;
    return {bits, planes, packed};
  }

  constexpr uint32_t Columns() const { return 32 * planes + packed - (packed == 0 ? 1 : 0); }
  constexpr __uint128_t ColumnMask() const { return (__uint128_t{1} << Columns()) - 1; }

  constexpr uint32_t PlaneByte(uint32_t plane, uint32_t word) const { return 4 * (plane * bits + word); }
  // A packed field is in the four bytes from PackedByte on, from bit PackedShift of them.
  constexpr uint32_t PackedByte(uint32_t word) const {
    return std::min<uint32_t>(PlaneByte(planes, 0) + word * packed / 8, kLineBytes - 4);
  }
  constexpr uint32_t PackedShift(uint32_t word) const {
    return 8 * (PlaneByte(planes, 0) - PackedByte(word)) + word * packed;
  }

  constexpr __uint128_t Row(uint64_t hash) const {
    const uint64_t low = Spread(hash);
    return (static_cast<__uint128_t>(Spread(low) >> kSolvedSkippedBits) << 64 | low) & ColumnMask();
  }
  constexpr uint32_t Fingerprint(uint64_t hash) const { return Low32(SolvedTag(hash)) >> (32 - bits); }

  __uint128_t Word(const uint8_t* line, uint32_t word) const {
    __uint128_t value = packed != 0 ? Four(line + PackedByte(word)) >> PackedShift(word) : 0;
    for (uint32_t plane = planes; plane-- > 0;) value = value << 32 | Four(line + PlaneByte(plane, word));
    return value & ColumnMask();
  }
  // For the line's keys, their fingerprints.
  uint32_t Parities(const uint8_t* line, uint64_t hash) const {
    uint32_t parities = 0;
    for (uint32_t word = 0; word < bits; ++word) {
      const __uint128_t selected = Word(line, word) & Row(hash);
      parities |= std::popcount(static_cast<uint64_t>(selected ^ selected >> 64)) % 2 << word;
    }
    return parities;
  }
  uint32_t Threshold(const uint8_t* line) const {
    if (packed != 0) return line[kLineBytes - 1];
    uint32_t threshold = 0;
    for (uint32_t i = 0; i < 8; ++i) threshold |= (Four(line + PlaneByte(planes - 1, i)) >> 31) << i;
    return threshold;
  }

  // These two only set bits, in a line that starts as zeros.
  void SetWord(uint8_t* line, uint32_t word, __uint128_t value) const {
    for (uint32_t plane = 0; plane < planes; ++plane, value >>= 32) Set(line + PlaneByte(plane, word), value);
    if (packed != 0) Set(line + PackedByte(word), static_cast<uint32_t>(value) << PackedShift(word));
  }
  void SetThreshold(uint8_t* line, uint32_t threshold) const {
    if (packed != 0) line[kLineBytes - 1] = threshold;
    for (uint32_t i = 0; packed == 0 && i < 8; ++i)
      Set(line + PlaneByte(planes - 1, i), threshold >> i << 31);
  }

 private:
  static uint32_t Four(const uint8_t* bytes) {
    uint32_t value = 0;
    std::memcpy(&value, bytes, 4);
    return value;
  }
  static void Set(uint8_t* bytes, uint32_t value) {
    value |= Four(bytes);
    std::memcpy(bytes, &value, 4);
  }
};

struct SolvedArray {
  uint8_t* data = nullptr;
  uint64_t lines = 0;

  const uint8_t* LineOf(uint64_t hash) const { return data + FirstBlock(hash, lines) * kLineBytes; }
};

// The hash for each array is Mix of that for the one before. A key that the last turns away is absent.
struct SolvedView {
  SolvedFormat format;
  SolvedArray first;                    // here, so that most lookups follow no pointer to it
  std::span<const SolvedArray> arrays;  // the first too
};

// For a fractional width, the keys whose SolvedShare is below `wide_below` go to a second filter with one
// more bit.
struct SolvedParts {
  std::array<SolvedView, 2> parts;
  uint64_t wide_below = 0;  // 0 for a whole width
};

inline constexpr uint32_t kSolvedShareFactor = 0x85EBCA6B;
constexpr uint64_t SolvedShare(uint64_t hash) { return Low32(Low32(hash) * kSolvedShareFactor); }

LookupKernels SolvedKernels(Isa isa, const SolvedParts& view);

// Fills zeroed lines. Line i is offered `hashes` from starts[i] to starts[i + 1], the highest level first.
// Its threshold turns away the first that does not fit, with the rest of that level and all below.
void SolveLines(Isa isa, const SolvedFormat& format, const uint64_t* hashes, std::span<const uint32_t> starts,
                uint8_t* lines);

}  // namespace lb
