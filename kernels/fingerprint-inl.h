// Steps that the cuckoo, fuse and Ribbon kernels share.
#if defined(LB_KERNELS_FINGERPRINT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_FINGERPRINT_INL_H_
#undef LB_KERNELS_FINGERPRINT_INL_H_
#else
#define LB_KERNELS_FINGERPRINT_INL_H_
#endif

#include "kernels/one_block-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

HWY_INLINE V64 ReseedLanes(V64 hash, uint32_t seed) { return hn::Xor(hash, MulLow32(hash, Splat(seed))); }

// The T at base + offsets[key + lane] in the low bits of each lane, with anything above it. It comes from
// an aligned word, since eight bytes read from a T's own address could cross into another line.
template <class T, Fetch kFetch, class A>
HWY_INLINE V64 NarrowWords(const A& access, size_t key, const uint8_t* base, const uint64_t* offsets) {
  if constexpr (kIsa == Isa::kScalar) {
    return Splat(access.template Read<T>(key, base + offsets[key]));
  } else {
    const V64 offset = hn::Load(D64(), offsets + key);
    alignas(kLineBytes) uint64_t aligned[kGroup];
    hn::Store(hn::AndNot(Splat(7), offset), D64(), aligned + key);
    return hn::Shr(access.template Words<kFetch>(key, base, aligned),
                   hn::ShiftLeft<3>(hn::And(offset, Splat(7))));
  }
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
