// Quotient lookups. Rank, select and the comparison with a whole run are done across keys without a
// branch. The few keys whose run leaves its block, or is longer than one load, are walked one by one.
#include "kernels/quotient.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quotient.cc"
#include <hwy/foreach_target.h>

#include "kernels/pipeline-inl.h"
#include "kernels/quotient-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {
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
  const auto firsts = hn::And(hn::Iota(d8, 0), hn::Set(d8, 8));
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

template <Fetch kFetch>
struct QuotientProbe {
  QuotientView view;
  struct Slot {
    uint64_t block[kGroup];  // in bytes
    uint64_t home[kGroup];   // the quotient's slot within its block
    uint64_t scaled[kGroup];
    uint64_t start[kGroup];   // the run's first slot
    uint64_t ends[kGroup];    // the ends from there on
    uint64_t window[kGroup];  // where the run's remainders are, in bytes; else the next line to be read
    uint64_t shift[kGroup];
    uint64_t tops[kGroup];  // the top bit of each of the run's remainders; none if there is no run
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
    access.PrefetchGroup(view.data, slot.block);
    if (!format.IsLine()) access.PrefetchGroup(view.data + format.ends_byte + 7, slot.block);
  }

  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    if (HWY_LIKELY(view.format.words == 1)) {
      for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) FindRun(i, slot, access);
    } else {
      for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) FindRunInWideBlock(i, slot, access);
    }
    uint32_t walkers = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) walkers |= PlaceWindow(i, slot) << i;
    slot.walkers = walkers;
    access.PrefetchGroup(view.data, slot.window);
    if (!view.format.IsLine()) access.PrefetchGroup(view.data + 7, slot.window);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const QuotientFormat& format = view.format;
    uint32_t misses = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 remainder = hn::Shr(hn::And(At(slot.scaled, i), Splat(Low32(~0ULL))), Splat(32 - format.r));
      const V64 repeated = hn::Or(MulLow32(remainder, Splat(format.ones)),
                                  hn::ShiftLeft<32>(MulLow32(remainder, Splat(format.ones >> 32))));
      const V64 run = hn::Shr(access.template Words<kFetch>(i, view.data, slot.window), At(slot.shift, i));
      // A borrow reaches a field's top bit only from that field being zero, or one below it.
      const V64 differences = hn::Xor(run, repeated);
      const V64 zeros = hn::AndNot(differences, hn::Sub(differences, Splat(format.ones)));
      misses |= MaskBits(D64(), hn::Eq(hn::And(zeros, At(slot.tops, i)), Splat(0))) << i;
    }
    StoreAnswers(~misses, answers);
    for (uint32_t walkers = slot.walkers; walkers != 0; walkers &= walkers - 1) {
      const size_t i = __builtin_ctz(walkers);
      answers[i] = Walk(view, access, i, {slot.scaled[i] >> 32, Low32(slot.scaled[i]) >> (32 - format.r)});
    }
  }

  // The batch's steps for one key, so that a miss in the cache is not followed by one in the predictor.
  static HWY_INLINE bool One(const QuotientView& view, uint64_t hash) {
    const QuotientFormat& format = view.format;
    const Fingerprint print = view.FingerprintOf(hash);
    const Untraced access;
    const Runs<Untraced> runs{view, access};
    if (format.words != 1) return runs.Holds(print);
    const auto [block, home] = runs.PlaceOf(print.quotient);
    const uint32_t offset = runs.Read<uint8_t>(block, 0);
    const uint64_t occupied = runs.Read(block, QuotientFormat::kOccupiedByte) << (63 - home);
    const uint64_t ends = runs.Read(block, format.ends_byte) >> format.ends_skew;
    const uint64_t starts = 2 * (ends >> (offset % 64)) + 1;
    const uint64_t has_run = -(occupied >> 63);
    const uint32_t start =
        std::max(home, offset + SelectBit(starts, __builtin_popcountll(2 * occupied))) & has_run;
    const uint64_t later = ends >> (start % 64);
    const uint32_t length = __builtin_popcountll(later ^ (later - 1)) & has_run;
    if (HWY_UNLIKELY(start > 63 || length > format.window_slots)) return Walk(view, access, 0, print);
    const uint64_t differences =
        runs.Window(block, format.RemainderBit(start)) ^ (print.remainder * format.ones);
    const uint64_t tops = (format.ones << (format.r - 1)) & LowBits(length * format.r);
    return (~differences & (differences - format.ones) & tops) != 0;
  }

 private:
  static HWY_INLINE V64 At(const uint64_t* values, size_t i) { return hn::Load(D64(), values + i); }

  // Leaves a run of one slot in `ends` and no bits in `tops` for a key whose quotient has no run.
  HWY_INLINE void KeepRun(size_t i, Slot& slot, M64 has_run, V64 start, V64 ends) const {
    hn::Store(hn::IfThenElseZero(has_run, start), D64(), slot.start + i);
    hn::Store(hn::IfThenElse(has_run, ends, Splat(1)), D64(), slot.ends + i);
    hn::Store(hn::IfThenElseZero(has_run, Splat(view.format.ones << (view.format.r - 1))), D64(),
              slot.tops + i);
  }

  template <class A>
  HWY_INLINE void FindRun(size_t i, Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    const auto word = [&](uint32_t byte)
                          HWY_ATTR { return access.template Words<kFetch>(i, view.data + byte, slot.block); };
    const V64 home = At(slot.home, i);
    const V64 first = word(0);
    const V64 offset = hn::And(first, Splat(0xFF));
    const V64 occupied =
        hn::Shl(format.slots <= 56 ? hn::ShiftRight<8>(first) : word(QuotientFormat::kOccupiedByte),
                hn::Xor(home, Splat(63)));
    const V64 ends = hn::Shr(word(format.ends_byte), Splat(format.ends_skew));
    // A run can start at the offset, and after each end from there on.
    const V64 starts = hn::Or(hn::ShiftLeft<1>(hn::Shr(ends, hn::And(offset, Splat(63)))), Splat(1));
    const V64 rank = hn::PopulationCount(hn::Add(occupied, occupied));
    const V64 start = Most(home, hn::Add(offset, SelectLanes(starts, rank)));
    const V64 later = hn::IfThenElseZero(Below(start, Splat(64)), hn::Shr(ends, hn::And(start, Splat(63))));
    KeepRun(i, slot, Below(occupied, Splat(0)), start, later);
  }

  // A line has over 64 slots when remainders have five bits or fewer.
  template <class A>
  HWY_INLINE void FindRunInWideBlock(size_t i, Slot& slot, const A& access) const {
    const QuotientFormat& format = view.format;
    const auto word = [&](uint32_t byte)
                          HWY_ATTR { return access.template Words<kFetch>(i, view.data + byte, slot.block); };
    const V64 home = At(slot.home, i);
    V64 rank = Splat(0);
    V64 own_bit = Splat(0);
    for (uint32_t w = 0; w < format.words; ++w) {
      const V64 occupied = word(QuotientFormat::kOccupiedByte + 8 * w);
      const V64 place = hn::Sub(home, Splat(64 * w));
      const V64 below = ClampedLowBits(place);
      rank = hn::Add(rank, hn::PopulationCount(hn::And(occupied, below)));
      own_bit = hn::IfThenElse(Below(place, Splat(0)), own_bit, hn::And(occupied, hn::Add(below, Splat(1))));
    }
    // The end of the run before is in the last word that some of the rank is left for.
    const V64 offset = hn::And(word(0), Splat(0xFF));
    V64 ends = Splat(1);
    V64 ends_rank = Splat(0);
    V64 after = offset;
    for (uint32_t w = 0; w < format.words; ++w) {
      const V64 first = Splat(uint64_t{64} * w - format.ends_skew);
      const V64 own = hn::AndNot(ClampedLowBits(hn::Sub(offset, first)), word(format.ends_byte + 8 * w));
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
    KeepRun(i, slot, hn::Ne(own_bit, Splat(0)), start, hn::IfThenElseZero(within, later));
  }

  // Stores where to load a block's `bit` from, plus `beyond` bytes, and returns the shift that follows.
  HWY_INLINE V64 StoreWindow(size_t i, Slot& slot, V64 bit, V64 beyond) const {
    const V64 byte = Least(hn::ShiftRight<3>(bit), Splat(view.format.bytes - 8));
    hn::Store(hn::Add(At(slot.block, i), hn::Add(byte, beyond)), D64(), slot.window + i);
    return hn::Sub(bit, hn::ShiftLeft<3>(byte));
  }

  // Returns the lanes that must be walked.
  HWY_INLINE uint32_t PlaceWindow(size_t i, Slot& slot) const {
    const QuotientFormat& format = view.format;
    const V64 ends = At(slot.ends, i);
    const V64 tops = At(slot.tops, i);
    const V64 length = hn::PopulationCount(hn::Xor(ends, hn::Sub(ends, Splat(1))));
    const M64 spills = hn::Eq(ends, Splat(0));
    const V64 bit = hn::Add(MulLow32(At(slot.start, i), Splat(format.r)), Splat(format.remainders_bit));
    const V64 shift = StoreWindow(i, slot, hn::IfThenZeroElse(hn::Or(spills, hn::Eq(tops, Splat(0))), bit),
                                  hn::IfThenElseZero(spills, Splat(format.bytes)));
    hn::Store(shift, D64(), slot.shift + i);
    hn::Store(hn::And(tops, LowBitsLanes(hn::And(MulLow32(length, Splat(format.r)), Splat(63)))), D64(),
              slot.tops + i);
    return MaskBits(D64(), Below(Splat(format.window_slots), length));
  }
};

LookupKernels Kernels() { return LoadAndGatherKernels<QuotientProbe>(); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels QuotientKernels(Isa isa) { return LB_DISPATCH(isa, Kernels)(); }
}  // namespace lb
#endif
