#include "kernels/threshold.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/threshold.cc"
#include <hwy/foreach_target.h>

#include "kernels/rank-inl.h"
#include "kernels/wide_test-inl.h"
#include "kernels/word_test-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::threshold {
namespace {

// The wide tests behind one switch, which costs little beside a group's work and saves most of the build
// time.
struct AnyWideTest {
  static HWY_INLINE V64 Seeds(V64 hash) { return WideTest<512>::Seeds(hash); }

  template <class A>
  static HWY_NOINLINE void Answer(BlocksView view, const BlockSlot& slot, A access, uint8_t* answers) {
    if (view.bits == 128) return WideTest<128>::Answer(view, slot, access, answers);
    if (view.bits == 256) return WideTest<256>::Answer(view, slot, access, answers);
    WideTest<512>::Answer(view, slot, access, answers);
  }

  static HWY_INLINE bool Holds(const BlocksView& view, const uint8_t* block, uint64_t hash) {
    if (view.bits == 128) return WideTest<128>::Holds(view, block, hash);
    if (view.bits == 256) return WideTest<256>::Holds(view, block, hash);
    return WideTest<512>::Holds(view, block, hash);
  }
};

template <bool kTraced>
HWY_NOINLINE uint32_t Moved(const TableView& table, uint64_t line, uint64_t surplus, Access<kTraced> access,
                            size_t key) {
  key += access.first;
  return MovedValue(table, line, surplus, {kTraced && key < access.count ? access.sink : nullptr, key});
}

// Between Locate and Resolve, `offset` is that of the key's table line and `seed` its block's place there.
struct TableSlot : BlockSlot {
  uint64_t hash[kGroup];
};

// A Table tells which keys are turned away: one by `Away`, and a group by calling `send(key, away)`.
struct PlainTable {
  template <class A>
  static HWY_INLINE bool Away(const TableView& table, uint64_t offset, uint32_t place, uint64_t hash,
                              const A& access, size_t key) {
    const uint8_t* line = access.At(key, table.lines + offset, kLineBytes);
    const uint32_t last = (1U << table.plain_bits) - 1;
    return (hash & last) > ((LineBits(line, place * table.plain_bits, 4) - 1) & last);
  }

  template <Fetch kFetch, class A, class Send>
  static HWY_INLINE uint32_t SendGroup(const TableView& table, const TableSplats& /*splats*/, TableSlot& slot,
                                       const A& access, const Send& send) {
    alignas(kLineBytes) uint64_t shifts[kGroup];
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 bit = MulLow32(hn::Load(D64(), slot.seed + i), Splat(table.plain_bits));
      // A 3-bit code may straddle two words. Words that start every 32 bits overlap enough, and the last
      // of them ends with the line.
      const V64 start = MinSmall(hn::AndNot(Splat(31), bit), Splat(kLineBits - 64));
      hn::Store(hn::Sub(bit, start), D64(), shifts + i);
      hn::Store(hn::Add(hn::Load(D64(), slot.offset + i), hn::ShiftRight<3>(start)), D64(), slot.offset + i);
    }
    const V64 last = Splat((1U << table.plain_bits) - 1);
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      access.SpreadPrefetches(i, hn::Lanes(D64()));
      const V64 codes =
          hn::Shr(access.template Words<kFetch>(i, table.lines, slot.offset), hn::Load(D64(), shifts + i));
      send(i, Below(hn::And(hn::Sub(codes, Splat(1)), last), hn::And(hn::Load(D64(), slot.hash + i), last)));
    }
    return 0;
  }

  // For lanes below 2^32, where every instruction set has a minimum.
  static HWY_INLINE V64 MinSmall(V64 a, V64 b) {
#if LB_AVX2_OR_512
    return hn::BitCast(D64(), hn::Min(hn::BitCast(D32(), a), hn::BitCast(D32(), b)));
#else
    return hn::Min(a, b);
#endif
  }
};

