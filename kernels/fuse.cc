#include "kernels/fuse.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fuse.cc"
#include <hwy/foreach_target.h>

#include "kernels/reseed-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::fuse {
namespace {

// The cell at base + offsets[key + lane] in the low bits of each lane, with anything above it. It comes
// from an aligned word, since eight bytes read from its own address could cross into another line.
template <class A>
HWY_INLINE V64 GatherCells(const A& access, size_t key, const uint8_t* base, const uint64_t* offsets) {
  const V64 offset = hn::Load(D64(), offsets + key);
  alignas(kLineBytes) uint64_t aligned[kGroup];
  hn::Store(hn::AndNot(Splat(7), offset), D64(), aligned + key);
  const V64 words = access.template Words<Fetch::kGather>(key, base, aligned);
  return hn::Shr(words, hn::ShiftLeft<3>(hn::And(offset, Splat(7))));
}

// FuseCells for a vector of keys.
template <size_t kArity, class Put>
HWY_INLINE void ForCells(const FuseView& view, V64 hash, const Put& put) {
  const V64 segment = Splat(view.segment);
  const V64 within = Splat(view.segment - 1);
  const V64 first = FirstBlocks(hash, Splat(view.first_cells));
  const V64 second = hn::Add(first, segment);
  const V64 third = hn::Add(second, segment);
  put(0, first);
  put(1, hn::Xor(second, hn::And(hn::ShiftRight<kFuseMaxSegmentLog>(hash), within)));
  put(2, hn::Xor(third, hn::And(hash, within)));
  if constexpr (kArity == 4)
    put(3, hn::Xor(hn::Add(third, segment), hn::And(SwapHalves(SpreadLanes(hash)), within)));
}

template <class Cell, Fetch kFetch>
struct FuseSteps {
  FuseView view;
  struct Slot {
    uint64_t offset[3][kGroup];
    uint64_t fingerprint[kGroup];
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = ReseedLanes(hashes(i), view.seed);
      ForCells<3>(view, hash, [&](size_t j, V64 cell) HWY_ATTR {
        hn::Store(sizeof(Cell) == 1 ? cell : hn::Add(cell, cell), d, slot.offset[j] + i);
      });
      hn::Store(hn::Xor(hash, SwapHalves(hash)), d, slot.fingerprint + i);
    }
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    for (const uint64_t* offsets : slot.offset) access.PrefetchGroup(view.cells, offsets);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    if constexpr (kFetch == Fetch::kLoads) {
      // Cells that scalar loads fetch are cheaper to compare where they are than to move into a vector.
      const Slot& stored = *access.FromMemory(&slot);
      LB_UNROLL_GROUP
      for (size_t i = 0; i < kGroup; ++i) {
        const auto cell = [&](size_t j) {
          return access.template Read<Cell>(i, view.cells + stored.offset[j][i]);
        };
        answers[i] =
            static_cast<Cell>(cell(0) ^ cell(1) ^ cell(2)) == static_cast<Cell>(stored.fingerprint[i]);
      }
    } else {
      const D64 d;
      uint32_t found = 0;
      for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
        V64 sum = hn::Load(d, slot.fingerprint + i);
        for (const uint64_t* offsets : slot.offset) {
          sum = hn::Xor(sum, GatherCells(access, i, view.cells, offsets));
        }
        found |= MaskBits(d, hn::Eq(hn::And(sum, Splat(hwy::LimitsMax<Cell>())), hn::Zero(d))) << i;
      }
      StoreAnswers(found, answers);
    }
  }

  static HWY_INLINE void PrefetchFor(const FuseView& view, uint64_t hash) {
    for (const uint64_t cell : FuseCells<3>(view, Reseed(hash, view.seed)))
      __builtin_prefetch(view.cells + cell * sizeof(Cell));
  }

  static HWY_INLINE bool One(const FuseView& view, uint64_t hash) {
    hash = Reseed(hash, view.seed);
    Cell sum = FuseFingerprint(hash);
    for (const uint64_t cell : FuseCells<3>(view, hash))
      sum ^= reinterpret_cast<const Cell*>(view.cells)[cell];
    return sum == 0;
  }
};

template <size_t kArity, Fetch kFetch>
struct PackedSteps {
  FuseView view;
  struct Slot {
    uint64_t offset[kArity][kGroup];
    uint64_t shift[kArity][kGroup];
    uint64_t fingerprint[kGroup];
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = ReseedLanes(hashes(i), view.seed);
      ForCells<kArity>(view, hash, [&](size_t j, V64 cell) HWY_ATTR {
        const V64 bit = MulLow32(cell, Splat(view.bits));
        const V64 shift = hn::And(bit, Splat(31));
        hn::Store(hn::ShiftRight<3>(hn::Xor(bit, shift)), d, slot.offset[j] + i);
        hn::Store(shift, d, slot.shift[j] + i);
      });
      hn::Store(hn::Xor(hash, SwapHalves(hash)), d, slot.fingerprint + i);
    }
    PrefetchLines(slot, access);
  }

  // One word in 16 runs into the next line. To prefetch those too would double the prefetches.
  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    LB_KEEP_LOOP
    for (const uint64_t* offsets : slot.offset) access.PrefetchGroup(view.cells, offsets);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    uint32_t found = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      V64 sum = hn::Load(d, slot.fingerprint + i);
      for (size_t j = 0; j < kArity; ++j)
        sum = hn::Xor(sum, hn::Shr(access.template Words<kFetch>(i, view.cells, slot.offset[j]),
                                   hn::Load(d, slot.shift[j] + i)));
      found |= MaskBits(d, hn::Eq(hn::And(sum, Splat((uint64_t{1} << view.bits) - 1)), hn::Zero(d))) << i;
    }
    StoreAnswers(found, answers);
  }

  static HWY_INLINE void PrefetchFor(const FuseView& view, uint64_t hash) {
    for (const uint64_t cell : FuseCells<kArity>(view, Reseed(hash, view.seed)))
      __builtin_prefetch(view.cells + FuseWordOffset(cell * view.bits));
  }

  static HWY_INLINE bool One(const FuseView& view, uint64_t hash) {
    hash = Reseed(hash, view.seed);
    uint64_t sum = FuseFingerprint(hash);
    for (const uint64_t cell : FuseCells<kArity>(view, hash))
      sum ^= Untraced{}.Read<uint64_t>(0, view.cells + FuseWordOffset(cell * view.bits)) >>
             (cell * view.bits % 32);
    return sum << (64 - view.bits) == 0;
  }
};

template <class Cell>
struct Whole {
  template <Fetch kFetch>
  using Steps = FuseSteps<Cell, kFetch>;
};
template <size_t kArity>
struct Packed {
  template <Fetch kFetch>
  using Steps = PackedSteps<kArity, kFetch>;
};

LookupKernels Kernels(uint32_t bits, size_t arity) {
  if (FuseReadsWords(bits, arity))
    return arity == 3 ? LoadAndGatherKernels<Packed<3>::Steps>() : LoadAndGatherKernels<Packed<4>::Steps>();
  return bits == 8 ? LoadAndGatherKernels<Whole<uint8_t>::Steps>()
                   : LoadAndGatherKernels<Whole<uint16_t>::Steps>();
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::fuse
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels FuseKernels(Isa isa, uint32_t bits, size_t arity) {
  return LB_DISPATCH(isa, fuse::Kernels)(bits, arity);
}
}  // namespace lb
#endif
