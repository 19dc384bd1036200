// A range's work is not known beforehand, so ranges wait in two queues, for a coarse or a fine test, one
// range a lane. A step tests a window of neighbouring prefixes for each, and sorts the ranges that are
// still open back into the queues without a branch. New ranges take the place of the answered ones.
#include "kernels/range_prefix.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/range_prefix.cc"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.h"
#include "kernels/range-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::range_prefix {
namespace {

constexpr size_t kInFlight = 128;
constexpr size_t kSlack = 8;  // vectors are read and written whole, past a list's end
constexpr int kStepBits = 20;
static_assert(4 * kPrefixLimit < (uint64_t{1} << kStepBits));

HWY_INLINE M64 IsZero(V64 x) { return hn::Eq(x, hn::Zero(D64())); }
HWY_INLINE V64 Low6(V64 x) { return hn::And(x, Splat(63)); }

[[maybe_unused]] HWY_INLINE V64 RotateRightBy(V64 x, V64 bits) {
#if LB_AVX512
  return V64{_mm512_maskz_rorv_epi64(0xFF, x.raw, bits.raw)};
#else
  return hn::Or(hn::Shr(x, Low6(bits)), hn::Shl(x, Low6(hn::Sub(hn::Zero(D64()), bits))));
#endif
}

// Prefetches a list's offsets. The lanes past its end get the last, so that they read no line of their own.
template <class A>
HWY_INLINE void Approach(const PrefixSet& set, uint64_t* offsets, const A& access) {
  Put(Splat(offsets[access.count - 1]), offsets + access.count);
  if (access.into == Prefetch::kOff) return;
  for (size_t i = 0; i < access.count; ++i) access.PrefetchOne(i, set.data + offsets[i]);
}

// Lists are reordered as they shrink; this tells the sink which entry of the list before a slot came from.
struct Renumber final : LoadSink {
  Renumber(LoadSink* sink, const uint64_t* owners, int shift, size_t start = 0)
      : to(sink), ids(owners), by(shift), first(start) {}
  void Touch(size_t slot, const void* address, size_t bytes) override {
    to->Touch(first + (ids[slot] >> by), address, bytes);
  }

  LoadSink* to;
  const uint64_t* ids;
  int by;
  size_t first;
};

// What is left of each open range, in fine prefixes.
struct Queue {
  alignas(kLineBytes) uint64_t low[kInFlight + kSlack];
  uint64_t high[kInFlight + kSlack];
  uint64_t tag[kInFlight + kSlack];  // [ place in the batch | steps taken: kStepBits ]

  // Appends the chosen lanes to the first `size` entries.
  HWY_INLINE void Push(size_t& size, M64 chosen, V64 lows, V64 highs, V64 tags) {
    Put(KeepLanes(lows, chosen), low + size);
    Put(KeepLanes(highs, chosen), high + size);
    Put(KeepLanes(tags, chosen), tag + size);
    size += hn::CountTrue(D64(), chosen);
  }

  HWY_INLINE void Pad(size_t size) {
    for (uint64_t* list : {low, high, tag}) Put(hn::Zero(D64()), list + size);
  }
};

// For each range of a queue, the prefixes `first` to `first + extra`. Bit j of `found` is for first + j.
struct Windows {
  alignas(kLineBytes) uint64_t first[kInFlight + kSlack];
  uint64_t extra[kInFlight + kSlack];
  uint64_t found[kInFlight + kSlack];
};

template <Fetch kFetch>
struct CacheLine {
  static constexpr PrefixLayout kLayout = PrefixLayout::kCacheLine;

  static HWY_INLINE V64 MostExtra(V64 first, V64 /*tag*/) { return hn::AndNot(first, Splat(63)); }

