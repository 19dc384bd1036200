#include "kernels/two_choice.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/two_choice.cc"
#include <hwy/foreach_target.h>

#include "kernels/wide_test-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::two_choice {
namespace {

struct BothBlocks {
  using Test = WideTest<kLineBits>;

  BlocksView view;
  struct Slot {
    BlockSlot first;
    BlockSlot second;
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    uint64_t hash[kGroup];
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) hn::StoreU(hashes(i), D64(), hash + i);
    OneBlock<Test, Choice::kFirst>{view}.Locate(Hashes<false>{hash}, slot.first, access);
    OneBlock<Test, Choice::kSecond>{view}.Locate(Hashes<false>{hash}, slot.second, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    for (const BlockSlot* each : {&slot.first, &slot.second}) access.PrefetchGroup(view.data, each->offset);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    uint8_t either[2][kGroup];
    Test::Answer(view, slot.first, access, either[0]);
    Test::Answer(view, slot.second, access, either[1]);
    const hn::CappedTag<uint8_t, kGroup> d;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      hn::StoreU(hn::Or(hn::LoadU(d, either[0] + i), hn::LoadU(d, either[1] + i)), d, answers + i);
    }
  }

  static HWY_INLINE void PrefetchFor(const BlocksView& view, uint64_t hash) {
    OneBlock<Test, Choice::kFirst>::PrefetchFor(view, hash);
    OneBlock<Test, Choice::kSecond>::PrefetchFor(view, hash);
  }

  static HWY_INLINE bool One(const BlocksView& view, uint64_t hash) {
    return Test::Holds(view, view.data + FirstBlock(hash, view.count) * kLineBytes, hash) ||
           Test::Holds(view, view.data + SecondBlock(hash, view.count) * kLineBytes, hash);
  }
};

LookupKernels Kernels() { return {MakeKernel<BothBlocks>("loads")}; }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::two_choice
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels TwoChoiceKernels(Isa isa) { return LB_DISPATCH(isa, two_choice::Kernels)(); }

}  // namespace lb
#endif
