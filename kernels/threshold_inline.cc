#include "kernels/threshold_inline.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/threshold_inline.cc"
#include <hwy/foreach_target.h>

#include "kernels/second_batch-inl.h"
#include "kernels/wide_test-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::threshold_inline {
namespace {

using Test = WideTest<kInlineBits>;

// What both kernels share: every key goes to its first line, which says whether it is turned away.
template <Fetch kFetch>
struct FirstLine {
  InlineView view;
  struct Slot : BlockSlot {
    uint64_t hash[kGroup];
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) hn::Store(hashes(i), D64(), slot.hash + i);
    OneBlock<Test>{view.blocks}.Locate(Hashes<false>{slot.hash}, slot, access);
  }

  template <class A>
  HWY_INLINE M64 Away(const Slot& slot, const A& access, size_t key) const {
    const V64 last = access.template Words<kFetch>(key, view.blocks.data + kLineBytes - 8, slot.offset);
    const V64 from_top = hn::AndNot(hn::Load(D64(), slot.hash + key), Splat(view.levels - 1));
    return Below(from_top, hn::ShiftRight<60>(last));
  }

  static HWY_INLINE void PrefetchFor(const InlineView& view, uint64_t hash) {
    OneBlock<Test>::PrefetchFor(view.blocks, hash);
  }

  // A branch, which lets the many keys that stay be tested before their threshold has arrived.
  static HWY_INLINE bool One(const InlineView& view, uint64_t hash) {
    const uint8_t* line = view.blocks.data + FirstBlock(hash, view.blocks.count) * kLineBytes;
    if (Level(~hash, view.levels) < TurnedAway(line)) {
      line = view.blocks.data + SecondBlock(hash, view.blocks.count) * kLineBytes;
    }
    return Test::Holds(view.blocks, line, hash);
  }
};

// Each key is tested once, in the line that its threshold selects.
template <Fetch kFetch>
struct Selecting : FirstLine<kFetch> {
  using Slot = typename FirstLine<kFetch>::Slot;

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    access.PrefetchGroup(this->view.blocks.data, slot.offset);
  }

  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    const BlocksView& blocks = this->view.blocks;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 second = BlockOffsets<Test::kShift>(hn::Load(D64(), slot.hash + i), blocks.count);
      hn::Store(hn::IfThenElse(this->Away(slot, access, i), second, hn::Load(D64(), slot.offset + i)), D64(),
                slot.offset + i);
    }
    access.PrefetchGroup(blocks.data, slot.offset);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    Test::Answer(this->view.blocks, slot, access, answers);
  }
};

// Tests every key in its first line, and notes those whose answer must come from their second.
template <Fetch kFetch>
struct Noting : FirstLine<kFetch> {
  uint16_t* away;  // a bit for each key of the chunk

  HWY_INLINE const uint8_t* Base() const { return this->view.blocks.data; }

  template <class A>
  HWY_INLINE void Answer(const typename FirstLine<kFetch>::Slot& slot, const A& access,
                         uint8_t* answers) const {
    uint32_t bits = 0;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64()))
      bits |= MaskBits(D64(), this->Away(slot, access, i)) << i;
    away[access.first / kGroup] = bits;
    Test::Answer(this->view.blocks, slot, access, answers);
  }
};

// The keys turned away are asked again as a second, compacted batch.
template <Fetch kFetch>
struct Compacting : FirstLine<kFetch> {
  template <bool kTraced>
  static void Run(const InlineView& view, const Batch& batch, LoadSink* sink) {
    RunWithSecondBatch<uint32_t>(
        batch, sink,
        [&](const Batch& part, LoadSink* part_sink, uint16_t* away) HWY_ATTR {
          RunPipeline<Noting<kFetch>, kTraced>({{view}, away}, part, part_sink);
        },
        [&](std::span<uint64_t> /*keys*/, const Batch& part, LoadSink* part_sink) HWY_ATTR {
          RunPipeline<OneBlock<Test, Choice::kSecond>, kTraced>({view.blocks}, part, part_sink);
        });
  }
};

template <Fetch kFetch>
void AddKernels(LookupKernels& kernels, const char* compacted, const char* selected) {
  kernels.push_back(MakeRunKernel<Compacting<kFetch>>(compacted));
  kernels.push_back(MakeKernel<Selecting<kFetch>>(selected));
}

LookupKernels Kernels() {
  LookupKernels kernels;
  AddKernels<Fetch::kLoads>(kernels, "compacted", "selected");
#if LB_AVX512
  AddKernels<Fetch::kGather>(kernels, "compacted-gather", "selected-gather");
#endif
  return kernels;
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::threshold_inline
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels InlineKernels(Isa isa) { return LB_DISPATCH(isa, threshold_inline::Kernels)(); }

}  // namespace lb
#endif
