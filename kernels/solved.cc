#include "kernels/solved.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/solved.cc"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.h"
#include "kernels/second_batch-inl.h"
#include "kernels/solved_line-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::solved {
namespace {

// Looks keys up in one array, and notes those that it turns away.
template <uint32_t kPlanes, bool kPacked>
struct ArraySteps {
  using Test = LineTest<kPlanes, kPacked>;
  using D = typename Test::D;
  using V = typename Test::V;
  static constexpr bool kLongRows = kPlanes == 2 && kPacked;

  struct Slot {
    uint64_t offset[kGroup];
    uint64_t row[kLongRows ? 2 : 1][kGroup];
    uint64_t tag[kGroup];
    uint64_t threshold[kGroup];
  };

  Test test;
  SolvedArray array;
  uint16_t* away;

  __uint128_t columns = test.format.ColumnMask();

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = hashes(i);
      const V64 row = SpreadLanes(hash);
      hn::Store(BlockOffsets<6>(SwapHalves(hash), array.lines), d, slot.offset + i);
      hn::Store(MulLow32(hash, Splat(kSolvedLevels)), d, slot.tag + i);
      hn::Store(hn::And(row, Splat(columns)), d, slot.row[0] + i);
      if constexpr (kLongRows) {
        const V64 end = hn::ShiftRight<kSolvedSkippedBits>(SpreadLanes(row));
        hn::Store(hn::And(end, Splat(columns >> 64)), d, slot.row[1] + i);
      }
    }
    access.PrefetchGroup(array.data, slot.offset);
  }

  HWY_INLINE const uint8_t* Base() const { return array.data; }

  // A step of its own, so that Answer's vector loads do not wait for these stores.
  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    const Slot& stored = *access.FromMemory(&slot);
    LB_UNROLL_GROUP
    for (size_t key = 0; key < kGroup; ++key) {
      slot.threshold[key] = test.Threshold(access, key, array.data + stored.offset[key]);
    }
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    uint32_t turned = 0;
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 level = hn::ShiftRight<32>(hn::Load(d, slot.tag + i));
      turned |= MaskBits(d, Below(level, hn::Load(d, slot.threshold + i))) << i;
    }
    away[access.first / kGroup] = turned;

    StoreAnswers(Passing(slot, access, turned ^ 0xFFFF), answers);
  }

 private:
  HWY_INLINE typename Test::Key KeyOf(const Slot& slot, size_t key) const {
    return {array.data + slot.offset[key], slot.row[0] + key, slot.row[kLongRows] + key, slot.tag + key};
  }

  // Those of the keys in `left` whose equations all hold.
  template <class A>
  HWY_INLINE uint32_t Passing(const Slot& slot, A access, uint32_t left) const {
#if HWY_TARGET == HWY_SCALAR
    for (size_t key = 0; key < kGroup; ++key) {
      access.SpreadPrefetches(key);
      left &= ~(!test.Holds(access, key, KeyOf(slot, key)) << key);
    }
#else
    uint32_t word = 0;
    do {
      left &= ~Failing(*access.FromMemory(&slot), access, word);
      access.EndSpreading();
      word += Test::kLanes;
    } while (word < Test::kMostWords && word < test.format.bits && (left != 0 || word % kWordsAtOnce != 0));
#endif
    return left;
  }

#if HWY_TARGET != HWY_SCALAR
  template <class Tag>
  static HWY_INLINE uint32_t OrOfLanes(Tag d, hn::Vec<Tag> x) {
    if constexpr (hn::MaxLanes(d) > 4) {
      const hn::Half<Tag> half;
      return OrOfLanes(half, hn::Or(hn::LowerHalf(half, x), hn::UpperHalf(half, x)));
    } else {
      x = hn::Or(x, hn::Shuffle1032(x));
      return hn::GetLane(hn::Or(x, hn::Shuffle2301(x)));
    }
  }
#endif

