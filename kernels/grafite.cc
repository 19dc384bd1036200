// A lookup makes three dependent reads: directory, upper bits, lower bits. Ranges go through each read 64 at
// a time, one a lane, with no branch on the data, and look at the first few codes from their bucket on. The
// few that this leaves open take the general search.
#include "kernels/grafite.h"

#include <algorithm>
#include <functional>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/grafite.cc"
#include <hwy/foreach_target.h>

#include "kernels/quotient-inl.h"
#include "kernels/range-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::grafite {
namespace {

constexpr size_t kStepRanges = 64;
constexpr int kWindowBits = 56;  // that a load from a byte's address gives, wherever in the byte they start
constexpr uint64_t kWindowBuckets = 32;

// The 0 in `upper` of the first bucket of this one's part, if the chunk is not crowded.
HWY_INLINE uint64_t PartStart(uint64_t word, uint64_t bucket) {
  const uint64_t counts = word >> 32 << kPartCountBits;
  const uint64_t part = bucket % kChunkBuckets / kPartBuckets;
  return Low32(word) + (counts >> (part * kPartCountBits) & LowMask(kPartCountBits)) + bucket -
         bucket % kPartBuckets;
}

template <class A>
HWY_INLINE uint64_t BitsAt(const A& access, size_t key, const uint8_t* array, uint64_t bit) {
  return access.template Read<uint64_t>(key, array + bit / 8) >> (bit % 8);
}

// Whether a stored code lies from `first` to `last`, in any chunk.
template <class A>
struct Search {
  const GrafiteView& view;
  const A& access;
  size_t key;

  bool operator()(uint64_t first, uint64_t last) const {
    const uint64_t mask = LowMask(view.low_bits);
    const auto [begin, end] = CodesOf(first >> view.low_bits);
    const uint64_t next = FirstFrom(begin, end, first & mask);
    if (first >> view.low_bits == last >> view.low_bits) return next != end && Low(next) <= (last & mask);
    if (next != end) return true;
    const auto [last_begin, last_end] = CodesOf(last >> view.low_bits);
    return last_begin != end || (last_begin != last_end && Low(last_begin) <= (last & mask));
  }

  HWY_INLINE uint64_t Low(uint64_t index) const {
    return BitsAt(access, key, view.lower, index * view.low_bits) & LowMask(view.low_bits);
  }

  HWY_INLINE uint64_t FirstFrom(uint64_t begin, uint64_t end, uint64_t low) const {
    for (uint64_t count = end - begin; count != 0; count /= 2) {
      begin += (count - count / 2) & -uint64_t{Low(begin + count / 2) < low};
    }
    return begin;
  }

  // The 0 that has `rank` others between bit `from` of `upper` and itself.
  HWY_INLINE uint64_t Zero(uint64_t from, uint64_t rank) const {
    for (;; from += kWindowBits) {
      const uint64_t zeros = ~BitsAt(access, key, view.upper, from) & LowMask(kWindowBits);
      const uint64_t count = std::popcount(zeros);
      if (rank < count) return from + SelectBit(zeros, rank);
      rank -= count;
    }
  }

  // The number of a bucket's first code, and of the first after it.
  HWY_INLINE std::pair<uint64_t, uint64_t> CodesOf(uint64_t bucket) const {
    const uint64_t* const entry = view.directory + bucket / kChunkBuckets;
    const auto word = access.template Read<uint64_t>(key, entry);
    const uint64_t place = bucket % kChunkBuckets;
    const uint64_t start = Low32(word) + bucket - place;
    if ((word & kListedChunk) != 0) {
      const uint64_t codes = Low32(access.template Read<uint64_t>(key, entry + 1)) - Low32(word);
      const int width = ListedWidth(codes);
      const uint64_t begin = BitsAt(access, key, view.upper, start + place * width) & LowMask(width);
      const uint64_t end = BitsAt(access, key, view.upper, start + (place + 1) * width) & LowMask(width);
      return {Low32(word) + begin, Low32(word) + (place + 1 == kChunkBuckets ? codes : end)};
    }
    const uint64_t zero = (word & kCrowdedChunk) != 0 ? Zero(start, place)
                                                      : Zero(PartStart(word, bucket), bucket % kPartBuckets);
    return {zero - bucket, Zero(zero + 1, 0) - bucket - 1};
  }
};

// Bit i of each mask is for range i.
template <Fetch kFetch, bool kTraced>
class Step {
 public:
  // The arrays are left uninitialised: clearing them would take longer than a short batch.
  HWY_INLINE Step(const GrafiteView& view, const Access<kTraced>& access, size_t count)
      : view_(view), access_(access), count_(count) {}

