// The test of a 64-bit block, across keys: each lane holds a key's block, and each of its bytes a position.
#if defined(LB_KERNELS_WORD_TEST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_WORD_TEST_INL_H_
#undef LB_KERNELS_WORD_TEST_INL_H_
#else
#define LB_KERNELS_WORD_TEST_INL_H_
#endif

#include "kernels/one_block-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
using D8 = hn::Repartition<uint8_t, D64>;
using V8 = hn::Vec<D8>;

// For each byte of `positions`, whose low six bits count: the bit that it names within its byte...
HWY_INLINE V8 BitsInBytes(V64 positions) {
  return hn::TableLookupBytes(hn::BitCast(D8(), Splat(0x8040201008040201)),
                              hn::BitCast(D8(), hn::And(positions, Splat(0x0707070707070707))));
}

// ...and that byte's place within 16, of which `upper` has 8 in the bytes that mean the second word.
HWY_INLINE V8 BytesInPairs(V64 positions, V64 upper) {
  return hn::BitCast(D8(), hn::OrAnd(upper, hn::ShiftRight<3>(positions), Splat(0x0707070707070707)));
}
#endif

template <Fetch kFetch>
struct WordTest {
  static constexpr int kShift = 3;

  static HWY_INLINE V64 Seeds(V64 hash) { return SpreadLanes(hash); }

  // Bit 0 tells whether the first `count` positions, at most 8, are all set.
  static HWY_INLINE uint64_t AllSet(uint64_t word, uint64_t positions, uint32_t count) {
    uint64_t all = 1;
    LB_UNROLL_GROUP
    for (uint32_t i = 0; i < 8; ++i) {
      all &= word >> ((positions >> (8 * i)) & 63);
      if (i + 1 == count) break;
    }
    return all;
  }

  static HWY_INLINE bool HoldsSeed(uint64_t word, uint64_t seed, uint32_t k) {
    uint64_t all = AllSet(word, seed, k);
    if (HWY_UNLIKELY(k > 8)) all &= AllSet(word, Mix(seed), k - 8);
    return all != 0;
  }

  static HWY_INLINE bool Holds(const BlocksView& view, const uint8_t* block, uint64_t hash) {
    const auto word = Untraced{}.Read<uint64_t>(0, block);
#if LB_AVX512 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
    // Even one key's positions are tested sooner as a vector's bytes than one by one.
    if (HWY_LIKELY(view.k <= 8)) {
      const __m128i positions = _mm_cvtsi64_si128(Spread(hash));
#if HWY_TARGET == HWY_AVX3_DL
      const __m128i missing = _mm_andnot_si128(_mm_multishift_epi64_epi8(positions, _mm_cvtsi64_si128(word)),
                                               _mm_cvtsi64_si128(0x0101010101010101));
#else
      const __m128i sevens = _mm_cvtsi64_si128(0x0707070707070707);
      const __m128i bytes =
          _mm_shuffle_epi8(_mm_cvtsi64_si128(word), _mm_and_si128(_mm_srli_epi64(positions, 3), sevens));
      const __m128i missing = _mm_andnot_si128(
          bytes, _mm_shuffle_epi8(_mm_cvtsi64_si128(0x8040201008040201), _mm_and_si128(positions, sevens)));
#endif
      return static_cast<uint64_t>(_mm_cvtsi128_si64(missing)) << (64 - 8 * view.k) == 0;
    }
#endif
    return HoldsSeed(word, Spread(hash), view.k);
  }

#if HWY_TARGET != HWY_SCALAR
  // Not zero in the lanes where one of the first `count` positions, at most 8, is clear.
  static HWY_INLINE V64 Missing(V64 words, V64 positions, uint32_t count) {
    const uint64_t used = ~uint64_t{0} >> (64 - 8 * std::min(count, 8U));
#if HWY_TARGET == HWY_AVX3_DL
    return hn::AndNot(V64{_mm512_multishift_epi64_epi8(positions.raw, words.raw)},
                      Splat(used & 0x0101010101010101));
#else
    const V64 upper = hn::OddEven(Splat(0x0808080808080808), Splat(0));
    const V8 bytes = hn::TableLookupBytes(hn::BitCast(D8(), words), BytesInPairs(positions, upper));
    return hn::And(hn::BitCast(D64(), hn::AndNot(bytes, BitsInBytes(positions))), Splat(used));
#endif
  }

