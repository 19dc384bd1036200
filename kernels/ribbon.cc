#include "kernels/ribbon.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ribbon.cc"
#include <hwy/foreach_target.h>

#include "kernels/reseed-inl.h"
#include "kernels/second_batch-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::ribbon {
namespace {

constexpr size_t kHeadBytes = kRibbonHead * sizeof(uint64_t);

// Here a lane is a column, and a vector belongs to one key.
using DHead = hn::CappedTag<uint64_t, kRibbonHead>;
using VHead = hn::Vec<DHead>;

// A row's coefficients, lined up with its three blocks.
using Masks = std::array<uint64_t, kRibbonSpan>;

HWY_INLINE Masks MasksOf(uint64_t low, uint64_t high, size_t shift) {
  return {low << shift, (high << shift) | (low >> 1 >> (63 - shift)), high >> 1 >> (63 - shift)};
}

constexpr auto kColumnBits = [] {
  std::array<uint64_t, kRibbonMaxColumns + 8> bits = {};
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = uint64_t{1} << i;
  return bits;
}();

// A lane has an even number of bits set if that column's equation holds. `words` are those of the first
// block, from `column` on.
template <class D, class A>
HWY_INLINE hn::Vec<D> Residue(D d, const A& access, size_t key, const uint64_t* words, size_t stride,
                              const Masks& masks, uint64_t fingerprint, size_t column) {
  auto sum = hn::And(hn::Set(d, fingerprint), hn::LoadU(d, kColumnBits.data() + column));
  for (size_t i = 0; i < kRibbonSpan; ++i) {
    sum = hn::Xor(sum, hn::And(access.Load(d, key, words + i * stride), hn::Set(d, masks[i])));
  }
  return sum;
}

// The same for one column: 1 if its equation fails.
template <class A>
HWY_INLINE uint32_t Fails(const A& access, size_t key, const uint64_t* word, size_t stride,
                          const Masks& masks, uint64_t fingerprint, size_t column) {
  uint64_t sum = fingerprint & kColumnBits[column];
  for (size_t i = 0; i < kRibbonSpan; ++i)
    sum ^= access.template Read<uint64_t>(key, word + i * stride) & masks[i];
  return std::popcount(sum) & 1;
}

// Each lane's parity, in its lowest bit.
template <class V>
HWY_INLINE V Parities(V x) {
  if constexpr (kIsa == Isa::kSse4 || kIsa == Isa::kAvx2 || kIsa == Isa::kAvx512) {
    for (int shift = 32; shift > 0; shift /= 2) x = hn::Xor(x, hn::ShiftRightSame(x, shift));
    return x;
  }
  return hn::PopulationCount(x);
}

// Whether all of `count` columns' equations hold, from `column` on.
template <class A>
HWY_INLINE bool AllHold(const A& access, size_t key, const uint64_t* words, size_t count, const Masks& masks,
                        uint64_t fingerprint, size_t column) {
  const DHead d;
  if (count < hn::Lanes(d)) {
    uint32_t fails = 0;
    for (size_t i = 0; i < count; ++i)
      fails |= Fails(access, key, words + i, count, masks, fingerprint, column + i);
    return fails == 0;
  }
  VHead odd = hn::Zero(d);
  for (size_t next = 0; next < count; next += hn::Lanes(d)) {
    const size_t i = std::min(next, count - hn::Lanes(d));  // the last vector overlaps the one before
    odd = hn::Or(odd, Parities(Residue(d, access, key, words + i, count, masks, fingerprint, column + i)));
  }
  return hn::AllFalse(d, hn::TestBit(odd, hn::Set(d, 1)));
}

template <class A>
HWY_INLINE bool TailHolds(const RibbonView& view, const A& access, size_t key, size_t block,
                          const Masks& masks, uint64_t fingerprint) {
  const bool holds = AllHold(access, key, view.tail + block * view.tail_columns, view.tail_columns, masks,
                             fingerprint, kRibbonHead);
  if (HWY_LIKELY(!holds || block < view.first_wide)) return holds;
  return !Fails(access, key, view.wide + (block - view.first_wide), 1, masks, fingerprint, view.Columns());
}

// What both ways to take a batch share.
struct Rows {
  RibbonView view;
  struct Slot {
    uint64_t offset[kGroup];  // into the head
    uint64_t mask[kRibbonSpan][kGroup];
    uint64_t fingerprint[kGroup];
    alignas(kLineBytes) uint32_t passed;  // bit i: key i's head holds