  template <class A>
  static HWY_INLINE void Test(const PrefixSet set, Windows& windows, const A& access) {
    alignas(kLineBytes) uint64_t hash[kInFlight + kSlack];
    alignas(kLineBytes) uint64_t line[kInFlight + kSlack];
    for (size_t i = 0; i < access.count; i += hn::Lanes(D64())) {
      const V64 group = hn::ShiftRight<kGroupBits>(Get(windows.first + i));
      const V64 mixed = MixLanes(hn::Add(group, Splat(set.Salt())));
      Put(mixed, hash + i);
      Put(hn::ShiftLeft<6>(FirstBlocks(mixed, Splat(set.size))), line + i);
    }
    Approach(set, line, access);
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_SSE4
    // SSE4 cannot shift each lane by its own count, so a rotation there takes ten instructions.
    for (size_t i = 0; i < access.count; ++i) {
      uint64_t turns = Spread(hash[i]);
      uint64_t found = ~uint64_t{0} >> (63 - windows.extra[i]);
      for (int bit = 0; bit < set.k; ++bit, turns >>= 8) {
        const auto word =
            access.template Read<uint64_t>(i, set.data + line[i] + (hash[i] + bit) % kLineWords * 8);
        found &= std::rotr(word, static_cast<int>((windows.first[i] + turns) % 64));
      }
      windows.found[i] = found;
    }
    Put(hn::Zero(D64()), windows.found + access.count);
#else
    alignas(kLineBytes) uint64_t offset[kInFlight + kSlack];
    for (size_t i = 0; i < access.count; i += hn::Lanes(D64())) {
      const V64 first = Get(windows.first + i);
      V64 turns = SpreadLanes(Get(hash + i));
      V64 byte = hn::ShiftLeft<3>(Get(hash + i));
      V64 found = hn::Shr(Splat(~uint64_t{0}), hn::AndNot(Get(windows.extra + i), Splat(63)));
      for (int bit = 0; bit < set.k; ++bit) {
        Put(hn::Or(Get(line + i), Low6(byte)), offset + i);
        const V64 word = WordsAt<kFetch>(access, i, set.data, offset);
        found = hn::And(found, RotateRightBy(word, hn::Add(first, turns)));
        turns = hn::ShiftRight<8>(turns);
        byte = hn::Add(byte, Splat(8));
      }
      Put(found, windows.found + i);
    }
#endif
  }
};

// Sieves the windows' prefixes one bit at a time, so that a prefix costs no line after its first zero.
template <Fetch kFetch>
struct Classic {
  static constexpr PrefixLayout kLayout = PrefixLayout::kClassic;
  static constexpr int kWindowBits = 3;
  static constexpr size_t kMostPrefixes = (kInFlight << kWindowBits) + kSlack;

  // Most ranges are settled by their first prefixes, so the window widens only as a range stays open.
  static HWY_INLINE V64 MostExtra(V64 /*first*/, V64 tag) {
    const V64 steps = hn::And(tag, Splat((uint64_t{1} << kStepBits) - 1));
    return hn::Min(hn::ShiftRight<1>(steps), Splat((1 << kWindowBits) - 1));
  }

  struct Sieve {
    alignas(kLineBytes) uint64_t hash[kMostPrefixes];
    uint64_t owner[kMostPrefixes];  // [ window | place in it: kWindowBits ]
    uint64_t offset[kMostPrefixes];
  };

  template <class A>
  static HWY_INLINE void Test(const PrefixSet set, Windows& windows, const A& access) {
    Sieve sieve;
    Renumber renumber(access.sink, sieve.owner, kWindowBits);
    A left{access.into, &renumber, 0, Expand(set, windows, access.count, sieve)};
    for (int bit = 0; bit < set.k && left.count != 0; ++bit) left.count = Sift(set, sieve, left);
    for (size_t i = 0; i < access.count; i += hn::Lanes(D64())) Put(hn::Zero(D64()), windows.found + i);
    for (size_t i = 0; i < left.count; ++i) {
      windows.found[sieve.owner[i] >> kWindowBits] |= uint64_t{1} << (sieve.owner[i] % (1 << kWindowBits));
    }
  }

  static HWY_INLINE size_t Expand(const PrefixSet set, const Windows& windows, size_t count, Sieve& sieve) {
    size_t size = 0;
    for (size_t i = 0; i < count; ++i) {
      const size_t prefixes = windows.extra[i] + 1;
      for (size_t j = 0; j < prefixes; j += hn::Lanes(D64())) {
        Put(Ascending(D64(), windows.first[i] + j), sieve.hash + size + j);
        Put(Ascending(D64(), (i << kWindowBits) + j), sieve.owner + size + j);
      }
      size += prefixes;
    }
    Put(hn::Zero(D64()), sieve.hash + size);
    Put(hn::Zero(D64()), sieve.owner + size);
    for (size_t i = 0; i < size; i += hn::Lanes(D64())) {
      Put(MixLanes(hn::Add(Get(sieve.hash + i), Splat(set.Salt()))), sieve.hash + i);
    }
    return size;
  }

