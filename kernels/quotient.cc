// Quotient lookups. Rank, select and the comparison with a whole run take no branch.
// The few keys whose run leaves its block, or is longer than one load, are walked one by one.
#include "kernels/quotient.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quotient.cc"
#include <hwy/foreach_target.h>

#include "kernels/pipeline-inl.h"
#include "kernels/quotient-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::quotient {
namespace {

// Min and Max of lanes within 32 signed bits; AVX2 has neither for 64.
#if HWY_TARGET == HWY_SCALAR
using DSmall = hn::RebindToSigned<D64>;
#else
using DSmall = hn::Repartition<int32_t, D64>;
#endif
HWY_INLINE V64 Least(V64 a, V64 b) {
  return hn::BitCast(D64(), hn::Min(hn::BitCast(DSmall(), a), hn::BitCast(DSmall(), b)));
}
HWY_INLINE V64 Most(V64 a, V64 b) {
  return hn::BitCast(D64(), hn::Max(hn::BitCast(DSmall(), a), hn::BitCast(DSmall(), b)));
}

HWY_INLINE V64 LowBitsLanes(V64 count) { return hn::Sub(hn::Shl(Splat(1), count), Splat(1)); }

// For any count: none if it is negative, all if it is 64 or more.
HWY_INLINE V64 ClampedLowBits(V64 count) {
  const V64 low = LowBitsLanes(Least(Most(count, Splat(0)), Splat(63)));
  return hn::Or(low, hn::VecFromMask(D64(), Below(Splat(63), count)));
}

// SelectBit for each lane, but 64 or more if there is no such bit.
HWY_INLINE V64 SelectLanes(V64 word, V64 rank) {
#if HWY_TARGET == HWY_SCALAR
  return Splat(SelectBit(word.raw, rank.raw));
#else
  const hn::Repartition<uint8_t, D64> d8;
  const hn::Repartition<int8_t, D64> i8;
  const auto firsts = hn::And(Ascending(d8), hn::Set(d8, 8));
  const auto in_every_byte = [&](V64 x) HWY_ATTR { return hn::TableLookupBytes(hn::BitCast(d8, x), firsts); };
  const auto past = [&](auto sums, V64 most) HWY_ATTR {
    return hn::RebindMask(d8, hn::Gt(hn::BitCast(i8, sums), hn::BitCast(i8, in_every_byte(most))));
  };

  // First the byte, by running sums of the bytes' popcounts; then the bit, by those of its prefixes.
  const auto counts = hn::PopulationCount(hn::BitCast(d8, word));
  V64 sums = hn::BitCast(D64(), counts);
  sums = hn::Add(sums, hn::ShiftLeft<8>(sums));
  sums = hn::Add(sums, hn::ShiftLeft<16>(sums));
  sums = hn::Add(sums, hn::ShiftLeft<32>(sums));
  const auto later = past(sums, rank);
  const V64 skipped = hn::SumsOf8(hn::IfThenZeroElse(later, hn::Set(d8, 8)));
  const V64 rest = hn::Sub(rank, hn::SumsOf8(hn::IfThenZeroElse(later, counts)));
  const auto byte = in_every_byte(hn::Shr(word, hn::And(skipped, Splat(63))));
  const auto prefixes = hn::PopulationCount(hn::And(byte, hn::BitCast(d8, Splat(0xFF7F3F1F0F070301))));
  return hn::Add(skipped, hn::SumsOf8(hn::IfThenZeroElse(past(prefixes, rest), hn::Set(d8, 1))));
#endif
}

template <class A>
HWY_NOINLINE bool Walk(const QuotientView& view, const A& access, size_t key, Fingerprint print) {
  return Runs<A>{view, access, key}.Holds(print);
}

// The slots of a block that a quotient's run would take, from the block's offset on.
struct RunBounds {
  uint64_t after;  // the run before it
  uint64_t end;    // 64 if that is not in this block
};

// A run can start at the offset and after each end from there on, so one deposit picks both its bounds.
HWY_INLINE RunBounds BoundsOf(uint64_t occupied, uint64_t ends, uint64_t offset, uint64_t home) {
  const uint64_t starts = 2 * (ends >> (offset % 64)) + 1;
  const uint64_t rank = __builtin_popcountll(occupied & LowBits(home));
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  const uint64_t both = _pdep_u64(uint64_t{3} << rank, starts);
  return {_tzcnt_u64(both), _tzcnt_u64(both & (both - 1))};
#else
  const uint32_t after = SelectBit(starts, rank);
  const uint64_t later = starts & (~uint64_t{1} << (after % 64));
  return {after, after == 64 ? 64U : std::countr_zero(later)};
#endif
}

// The batch's steps for one key, so that a miss in the cache is not followed by one in the predictor.
HWY_INLINE bool LookUp(const QuotientView& view, uint64_t hash) {
  const QuotientFormat& format = view.format;
  const Fingerprint print = view.FingerprintOf(hash);
  const Untraced access;
  const Runs<Untraced> runs{view, access};
  if (format.words != 1) return runs.Holds(print);
  const auto [block, home] = runs.PlaceOf(print.quotient);
  const uint64_t offset = runs.Read<uint8_t>(block, 0);
  const uint64_t occupied = runs.Read(block, QuotientFormat::kOccupiedByte);
  const RunBounds bounds =
      BoundsOf(occupied, runs.Read(block, format.ends_byte) >> format.ends_skew, offset, home);
  const uint64_t has_run = -((occupied >> home) & 1);
  const uint64_t start = std::max<uint64_t>(home, offset + bounds.after) & has_run;
  const uint64_t end = (offset + bounds.end) & has_run;
  if (HWY_UNLIKELY(end > 63 || end - start > format.window_slots)) return Walk(view, access, 0, print);
  const uint64_t differences =
      view.Differences(runs.Window(block, format.RemainderBit(start)), print.remainder * format.ones);
  const uint64_t tops = (format.ones << (format.r - 1)) & LowBits((end - start) * format.r);
  return (~differences & (differences - format.ones) & tops) != 0;
}

// Which is faster depends on the vector width, and on whether the CPU has a quick bit deposit.
enum class Select { kByKey, kAcrossKeys };

template <Fetch kFetch, Select kSelect>
struct QuotientSteps {
  QuotientView view;
  struct Slot {
    uint64_t block[kGroup];  // in bytes
    uint64_t home[kGroup];   // the quotient's slot within its block
    uint64_t scaled[kGroup];
    uint64_t window[kGroup];  // where the run's remainders are, in bytes; else the next line to be read
    uint64_t shift[kGroup];
    uint64_t mask[kGroup];  // the window's bits that belong to the run
    alignas(kLineBytes) uint32_t walkers;
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 hash = hashes(i);
      const V64 scaled =
          hn::Add(MulLow32(SwapHalves(hash), Splat(view.slots)), SecondBlocks(hash, Splat(view.slots)));
      const V64 quotient = hn::ShiftRight<32>(scaled);
      const V64 block = hn::Shr(MulLow32(quotient, Splat(format.divide_factor)), Splat(format.divide_shift));
      hn::Store(scaled, D64(), slot.scaled + i);
      hn::Store(MulLow32(block, Splat(format.bytes)), D64(), slot.block + i);
      hn::Store(hn::Sub(quotient, MulLow32(block, Splat(format.slots))), D64(), slot.home + i);
    }
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    access.PrefetchGroup(view.data, slot.block);
    if (!format.IsLine()) access.PrefetchGroup(view.data + format.ends_byte + 7, slot.block);
  }

  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    uint32_t walkers = 0;
    if (HWY_UNLIKELY(view.format.words != 1)) {
      for (size_t i = 0; i < kGroup; i += hn::Lanes(D64()))
        walkers |= FindRunsInWideBlocks(i, slot, access) << i;
    } else if constexpr (kSelect == Select::kAcrossKeys) {
      for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) walkers |= FindRuns(i, slot, access) << i;
    } else {
      walkers = FindRunsByKey(slot, access);
    }
    slot.walkers = walkers;
    if (view.format.IsLine()) {
      // Only a walker needs another line, and few groups have over two. A loop on them would mispredict.
      for (int turn = 0; turn < 2; ++turn, walkers &= walkers - 1) {
        const size_t i = __builtin_ctz(walkers | 1U << (kGroup - 1));
        access.PrefetchOne(i, view.data + slot.window[i]);
      }
    } else {
      for (const size_t byte : {0, 7}) access.PrefetchGroup(view.data + byte, slot.window);
    }
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const QuotientFormat& format = view.format;
    uint32_t misses = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 remainder = hn::Shr(hn::ShiftLeft<32>(At(slot.scaled, i)), Splat(64 - format.r));
      const V64 repeated = hn::Or(MulLow32(remainder, Splat(format.ones)),
                                  hn::ShiftLeft<32>(MulLow32(remainder, Splat(format.ones >> 32))));
      const V64 run = hn::Shr(access.template Words<kFetch>(i, view.data, slot.window), At(slot.shift, i));
      // A borrow reaches a field's top bit only from that field being zero, or one below it.
      const V64 ages = hn::Xor(run, hn::Sub(run, Splat(view.aged_ones)));
      const V64 differences = hn::AndNot(ages, hn::Xor(run, repeated));
      const V64 zeros = hn::AndNot(differences, hn::Sub(differences, Splat(format.ones)));
      const V64 tops = hn::And(At(slot.mask, i), Splat(format.ones << (format.r - 1)));
      misses |= MaskBits(D64(), hn::Eq(hn::And(zeros, tops), Splat(0))) << i;
    }
    StoreAnswers(~misses, answers);
    for (uint32_t walkers = slot.walkers; walkers != 0; walkers &= walkers - 1) {
      const size_t i = __builtin_ctz(walkers);
      answers[i] = Walk(view, access, i, {slot.scaled[i] >> 32, Low32(slot.scaled[i]) >> (32 - format.r)});
    }
  }

  static HWY_INLINE void PrefetchFor(const QuotientView& view, uint64_t hash) {
    __builtin_prefetch(view.data +
                       view.format.BlockOf(view.FingerprintOf(hash).quotient) * view.format.bytes);
  }
  static HWY_INLINE bool One(const QuotientView& view, uint64_t hash) { return LookUp(view, hash); }

 private:
  static HWY_INLINE V64 At(const uint64_t* values, size_t i) { return hn::Load(D64(), values + i); }

  template <class A>
  HWY_INLINE V64 Word(size_t i, const Slot& slot, const A& access, uint32_t byte) const {
    return access.template Words<kFetch>(i, view.data + byte, slot.block);
  }

  // Each way to find runs returns the keys that must be walked.
  template <class A>
  HWY_INLINE uint32_t FindRunsByKey(Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    alignas(kLineBytes) uint64_t occupied[kGroup], after[kGroup], end[kGroup];
    const Slot& stored = *A::FromMemory(&slot);
#pragma GCC unroll 4
    for (size_t i = 0; i < kGroup; ++i) {
      const uint8_t* block = view.data + stored.block[i];
      const uint64_t offset = access.template Read<uint8_t>(i, block);
      occupied[i] = access.template Read<uint64_t>(i, block + QuotientFormat::kOccupiedByte);
      const uint64_t ends = access.template Read<uint64_t>(i, block + format.ends_byte) >> format.ends_skew;
      const RunBounds bounds = BoundsOf(occupied[i], ends, offset, stored.home[i]);
      after[i] = offset + bounds.after;
      end[i] = offset + bounds.end;
    }
    uint32_t walkers = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 home = At(slot.home, i);
      const V64 start = Most(home, At(after, i));
      const M64 has_run = hn::TestBit(hn::Shr(At(occupied, i), home), Splat(1));
      walkers |= KeepRuns(i, slot, has_run, Below(Splat(63), At(end, i)), start, hn::Sub(At(end, i), start))
                 << i;
    }
    return walkers;
  }

  template <class A>
  HWY_INLINE uint32_t FindRuns(size_t i, Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    const V64 home = At(slot.home, i);
    const V64 first = Word(i, slot, access, 0);
    const V64 offset = hn::And(first, Splat(0xFF));
    const V64 occupied = hn::Shl(
        format.slots <= 56 ? hn::ShiftRight<8>(first) : Word(i, slot, access, QuotientFormat::kOccupiedByte),
        hn::Xor(home, Splat(63)));
    // As in BoundsOf, a run that ends in a 64th slot counts as leaving the block.
    const V64 ends = hn::And(hn::Shr(Word(i, slot, access, format.ends_byte), Splat(format.ends_skew)),
                             Splat(LowBits(63)));
    const V64 starts = hn::Or(hn::ShiftLeft<1>(hn::Shr(ends, hn::And(offset, Splat(63)))), Splat(1));
    const V64 rank = hn::PopulationCount(hn::Add(occupied, occupied));
    const V64 start = Most(home, hn::Add(offset, SelectLanes(starts, rank)));
    const V64 later = hn::IfThenElseZero(Below(start, Splat(64)), hn::Shr(ends, hn::And(start, Splat(63))));
    return KeepRuns(i, slot, Below(occupied, Splat(0)), start, later);
  }

  // A line has over 64 slots when remainders have five bits or fewer.
  template <class A>
  HWY_INLINE uint32_t FindRunsInWideBlocks(size_t i, Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    const V64 home = At(slot.home, i);
    V64 rank = Splat(0);
    V64 own_bit = Splat(0);
    for (uint32_t w = 0; w < format.words; ++w) {
      const V64 occupied = Word(i, slot, access, QuotientFormat::kOccupiedByte + 8 * w);
      const V64 place = hn::Sub(home, Splat(64 * w));
      const V64 below = ClampedLowBits(place);
      rank = hn::Add(rank, hn::PopulationCount(hn::And(occupied, below)));
      own_bit = hn::IfThenElse(Below(place, Splat(0)), own_bit, hn::And(occupied, hn::Add(below, Splat(1))));
    }
    // The end of the run before is in the last word that some of the rank is left for.
    const V64 offset = hn::And(Word(i, slot, access, 0), Splat(0xFF));
    V64 ends = Splat(1);
    V64 ends_rank = Splat(0);
    V64 after = offset;
    for (uint32_t w = 0; w < format.words; ++w) {
      const V64 first = Splat(uint64_t{64} * w - format.ends_skew);
      const V64 own =
          hn::AndNot(ClampedLowBits(hn::Sub(offset, first)), Word(i, slot, access, format.ends_byte + 8 * w));
      const M64 reached = Below(Splat(0), rank);
      ends = hn::IfThenElse(reached, own, ends);
      ends_rank = hn::IfThenElse(reached, hn::Sub(rank, Splat(1)), ends_rank);
      after = hn::IfThenElse(reached, hn::Add(first, Splat(1)), after);
      rank = hn::Sub(rank, hn::PopulationCount(own));
    }
    const V64 start = Most(home, hn::Add(after, SelectLanes(ends, Least(ends_rank, Splat(63)))));
    const M64 within = hn::AndNot(Below(Splat(0), rank), Below(start, Splat(format.slots)));
    const V64 shift =
        StoreWindow(i, slot, hn::IfThenElseZero(within, hn::Add(start, Splat(format.EndBit(0)))), Splat(0));
    const V64 later = hn::Shr(access.template Words<kFetch>(i, view.data, slot.window), shift);
    return KeepRuns(i, slot, hn::Ne(own_bit, Splat(0)), start, hn::IfThenElseZero(within, later));
  }

  // Stores where to load a block's `bit` from, plus `beyond` bytes, and returns the shift that follows.
  HWY_INLINE V64 StoreWindow(size_t i, Slot& slot, V64 bit, V64 beyond) const {
    const V64 byte = Least(hn::ShiftRight<3>(bit), Splat(view.format.bytes - 8));
    hn::Store(hn::Add(At(slot.block, i), hn::Add(byte, beyond)), D64(), slot.window + i);
    return hn::Sub(bit, hn::ShiftLeft<3>(byte));
  }

  // `ends` are the block's from `start` on.
  HWY_INLINE uint32_t KeepRuns(size_t i, Slot& slot, M64 has_run, V64 start, V64 ends) const {
    const V64 length = hn::PopulationCount(hn::Xor(ends, hn::Sub(ends, Splat(1))));
    return KeepRuns(i, slot, has_run, hn::Eq(ends, Splat(0)), start, length);
  }

  HWY_INLINE uint32_t KeepRuns(size_t i, Slot& slot, M64 has_run, M64 spills, V64 start, V64 length) const {
    const QuotientFormat& format = view.format;
    const M64 here = hn::AndNot(spills, has_run);
    const V64 bit = hn::Add(MulLow32(start, Splat(format.r)), Splat(format.remainders_bit));
    const V64 beyond = hn::IfThenElseZero(hn::And(spills, has_run), Splat(format.bytes));
    hn::Store(StoreWindow(i, slot, hn::IfThenElseZero(here, bit), beyond), D64(), slot.shift + i);
    const V64 bits = hn::And(MulLow32(length, Splat(format.r)), Splat(63));
    hn::Store(hn::IfThenElseZero(here, LowBitsLanes(bits)), D64(), slot.mask + i);
    return MaskBits(D64(), hn::And(has_run, hn::Or(spills, Below(Splat(format.window_slots), length))));
  }
};

LookupKernels Kernels() {
  LookupKernels kernels = {MakeKernel<QuotientSteps<Fetch::kLoads, Select::kByKey>>("by-key")};
#if HWY_TARGET != HWY_SCALAR
  kernels.push_back(MakeKernel<QuotientSteps<Fetch::kLoads, Select::kAcrossKeys>>("loads"));
#endif
#if LB_AVX512
  kernels.push_back(MakeKernel<QuotientSteps<Fetch::kGather, Select::kAcrossKeys>>("gather"));
#endif
  return kernels;
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::quotient
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels QuotientKernels(Isa isa) { return LB_DISPATCH(isa, quotient::Kernels)(); }
}  // namespace lb
#endif