  template <bool kOverEight, class A>
  static HWY_INLINE V64 MissingAt(const BlocksView& view, const BlockSlot& slot, const A& access,
                                  size_t key) {
    access.SpreadPrefetches(key, hn::Lanes(D64()));
    const V64 words = access.template Words<kFetch>(key, view.data, slot.offset);
    const V64 seeds = hn::Load(D64(), slot.seed + key);
    const V64 missing = Missing(words, seeds, view.k);
    return kOverEight ? hn::Or(missing, Missing(words, MixLanes(seeds), view.k - 8)) : missing;
  }

  template <bool kOverEight, class A>
  static HWY_INLINE void AnswerLanes(const BlocksView& view, const BlockSlot& slot, const A& access,
                                     uint8_t* answers) {
#if HWY_TARGET == HWY_AVX2
    // Saturating packs keep what was not zero from becoming zero, and leave the keys in pairs.
    __m256i four[4];
    for (size_t i = 0; i < 4; ++i) four[i] = MissingAt<kOverEight>(view, slot, access, 4 * i).raw;
    const __m256i packed =
        _mm256_packs_epi32(_mm256_packs_epi32(four[0], four[1]), _mm256_packs_epi32(four[2], four[3]));
    const __m128i bytes =
        _mm_packs_epi16(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1));
    const __m128i any =
        _mm_shuffle_epi8(bytes, _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(answers),
                     _mm_abs_epi8(_mm_cmpeq_epi8(any, _mm_setzero_si128())));
#elif HWY_TARGET == HWY_SSE4
    __m128i four[4];
    LB_UNROLL_GROUP
    for (size_t i = 0; i < 4; ++i) {
      const __m128i low = MissingAt<kOverEight>(view, slot, access, 4 * i).raw;
      four[i] = _mm_packs_epi16(low, MissingAt<kOverEight>(view, slot, access, 4 * i + 2).raw);
    }
    const __m128i any = _mm_packs_epi16(_mm_packs_epi16(four[0], four[1]), _mm_packs_epi16(four[2], four[3]));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(answers),
                     _mm_abs_epi8(_mm_cmpeq_epi8(any, _mm_setzero_si128())));
#elif LB_AVX512
    const __m512i low = MissingAt<kOverEight>(view, slot, access, 0).raw;
    const __m512i high = MissingAt<kOverEight>(view, slot, access, 8).raw;
    StoreAnswers(_mm512_kunpackb(_mm512_testn_epi64_mask(high, high), _mm512_testn_epi64_mask(low, low)),
                 answers);
#else
    uint32_t yes = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      yes |= MaskBits(D64(), hn::Eq(MissingAt<kOverEight>(view, slot, access, i), Splat(0))) << i;
    }
    StoreAnswers(yes, answers);
#endif
  }
#endif

  template <class A>
  static HWY_INLINE void Answer(const BlocksView& view, const BlockSlot& slot, const A& access,
                                uint8_t* answers) {
#if HWY_TARGET == HWY_SCALAR
    for (size_t i = 0; i < kGroup; ++i) {
      access.SpreadPrefetches(i);
      answers[i] =
          HoldsSeed(access.template Read<uint64_t>(i, view.data + slot.offset[i]), slot.seed[i], view.k);
    }
#else
    if (HWY_LIKELY(view.k <= 8)) return AnswerLanes<false>(view, slot, access, answers);
    AnswerLanes<true>(view, slot, access, answers);
#endif
  }

  template <class A>
  static HWY_INLINE void Insert(const BlocksView& view, const BlockSlot& slot, const A& access) {
    alignas(kLineBytes) uint64_t masks[kGroup];
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      access.SpreadPrefetches(i, hn::Lanes(D64()));
      const V64 seeds = hn::Load(D64(), slot.seed + i);
      V64 positions = seeds;
      V64 mask = Splat(0);
      for (uint32_t bit = 0; bit < view.k; ++bit) {
        if (bit == 8) positions = MixLanes(seeds);
        mask = hn::Or(mask, hn::Shl(Splat(1), hn::And(positions, Splat(63))));
        positions = hn::ShiftRight<8>(positions);
      }
      hn::Store(mask, D64(), masks + i);
    }
    const uint64_t* stored = Untraced::FromMemory(masks);
    for (size_t i = 0; i < kGroup; ++i) *reinterpret_cast<uint64_t*>(view.data + slot.offset[i]) |= stored[i];
  }
};

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
