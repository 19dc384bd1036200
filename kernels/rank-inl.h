// The in-line rank that all split tables share. Here a rank counts from 1, and is 0 for an open block.
#if defined(LB_KERNELS_RANK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_RANK_INL_H_
#undef LB_KERNELS_RANK_INL_H_
#else
#define LB_KERNELS_RANK_INL_H_
#endif

#include "kernels/eights-inl.h"
#include "kernels/threshold_table.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// With about half of the blocks closed, a line's closed bits fill three words.
inline constexpr uint32_t kUsualClosedBits = 192;

// Without a branch on the place, which would be a coin's toss.
HWY_INLINE uint32_t RankOf(const uint8_t* line, uint32_t place, uint32_t per_line) {
  const auto* words = reinterpret_cast<const uint64_t*>(line);
  const uint64_t own = words[place / 64] << (~place % 64);
  uint32_t rank = std::popcount(own);
  rank += std::popcount(words[0]) & -static_cast<uint32_t>(place >= 64);
  rank += std::popcount(words[1]) & -static_cast<uint32_t>(place >= 128);
  for (uint32_t end = kUsualClosedBits; HWY_UNLIKELY(end < per_line); end += 64) {
    rank += std::popcount(words[end / 64 - 1]) & -static_cast<uint32_t>(place >= end);
  }
  return rank & (static_cast<int64_t>(own) >> 63);
}

#if LB_EIGHTS

// `negative` in the lanes where `sign` has its top bit, else `otherwise`.
HWY_INLINE V64 BySign(V64 sign, V64 negative, V64 otherwise) {
#if LB_AVX512
  return V64{_mm512_mask_blend_epi64(_mm512_movepi64_mask(sign.raw), otherwise.raw, negative.raw)};
#else
  return V64{_mm256_castpd_si256(_mm256_blendv_pd(
      _mm256_castsi256_pd(otherwise.raw), _mm256_castsi256_pd(negative.raw), _mm256_castsi256_pd(sign.raw)))};
#endif
}

// Drops the bits of a word that lie past a block's own, `above` being how far the word's top bit is past it.
// On x86 a shift by 64 or more leaves nothing, which is right for a word that lies wholly past it.
HWY_INLINE V64 UpToOwn(V64 words, V64 above) {
#if LB_AVX512
  return V64{_mm512_sllv_epi64(words.raw, _mm512_max_epi32(above.raw, _mm512_setzero_si512()))};
#else
  return V64{_mm256_sllv_epi64(words.raw, _mm256_max_epi32(above.raw, _mm256_setzero_si256()))};
#endif
}

HWY_INLINE V64 CountThree(V64 a, V64 b, V64 c) {
#if HWY_TARGET == HWY_AVX3_DL
  return hn::Add(hn::Add(hn::PopulationCount(a), hn::PopulationCount(b)), hn::PopulationCount(c));
#else
  // A full adder leaves two words to count, and one sum of bytes serves both.
  const hn::Repartition<uint8_t, D64> d8;
  const V64 differ = hn::Xor(a, b);
  const V64 words[2] = {hn::Xor(differ, c), hn::OrAnd(hn::And(a, b), differ, c)};
  alignas(16) static constexpr uint8_t kCounts[2][16] = {{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4},
                                                         {0, 2, 2, 4, 2, 4, 4, 6, 2, 4, 4, 6, 4, 6, 6, 8}};
  auto sums = hn::Zero(d8);
  for (size_t i = 0; i < 2; ++i) {
    const auto counts = hn::LoadDup128(d8, kCounts[i]);
    const auto low = hn::BitCast(d8, hn::And(words[i], Splat(0x0F0F0F0F0F0F0F0F)));
    const auto high = hn::BitCast(d8, hn::And(hn::ShiftRight<4>(words[i]), Splat(0x0F0F0F0F0F0F0F0F)));
    sums = hn::Add(sums, hn::Add(hn::TableLookupBytes(counts, low), hn::TableLookupBytes(counts, high)));
  }
  return hn::SumsOf8(sums);
#endif
}

// The first three words of each lane's line.
template <Fetch kFetch, class A>
HWY_INLINE void LoadThree(const uint8_t* lines, const uint64_t* offsets, const A& access, size_t key,
                          V64* words) {
  if constexpr (kFetch == Fetch::kGather) {
    for (size_t i = 0; i < 3; ++i) words[i] = access.template Words<kFetch>(key, lines + 8 * i, offsets);
    return;
  }
  // Whole vectors, each from two keys' lines, and then a transposition.
  const hn::Half<D64> half;
  offsets = A::FromMemory(offsets);
  V64 pairs[4];
  for (size_t i = 0; i < 4; ++i) {
    const size_t first = key + i % 2 + (LB_AVX512 ? i / 2 * 4 : 0);
    const uint8_t* start = lines + (LB_AVX512 ? 0 : i / 2 * 16);
    pairs[i] = hn::Combine(D64(), access.Load(half, first + 2, start + offsets[first + 2]),
                           access.Load(half, first, start + offsets[first]));
  }
  words[0] = hn::InterleaveLower(D64(), pairs[0], pairs[1]);
  words[1] = hn::InterleaveUpper(D64(), pairs[0], pairs[1]);
  words[2] = hn::InterleaveLower(D64(), pairs[2], pairs[3]);
#if LB_AVX512
  const __m512i low = words[0].raw;
  words[0] = V64{_mm512_shuffle_i64x2(low, words[2].raw, 0x88)};
  words[1] =
      V64{_mm512_shuffle_i64x2(words[1].raw, hn::InterleaveUpper(D64(), pairs[2], pairs[3]).raw, 0x88)};
  words[2] = V64{_mm512_shuffle_i64x2(low, words[2].raw, 0xDD)};
#endif
}

// RankOf for the keys from `key` on, whose lines are at `offsets`.
template <Fetch kFetch, class A>
HWY_INLINE V64 Ranks(const TableView& table, const uint64_t* offsets, V64 places, const A& access,
                     size_t key) {
  V64 words[3];
  V64 above[3];
  LoadThree<kFetch>(table.lines, offsets, access, key, words);
  for (size_t i = 0; i < 3; ++i) {
    above[i] = hn::Sub(Splat(64 * i + 63), places);
    words[i] = UpToOwn(words[i], above[i]);
  }
  V64 ranks = CountThree(words[0], words[1], words[2]);
  V64 own = BySign(above[1], words[2], BySign(above[0], words[1], words[0]));
  for (uint32_t start = kUsualClosedBits; HWY_UNLIKELY(start < table.per_line); start += 64) {
    const V64 word = UpToOwn(access.template Words<kFetch>(key, table.lines + start / 8, offsets),
                             hn::Sub(Splat(start + 63), places));
    ranks = hn::Add(ranks, hn::PopulationCount(word));
    own = BySign(hn::Sub(Splat(start - 1), places), word, own);
  }
  return BySign(own, ranks, Splat(0));
}

#endif  // LB_EIGHTS

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