struct SplitTable {
  template <class A>
  static HWY_INLINE bool Away(const TableView& table, uint64_t offset, uint32_t place, uint64_t hash,
                              const A& access, size_t key) {
    const uint8_t* line = access.At(key, table.lines + offset, kLineBytes);
    const uint32_t rank = RankOf(line, place, table.per_line);
    const uint32_t value = HWY_LIKELY(rank <= table.room)
                               ? Nibble(line, (table.FirstValue() + rank - 1) % (kLineBits / 4))
                               : Moved(table, offset / kLineBytes, rank - 1 - table.room, access, key);
    return (rank != 0) & (Level(hash, kSplitLevels) >= value);  // NOLINT: a branch would be a coin's toss
  }

#if LB_AVX2_OR_512
  // Returns a bit for each key whose value moved, and that was therefore sent by a wrong one. To put those
  // keys off to a later step gains nothing: about half of their cost is this test, which every key pays.
  template <Fetch kFetch, class A, class Send>
  static HWY_INLINE uint32_t SendGroup(const TableView& table, const TableSplats& splats, TableSlot& slot,
                                       const A& access, const Send& send) {
    uint32_t moved = 0;
    // All ranks before any value. One vector's whole chain is so long that the scheduler would hold little
    // else.
#if LB_AVX512
    const auto lines_from = [&](size_t i) HWY_ATTR {
      access.SpreadPrefetches(i, 4);
      return LaneLines<kFetch, A>(table.lines, slot.offset, access, i);
    };
    const LaneLines<kFetch, A> lines[2] = {lines_from(0), lines_from(8)};
    const RankLanes ranks[2] = {Ranks(table, splats, lines[0], hn::Load(D64(), slot.seed)),
                                Ranks(table, splats, lines[1], hn::Load(D64(), slot.seed + 8))};
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += 8) {
      const auto [place, closed] = ranks[i / 8];
      access.SpreadPrefetches(i + 4, 4);
      // A moved value's place lies past the line's end, and its word wraps around.
      const V64 word = lines[i / 8].Word(hn::ShiftRight<4>(place));
      // The value and the level meet in a word's top four bits, which spares the long chain two steps.
      const __m512i value = _mm512_rorv_epi64(word.raw, hn::ShiftLeft<2>(hn::Add(place, Splat(1))).raw);
      const V64 level = hn::Or(hn::ShiftLeft<60>(hn::Load(D64(), slot.hash + i)), Splat(~uint64_t{0} >> 4));
      send(i, M64{_mm512_mask_cmple_epu64_mask(closed.raw, value, level.raw)});
      if (table.spill != Spill::kNone)
        moved |= InMaskRegister(_mm512_mask_cmplt_epi64_mask(closed.raw, (*splats.last_place).raw, place.raw))
                 << i;
    }
#else
    V64 places[kGroup / 4];
    alignas(kLineBytes) uint64_t words[kGroup];
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += 4) {
      access.SpreadPrefetches(i, 4);
      const LaneLines<kFetch, A> lines(table.lines, slot.offset, access, i);
      const auto [place, closed] = Ranks(table, splats, lines, hn::Load(D64(), slot.seed + i));
      // No value has the place 0, which so stands for an open block.
      places[i / 4] = hn::IfThenElseZero(closed, place);
      // A moved value's place lies past the line's end, and its word wraps around.
      hn::Store(hn::OrAnd(hn::Load(D64(), slot.offset + i), hn::ShiftRight<1>(place), Splat(kLineBytes - 8)),
                D64(), words + i);
    }
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += 4) {
      const V64 place = places[i / 4];
      const V64 word = access.template Words<kFetch>(i, table.lines, words);
      const V64 value = hn::And(hn::Shr(word, hn::And(hn::ShiftLeft<2>(place), Splat(63))), Splat(15));
      send(i, hn::AndNot(Below(hn::And(hn::Load(D64(), slot.hash + i), Splat(15)), value),
                         Below(Splat(0), place)));
    }
    // The last place is all ones, so one test serves the group.
    const V64 any = hn::Or(hn::Or(places[0], places[1]), hn::Or(places[2], places[3]));
    if (HWY_LIKELY(table.spill == Spill::kNone || _mm256_testc_si256((*splats.last_place).raw, any.raw) != 0))
      return 0;
    for (size_t i = 0; i < kGroup; i += 4)
      moved |= MaskBits(D64(), Below(*splats.last_place, places[i / 4])) << i;
#endif
    return moved;
  }
#endif
};

template <class Table, class Test, Fetch kFetch>
struct Threshold {
  ThresholdView view;
  TableSplats splats{view.table};
  StoredSplat block_count{view.blocks.count};
  using Slot = TableSlot;
  static constexpr bool kWide = std::is_same_v<Test, AnyWideTest>;
  // Narrower vectors have neither the shifts nor the loads to beat POPCNT on one key at a time.
  static constexpr bool kAcrossKeys =
      LB_AVX2_OR_512 || (std::is_same_v<Table, PlainTable> && kIsa != Isa::kScalar);

  static HWY_INLINE int Shift(const BlocksView& blocks) {
    return kWide ? std::countr_zero(blocks.bits / 8) : 3;
  }

  static HWY_INLINE uint64_t HomeOffset(const BlocksView& blocks, uint64_t hash, bool away) {
    return SecondBlock(hash >> (away ? 0 : 32), blocks.count) << Shift(blocks);
  }