  // `ranges` is padded to whole vectors with copies of its last.
  HWY_INLINE void Run(const Range* ranges, uint8_t* answers) {
    Hash(ranges);
    ReadDirectory();
    FindBuckets();
    ReadWindows();
    const uint64_t hits = ReadLower();
    uint8_t bytes[kStepRanges];
    for (size_t i = 0; i < kStepRanges; i += kGroup) StoreAnswers(hits >> i, bytes + i);
    const uint64_t open = (unfit_ | (unsettled_ & ~hits)) & ~uint64_t{0} >> (kStepRanges - count_);
    for (uint64_t left = open; left != 0; left &= left - 1) {
      const size_t i = std::countr_zero(left);
      bytes[i] = Settle(view_, access_, i, ranges[i]);
    }
    std::memcpy(answers, bytes, count_);
  }

 private:
  static HWY_NOINLINE bool Settle(const GrafiteView& view, const Access<kTraced>& access, size_t i,
                                  Range range) {
    return view.AnyRun(range, Search<Access<kTraced>>{view, access, i});
  }

  static HWY_INLINE uint64_t Bits(M64 mask, size_t i) { return uint64_t{MaskBits(D64(), mask)} << i; }
  static HWY_INLINE V64 InByte(V64 bit) { return hn::And(bit, Splat(7)); }
  static HWY_INLINE V64 Less(V64 a, V64 b) { return hn::IfThenElse(Below(a, b), a, b); }
  HWY_INLINE V64 Words(size_t i, const void* base) const {
    return WordsAt<kFetch>(access_, i, static_cast<const uint8_t*>(base), offset_);
  }

  HWY_INLINE void Approach(const void* base, size_t bytes) const {
    for (size_t i = 0; access_.into != Prefetch::kOff && i < count_; ++i) {
      access_.PrefetchOne(i, static_cast<const uint8_t*>(base) + offset_[i]);
      if (bytes > 1) access_.PrefetchOne(i, static_cast<const uint8_t*>(base) + offset_[i] + bytes - 1);
    }
  }

  // Cuts each range at the end of its span, of its chunk, and of the buckets that one window is sure to hold.
  HWY_INLINE void Hash(const Range* ranges) {
    const int low_bits = view_.low_bits;
    const int span_bits = view_.span_bits;
    const V64 buckets = Splat(view_.buckets);
    const V64 low_mask = Splat(LowMask(low_bits));
    const V64 span_mask = Splat(LowMask(span_bits));
    const V64 universe = Splat(view_.Universe());
    uint64_t cut = 0;
    uint64_t reversed = 0;
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      V64 low;
      V64 high;
      hn::LoadInterleaved2(D64(), &ranges[i].low, low, high);
      const V64 hash = MixLanes(hn::ShiftRightSame(low, span_bits));
      const V64 moved = hn::ShiftLeftSame(FirstBlocks(hash, buckets), low_bits);
      const V64 sum = hn::Add(hn::Or(moved, hn::And(hash, low_mask)), hn::And(low, span_mask));
      const V64 code = hn::Sub(sum, hn::IfThenZeroElse(Below(sum, universe), universe));
      const V64 in_chunk = hn::AndNot(code, Splat((kChunkBuckets << low_bits) - 1));
      const V64 room = Less(Less(in_chunk, hn::AndNot(low, span_mask)), Splat(kWindowBuckets << low_bits));
      const V64 extra = hn::Sub(high, low);
      const M64 is_cut = hn::Lt(room, extra);
      const V64 bucket = hn::ShiftRightSame(code, low_bits);
      Put(bucket, bucket_ + i);
      Put(hn::And(code, low_mask), low_ + i);
      Put(hn::IfThenElse(is_cut, room, extra), reach_ + i);
      Put(hn::ShiftLeft<3>(hn::ShiftRight<std::countr_zero(kChunkBuckets)>(bucket)), offset_ + i);
      cut |= Bits(is_cut, i);
      reversed |= Bits(hn::Lt(high, low), i);
    }
    unsettled_ = cut;
    unfit_ = reversed;
    Approach(view_.directory, 1);
  }

