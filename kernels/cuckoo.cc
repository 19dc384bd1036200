#include "kernels/cuckoo.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cuckoo.cc"
#include <hwy/foreach_target.h>

#include "kernels/cuckoo-inl.h"
#include "kernels/edit-inl.h"
#include "kernels/one_block-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::cuckoo {
namespace {

// What lookups, inserts and deletes share.
template <uint32_t kBits>
struct Buckets {
  static constexpr uint64_t kBytes = kBits * kCuckooSlots / 8;
  static constexpr uint64_t kSlotMask = (1 << kBits) - 1;
  using Word = hwy::UnsignedFromSize<CuckooLoadBytes(kBits)>;

  struct Slot {
    uint64_t first[kGroup];  // byte offsets
    uint64_t second[kGroup];
    uint64_t pattern[kGroup];  // the fingerprint, in every slot of a bucket, or of two of 8 bits
  };

  CuckooView view;

  static HWY_INLINE V64 Offsets(V64 buckets) {
    if constexpr (std::has_single_bit(kBytes)) return hn::ShiftLeft<std::countr_zero(kBytes)>(buckets);
    return MulLow32(buckets, Splat(kBytes));
  }

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    const V64 buckets = Splat(view.buckets);
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = hashes(i);
      const V64 fingerprint = hn::Add(SecondBlocks(hash, Splat(kSlotMask)), Splat(1));
      const V64 first = FirstBlocks(hash, buckets);
      constexpr int kHalf = kBits == 8 ? 32 : 2 * kBits;
      const V64 half = MulLow32(fingerprint, Splat(CuckooOnes(kBits) % (uint64_t{1} << kHalf)));
      hn::Store(Offsets(first), d, slot.first + i);
      hn::Store(Offsets(CuckooOtherBuckets(first, fingerprint, buckets)), d, slot.second + i);
      hn::Store(hn::Or(half, hn::ShiftLeft<kHalf>(half)), d, slot.pattern + i);
    }
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    for (const uint64_t* offsets : {slot.first, slot.second}) {
      access.PrefetchGroup(view.data, offsets);
      if (kLineBytes % kBytes != 0) access.PrefetchGroup(view.data + sizeof(Word) - 1, offsets);
    }
  }

  HWY_INLINE uint64_t Read(uint64_t offset) const { return Untraced{}.Read<Word>(0, view.data + offset); }

  HWY_INLINE void Flip(uint64_t offset, uint64_t bits) const {
    const Word word = Read(offset) ^ bits;
    std::memcpy(view.data + offset, &word, sizeof(word));
  }

  static HWY_INLINE bool EitherHolds(uint64_t first, uint64_t second, uint64_t pattern) {
    return (CuckooZeroSlots(first ^ pattern, kBits) | CuckooZeroSlots(second ^ pattern, kBits)) != 0;
  }

  static HWY_INLINE void PrefetchFor(const CuckooView& view, uint64_t hash) {
    const uint64_t first = FirstBlock(hash, view.buckets);
    __builtin_prefetch(view.data + first * kBytes);
    __builtin_prefetch(view.data +
                       CuckooOtherBucket(first, CuckooFingerprint(hash, kBits), view.buckets) * kBytes);
  }

  static HWY_INLINE bool One(const CuckooView& view, uint64_t hash) {
    const uint64_t fingerprint = CuckooFingerprint(hash, kBits);
    const uint64_t first = FirstBlock(hash, view.buckets);
    const uint64_t second = CuckooOtherBucket(first, fingerprint, view.buckets);
    return EitherHolds(Buckets{view}.Read(first * kBytes), Buckets{view}.Read(second * kBytes),
                       fingerprint * CuckooOnes(kBits));
  }
};

// Both buckets are always read: an absent key needs both, and a branch would cost more than the load.
template <uint32_t kBits, Fetch kFetch>
struct CuckooSteps : Buckets<kBits> {
  using Slot = typename Buckets<kBits>::Slot;

  // Sets the top bit of the first slot that matches.
  static HWY_INLINE V64 Matches(V64 bucket, V64 pattern) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kBits == 16) {
      const hn::Repartition<uint16_t, D64> slots;
      const auto same = hn::Eq(hn::BitCast(slots, bucket), hn::BitCast(slots, pattern));
      return hn::BitCast(D64(), hn::VecFromMask(slots, same));
    }
