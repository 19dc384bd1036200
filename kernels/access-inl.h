// The only way in which a kernel touches its filter. The timed and the traced kernel are one source
// under two policies, so the trace cannot drift from what is timed. `key` counts from the group's start.
#if defined(LB_KERNELS_ACCESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_ACCESS_INL_H_
#undef LB_KERNELS_ACCESS_INL_H_
#else
#define LB_KERNELS_ACCESS_INL_H_
#endif

#include "kernels/simd-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// How a word for each lane is fetched. Which is faster depends on the vendor and the microcode.
enum class Fetch { kLoads, kGather };

// Out of line, since a branch at each load of the traced kernels would add much to the time that they take to
// compile.
static HWY_NOINLINE HWY_MAYBE_UNUSED void TraceLoad(LoadSink* sink, size_t key, size_t count,
                                                    const void* address, size_t bytes) {
  if (key < count) sink->Touch(key, address, bytes);
}

template <bool kTraced>
struct Access {
  Prefetch::Into into = Prefetch::kOff;
  LoadSink* sink = nullptr;
  size_t first = 0;  // the group's place in the batch
  size_t count = 0;  // the batch's length: the last group is padded, and padding is not traced

  // Declares a load of `bytes` and hands the address back, for loads that the members below do not cover.
  template <class T = uint8_t>
  HWY_INLINE const T* At(size_t key, const void* address, size_t bytes) const {
    if constexpr (kTraced) TraceLoad(sink, first + key, count, address, bytes);
    return static_cast<const T*>(address);
  }

  template <class T>
  HWY_INLINE T Read(size_t key, const void* address) const {
    T value;
    std::memcpy(&value, At(key, address, sizeof(T)), sizeof(T));
    return value;
  }

  template <class D>
  HWY_INLINE hn::Vec<D> Load(D d, size_t key, const void* address) const {
    return hn::LoadU(d, At<hn::TFromD<D>>(key, address, hn::Lanes(d) * sizeof(hn::TFromD<D>)));
  }

  // The eight bytes at base + offsets[key + lane], for each lane.
  template <Fetch kFetch>
  HWY_INLINE V64 Words(size_t key, const uint8_t* base, const uint64_t* offsets) const {
    const D64 d;
    offsets += key;
    for (size_t i = 0; kTraced && i < hn::Lanes(d); ++i) At(key + i, base + offsets[i], 8);
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
    if constexpr (kFetch == Fetch::kLoads) {
      const auto low = Four(base, offsets);
#if LB_AVX512
      return V64{_mm512_inserti64x4(_mm512_castsi256_si512(low), Four(base, offsets + 4), 1)};
#else
      return V64{low};
#endif
    }
#elif HWY_TARGET == HWY_SSE4
    offsets = FromMemory(offsets);
    const __m128 low = _mm_castsi128_ps(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(base + offsets[0])));
    return V64{_mm_castps_si128(_mm_loadh_pi(low, reinterpret_cast<const __m64*>(base + offsets[1])))};
#endif
    return hn::GatherOffset(d, reinterpret_cast<const uint64_t*>(base),
                            hn::BitCast(hn::RebindToSigned<D64>(), hn::Load(d, offsets)));
  }

  HWY_INLINE void PrefetchOne(size_t key, const void* address) const {
    if (into == Prefetch::kOff) return;
    At(key, address, 1);
    if (into == Prefetch::kL1) __builtin_prefetch(address, 0, 3);
    if (into == Prefetch::kL2) __builtin_prefetch(address, 0, 2);
    if (into == Prefetch::kNonTemporal) __builtin_prefetch(address, 0, 0);
  }

  // Prefetches base + offsets[key] for the group or a part of it, if the batch asks for prefetches.
  template <class Offset>
  HWY_INLINE void PrefetchGroup(const uint8_t* base, const Offset* offsets, size_t key = 0,
                                size_t keys = kGroup) const {
    if constexpr (kTraced) {
      LB_KEEP_LOOP
      for (size_t i = key; i < key + keys; ++i) PrefetchOne(i, base + offsets[i]);
      return;
    }
    if (into == Prefetch::kL1) return PrefetchWith<3>(base, offsets, key, keys);
    if (into == Prefetch::kOff) return;
    into == Prefetch::kL2 ? PrefetchWith<2>(base, offsets, key, keys)
                          : PrefetchWith<0>(base, offsets, key, keys);
  }

  // See Spreading.
  HWY_INLINE void SpreadPrefetches(size_t /*key*/, size_t /*keys*/ = 1) const {}
  HWY_INLINE void EndSpreading() {}

  // Hides where a pointer came from. Otherwise the compiler replaces scalar loads of a vector that was
  // just stored with lane extractions, which take the vector unit's time. It also keeps a sum from being
  // worked out again for each use.
  template <class T>
  static HWY_INLINE T* FromMemory(T* pointer) {
    asm("" : "+r"(pointer));
    return pointer;
  }

 private:
  template <int kLocality, class Offset>
  HWY_INLINE void PrefetchWith(const uint8_t* base, const Offset* offsets, size_t key, size_t keys) const {
    // As FromMemory, but unlike for each hint, or g++ would load a whole group's offsets before it chose.
    asm("" : "+r"(offsets) : "i"(kLocality));
    LB_UNROLL_GROUP
    for (size_t i = key; i < key + keys; ++i) {
#if HWY_ARCH_X86
      // The built-in would add the two parts of the address in an instruction of their own.
      const auto offset = uint64_t{offsets[i]};
      if constexpr (kLocality == 3) asm volatile("prefetcht0 (%0,%1)" : : "r"(base), "r"(offset));
      if constexpr (kLocality == 2) asm volatile("prefetcht1 (%0,%1)" : : "r"(base), "r"(offset));
      if constexpr (kLocality == 0) asm volatile("prefetchnta (%0,%1)" : : "r"(base), "r"(offset));
#else
      __builtin_prefetch(base + offsets[i], 0, kLocality);
#endif
    }
  }

#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  // Broadcasts from memory need only a load port, and blends run on any vector port.
  static HWY_INLINE __m256i Four(const uint8_t* base, const uint64_t* offsets) {
    offsets = FromMemory(offsets);
    __m256i words[4];
    for (size_t i = 0; i < 4; ++i) {
      int64_t word = 0;
      std::memcpy(&word, base + offsets[i], 8);
      words[i] = _mm256_set1_epi64x(word);
    }
    return _mm256_blend_epi32(_mm256_blend_epi32(words[0], words[1], 0x0C),
                              _mm256_blend_epi32(words[2], words[3], 0xC0), 0xF0);
  }
#endif
};

using Untraced = Access<false>;

// Prefetches a later group, a quarter at a time, while this one is tested. In one burst the prefetches would
// stall the core on its miss buffers, which would then stand idle during the test.
template <bool kTraced>
struct Spreading : Access<kTraced> {
  Access<kTraced> later;
  const uint8_t* base;
  const uint64_t* offsets;

  // A test calls this once for each of its keys, or runs of keys, as it comes to them.
  HWY_INLINE void SpreadPrefetches(size_t key, size_t keys = 1) const {
    constexpr size_t kQuarter = kGroup / 4;
    if (key % kQuarter == 0) later.PrefetchGroup(base, offsets, key, std::max(keys, kQuarter));
  }
  // For a test that goes over its keys again.
  HWY_INLINE void EndSpreading() { later.into = Prefetch::kOff; }
};

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