  // PartStart, in lanes.
  HWY_INLINE void ReadDirectory() {
    uint64_t crowded = 0;
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      const V64 word = Words(i, view_.directory);
      const V64 part = hn::AndNot(Splat(kPartBuckets - 1), Get(bucket_ + i));
      const V64 shift =
          hn::ShiftRight<6>(MulLow32(hn::And(part, Splat(kChunkBuckets - 1)), Splat(kPartCountBits)));
      const V64 counts = hn::ShiftLeft<kPartCountBits>(hn::ShiftRight<32>(word));
      const V64 before = hn::And(hn::Shr(counts, shift), Splat(LowMask(kPartCountBits)));
      const V64 at = hn::Add(hn::Add(hn::And(word, Splat(LowMask(32))), part), before);
      Put(at, at_ + i);
      Put(hn::ShiftRight<3>(at), offset_ + i);
      crowded |= Bits(hn::TestBit(word, Splat(kCrowdedChunk)), i);
    }
    unfit_ |= crowded;
    Approach(view_.upper, 16);
  }

  // Finds each bucket's 0 within three words.
  HWY_INLINE void FindBuckets() {
    alignas(kLineBytes) uint64_t place[kStepRanges];
    alignas(kLineBytes) uint64_t rank[kStepRanges];
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      const V64 first = hn::Shr(hn::Not(Words(i, view_.upper)), InByte(Get(at_ + i)));
      const V64 second = hn::Not(Words(i, view_.upper + 8));
      const V64 wanted = hn::And(Get(bucket_ + i), Splat(kPartBuckets - 1));
      const V64 in_first = hn::PopulationCount(first);
      const V64 in_two = hn::Add(in_first, hn::PopulationCount(second));
      const M64 is_first = Below(wanted, in_first);
      const M64 in_either = Below(wanted, in_two);
      const V64 byte = hn::Add(Get(offset_ + i), hn::IfThenElse(in_either, Splat(8), Splat(16)));
      Put(hn::IfThenElse(is_first, Get(offset_ + i), byte), offset_ + i);
      Put(hn::IfThenElse(is_first, Get(at_ + i), hn::ShiftLeft<3>(byte)), at_ + i);
      Put(hn::Sub(wanted, hn::IfThenZeroElse(is_first, hn::IfThenElse(in_either, in_first, in_two))),
          rank + i);
    }
    const size_t lanes = hwy::RoundUpTo(count_, hn::Lanes(D64()));
    for (size_t i = 0; i < lanes; ++i) {
      place[i] =
          SelectBit(~access_.template Read<uint64_t>(i, view_.upper + offset_[i]) >> (at_[i] % 8), rank[i]);
    }
    uint64_t beyond = 0;
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      const V64 at = hn::Add(Get(at_ + i), Get(place + i));
      Put(at, at_ + i);
      Put(hn::ShiftRight<3>(at), offset_ + i);
      beyond |= Bits(hn::Eq(Get(place + i), Splat(64)), i);
    }
    unfit_ |= beyond;
  }

  // A range that reaches no bucket with a code will read its window again, in place of a line of `lower`.
  HWY_INLINE void ReadWindows() {
    const int low_bits = view_.low_bits;
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      // The ones at the top stand for codes that lie beyond the window, and so beyond the range.
      const V64 bits = hn::ShiftRight<1>(hn::Shr(Words(i, view_.upper), InByte(Get(at_ + i))));
      const V64 window = hn::Or(bits, Splat(~LowMask(kWindowBits)));
      const V64 start = hn::ShiftLeftSame(TrailingZeros(window), low_bits);
      const M64 far = Below(hn::Add(Get(low_ + i), Get(reach_ + i)), start);
      const V64 index = Less(hn::Sub(Get(at_ + i), Get(bucket_ + i)), Splat(view_.codes));
      const V64 bit =
          hn::IfThenElse(far, hn::Add(Get(at_ + i), Splat(8 * (view_.upper - Base()))),
                         hn::Add(MulLow32(index, Splat(low_bits)), Splat(8 * (view_.lower - Base()))));
      Put(window, window_ + i);
      Put(bit, at_ + i);
      Put(hn::ShiftRight<3>(bit), offset_ + i);
      Put(hn::IfThenZeroElse(far, Splat(CodesALoad(low_bits) * low_bits)), stride_ + i);
    }
    Approach(Base(), 8);
  }

  // Returns the ranges that hold one of the window's first codes.
  HWY_INLINE uint64_t ReadLower() {
    const int low_bits = view_.low_bits;
    const int a_load = CodesALoad(low_bits);
    const V64 low_mask = Splat(LowMask(low_bits));
    uint64_t hits = 0;
    uint64_t before = 0;
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      const V64 end = hn::Add(Get(low_ + i), Get(reach_ + i));
      V64 bit = Get(at_ + i);
      V64 window = Get(window_ + i);
      V64 lows = hn::Shr(Words(i, Base()), InByte(bit));
      M64 hit = hn::FirstN(D64(), 0);
      M64 early = hit;
#pragma GCC unroll 4
      for (int code = 0, loaded = a_load; code < kWindowCodes; ++code) {
        if (code == loaded) {
          loaded += a_load;
          bit = hn::Add(bit, Get(stride_ + i));
          Put(hn::ShiftRight<3>(bit), offset_ + i);
          lows = hn::Shr(Words(i, Base()), InByte(bit));
        }
        const V64 high = hn::ShiftLeftSame(hn::Sub(TrailingZeros(window), Splat(code)), low_bits);
        const V64 value = hn::Or(high, hn::And(lows, low_mask));
        early = Below(value, Get(low_ + i));
        hit = hn::Or(hit, hn::Not(hn::Or(early, Below(end, value))));
        lows = hn::ShiftRightSame(lows, low_bits);
        window = hn::And(window, hn::Sub(window, Splat(1)));
      }
      hits |= Bits(hit, i);
      before |= Bits(early, i);
    }
    unsettled_ |= before;
    return hits;
  }

  // From which offsets reach both arrays.
  HWY_INLINE const uint8_t* Base() const { return std::min(view_.upper, view_.lower, std::less()); }

  alignas(kLineBytes) uint64_t offset_[kStepRanges];  // of the next read
  uint64_t at_[kStepRanges];                          // the same, in bits
  uint64_t bucket_[kStepRanges];                      // of the range's first code,
  uint64_t low_[kStepRanges];                         // and that code's low bits
  uint64_t reach_[kStepRanges];                       // its further codes, up to the cut
  uint64_t window_[kStepRanges];                      // the bits of `upper` after its bucket's 0
  uint64_t stride_[kStepRanges];                      // bits from one load of low bits to the next
  uint64_t unsettled_ = 0;                            // a miss in the window does not answer these,
  uint64_t unfit_ = 0;                                // and nothing in it answers these
  const GrafiteView view_;
  const Access<kTraced> access_;
  const size_t count_;
};