  // Keeps the prefixes whose next bit is set, and returns their number.
  template <class A>
  static HWY_INLINE size_t Sift(const PrefixSet set, Sieve& sieve, const A& access) {
    for (size_t i = 0; i < access.count; i += hn::Lanes(D64())) {
      const V64 position = FirstBlocks(Get(sieve.hash + i), Splat(set.size));
      Put(hn::ShiftLeft<3>(hn::ShiftRight<6>(position)), sieve.offset + i);
    }
    Approach(set, sieve.offset, access);
    size_t kept = 0;
    for (size_t start = 0; start < access.count; start += 64) {
      const size_t end = std::min(start + 64, access.count);
      // Testing comes before any packing: a store whose address waits for a miss can hold up later loads.
      uint64_t set_bits = 0;
      for (size_t i = start; i < end; i += hn::Lanes(D64())) {
        const V64 bit = hn::Shl(Splat(1), Low6(FirstBlocks(Get(sieve.hash + i), Splat(set.size))));
        const V64 word = WordsAt<kFetch>(access, i, set.data, sieve.offset);
        set_bits |= uint64_t{MaskBits(D64(), hn::TestBit(word, bit))} << (i - start);
      }
      kept = Keep(sieve, start, end, set_bits & ~uint64_t{0} >> (start + 64 - end), kept);
    }
    return kept;
  }

  static HWY_INLINE size_t Keep(Sieve& sieve, size_t start, size_t end, uint64_t bits, size_t kept) {
    const size_t lanes = hn::Lanes(D64());
    for (size_t i = start; i < end; i += lanes, bits >>= lanes) {
      const uint8_t chosen[8] = {static_cast<uint8_t>(bits % (1U << lanes))};
      const M64 keep = hn::LoadMaskBits(D64(), chosen);
      const V64 swapped = SwapHalves(Get(sieve.hash + i));
      const V64 next = hn::Xor(swapped, MulLow32(swapped, Splat(kMixFactors[1])));
      const V64 owner = Get(sieve.owner + i);
      Put(KeepLanes(next, keep), sieve.hash + kept);
      Put(KeepLanes(owner, keep), sieve.owner + kept);
      kept += std::popcount(chosen[0]);
    }
    return kept;
  }
};

template <class Layout, bool kTraced>
class Walk {
 public:
  // The queues are left uninitialised: clearing them would take longer than a short batch.
  HWY_INLINE Walk(const RangePrefixView& view, std::span<const Range> ranges, uint8_t* answers,
                  Access<kTraced> access)
      : view_(view),
        ranges_(ranges),
        answers_(answers),
        access_(access),
        gap_(view.coarse.shift - view.fine.shift) {}

  HWY_INLINE void Run() {
    size_t coarse = 0;
    size_t fine = 0;
    for (size_t next = 0; next < ranges_.size() || coarse + fine != 0;) {
      const size_t end = std::min(ranges_.size(), next + kInFlight - coarse - fine);
      coarse = Admit(next, end, coarse);
      next = end;
      if (coarse != 0) CoarseStep(coarse, fine);
      if (fine != 0) FineStep(coarse, fine);
    }
  }

 private:
  HWY_INLINE size_t Admit(size_t next, size_t end, size_t size) {
    const Range* const ranges = ranges_.data();
    uint8_t* const answers = answers_;
    const int shift = view_.fine.shift;
    const int gap = gap_;
    std::memset(answers + next, 0, end - next);
    for (; next < end; ++next) {
      const auto [low, high] = ranges[next];
      coarse_.low[size] = low >> shift;
      coarse_.high[size] = high >> shift;
      coarse_.tag[size] = next << kStepBits;
      if (HWY_LIKELY(low <= high && (high >> shift >> gap) - (low >> shift >> gap) < kPrefixLimit)) {
        ++size;
      } else {
        answers[next] = low <= high;
      }
    }
    return size;
  }

  HWY_INLINE void Frame(size_t i, V64 first, V64 last, V64 tag) {
    Put(first, windows_.first + i);
    Put(hn::Min(hn::Sub(last, first), Layout::MostExtra(first, tag)), windows_.extra + i);
  }

  HWY_INLINE void Test(const PrefixSet& set, const Queue& queue, size_t count) {
    Renumber renumber(access_.sink, queue.tag, kStepBits, access_.first);
    Layout::Test(set, windows_, Access<kTraced>{access_.into, &renumber, 0, count});
  }