    HWY_INLINE Masks MasksFor(size_t key) const { return {mask[0][key], mask[1][key], mask[2][key]}; }
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = ReseedLanes(hashes(i), view.seed);
      const V64 start = FirstBlocks(hash, Splat(view.starts));
      const V64 spread = SpreadLanes(hash);
      const V64 low = hn::Or(spread, Splat(1));
      const V64 high = SpreadLanes(spread);
      const V64 up = hn::And(start, Splat(63));
      const V64 down = hn::Xor(up, Splat(63));
      hn::Store(hn::ShiftRight<1>(hn::Xor(start, up)), d, slot.offset + i);
      hn::Store(hn::Shl(low, up), d, slot.mask[0] + i);
      hn::Store(hn::Or(hn::Shl(high, up), hn::Shr(hn::ShiftRight<1>(low), down)), d, slot.mask[1] + i);
      hn::Store(hn::Shr(hn::ShiftRight<1>(high), down), d, slot.mask[2] + i);
      hn::Store(hash, d, slot.fingerprint + i);
    }
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    const auto* head = reinterpret_cast<const uint8_t*>(view.head);
    access.PrefetchGroup(head, slot.offset);
    // Or g++ would keep all the offsets from the first call, in vector registers.
    access.PrefetchGroup(head + kLineBytes, access.FromMemory(+slot.offset));
  }

  static HWY_INLINE void PrefetchFor(const RibbonView& view, uint64_t hash) {
    const uint64_t* head =
        view.head + FirstBlock(Reseed(hash, view.seed), view.starts) / kRibbonBlockSlots * kRibbonHead;
    __builtin_prefetch(head);
    __builtin_prefetch(head + kLineBytes / sizeof(uint64_t));
  }

  static HWY_INLINE bool One(const RibbonView& view, uint64_t hash) {
    const RibbonRow row = RibbonRowOf(Reseed(hash, view.seed), view.starts);
    const size_t block = row.start / kRibbonBlockSlots;
    const Masks masks = MasksOf(row.low, row.high, row.start % kRibbonBlockSlots);
    return AllHold(Untraced{}, 0, view.head + block * kRibbonHead, kRibbonHead, masks, row.fingerprint, 0) &&
           TailHolds(view, Untraced{}, 0, block, masks, row.fingerprint);
  }

 protected:
  template <class A>
  HWY_INLINE void PrefetchTail(const Slot& slot, const A& access, size_t key) const {
    const size_t bytes = kRibbonSpan * view.tail_columns * sizeof(uint64_t);
    const size_t block = Block(slot, key);
    const auto* tail = reinterpret_cast<const uint8_t*>(view.tail + block * view.tail_columns);
    for (size_t i = 0; i < bytes; i += kLineBytes) access.PrefetchOne(key, tail + i);
    if (bytes != 0) access.PrefetchOne(key, tail + bytes - 1);
    if (view.WideWords() == 0) return;
    // A narrow key asks for its head again, since a branch would be a coin's toss.
    const uint64_t* wide = block >= view.first_wide ? view.wide + (block - view.first_wide) : Head(slot, key);
    access.PrefetchOne(key, wide);
    access.PrefetchOne(key, wide + kRibbonSpan - 1);
  }

  template <class A>
  HWY_INLINE bool TailOfKeyHolds(const Slot& slot, const A& access, size_t key) const {
    return TailHolds(view, access, key, Block(slot, key), slot.MasksFor(key), slot.fingerprint[key]);
  }

