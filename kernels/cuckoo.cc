#include "kernels/cuckoo.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cuckoo.cc"
#include <hwy/foreach_target.h>

#include "kernels/fingerprint-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {
namespace {

// What lookups and inserts share.
template <uint32_t kBits>
struct Buckets {
  static constexpr uint64_t kBytes = kBits * kCuckooSlots / 8;
  static constexpr uint64_t kSlotMask = (1 << kBits) - 1;
  using Word = hwy::UnsignedFromSize<CuckooLoadBytes(kBits)>;

  struct Slot {
    uint64_t first[kGroup];  // byte offsets
    uint64_t second[kGroup];
    uint64_t pattern[kGroup];  // the fingerprint, in every slot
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
      const V64 scattered = MulLow32(fingerprint, Splat(kCuckooPivotFactor));
      const V64 pivot = SecondBlocks(hn::ShiftRight<16>(MulLow32(scattered, scattered)), buckets);
      const V64 first = FirstBlocks(hash, buckets);
      const V64 wrap = hn::And(hn::VecFromMask(d, Below(pivot, first)), buckets);
      const V64 pair = MulLow32(fingerprint, Splat(1 + (1 << kBits)));
      hn::Store(Offsets(first), d, slot.first + i);
      hn::Store(Offsets(hn::Add(hn::Sub(pivot, first), wrap)), d, slot.second + i);
      hn::Store(hn::Or(pair, hn::ShiftLeft<2 * kBits>(pair)), d, slot.pattern + i);
    }
    for (const uint64_t* offsets : {slot.first, slot.second}) {
      access.PrefetchGroup(view.data, offsets);
      if (kLineBytes % kBytes != 0) access.PrefetchGroup(view.data + sizeof(Word) - 1, offsets);
    }
  }

  HWY_INLINE uint64_t Read(uint64_t offset) const { return Untraced{}.Read<Word>(0, view.data + offset); }

  static HWY_INLINE bool EitherHolds(uint64_t first, uint64_t second, uint64_t pattern) {
    return (CuckooZeroSlots(first ^ pattern, kBits) | CuckooZeroSlots(second ^ pattern, kBits)) != 0;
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
struct CuckooProbe : Buckets<kBits> {
  using Slot = typename Buckets<kBits>::Slot;

  template <class A>
  HWY_INLINE V64 Bucket(size_t key, const uint64_t* offsets, const A& access) const {
    if constexpr (kBits == 8) return NarrowWords<uint32_t, kFetch>(access, key, this->view.data, offsets);
    return access.template Words<kFetch>(key, this->view.data, offsets);
  }

  // Sets the top bit of the first slot that matches.
  static HWY_INLINE V64 Matches(V64 bucket, V64 pattern) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kBits == 8 || kBits == 16) {
      const hn::Repartition<hwy::UnsignedFromSize<kBits / 8>, D64> slots;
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
      const V64 matches = hn::Or(Matches(Bucket(i, slot.first, access), pattern),
                                 Matches(Bucket(i, slot.second, access), pattern));
      const V64 tops = hn::And(matches, Splat(CuckooOnes(kBits) << (kBits - 1)));
      absent |= MaskBits(d, hn::Eq(tops, hn::Zero(d))) << i;
    }
    StoreAnswers(~absent, answers);
  }
};

template <uint32_t kBits>
struct CuckooInserter : Buckets<kBits> {
  using B = Buckets<kBits>;
  using B::kBytes, B::kSlotMask, B::Read, B::view;

  // Enough for loads of 97%.
  static constexpr size_t kMaxSearch = 2048;

  struct Tally {
    size_t inserted = 0;
    bool full = false;
  };
  Tally* tally;

  HWY_INLINE void Insert(const typename B::Slot& slot) const {
    if (tally->full) return;
    size_t i = 0;
    while (i < kGroup && InsertOne(slot.first[i], slot.second[i], slot.pattern[i])) ++i;
    tally->inserted += i;
    tally->full = i < kGroup;
  }

 private:
  HWY_INLINE void Flip(uint64_t offset, uint64_t bits) const {
    const typename B::Word word = Read(offset) ^ bits;
    std::memcpy(view.data + offset, &word, sizeof(word));
  }

  // The place of the first free slot's top bit; 64 if the bucket is full.
  static HWY_INLINE int Room(uint64_t bucket) { return std::countr_zero(CuckooZeroSlots(bucket, kBits)); }

  // Nothing is ever deleted, so a fingerprint that is there already needs no second copy.
  HWY_INLINE bool InsertOne(uint64_t first, uint64_t second, uint64_t pattern) const {
    if (HWY_UNLIKELY(B::EitherHolds(Read(first), Read(second), pattern))) return true;
    const int first_room = Room(Read(first));
    const int second_room = Room(Read(second));
    const int room = std::min(first_room, second_room);
    if (HWY_UNLIKELY(room == 64)) return Displace(first / kBytes, second / kBytes, pattern & kSlotMask);
    const uint64_t second_is_emptier = -static_cast<uint64_t>(second_room < first_room);
    Flip(first ^ ((first ^ second) & second_is_emptier), (pattern & kSlotMask) << (room + 1 - kBits));
    return true;
  }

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
struct Width {
  template <Fetch kFetch>
  using Probe = CuckooProbe<kBits, kFetch>;

  static CuckooCalls Calls() { return {LoadAndGatherKernels<Probe>(), Insert}; }

  static size_t Insert(const CuckooView& view, Keys keys) {
    typename CuckooInserter<kBits>::Tally tally;
    InsertKeys(CuckooInserter<kBits>{{view}, &tally}, keys, view.buckets * Buckets<kBits>::kBytes);
    return std::min(tally.inserted, keys.size());
  }
};

CuckooCalls Calls(uint32_t bits) {
  return bits == 8    ? Width<8>::Calls()
         : bits == 12 ? Width<12>::Calls()
         : bits == 14 ? Width<14>::Calls()
                      : Width<16>::Calls();
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
CuckooCalls CuckooCallsFor(Isa isa, uint32_t bits) { return LB_DISPATCH(isa, Calls)(bits); }
}  // namespace lb
#endif