#if HWY_TARGET == HWY_AVX3_DL
  // Bit i: key i fails one of a vector of words. Each key's parities are shifted in from the top.
  template <class A>
  HWY_INLINE uint32_t Failing(const Slot& slot, const A& access, uint32_t word) const {
    V odd = hn::Zero(D());
    LB_UNROLL_GROUP
    for (size_t key = 0; key < kGroup; ++key) {
      access.SpreadPrefetches(key);
      const V counts = hn::PopulationCount(test.Residue(access, key, KeyOf(slot, key), word));
      if constexpr (Test::kLanes == 16) {
        odd = V{_mm512_shrdi_epi32(odd.raw, counts.raw, 1)};
      } else {
        odd = V{_mm256_shrdi_epi32(odd.raw, counts.raw, 1)};
      }
    }
    return OrOfLanes(D(), test.OfWords(odd, word)) >> kGroup;
  }
#elif HWY_TARGET != HWY_SCALAR
  // Folding a residue in half keeps its parity and makes room for another key's. The result has a field
  // of 32 / kKeys bits for each of keys `key`, `key` + 16 / kKeys and so on, the first lowest.
  template <size_t kKeys, class A>
  HWY_INLINE V Folded(const Slot& slot, const A& access, size_t key, uint32_t word) const {
    if constexpr (kKeys == 4) access.SpreadPrefetches(4 * key, 4);
    if constexpr (kKeys == 1) {
      return test.Residue(access, key, KeyOf(slot, key), word);
    } else {
      const V low = Folded<kKeys / 2>(slot, access, key, word);
      return FoldPair<32 / kKeys>(D(), low, Folded<kKeys / 2>(slot, access, key + kGroup / kKeys, word));
    }
  }

  template <int kField>
  static HWY_INLINE V FoldPair(D d, V a, V b) {
    const V a_folded = hn::Xor(a, hn::ShiftRight<kField>(a));
    const V b_folded = hn::Xor(b, hn::ShiftLeft<kField>(b));
    if constexpr (kField == 16) {
      const hn::Repartition<uint16_t, D> fields;
      return hn::BitCast(d, hn::OddEven(hn::BitCast(fields, b_folded), hn::BitCast(fields, a_folded)));
    }
    const V lower = hn::Set(d, ~0U / ((1U << kField) + 1));
    return hn::Or(hn::And(lower, a_folded), hn::AndNot(lower, b_folded));
  }

  // Bit i: key i fails one of a vector of words.
  template <class A>
  HWY_INLINE uint32_t Failing(const Slot& slot, const A& access, uint32_t word) const {
    const V pairs = test.OfWords(Folded<kGroup>(slot, access, 0, word), word);
    uint32_t odd = OrOfLanes(D(), hn::Xor(pairs, hn::ShiftRight<1>(pairs))) & 0x55555555;
    odd = (odd | odd >> 1) & 0x33333333;
    odd = (odd | odd >> 2) & 0x0F0F0F0F;
    odd = (odd | odd >> 4) & 0x00FF00FF;
    return odd | odd >> 8;
  }
#endif
};

template <uint32_t kPlanes, bool kPacked>
struct Solved {
  using Test = LineTest<kPlanes, kPacked>;

  SolvedView view;

  // A branch, which lets the many keys that stay be tested before their threshold has arrived.
  template <class A>
  static HWY_INLINE bool From(size_t array, const SolvedView& view, const A& access, size_t key,
                              uint64_t hash) {
    const Test test = Test::For(view.format);
    const uint8_t* line = (array == 0 ? view.first : view.arrays[array]).LineOf(hash);
    if (HWY_UNLIKELY(SolvedLevel(hash) < test.Threshold(access, key, line)))
      return After(array, view, access, key, hash);
    const __uint128_t row = test.format.Row(hash);
    const uint64_t parts[] = {static_cast<uint64_t>(row), static_cast<uint64_t>(row >> 64), SolvedTag(hash)};
    return test.Holds(access, key, {line, parts, parts + 1, parts + 2});
  }