  HWY_INLINE const uint64_t* Head(const Slot& slot, size_t key) const {
    return reinterpret_cast<const uint64_t*>(reinterpret_cast<const uint8_t*>(view.head) + slot.offset[key]);
  }
  static HWY_INLINE size_t Block(const Slot& slot, size_t key) { return slot.offset[key] / kHeadBytes; }

#if HWY_TARGET == HWY_SCALAR
  template <class A>
  HWY_INLINE uint32_t HeadsHold(const Slot& slot, const A& access) const {
    uint32_t passed = 0;
    for (size_t key = 0; key < kGroup; ++key) {
      passed |=
          AllHold(access, key, Head(slot, key), kRibbonHead, slot.MasksFor(key), slot.fingerprint[key], 0)
          << key;
    }
    return passed;
  }
#else
  // Folding a residue in half keeps its parity and makes room for another key's. The result has a field
  // of 64 / kKeys bits for each of keys `key`, `key` + 16 / kKeys and so on, the first lowest.
  template <size_t kKeys, class A>
  HWY_INLINE VHead Folded(const Slot& slot, const A& access, size_t key, size_t column) const {
    const DHead d;
    if constexpr (kKeys == 1) {
      return Residue(d, access, key, Head(slot, key) + column, kRibbonHead, slot.MasksFor(key), 0, column);
    } else {
      constexpr int kField = 64 / kKeys;
      const VHead a = Folded<kKeys / 2>(slot, access, key, column);
      const VHead b = Folded<kKeys / 2>(slot, access, key + kGroup / kKeys, column);
      const VHead a_folded = hn::Xor(a, hn::ShiftRight<kField>(a));
      const VHead b_folded = hn::Xor(b, hn::ShiftLeft<kField>(b));
      if constexpr (kField >= 16) {
        const hn::Repartition<hwy::UnsignedFromSize<kField / 8>, DHead> fields;
        return hn::BitCast(d, hn::OddEven(hn::BitCast(fields, b_folded), hn::BitCast(fields, a_folded)));
      }
      const VHead lower = hn::Set(d, ~uint64_t{0} / ((uint64_t{1} << kField) + 1));
      return hn::Or(hn::And(lower, a_folded), hn::AndNot(lower, b_folded));
    }
  }

  // The head's four bits of each key's fingerprint, the first key's lowest.
  static HWY_INLINE uint64_t HeadFingerprints(const Slot& slot) {
    const D64 d;
    V64 all = hn::Zero(d);
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 nibble = hn::And(hn::Load(d, slot.fingerprint + i), Splat(15));
      all = hn::Or(all, hn::Shl(nibble, hn::ShiftLeft<2>(Ascending(d, i))));
    }
    return hn::GetLane(hn::SumOfLanes(d, all));
  }

  template <class A>
  HWY_INLINE uint32_t HeadsHold(const Slot& slot, const A& access) const {
    const DHead d;
    alignas(kLineBytes) uint64_t odd[kRibbonHead];
    for (size_t column = 0; column < kRibbonHead; column += hn::Lanes(d)) {
      VHead nibbles = Folded<kGroup>(slot, access, 0, column);
      nibbles = hn::Xor(nibbles, hn::ShiftRight<2>(nibbles));
      hn::Store(hn::Xor(nibbles, hn::ShiftRight<1>(nibbles)), d, odd + column);
    }
    const uint64_t due = HeadFingerprints(slot);
    const uint64_t failed = (odd[0] ^ due) | (odd[1] ^ due >> 1) | (odd[2] ^ due >> 2) | (odd[3] ^ due >> 3);
    // From one bit in every four to sixteen in a row.
    uint64_t passed = ~failed & 0x1111111111111111;
    passed = (passed | passed >> 3) & 0x0303030303030303;
    passed = (passed | passed >> 6) & 0x000F000F000F000F;
    return (passed * 0x0001001001001000) >> 48;
  }
#endif
};

