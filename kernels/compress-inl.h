// In place of Highway's Compress, whose table g++ 12 copies to the stack on every call in Highway 1.0.3.
#if defined(LB_KERNELS_COMPRESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_COMPRESS_INL_H_
#undef LB_KERNELS_COMPRESS_INL_H_
#else
#define LB_KERNELS_COMPRESS_INL_H_
#endif

#include "kernels/simd-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// Moves the lanes that `keep` marks to the front, in order. The rest are left undefined.
HWY_INLINE V64 KeepLanes(V64 lanes, [[maybe_unused]] M64 keep) {
#if LB_AVX512
  return V64{_mm512_mask_compress_epi64(lanes.raw, keep.raw, lanes.raw)};
#elif HWY_TARGET == HWY_AVX2
  alignas(32) static constexpr auto kOrders = [] {
    std::array<std::array<uint64_t, 4>, 16> orders = {};
    for (size_t bits = 0; bits < 16; ++bits) {
      for (uint64_t lane = 0, kept = 0; lane < 4; ++lane) {
        if ((bits >> lane & 1) != 0) orders[bits][kept++] = (2 * lane + 1) << 32 | 2 * lane;
      }
    }
    return orders;
  }();
  return V64{
      _mm256_permutevar8x32_epi32(lanes.raw, hn::Load(D64(), kOrders[MaskBits(D64(), keep)].data()).raw)};
#elif HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_NEON
  return hn::IfThenElse(keep, lanes, hn::InterleaveUpper(D64(), lanes, lanes));
#else
  return hn::Compress(lanes, keep);
#endif
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
