// The vector twin of cuckoo.h.
#if defined(LB_KERNELS_CUCKOO_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_CUCKOO_INL_H_
#undef LB_KERNELS_CUCKOO_INL_H_
#else
#define LB_KERNELS_CUCKOO_INL_H_
#endif

#include "kernels/cuckoo.h"
#include "kernels/simd-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

HWY_INLINE V64 CuckooPivots(V64 fingerprint, V64 buckets) {
  const V64 scattered = MulLow32(fingerprint, Splat(kCuckooPivotFactor));
  return SecondBlocks(hn::ShiftRight<16>(MulLow32(scattered, scattered)), buckets);
}

HWY_INLINE V64 CuckooOtherBuckets(V64 bucket, V64 fingerprint, V64 buckets) {
  const V64 pivot = CuckooPivots(fingerprint, buckets);
  return hn::Add(hn::Sub(pivot, bucket), hn::And(hn::VecFromMask(D64(), Below(pivot, bucket)), buckets));
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
