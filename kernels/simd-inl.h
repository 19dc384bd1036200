// Vector steps that all kernels share. A vector holds one key in each 64-bit lane.
#if defined(LB_KERNELS_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_SIMD_INL_H_
#undef LB_KERNELS_SIMD_INL_H_
#else
#define LB_KERNELS_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "kernels/dispatch.h"
#include "kernels/hash.h"

// Kernels stand between these two in place of Highway's pair, which would deny `scalar` its POPCNT.
#undef LB_BEFORE_KERNELS
#undef LB_AFTER_KERNELS
#if HWY_TARGET == HWY_SCALAR && HWY_ARCH_X86
#define LB_BEFORE_KERNELS() HWY_PUSH_ATTRIBUTES("popcnt") static_assert(true)
#define LB_AFTER_KERNELS() HWY_POP_ATTRIBUTES static_assert(true)
#else
#define LB_BEFORE_KERNELS() HWY_BEFORE_NAMESPACE()
#define LB_AFTER_KERNELS() HWY_AFTER_NAMESPACE()
#endif

#undef LB_AVX512
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
#define LB_AVX512 1
#else
#define LB_AVX512 0
#endif
#define LB_AVX2_OR_512 (LB_AVX512 || HWY_TARGET == HWY_AVX2)

#if HWY_COMPILER_CLANG
#define LB_UNOPTIMISED
#else
#define LB_UNOPTIMISED [[gnu::optimize("Og")]]
#endif

// For short loops over a group, whose branch would cost as much as their work.
#define LB_UNROLL_GROUP _Pragma("GCC unroll 16")
// For loops off the main path, which every kernel has and none should grow by.
#define LB_KEEP_LOOP _Pragma("GCC unroll 1")

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls)

inline constexpr Isa kIsa = HWY_TARGET == HWY_SSE4      ? Isa::kSse4
                            : HWY_TARGET == HWY_AVX2    ? Isa::kAvx2
                            : HWY_TARGET == HWY_AVX3    ? Isa::kAvx512
                            : HWY_TARGET == HWY_AVX3_DL ? Isa::kAvx512Vpopcnt
                            : HWY_TARGET == HWY_NEON    ? Isa::kNeon
                            : HWY_TARGET == HWY_SVE     ? Isa::kSve
                            : HWY_TARGET == HWY_SVE2    ? Isa::kSve2
                                                        : Isa::kScalar;

// Keys pass through a kernel in groups of this many.
inline constexpr size_t kGroup = 16;

using D64 = hn::CappedTag<uint64_t, 8>;
using V64 = hn::Vec<D64>;
using M64 = hn::Mask<D64>;

HWY_INLINE V64 Splat(uint64_t x) { return hn::Set(D64(), x); }

// Lane i is `first` + i. Highway 1.0.3's Iota fills an array on the stack at each call, a lane at a time.
template <class D>
HWY_INLINE hn::Vec<D> Ascending(D d, size_t first = 0) {
  using Lane = hn::TFromD<D>;
  alignas(kLineBytes) static constexpr auto kLanes = [] {
    std::array<Lane, hn::MaxLanes(D())> lanes = {};
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = i;
    return lanes;
  }();
  return hn::Add(hn::Load(d, kLanes.data()), hn::Set(d, static_cast<Lane>(first)));
}

// A Splat that stays in memory. In a long loop g++ would make it afresh each time from a general register,
// on a port that kernels are short of, where this costs only a load.
class StoredSplat {
 public:
  HWY_INLINE explicit StoredSplat(uint64_t x) {
    hn::Store(Splat(x), D64(), lanes_);
    asm("" : "+m"(lanes_));
  }
  HWY_INLINE V64 operator*() const { return hn::Load(D64(), lanes_); }

 private:
  alignas(kLineBytes) uint64_t lanes_[hn::MaxLanes(D64())];
};

// A constant that the compiler must read from memory, as an operand. Out of cache, as many single lookups
// overlap as fit in the reorder buffer, where g++ would spend two or three entries to build each vector.
template <auto kValue>
static HWY_INLINE const auto& InMemory() {
  alignas(sizeof(kValue)) static auto value = kValue;
  asm("" : "+m"(value));
  return value;
}