  // For a key that `array` turned away.
  template <class A>
  static HWY_NOINLINE bool After(size_t array, const SolvedView& view, const A& access, size_t key,
                                 uint64_t hash) {
    return array + 1 < view.arrays.size() && From(array + 1, view, access, key, Mix(hash));
  }

  static HWY_INLINE bool One(const SolvedView& view, uint64_t hash) {
    static constexpr Untraced kAccess;
    return From(0, view, kAccess, 0, hash);
  }

  template <bool kTraced>
  static HWY_NOINLINE void InArray(const SolvedView& view, size_t array, const Batch& batch, LoadSink* sink,
                                   uint16_t* away) {
    RunPipeline<ArraySteps<kPlanes, kPacked>, kTraced>({Test::For(view.format), view.arrays[array], away},
                                                       batch, sink);
  }

  // The first two arrays take batches. The few keys that go further go one at a time.
  template <bool kTraced, size_t kArray = 0>
  static HWY_NOINLINE void Run(const SolvedView& view, const Batch& batch, LoadSink* sink) {
    RunWithSecondBatch(
        batch, sink,
        [&](const Batch& part, LoadSink* part_sink, uint16_t* away)
            HWY_ATTR { InArray<kTraced>(view, kArray, part, part_sink, away); },
        [&](std::span<uint64_t> keys, const Batch& part, LoadSink* part_sink) HWY_ATTR {
          for (uint64_t& key : keys) key = HashOf(key, part.keys.form);
          if (kArray == 0 && keys.size() >= kGroup / 2 && view.arrays.size() > 1) {
            return Run<kTraced, 1>(view, {{keys, KeyForm::kRaw}, part.answers, part.prefetch}, part_sink);
          }
          const Access<kTraced> access = {Prefetch::kOff, part_sink, 0, keys.size()};
          for (size_t i = 0; i < keys.size(); ++i) part.answers[i] = After(kArray, view, access, i, keys[i]);
        });
  }
};

// Calls `use` with the Solved type of a format.
template <class Use>
HWY_INLINE auto WithLayout(const SolvedFormat& format, const Use& use) {
  if (format.packed == 0) return format.planes == 1 ? use(Solved<1, false>()) : use(Solved<2, false>());
  return format.planes == 1   ? use(Solved<1, true>())
         : format.planes == 0 ? use(Solved<0, true>())
                              : use(Solved<2, true>());
}

// Deals a batch to the two filters of a fractional width, and weaves their answers together again.
struct TwoWidths {
  static constexpr size_t kChunk = 2048;

  SolvedParts view;

  static HWY_INLINE const SolvedView& PartOf(const SolvedParts& view, uint64_t hash) {
    return view.parts[SolvedShare(hash) < view.wide_below];
  }
  static HWY_INLINE void PrefetchFor(const SolvedParts& view, uint64_t hash) {
    __builtin_prefetch(PartOf(view, hash).first.LineOf(hash));
  }
  static HWY_NOINLINE bool One(const SolvedParts& view, uint64_t hash) {
    const SolvedView& part = PartOf(view, hash);
    return WithLayout(part.format,
                      [&]<class Layout>(Layout /*type*/) HWY_ATTR { return Layout::One(part, hash); });
  }

