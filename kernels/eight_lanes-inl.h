// Steps for x86 tests that give each key eight 32-bit lanes. An AVX2 vector holds key i, and an AVX-512
// vector keys i and i + 8.
#if defined(LB_KERNELS_EIGHT_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_EIGHT_LANES_INL_H_
#undef LB_KERNELS_EIGHT_LANES_INL_H_
#else
#define LB_KERNELS_EIGHT_LANES_INL_H_
#endif

#include "kernels/one_block-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

#if LB_AVX2_OR_512

using D32 = hn::Repartition<uint32_t, D64>;
using V32 = hn::Vec<D32>;

HWY_INLINE V32 SeedInLanes(const BlockSlot& slot, size_t key) {
  // As floats, which compilers broadcast straight from memory.
  const float seed = Untraced{}.Read<float>(0, slot.seed + key);
#if LB_AVX512
  const __m512 other = _mm512_set1_ps(Untraced{}.Read<float>(0, slot.seed + key + 8));
  return V32{_mm512_castps_si512(_mm512_mask_mov_ps(_mm512_set1_ps(seed), 0xFF00, other))};
#else
  return V32{_mm256_castps_si256(_mm256_set1_ps(seed))};
#endif
}

HWY_INLINE V32 RepeatEight(const uint32_t* values) {
  const auto eight = hn::LoadU(hn::Full256<uint32_t>(), values);
#if LB_AVX512
  return hn::Combine(D32(), eight, eight);
#else
  return eight;
#endif
}

// A saturating pack halves its inputs and keeps what was not zero from becoming zero.
template <size_t kCount, class Missing>
HWY_INLINE V32 Packed(const Missing& missing, size_t first) {
  if constexpr (kCount == 1) {
    return missing(first);
  } else {
    const V32 low = Packed<kCount / 2>(missing, first);
    const V32 high = Packed<kCount / 2>(missing, first + kCount / 2);
#if LB_AVX512
    return V32{_mm512_packs_epi32(low.raw, high.raw)};
#else
    return V32{kCount == 16 ? _mm256_packs_epi16(low.raw, high.raw) : _mm256_packs_epi32(low.raw, high.raw)};
#endif
  }
}

// Answers yes for key i if byte i of both halves is zero, and returns a bit for each yes.
HWY_INLINE uint32_t AnswerPacked(__m256i packed, uint8_t* answers) {
  const __m128i any = _mm_or_si128(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1));
  const __m128i yes = _mm_cmpeq_epi8(any, _mm_setzero_si128());
  _mm_storeu_si128(reinterpret_cast<__m128i*>(answers), _mm_abs_epi8(yes));
  return _mm_movemask_epi8(yes);
}

// Answers yes for the keys whose lanes of `missing(key)` are all zero, and returns a bit for each yes.
template <class Missing>
HWY_INLINE uint32_t AnswerFromLanes(const Missing& missing, uint8_t* answers) {
#if LB_AVX512
  const __m512i packed = Packed<8>(missing, 0).raw;
  const __m512i halves = _mm512_shuffle_i32x4(packed, packed, _MM_SHUFFLE(3, 1, 2, 0));
  const __m256i any = _mm256_or_si256(_mm512_castsi512_si256(halves), _mm512_extracti64x4_epi64(halves, 1));
  const uint32_t yes = _mm256_testn_epi16_mask(any, any);
  StoreAnswers(yes, answers);
  return yes;
#else
  return AnswerPacked(Packed<16>(missing, 0).raw, answers);
#endif
}

#endif  // LB_AVX2_OR_512

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
