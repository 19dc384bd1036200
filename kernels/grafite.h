// Grafite (Costa, Ferragina and Vinciguerra, "Grafite: Taming Adversarial Queries with Optimal Range
// Filters", SIGMOD 2024). Keys are hashed to codes below r so that neighbours stay neighbours, and a range
// passes if a stored code lies among its own. The sorted codes are kept in Elias-Fano form:
//
//   code:       [ bucket | low: low_bits ]
//   lower:      every code's low bits, packed in order
//   upper:      for each bucket, a 0 and then a 1 for each of its codes
//   directory:  a word for each chunk of 256 buckets, and one that ends the last
//
//                 63       62       61 .. 32                                    31 .. 0
//               [ listed | crowded | codes in its first 192, 128 and 64 buckets | codes before the chunk ]
//
// A chunk of 1,024 codes or more is crowded, and leaves the three counts 0. One of 4,096 or more is also
// listed: its part of `upper` instead lists, for each bucket, the chunk's codes before it. So dense keys cost
// no long scan.
#pragma once

#include "kernels/range.h"

namespace lb {

inline constexpr uint64_t kChunkBuckets = 256;
inline constexpr uint64_t kPartBuckets = 64;
inline constexpr int kPartCountBits = 10;
inline constexpr uint64_t kCrowdedChunk = uint64_t{1} << 62;
inline constexpr uint64_t kListedChunk = uint64_t{1} << 63;
inline constexpr uint64_t kLeastListedCodes = 4096;
inline constexpr int kMostLowBits = 32;
// Batches look at this many codes from a range's bucket on, and take as many as they can from each 8 bytes.
inline constexpr int kWindowCodes = 4;
constexpr int CodesALoad(int low_bits) { return 57 / std::max(low_bits, 1); }
// Lookups read this far past the last bit of `upper` or `lower`.
inline constexpr size_t kGrafitePadding = 40;

constexpr uint64_t LowMask(int bits) { return (uint64_t{1} << bits) - 1; }
// The bits of each entry of a listed chunk.
constexpr int ListedWidth(uint64_t chunk_codes) { return static_cast<int>(std::bit_width(chunk_codes)); }

struct GrafiteView {
  const uint64_t* directory = nullptr;
  const uint8_t* upper = nullptr;
  const uint8_t* lower = nullptr;
  uint64_t buckets = 0;  // whole chunks, and at most kMaxBlocks
  uint64_t codes = 0;
  int low_bits = 0;
  bool hashed = false;
  // Keys that differ only in this many low bits are a span, which the hash moves as a whole.
  int span_bits = 0;

  constexpr uint64_t Universe() const { return buckets << low_bits; }  // r
  // The paper's spans are r long; the largest power of two within r keeps its bound, and needs no division.
  constexpr int WideSpanBits() const { return static_cast<int>(std::bit_width(Universe())) - 1; }

  constexpr uint64_t Code(uint64_t key) const {
    const uint64_t hash = Mix(key >> span_bits);
    const uint64_t code =
        (FirstBlock(hash, buckets) << low_bits) + (hash & LowMask(low_bits)) + (key & LowMask(span_bits));
    return code < Universe() ? code : code - Universe();
  }

  // Whether `any(first, last)` holds for one of the runs of codes that a range's keys have. A range that
  // touches three spans passes: spans are so long that it would nearly always meet a code.
  template <class Any>
  constexpr bool AnyRun(Range range, Any any) const {
    if (range.low > range.high) return false;
    if ((range.high >> span_bits) - (range.low >> span_bits) > 1) return true;
    for (uint64_t key = range.low;;) {
      const uint64_t code = Code(key);
      const uint64_t extra = std::min({range.high - key, ~key & LowMask(span_bits), Universe() - 1 - code});
      if (any(code, code + extra)) return true;
      if (key + extra == range.high) return false;
      key += extra + 1;
    }
  }
};

// For keys and for ranges.
LookupKernels GrafiteKernels(Isa isa);

}  // namespace lb
