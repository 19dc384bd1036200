// The vector quotient filter's steps, which the prefix filter also takes for its spare.
#if defined(LB_KERNELS_VECTOR_QUOTIENT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_VECTOR_QUOTIENT_INL_H_
#undef LB_KERNELS_VECTOR_QUOTIENT_INL_H_
#else
#define LB_KERNELS_VECTOR_QUOTIENT_INL_H_
#endif

#include "kernels/cuckoo-inl.h"
#include "kernels/pocket-inl.h"
#include "kernels/vector_quotient.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// With `kInLanes`, every block's first match is checked in a vector lane. Without, only the blocks that have
// a match are checked, one at a time: for absent keys, one in six at most.
template <class P, bool kInLanes = false>
struct PairSteps {
  using In = PocketSteps<P>;

  struct Slot {
    uint64_t offset[2 * kGroup];  // the first blocks, then the second
    uint64_t fingerprint[kGroup];
    uint64_t pattern[kGroup];
    uint64_t matches[2 * kGroup];
  };

  BlockPairs<P> view;

  template <class H>
  HWY_INLINE void Address(H hashes, Slot& slot) const {
    const D64 d;
    const V64 blocks = Splat(view.blocks);
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = hashes(i);
      const V64 fingerprint = SecondBlocks(hash, Splat(P::kFingerprints));
      const V64 first = FirstBlocks(hash, blocks);
      hn::Store(hn::ShiftLeft<6>(first), d, slot.offset + i);
      hn::Store(hn::ShiftLeft<6>(CuckooOtherBuckets(first, fingerprint, blocks)), d,
                slot.offset + kGroup + i);
      hn::Store(fingerprint, d, slot.fingerprint + i);
      hn::Store(In::Patterns(fingerprint), d, slot.pattern + i);
    }
  }

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    Address(hashes, slot);
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    access.PrefetchGroup(view.data, slot.offset);
    access.PrefetchGroup(view.data, slot.offset + kGroup);
  }

  // All blocks are searched for the remainder, without a branch. This is a step of its own, so that Answer's
  // vector loads do not wait for its stores.
  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    const Slot& stored = *access.FromMemory(&slot);
    LB_UNROLL_GROUP
    for (size_t key = 0; key < kGroup; ++key) {
      const auto pattern = Untraced{}.Read<uint32_t>(0, stored.pattern + key);
      for (size_t block = key; block < 2 * kGroup; block += kGroup) {
        slot.matches[block] = In::Matches(access, key, view.data + stored.offset[block], pattern);
      }
    }
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    uint32_t found = 0;
    uint32_t settled = 0;
    LB_UNROLL_GROUP
    for (size_t block = 0; block < 2 * kGroup; block += hn::Lanes(d)) {
      const V64 matches = hn::Load(d, slot.matches + block);
      if constexpr (kInLanes) {
        const size_t key = block % kGroup;
        const uint64_t* offsets = slot.offset + (block - key);
        const V64 high = In::template Words<Fetch::kGather>(access, key, view.data, offsets);
        const V64 low =
            In::kTwoWords ? In::template Words<Fetch::kGather>(access, key, view.data, offsets, 1) : high;
        const M64 first = In::FirstBelongs(low, high, matches, hn::Load(d, slot.fingerprint + key));
        found |= MaskBits(d, first) << block;
        settled |= MaskBits(d, hn::Or(first, In::AtMostOne(matches))) << block;
      } else {
        settled |= MaskBits(d, hn::Eq(matches, Splat(0))) << block;
      }
    }
    if (settled != ~0U) found |= FoundAmong(~settled, view.data, slot, access);
    StoreAnswers(found | found >> kGroup, answers);
  }

  // Without a branch between the blocks, so that their misses overlap.
  static HWY_INLINE bool One(const BlockPairs<P>& view, uint64_t hash) {
    const bool in_first = In::Holds(view.First(hash), P::Fingerprint(hash));
    const bool in_second = In::Holds(view.Second(hash), P::Fingerprint(hash));
    return in_first || in_second;
  }

  // False if both are full.
  static HWY_INLINE bool Add(uint8_t* first, uint8_t* second, uint32_t fingerprint) {
    uint8_t* block = first;
    if (const uint32_t held = P::Ones(P::HeaderOf(first)); held >= BlockPairs<P>::kShortcut) {
      const uint32_t other = P::Ones(P::HeaderOf(second));
      if (HWY_UNLIKELY(std::min(held, other) == P::kSlots)) return false;
      block += (second - first) & -static_cast<ptrdiff_t>(other < held);
    }
    P::SetHeader(block, In::Add(block, P::HeaderOf(block), fingerprint));
    return true;
  }

 private:
  template <class A>
  static HWY_INLINE uint32_t FoundAmong(uint32_t blocks, const uint8_t* data, const Slot& slot,
                                        const A& access) {
    const Slot& stored = *access.FromMemory(&slot);
    uint32_t found = 0;
    do {
      const size_t block = __builtin_ctz(blocks);
      const uint8_t* pocket = access.At(block % kGroup, data + stored.offset[block], kLineBytes);
      found |= In::AnyBelongs(pocket, stored.matches[block],
                              stored.fingerprint[block % kGroup] >> P::kRemainderBits)
               << block;
    } while ((blocks &= blocks - 1) != 0);
    return found;
  }
};

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
