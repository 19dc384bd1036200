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
    const V64 segment = Splat(view.segment);
    const V64 within = Splat(view.segment - 1);
    const auto offset = [](V64 cell) HWY_ATTR { return sizeof(Cell) == 1 ? cell : hn::Add(cell, cell); };
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = ReseedLanes(hashes(i), view.seed);
      const V64 first = FirstBlocks(hash, Splat(view.first_cells));
      const V64 next = hn::Add(first, segment);
      const V64 second = hn::Xor(next, hn::And(hn::ShiftRight<kFuseMaxSegmentLog>(hash), within));
      const V64 third = hn::Xor(hn::Add(next, segment), hn::And(hash, within));
      hn::Store(offset(first), d, slot.offset[0] + i);
      hn::Store(offset(second), d, slot.offset[1] + i);
      hn::Store(offset(third), d, slot.offset[2] + i);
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

  static HWY_INLINE bool One(const FuseView& view, uint64_t hash) {
    hash = Reseed(hash, view.seed);
    Cell sum = FuseFingerprint(hash);
    for (const uint64_t cell : FuseCells(view, hash)) sum ^= reinterpret_cast<const Cell*>(view.cells)[cell];
    return sum == 0;
  }
};

template <class Cell>
LookupKernels CellKernels() {
  LookupKernels kernels = {MakeKernel<FuseSteps<Cell, Fetch::kLoads>>("loads")};
#if LB_AVX512 || HWY_TARGET == HWY_AVX2 || HWY_HAVE_SCALABLE
  kernels.push_back(MakeKernel<FuseSteps<Cell, Fetch::kGather>>("gather"));
#endif
  return kernels;
}

LookupKernels Kernels(uint32_t bits) { return bits == 8 ? CellKernels<uint8_t>() : CellKernels<uint16_t>(); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::fuse
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels FuseKernels(Isa isa, uint32_t bits) { return LB_DISPATCH(isa, fuse::Kernels)(bits); }
}  // namespace lb
#endif