template <Fetch kFetch>
struct Lookups {
  using View = GrafiteView;

  template <bool kTraced>
  static HWY_INLINE void Run(const View& view, std::span<const Range> ranges, uint8_t* answers,
                             Access<kTraced> access) {
    for (size_t first = 0; first < ranges.size(); first += kStepRanges, access.first += kStepRanges) {
      const size_t count = std::min(kStepRanges, ranges.size() - first);
      const Range* step = ranges.data() + first;
      uint64_t ends[2 * kStepRanges];
      if (const size_t lanes = hwy::RoundUpTo(count, hn::Lanes(D64())); lanes != count) {
        for (size_t i = 0; i < lanes; ++i)
          std::memcpy(ends + 2 * i, step + std::min(i, count - 1), sizeof(Range));
        step = AsRanges({ends, KeyForm::kRanges}).data();
      }
      Step<kFetch, kTraced>(view, access, count).Run(step, answers + first);
    }
  }

  static HWY_INLINE bool One(const View& view, uint64_t key) {
    const uint64_t code = view.Code(key);
    return Search<Untraced>{view, {}, 0}(code, code);
  }
};

LookupKernels Kernels() { return RangeKernels<Lookups>(); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::grafite
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels GrafiteKernels(Isa isa) { return LB_DISPATCH(isa, grafite::Kernels)(); }
}  // namespace lb
#endif