// Reads the tails of a group's keys whose heads hold, as it comes to them.
struct InTurn : Rows {
  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    slot.passed = HeadsHold(*access.FromMemory(&slot), access);
    if (access.into == Prefetch::kOff) return;
    for (uint32_t rest = slot.passed; rest != 0; rest &= rest - 1)
      PrefetchTail(slot, access, std::countr_zero(rest));
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    std::memset(answers, 0, kGroup);
    for (uint32_t rest = slot.passed; rest != 0; rest &= rest - 1) {
      const size_t key = std::countr_zero(rest);
      answers[key] = TailOfKeyHolds(slot, access, key);
    }
  }
};

struct Heads : Rows {
  uint16_t* passed;  // a bit for each key of the chunk

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    passed[access.first / kGroup] = HeadsHold(*access.FromMemory(&slot), access);
    std::memset(answers, 0, kGroup);
  }
};

struct Tails : Rows {
  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    Rows::Locate(hashes, slot, Untraced{});
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    if (access.into == Prefetch::kOff) return;
    LB_KEEP_LOOP
    for (size_t key = 0; key < kGroup; ++key) PrefetchTail(slot, access, key);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    LB_KEEP_LOOP
    for (size_t key = 0; key < kGroup; ++key) answers[key] = TailOfKeyHolds(slot, access, key);
  }
};

// About one absent key of each group passes its head, so InTurn's loops are mispredicted once a group. Here
// those keys are a second batch.
struct Compacting : Rows {
  template <bool kTraced>
  static void Run(const RibbonView& view, const Batch& batch, LoadSink* sink) {
    RunWithSecondBatch(
        batch, sink,
        [&](const Batch& part, LoadSink* part_sink, uint16_t* passed) HWY_ATTR {
          RunPipeline<Heads, kTraced>({{view}, passed}, part, part_sink);
        },
        [&](std::span<uint64_t> /*keys*/, const Batch& part, LoadSink* part_sink)
            HWY_ATTR { RunPipeline<Tails, kTraced>({{view}}, part, part_sink); });
  }
};

LookupKernels Kernels() {
  return {MakeKernel<InTurn>("loads"), MakeRunKernel<Compacting, InTurn>("compacted")};
}

// A slot's bit is whatever makes its row's equation hold, given the slots after it.
void Solve(const RibbonBand& band, const RibbonView& view) {
  const D64 d;
  const size_t columns = view.Columns() + (view.WideWords() != 0);
  alignas(kLineBytes) uint64_t words[kRibbonSpan][kRibbonMaxColumns] = {};
  for (size_t block = view.Blocks(); block-- > 0;) {
    std::memmove(words[1], words[0], (kRibbonSpan - 1) * sizeof(words[0]));
    std::memset(words[0], 0, sizeof(words[0]));
    for (size_t shift = kRibbonBlockSlots; shift-- > 0;) {
      const size_t slot = block * kRibbonBlockSlots + shift;
      const Masks masks = MasksOf(band.coefficients[slot], band.coefficients[slot] >> 64, shift);
      const uint64_t fingerprint = band.fingerprints[slot];
      for (size_t column = 0; column < columns; column += hn::Lanes(d)) {
        uint64_t* word = words[0] + column;
        const V64 residue = Residue(d, Untraced{}, 0, word, kRibbonMaxColumns, masks, fingerprint, column);
        const V64 bit = hn::ShiftLeftSame(hn::And(Parities(residue), Splat(1)), shift);
        hn::Store(hn::Or(hn::Load(d, word), bit), d, word);
      }
    }
    for (size_t column = 0; column < (block < view.first_wide ? view.Columns() : columns); ++column)
      view.Word(block, column) = words[0][column];
  }
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::ribbon
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels RibbonKernels(Isa isa) { return LB_DISPATCH(isa, ribbon::Kernels)(); }
void SolveRibbon(Isa isa, const RibbonBand& band, const RibbonView& view) {
  LB_DISPATCH(isa, ribbon::Solve)(band, view);
}
}  // namespace lb
#endif