  template <class A>
  static HWY_INLINE uint64_t FindHome(const ThresholdView& view, uint64_t hash, const A& access, size_t key) {
    const uint64_t block = FirstBlock(hash, view.blocks.count);
    const uint64_t line = view.table.line_of(block);
    const uint32_t place = block - line * view.table.per_line;
    return HomeOffset(view.blocks, hash,
                      Table::Away(view.table, line * kLineBytes, place, hash, access, key));
  }

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const TableView& table = view.table;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 hash = hashes(i);
      const V64 block = FirstBlocks(hash, *block_count);
      const V64 line = hn::Shr(MulLow32(block, *splats.factor), *splats.shift);
      hn::Store(hash, D64(), slot.hash + i);
      hn::Store(hn::ShiftLeft<6>(line), D64(), slot.offset + i);
      hn::Store(hn::Sub(block, MulLow32(line, *splats.per_line)), D64(), slot.seed + i);
    }
    access.PrefetchGroup(table.lines, slot.offset);
  }

  HWY_INLINE const uint8_t* Base() const { return view.table.lines; }
  HWY_INLINE const uint8_t* SecondBase() const { return view.blocks.data; }

  struct Send {
    const BlocksView& blocks;
    const StoredSplat& count;
    Slot& slot;

    HWY_INLINE void operator()(size_t key, M64 away) const {
      const V64 hash = hn::Load(D64(), slot.hash + key);
      const auto offset = [&](V64 block) HWY_ATTR {
        return kWide ? hn::Shl(block, Splat(Shift(blocks))) : hn::ShiftLeft<3>(block);
      };
#if LB_AVX512
      // Both are ready before `away` is.
      hn::Store(hn::IfThenElse(away, offset(SecondBlocks(hash, *count)), offset(FirstBlocks(hash, *count))),
                D64(), slot.offset + key);
#else
      hn::Store(offset(SecondBlocks(hn::IfThenElse(away, hash, SwapHalves(hash)), *count)), D64(),
                slot.offset + key);
#endif
      hn::Store(Test::Seeds(hash), D64(), slot.seed + key);
    }
  };

  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    if constexpr (kAcrossKeys) {
      uint32_t moved = Table::template SendGroup<kFetch>(view.table, splats, slot, access,
                                                         Send{view.blocks, block_count, slot});
      for (; HWY_UNLIKELY(moved != 0); moved &= moved - 1) {
        const int i = std::countr_zero(moved);
        slot.offset[i] = FindHome(view, slot.hash[i], access, i);
      }
    } else {
      for (size_t i = 0; i < kGroup; ++i) {
        access.SpreadPrefetches(i);
        const bool away = Table::Away(view.table, slot.offset[i], slot.seed[i], slot.hash[i], access, i);
        slot.offset[i] = HomeOffset(view.blocks, slot.hash[i], away);
      }
      for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
        hn::Store(Test::Seeds(hn::Load(D64(), slot.hash + i)), D64(), slot.seed + i);
      }
    }
    access.PrefetchGroup(view.blocks.data, slot.offset);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    Test::Answer(view.blocks, slot, access, answers);
  }

  // Most keys stay in their first block.
  static HWY_INLINE void PrefetchFor(const ThresholdView& view, uint64_t hash) {
    __builtin_prefetch(view.table.lines +
                       view.table.line_of(FirstBlock(hash, view.blocks.count)) * kLineBytes);
    __builtin_prefetch(view.blocks.data + HomeOffset(view.blocks, hash, false));
  }

  static HWY_INLINE bool One(const ThresholdView& view, uint64_t hash) {
    return Test::Holds(view.blocks, view.blocks.data + FindHome(view, hash, Untraced{}, 0), hash);
  }
};

template <class Table>
struct KernelsByBlock {
  template <Fetch kFetch>
  using Word = Threshold<Table, WordTest<kFetch>, kFetch>;
  template <Fetch kFetch>
  using Wide = Threshold<Table, AnyWideTest, kFetch>;

  static LookupKernels Kernels(uint32_t bits) {
    return bits == 64 ? LoadAndGatherKernels<Word>() : LoadAndGatherKernels<Wide>();
  }
};

LookupKernels Kernels(const ThresholdView& view) {
  return view.table.plain_bits != 0 ? KernelsByBlock<PlainTable>::Kernels(view.blocks.bits)
                                    : KernelsByBlock<SplitTable>::Kernels(view.blocks.bits);
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::threshold
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels ThresholdKernels(Isa isa, const ThresholdView& view) {
  return LB_DISPATCH(isa, threshold::Kernels)(view);
}

}  // namespace lb
#endif