  template <bool kTraced>
  static void Run(const SolvedParts& view, const Batch& batch, LoadSink* sink) {
    for (size_t start = 0; start < batch.keys.size(); start += kChunk) {
      const Keys keys = batch.keys.Slice(start, std::min(kChunk, batch.keys.size() - start));
      uint64_t hashes[2][kChunk + 8];
      uint8_t answers[2][kChunk + 8];
      uint8_t wide[kChunk / 8];
      const size_t wides = Deal(keys, view.wide_below, hashes[0], hashes[1], wide);
      for (const size_t part : {0, 1}) {
        uint16_t places[kTraced ? kChunk : 1];
        for (size_t i = 0, found = 0; kTraced && i < keys.size(); ++i) {
          if (BitAt(wide, i) == (part == 1)) places[found++] = i;
        }
        PartSink part_sink(sink, start, places);
        const Batch own = {{{hashes[part], part == 1 ? wides : keys.size() - wides}, KeyForm::kHashed},
                           answers[part],
                           batch.prefetch};
        WithLayout(view.parts[part].format, [&]<class Layout>(Layout /*type*/) HWY_ATTR {
          Layout::template Run<kTraced>(view.parts[part], own, &part_sink);
        });
      }
      Gather(wide, answers[0], answers[1], {batch.answers + start, keys.size()});
    }
  }

 private:
  // Sets a bit of `marks` for each wide key, and returns how many there are.
  static HWY_NOINLINE size_t Deal(const Keys keys, uint64_t wide_below, uint64_t* narrow, uint64_t* wide,
                                  uint8_t* marks) {
    const size_t count = keys.values.size();
    size_t wides = 0;
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
      uint32_t eight = 0;
      __builtin_prefetch(&keys.values[at] + kKeysAhead);
      for (size_t i = 0; i < 8; i += hn::Lanes(D64())) {
        const V64 hash = HashLanes(&keys.values[at + i], keys.form);
        const M64 is_wide =
            Below(hn::And(MulLow32(hash, Splat(kSolvedShareFactor)), Splat(UINT32_MAX)), Splat(wide_below));
        const uint32_t bits = MaskBits(D64(), is_wide);
        hn::StoreU(KeepLanes(hash, is_wide), D64(), wide + wides);
        hn::StoreU(KeepLanes(hash, hn::Not(is_wide)), D64(), narrow + (at + i - wides));
        wides += std::popcount(bits);
        eight |= bits << i;
      }
      marks[at / 8] = eight;
    }
    if (at < count) marks[at / 8] = 0;
    for (; at < count; ++at) {
      const uint64_t hash = wide[wides] = narrow[at - wides] = HashOf(keys.values[at], keys.form);
      marks[at / 8] |= (SolvedShare(hash) < wide_below) << at % 8;
      wides += SolvedShare(hash) < wide_below;
    }
    return wides;
  }

  static HWY_NOINLINE void Gather(const uint8_t* marks, const uint8_t* narrow, const uint8_t* wide,
                                  std::span<uint8_t> answers) {
    size_t wides = 0;
    size_t at = 0;
#if LB_AVX2_OR_512
    for (; at + 8 <= answers.size(); at += 8) {
      const uint64_t bytes = _pdep_u64(marks[at / 8], 0x0101010101010101) * 0xFF;
      const uint64_t eight = _pdep_u64(Untraced{}.Read<uint64_t>(0, wide + wides), bytes) |
                             _pdep_u64(Untraced{}.Read<uint64_t>(0, narrow + at - wides), ~bytes);
      wides += std::popcount(marks[at / 8]);
      std::memcpy(&answers[at], &eight, 8);
    }
#endif
    for (; at < answers.size(); ++at) {
      const bool is_wide = BitAt(marks, at);
      answers[at] = *(is_wide ? wide + wides : narrow + at - wides);
      wides += is_wide;
    }
  }
};

// A whole width's kernel takes the view for its first part. All widths share one call across filters.
LookupKernel Kernel(const SolvedParts& view) {
  const auto whole = []<class Layout>(Layout /*type*/)
                         HWY_ATTR { return MakeRunKernel<Layout, TwoWidths>("compacted"); };
  return view.wide_below != 0 ? MakeRunKernel<TwoWidths>("compacted")
                              : WithLayout(view.parts[0].format, whole);
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::solved
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels SolvedKernels(Isa isa, const SolvedParts& view) {
  return {LB_DISPATCH(isa, solved::Kernel)(view)};
}
}  // namespace lb
#endif