#endif
    const V64 difference = hn::Xor(bucket, pattern);
    return hn::AndNot(difference, hn::Sub(difference, Splat(CuckooOnes(kBits))));
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    uint32_t absent = 0;
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 pattern = hn::Load(d, slot.pattern + i);
      const V64 matches =
          hn::Or(Matches(access.template Words<kFetch>(i, this->view.data, slot.first), pattern),
                 Matches(access.template Words<kFetch>(i, this->view.data, slot.second), pattern));
      const V64 tops = hn::And(matches, Splat(CuckooOnes(kBits) << (kBits - 1)));
      absent |= MaskBits(d, hn::Eq(tops, hn::Zero(d))) << i;
    }
    StoreAnswers(~absent, answers);
  }
};

// With 8-bit slots, a key's two buckets make one word.
template <Fetch kFetch>
struct CuckooSteps<8, kFetch> : Buckets<8> {
  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kFetch == Fetch::kGather) return Gather(slot, access, answers);
#endif
    constexpr uint64_t kOnes = CuckooOnes(8) * 0x100000001;
    const Slot& stored = *access.FromMemory(&slot);
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; ++i) {
      const uint64_t first = access.template Read<Word>(i, view.data + stored.first[i]);
      const uint64_t second = access.template Read<Word>(i, view.data + stored.second[i]);
      const uint64_t difference = (first | second << 32) ^ stored.pattern[i];
      answers[i] = ((difference - kOnes) & ~difference & (kOnes << 7)) != 0;
    }
  }

#if HWY_TARGET != HWY_SCALAR
  template <class A>
  HWY_INLINE void Gather(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    const hn::Repartition<uint32_t, D64> buckets;
    const hn::Repartition<uint8_t, D64> slots;
    for (size_t i = 0; i < kGroup; ++i) {
      access.At(i, view.data + slot.first[i], sizeof(Word));
      access.At(i, view.data + slot.second[i], sizeof(Word));
    }
    uint32_t absent = 0;
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 numbers = hn::Or(hn::ShiftRight<2>(hn::Load(d, slot.first + i)),
                                 hn::ShiftLeft<30>(hn::Load(d, slot.second + i)));
      const auto both = hn::GatherIndex(buckets, reinterpret_cast<const uint32_t*>(view.data),
                                        hn::BitCast(hn::Repartition<int32_t, D64>(), numbers));
      const auto same = hn::Eq(hn::BitCast(slots, both), hn::BitCast(slots, hn::Load(d, slot.pattern + i)));
      absent |= MaskBits(d, hn::Eq(hn::BitCast(d, hn::VecFromMask(slots, same)), hn::Zero(d))) << i;
    }
    StoreAnswers(~absent, answers);
  }
#endif
};

template <uint32_t kBits>
struct CuckooInserter : Buckets<kBits> {
  using B = Buckets<kBits>;
  using B::kBytes, B::kSlotMask, B::Read, B::Flip, B::view;

  // Enough for loads of 97%.
  static constexpr size_t kMaxSearch = 2048;

  Copies copies;

  HWY_INLINE bool Change(uint64_t first, uint64_t second, uint64_t pattern) const {
    if (HWY_UNLIKELY(copies == Copies::kMerged) && B::EitherHolds(Read(first), Read(second), pattern))
      return true;
    const int first_room = Room(Read(first));
    const int second_room = Room(Read(second));
    const int room = std::min(first_room, second_room);
    if (HWY_UNLIKELY(room == 64)) return Displace(first / kBytes, second / kBytes, pattern & kSlotMask);
    const uint64_t second_is_emptier = -static_cast<uint64_t>(second_room < first_room);
    Flip(first ^ ((first ^ second) & second_is_emptier), (pattern & kSlotMask) << (room + 1 - kBits));
    return true;
  }

 private:
  // The place of the first free slot's top bit; 64 if the bucket is full.
  static HWY_INLINE int Room(uint64_t bucket) { return std::countr_zero(CuckooZeroSlots(bucket, kBits)); }

  HWY_INLINE uint64_t Resident(uint64_t bucket, size_t slot) const {
    return (Read(bucket * kBytes) >> (slot * kBits)) & kSlotMask;
  }