// The 64-bit product of each pair of lanes' low halves.
HWY_INLINE V64 MulLow32(V64 a, V64 b) {
#if HWY_TARGET == HWY_SCALAR
  return Splat(Low32(a.raw) * Low32(b.raw));
#else
  const hn::Repartition<uint32_t, D64> d32;
  return hn::MulEven(hn::BitCast(d32, a), hn::BitCast(d32, b));
#endif
}

HWY_INLINE V64 SwapHalves(V64 x) {
#if HWY_TARGET == HWY_SCALAR
  return Splat(std::rotl(x.raw, 32));
#else
  return hn::BitCast(D64(), hn::Shuffle2301(hn::BitCast(hn::Repartition<uint32_t, D64>(), x)));
#endif
}

HWY_INLINE V64 MixRoundLanes(V64 x, size_t round) {
  return hn::Xor(x, MulLow32(x, Splat(kMixFactors[round])));
}

HWY_INLINE V64 MixLanes(V64 x) {
  x = SwapHalves(MixRoundLanes(x, 0));
  x = SwapHalves(MixRoundLanes(MixRoundLanes(x, 1), 2));
  return MixRoundLanes(x, 3);
}

HWY_INLINE uint64_t FoldOne(uint64_t key) {
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  // g++ copies the halves of each 128-bit product about.
  for (int round = 0; round < 2; ++round) {
    uint64_t high = 0;
    asm("mulx %0, %0, %1" : "+r"(key), "=r"(high) : "d"(kFoldFactor));
    key ^= high;
  }
  return key;
#else
  return Fold(key);
#endif
}

HWY_INLINE const uint64_t* FoldKeys(const uint64_t* keys, size_t count, uint64_t* hashes) {
  LB_KEEP_LOOP
  for (size_t i = 0; i < count; ++i) hashes[i] = FoldOne(keys[i]);
  return hashes;
}

// HashOf a vector of keys.
HWY_INLINE V64 HashLanes(const uint64_t* keys, KeyForm form) {
  if (form == KeyForm::kRaw) return MixLanes(hn::LoadU(D64(), keys));
  uint64_t folded[hn::MaxLanes(D64())];
  if (form == KeyForm::kFolded) keys = FoldKeys(keys, hn::Lanes(D64()), folded);
  return hn::LoadU(D64(), keys);
}

HWY_INLINE V64 SecondBlocks(V64 hash, V64 blocks) { return hn::ShiftRight<32>(MulLow32(hash, blocks)); }
HWY_INLINE V64 FirstBlocks(V64 hash, V64 blocks) { return SecondBlocks(SwapHalves(hash), blocks); }

HWY_INLINE V64 SpreadLanes(V64 hash) {
  return hn::Xor(MulLow32(hash, Splat(kSpreadFactors[0])),
                 MulLow32(SwapHalves(hash), Splat(kSpreadFactors[1])));
}

// a < b for lanes below 2^63, where the signed comparison, which AVX2 has, is right.
HWY_INLINE M64 Below(V64 a, V64 b) {
  const hn::RebindToSigned<D64> di;
  return hn::RebindMask(D64(), hn::Lt(hn::BitCast(di, a), hn::BitCast(di, b)));
}

#if LB_AVX512
// Every mask register that is widened to an integer must pass through here. Otherwise g++ 12 merges the
// widening into the comparison, and if it then spills the result it stores the narrow mask and loads the wide
// integer.
template <class Bits>
HWY_INLINE Bits InMaskRegister(Bits mask) {
  asm("" : "+k"(mask));
  return mask;
}
#endif

// Bit i is lane i, for up to 32 lanes.
template <class D>
HWY_INLINE uint32_t MaskBits(D d, hn::Mask<D> mask) {
#if LB_AVX512
  mask.raw = InMaskRegister(mask.raw);
#endif
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  uint32_t bits = 0;
  std::memcpy(&bits, bytes, (hn::MaxLanes(d) + 7) / 8);
  return bits;
}

// Writes a group's answers: byte i is bit i of `bits`.
HWY_INLINE void StoreAnswers(uint32_t bits, uint8_t* answers) {
#if LB_AVX512
  _mm_storeu_si128(reinterpret_cast<__m128i*>(answers), _mm_maskz_mov_epi8(bits, _mm_set1_epi8(1)));
#else
  for (size_t i = 0; i < kGroup; i += 4) {
    const uint32_t four = (((bits >> i) & 15) * 0x204081) & 0x01010101;
    std::memcpy(answers + i, &four, 4);
  }
#endif
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
