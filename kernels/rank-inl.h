// The in-line rank that all split tables share. Here a rank counts from 1, and is 0 for an open block.
#if defined(LB_KERNELS_RANK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_RANK_INL_H_
#undef LB_KERNELS_RANK_INL_H_
#else
#define LB_KERNELS_RANK_INL_H_
#endif

#include "kernels/eight_lanes-inl.h"
#include "kernels/threshold_table.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// With about half of the blocks closed, a line's closed bits fill three words.
inline constexpr uint32_t kUsualClosedBits = 192;

// Without a branch on the place, which would be a coin's toss.
HWY_INLINE uint32_t RankOf(const uint8_t* line, uint32_t place, uint32_t per_line) {
  const auto* words = reinterpret_cast<const uint64_t*>(line);
  const uint64_t own = words[place / 64] << (~place % 64);
  uint32_t rank = std::popcount(own);
  rank += std::popcount(words[0]) & -static_cast<uint32_t>(place >= 64);
  rank += std::popcount(words[1]) & -static_cast<uint32_t>(place >= 128);
  for (uint32_t end = kUsualClosedBits; HWY_UNLIKELY(end < per_line); end += 64) {
    rank += std::popcount(words[end / 64 - 1]) & -static_cast<uint32_t>(place >= end);
  }
  return rank & (static_cast<int64_t>(own) >> 63);
}

// What the vector steps need of a table.
struct TableSplats {
  HWY_INLINE explicit TableSplats(const TableView& table)
      : factor(table.line_of.factor),
        shift(table.line_of.shift),
        per_line(table.per_line),
        before_values(table.FirstValue() - 1) {}

  StoredSplat factor;
  StoredSplat shift;
  StoredSplat per_line;
  StoredSplat before_values;
  StoredSplat first_end{63};
  StoredSplat second_end{127};
  StoredSplat last_place{kLineBits / 4 - 1};
};

#if LB_AVX2_OR_512

// The set bits of `c`, and of `a` and `b` in the lanes of their masks.
HWY_INLINE V64 CountThree(M64 with_a, V64 a, M64 with_b, V64 b, V64 c) {
#if HWY_TARGET == HWY_AVX3_DL
  return hn::Add(hn::Add(V64{_mm512_maskz_popcnt_epi64(with_a.raw, a.raw)},
                         V64{_mm512_maskz_popcnt_epi64(with_b.raw, b.raw)}),
                 hn::PopulationCount(c));
#else
  a = hn::IfThenElseZero(with_a, a);
  b = hn::IfThenElseZero(with_b, b);
  // A full adder leaves two words to count, and one sum of bytes serves both.
  const hn::Repartition<uint8_t, D64> d8;
  const V64 differ = hn::Xor(a, b);
  const V64 words[2] = {hn::Xor(differ, c), hn::OrAnd(hn::And(a, b), differ, c)};
  alignas(16) static constexpr uint8_t kCounts[2][16] = {{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4},
                                                         {0, 2, 2, 4, 2, 4, 4, 6, 2, 4, 4, 6, 4, 6, 6, 8}};
  auto sums = hn::Zero(d8);
  for (size_t i = 0; i < 2; ++i) {
    const auto counts = hn::LoadDup128(d8, kCounts[i]);
    const auto low = hn::BitCast(d8, hn::And(words[i], Splat(0x0F0F0F0F0F0F0F0F)));
    const auto high = hn::BitCast(d8, hn::And(hn::ShiftRight<4>(words[i]), Splat(0x0F0F0F0F0F0F0F0F)));
    sums = hn::Add(sums, hn::Add(hn::TableLookupBytes(counts, low), hn::TableLookupBytes(counts, high)));
  }
  return hn::SumsOf8(sums);
#endif
}

// The table lines of a vector of keys, from `key` on.
#if LB_AVX512
// Each is loaded once. That is quicker than gathers, and a second load of a line that is still on its way
// makes Intel's L1 prefetcher fetch the next.
template <Fetch kFetch, class A>
class LaneLines {
 public:
  HWY_INLINE LaneLines(const uint8_t* lines, const uint64_t* offsets, const A& access, size_t key) {
    offsets = A::FromMemory(offsets);
    LB_UNROLL_GROUP
    for (size_t i = 0; i < 8; ++i) {
      __m512i line = access.Load(D64(), key + i, lines + offsets[key + i]).raw;
      asm("" : "+v"(line));
      lines_[i] = line;
    }
  }