  // Searches breadth first, and moves nothing until it has found room. Node n's residents lead to nodes
  // 4n + 2 to 4n + 5. The shortest path visits no bucket twice, so its moves cannot undo each other.
  HWY_NOINLINE bool Displace(uint64_t first, uint64_t second, uint64_t fingerprint) const {
    uint32_t nodes[kMaxSearch + kCuckooSlots];
    nodes[0] = first;
    nodes[1] = second;
    size_t end = 2;
    for (size_t node = 0; node < end; ++node) {
      if (const int room = Room(Read(nodes[node] * kBytes)); room != 64) {
        MoveAlong(nodes, node, room + 1 - kBits, fingerprint);
        return true;
      }
      if (end >= kMaxSearch) continue;
      for (size_t slot = 0; slot < kCuckooSlots; ++slot, ++end) {
        nodes[end] = CuckooOtherBucket(nodes[node], Resident(nodes[node], slot), view.buckets);
        __builtin_prefetch(view.data + nodes[end] * kBytes);
      }
    }
    return false;
  }

  HWY_INLINE void MoveAlong(const uint32_t* nodes, size_t node, size_t hole, uint64_t fingerprint) const {
    while (node >= 2) {
      const size_t parent = (node - 2) / kCuckooSlots;
      const size_t slot = (node - 2) % kCuckooSlots;
      const uint64_t moved = Resident(nodes[parent], slot);
      Flip(nodes[node] * kBytes, moved << hole);
      hole = slot * kBits;
      Flip(nodes[parent] * kBytes, moved << hole);
      node = parent;
    }
    Flip(nodes[node] * kBytes, fingerprint << hole);
  }
};

template <uint32_t kBits>
struct CuckooRemover : Buckets<kBits> {
  using B = Buckets<kBits>;

  // The slots above the fingerprint move down, since inserts take the first free slot for a bucket's load.
  HWY_INLINE bool Change(uint64_t first, uint64_t second, uint64_t pattern) const {
    const uint64_t in_second = -static_cast<uint64_t>(CuckooZeroSlots(B::Read(first) ^ pattern, kBits) == 0);
    const uint64_t offset = first ^ ((first ^ second) & in_second);
    const uint64_t bucket = B::Read(offset) & (CuckooOnes(kBits) * B::kSlotMask);
    const uint64_t matches = CuckooZeroSlots(bucket ^ pattern, kBits);
    if (HWY_UNLIKELY(matches == 0)) return false;
    B::Flip(offset, (bucket ^ (bucket >> kBits)) & (~uint64_t{0} << (std::countr_zero(matches) + 1 - kBits)));
    return true;
  }
};

// Gives EditKeys its two ways into an Editor's Change of a key's two buckets.
template <class Editor>
struct EachKey : Editor {
  HWY_INLINE bool Edit(const typename Editor::Slot& slot, size_t key) const {
    return Editor::Change(slot.first[key], slot.second[key], slot.pattern[key]);
  }

  HWY_INLINE bool EditOne(uint64_t hash) const {
    constexpr uint32_t kBits = 2 * Editor::kBytes;
    const uint64_t fingerprint = CuckooFingerprint(hash, kBits);
    const uint64_t first = FirstBlock(hash, Editor::view.buckets);
    const uint64_t second = CuckooOtherBucket(first, fingerprint, Editor::view.buckets);
    return Editor::Change(first * Editor::kBytes, second * Editor::kBytes, fingerprint * CuckooOnes(kBits));
  }

  static size_t Run(const Editor& editor, Keys keys) {
    return EditKeys(EachKey{editor}, keys, editor.view.buckets * Editor::kBytes);
  }
};

template <uint32_t kBits>
struct Width {
  template <Fetch kFetch>
  using Steps = CuckooSteps<kBits, kFetch>;

  static CuckooCalls Calls() { return {LoadAndGatherKernels<Steps>(), Insert, Remove}; }

  static size_t Insert(const CuckooView& view, Keys keys, Copies copies) {
    return EachKey<CuckooInserter<kBits>>::Run({{view}, copies}, keys);
  }
  static size_t Remove(const CuckooView& view, Keys keys) {
    return EachKey<CuckooRemover<kBits>>::Run({{view}}, keys);
  }
};

CuckooCalls Calls(uint32_t bits) {
  return bits == 8    ? Width<8>::Calls()
         : bits == 12 ? Width<12>::Calls()
         : bits == 14 ? Width<14>::Calls()
                      : Width<16>::Calls();
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::cuckoo
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
CuckooCalls CuckooCallsFor(Isa isa, uint32_t bits) { return LB_DISPATCH(isa, cuckoo::Calls)(bits); }
}  // namespace lb
#endif
