// The vector twin of reseed.h.
#if defined(LB_KERNELS_RESEED_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_RESEED_INL_H_
#undef LB_KERNELS_RESEED_INL_H_
#else
#define LB_KERNELS_RESEED_INL_H_
#endif

#include "kernels/one_block-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

HWY_INLINE V64 ReseedLanes(V64 hash, uint32_t seed) { return hn::Xor(hash, MulLow32(hash, Splat(seed))); }

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