  // Each lane's word of that number, modulo 8. No permute waits for another.
  HWY_INLINE V64 Word(V64 number) const {
    const __m512i picks = hn::OrAnd(V64{_mm512_setr_epi64(0, 8, 0, 8, 0, 8, 0, 8)}, number, Splat(7)).raw;
    const auto two = [&](size_t i) HWY_ATTR {
      return V64{_mm512_maskz_permutex2var_epi64(3 << i, lines_[i], picks, lines_[i + 1])};
    };
    return hn::Or(hn::Or3(two(0), two(2), two(4)), two(6));
  }

  HWY_INLINE void FirstThree(V64* words) const {
    __m512i pairs[4];
    LB_UNROLL_GROUP
    for (size_t i = 0; i < 4; ++i)
      pairs[i] = _mm512_shuffle_i64x2(lines_[i % 2 + i / 2 * 4], lines_[i % 2 + i / 2 * 4 + 2], 0x44);
    const __m512i low = _mm512_unpacklo_epi64(pairs[0], pairs[1]);
    const __m512i high = _mm512_unpacklo_epi64(pairs[2], pairs[3]);
    words[0] = V64{_mm512_shuffle_i64x2(low, high, 0x88)};
    words[1] = V64{_mm512_shuffle_i64x2(_mm512_unpackhi_epi64(pairs[0], pairs[1]),
                                        _mm512_unpackhi_epi64(pairs[2], pairs[3]), 0x88)};
    words[2] = V64{_mm512_shuffle_i64x2(low, high, 0xDD)};
  }

 private:
  __m512i lines_[8];
};
#else
template <Fetch kFetch, class A>
class LaneLines {
 public:
  HWY_INLINE LaneLines(const uint8_t* lines, const uint64_t* offsets, const A& access, size_t key)
      : lines_(lines), offsets_(offsets), access_(access), key_(key) {}

  HWY_INLINE V64 Word(V64 number) const {
    alignas(kLineBytes) uint64_t offsets[kGroup];
    hn::Store(hn::OrAnd(hn::Load(D64(), offsets_ + key_), hn::ShiftLeft<3>(number), Splat(kLineBytes - 8)),
              D64(), offsets + key_);
    return access_.template Words<kFetch>(key_, lines_, offsets);
  }

  // Half vectors, and then a transposition: three gathers are slower.
  HWY_INLINE void FirstThree(V64* words) const {
    const hn::Half<D64> half;
    const uint64_t* offsets = A::FromMemory(offsets_);
    V64 pairs[4];
    for (size_t i = 0; i < 4; ++i) {
      const size_t first = key_ + i % 2;
      const uint8_t* start = lines_ + i / 2 * 16;
      pairs[i] = hn::Combine(D64(), access_.Load(half, first + 2, start + offsets[first + 2]),
                             access_.Load(half, first, start + offsets[first]));
    }
    words[0] = hn::InterleaveLower(D64(), pairs[0], pairs[1]);
    words[1] = hn::InterleaveUpper(D64(), pairs[0], pairs[1]);
    words[2] = hn::InterleaveLower(D64(), pairs[2], pairs[3]);
  }

 private:
  const uint8_t* lines_;
  const uint64_t* offsets_;
  const A& access_;
  size_t key_;
};
#endif

struct RankLanes {
  V64 place;  // in the line, in 4-bit steps, of the value, if it is closed and has not moved
  M64 closed;
};

template <class Lines>
HWY_INLINE RankLanes Ranks(const TableView& table, const TableSplats& splats, const Lines& lines,
                           V64 places) {
  V64 words[3];
  lines.FirstThree(words);
  const M64 past_first = Below(*splats.first_end, places);
  const M64 past_second = Below(*splats.second_end, places);
  V64 own = hn::IfThenElse(past_second, words[2], hn::IfThenElse(past_first, words[1], words[0]));
  V64 further = *splats.before_values;
  for (uint32_t start = kUsualClosedBits; HWY_UNLIKELY(start < table.per_line); start += 64) {
    const M64 past = Below(Splat(start - 1), places);
    further = hn::Add(further, hn::IfThenElseZero(past, hn::PopulationCount(own)));
    own = hn::IfThenElse(past, lines.Word(Splat(start / 64)), own);
  }
  // The block's own bit goes to the top, and those of later blocks fall off.
  own = hn::Shl(own, hn::AndNot(places, *splats.first_end));
  const V64 ranks = CountThree(past_first, words[0], past_second, words[1], own);
  return {hn::Add(ranks, further), Below(own, Splat(0))};
}

#endif  // LB_AVX2_OR_512

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