  // Moves each range up to the first coarse prefix of its window that passes, or else past the window.
  HWY_INLINE void CoarseStep(size_t& coarse, size_t& fine) {
    const size_t count = std::exchange(coarse, 0);
    const int gap = gap_;
    coarse_.Pad(count);
    for (size_t i = 0; i < count; i += hn::Lanes(D64())) {
      Frame(i, hn::ShiftRightSame(Get(coarse_.low + i), gap), hn::ShiftRightSame(Get(coarse_.high + i), gap),
            Get(coarse_.tag + i));
    }
    Test(view_.coarse, coarse_, count);
    for (size_t i = 0; i < count; i += hn::Lanes(D64())) {
      const V64 first = Get(windows_.first + i);
      const V64 extra = Get(windows_.extra + i);
      const V64 found = Get(windows_.found + i);
      const V64 high = Get(coarse_.high + i);
      const V64 tag = Get(coarse_.tag + i);
      const M64 live = hn::FirstN(D64(), count - i);
      const M64 none = IsZero(found);
      const V64 skip = hn::IfThenElse(none, hn::Add(extra, Splat(1)), TrailingZeros(found));
      const V64 low =
          hn::IfThenElse(IsZero(skip), Get(coarse_.low + i), hn::ShiftLeftSame(hn::Add(first, skip), gap));
      const M64 ended = hn::Eq(hn::Add(first, extra), hn::ShiftRightSame(high, gap));
      fine_.Push(fine, hn::AndNot(none, live), low, high, tag);
      coarse_.Push(coarse, hn::AndNot(ended, hn::And(none, live)), low, high, hn::Add(tag, Splat(1)));
    }
  }

  // Tests under one coarse prefix. A range that reaches its end goes back for a coarse test.
  HWY_INLINE void FineStep(size_t& coarse, size_t& fine) {
    const size_t count = std::exchange(fine, 0);
    const V64 under = Splat((uint64_t{1} << gap_) - 1);
    fine_.Pad(count);
    for (size_t i = 0; i < count; i += hn::Lanes(D64())) {
      const V64 low = Get(fine_.low + i);
      Frame(i, low, hn::Min(Get(fine_.high + i), hn::Or(low, under)), Get(fine_.tag + i));
    }
    Test(view_.fine, fine_, count);
    uint8_t* const answers = answers_;
    for (size_t i = 0; i < count; ++i) {
      windows_.found[i] |= (fine_.high[i] - fine_.low[i]) >> kPrefixLimitBits;
      answers[fine_.tag[i] >> kStepBits] = windows_.found[i] != 0;
    }
    for (size_t i = 0; i < count; i += hn::Lanes(D64())) {
      const V64 last = hn::Add(Get(fine_.low + i), Get(windows_.extra + i));
      const V64 high = Get(fine_.high + i);
      const M64 none = hn::And(IsZero(Get(windows_.found + i)), hn::FirstN(D64(), count - i));
      const M64 open = hn::AndNot(hn::Eq(last, high), none);
      const V64 low = hn::Add(last, Splat(1));
      const V64 tag = hn::Add(Get(fine_.tag + i), Splat(1));
      const M64 crosses = IsZero(hn::And(low, under));
      coarse_.Push(coarse, hn::And(crosses, open), low, high, tag);
      fine_.Push(fine, hn::AndNot(crosses, open), low, high, tag);
    }
  }

  Queue coarse_;
  Queue fine_;
  Windows windows_;
  const RangePrefixView view_;
  const std::span<const Range> ranges_;
  uint8_t* const answers_;
  const Access<kTraced> access_;
  const int gap_;
};

template <class Layout>
struct Lookups {
  using View = RangePrefixView;

  template <bool kTraced>
  static HWY_INLINE void Run(const View& view, std::span<const Range> ranges, uint8_t* answers,
                             Access<kTraced> access) {
    Walk<Layout, kTraced>(view, ranges, answers, access).Run();
  }

  static HWY_INLINE bool One(const View& view, uint64_t key) {
    return Holds(view.coarse, key) && Holds(view.fine, key);
  }

  // Bits in one line cost less than a mispredicted branch between them.
  static HWY_INLINE bool Holds(const PrefixSet& set, uint64_t key) {
    uint64_t all = 1;
    EveryBit(Layout::kLayout, set, key >> set.shift, [&](uint64_t bit) {
      all &= reinterpret_cast<const uint64_t*>(set.data)[bit / 64] >> (bit % 64);
      return all != 0 || Layout::kLayout == PrefixLayout::kCacheLine;
    });
    return all != 0;
  }
};

template <Fetch kFetch>
using ClassicLookups = Lookups<Classic<kFetch>>;
template <Fetch kFetch>
using CacheLineLookups = Lookups<CacheLine<kFetch>>;

LookupKernels Kernels(PrefixLayout layout) {
  return layout == PrefixLayout::kClassic ? RangeKernels<ClassicLookups>() : RangeKernels<CacheLineLookups>();
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::range_prefix
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels RangePrefixKernels(Isa isa, PrefixLayout layout) {
  return LB_DISPATCH(isa, range_prefix::Kernels)(layout);
}
}  // namespace lb
#endif
