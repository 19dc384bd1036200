// The test of one key against each of the formats of formats.h. Programs use it through linebench/inline.h.
#pragma once

#include <cstring>

#ifdef __x86_64__
// g++ 12 takes the undefined operands of its own intrinsics for faults.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include "linebench/formats.h"

namespace linebench::formats {

enum class InlineLayout { kSplitBlock, kSectored, kWord };

struct InlineBlocks {
  const uint8_t* data = nullptr;
  uint64_t count = 0;
  uint32_t k = 0;
};

template <InlineLayout kLayout>
[[gnu::always_inline]] inline const uint8_t* InlineBlockOf(const InlineBlocks& blocks, uint64_t hash) {
  return blocks.data + FirstBlock(hash, blocks.count) * (kLayout == InlineLayout::kWord         ? 8
                                                         : kLayout == InlineLayout::kSplitBlock ? 32
                                                                                                : 64);
}

template <InlineLayout kLayout>
[[gnu::always_inline]] inline bool InlineHolds(const InlineBlocks& blocks, uint64_t hash) {
  const uint8_t* block = InlineBlockOf<kLayout>(blocks, hash);
  uint64_t all = 1;
#pragma GCC unroll 8
  for (uint32_t i = 0; i < (kLayout == InlineLayout::kWord ? blocks.k : 8); ++i) {
    uint64_t word = 0;
    std::memcpy(&word,
                block + (kLayout == InlineLayout::kWord         ? 0
                         : kLayout == InlineLayout::kSplitBlock ? i / 2 * 8
                                                                : i * 8),
                8);
    all &= word >> (kLayout == InlineLayout::kWord         ? WordPosition(hash, i)
                    : kLayout == InlineLayout::kSplitBlock ? SplitBlockPosition(hash, i)
                                                           : SectoredPosition(hash, i)) %
                       64;
  }
  return all != 0;
}

#ifdef __x86_64__
// The same, for a caller that is compiled for AVX2.
template <InlineLayout kLayout>
[[gnu::always_inline, gnu::target("avx2")]] inline bool InlineHoldsByAvx2(const InlineBlocks& blocks,
                                                                          uint64_t hash) {
  const auto* block = reinterpret_cast<const __m256i*>(InlineBlockOf<kLayout>(blocks, hash));
  if constexpr (kLayout == InlineLayout::kSplitBlock) {
    const __m256i salts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kParquetSalts.data()));
    const __m256i places =
        _mm256_srli_epi32(_mm256_mullo_epi32(_mm256_set1_epi32(static_cast<int>(hash)), salts), 27);
    return _mm256_testc_si256(_mm256_srlv_epi32(_mm256_load_si256(block), places), _mm256_set1_epi32(1)) != 0;
  } else if constexpr (kLayout == InlineLayout::kSectored) {
    // A byte shuffle gives each word its position. Indices with the top bit set give zero.
    static constexpr auto kPicks = [] {
      std::array<uint64_t, 8> picks = {};
      for (size_t i = 0; i < 8; ++i) picks[i] = 0x8080808080808000 | kSectorBytes[i];
      return picks;
    }();
    const auto* picks = reinterpret_cast<const __m256i*>(kPicks.data());
    const __m256i seed = _mm256_set1_epi64x(static_cast<int64_t>(Spread(hash) & 0x3F3F3F3F3F3F3F3F));
    const __m256i low =
        _mm256_srlv_epi64(_mm256_load_si256(block), _mm256_shuffle_epi8(seed, _mm256_loadu_si256(picks)));
    const __m256i high = _mm256_srlv_epi64(_mm256_load_si256(block + 1),
                                           _mm256_shuffle_epi8(seed, _mm256_loadu_si256(picks + 1)));
    return _mm256_testc_si256(_mm256_and_si256(low, high), _mm256_set1_epi64x(1)) != 0;
  } else {
    if (blocks.k > 8) [[unlikely]]
      return InlineHolds<kLayout>(blocks, hash);
    // One shuffle fetches each position's byte of the word, and another its bit in that byte.
    const __m128i positions = _mm_cvtsi64_si128(static_cast<int64_t>(Spread(hash)));
    const __m128i sevens = _mm_set1_epi8(7);
    const __m128i word = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(block));
    const __m128i bytes = _mm_shuffle_epi8(word, _mm_and_si128(_mm_srli_epi64(positions, 3), sevens));
    const __m128i bits = _mm_shuffle_epi8(_mm_set_epi8(0, 0, 0, 0, 0, 0, 0, 0, -128, 64, 32, 16, 8, 4, 2, 1),
                                          _mm_and_si128(positions, sevens));
    return static_cast<uint64_t>(_mm_cvtsi128_si64(_mm_andnot_si128(bytes, bits))) << (64 - 8 * blocks.k) ==
           0;
  }
}
#endif

}  // namespace linebench::formats
