#include "kernels/cuckoo_windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cuckoo_windows.cc"
#include <hwy/foreach_target.h>

#include "kernels/cuckoo-inl.h"
#include "kernels/pipeline-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::cuckoo_windows {
namespace {

template <Fetch kFetch>
struct WindowSteps {
  WindowsView view;
  struct Slot {
    uint64_t offset[2][kGroup];
    uint64_t shift[2][kGroup];
    uint64_t pattern[kGroup];
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    const V64 windows = Splat(view.windows);
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const auto put = [&](size_t which, V64 window) HWY_ATTR {
        const V64 bit = MulLow32(window, Splat(view.bits));
        hn::Store(hn::ShiftRight<3>(bit), d, slot.offset[which] + i);
        hn::Store(hn::And(bit, Splat(7)), d, slot.shift[which] + i);
      };
      const V64 hash = hashes(i);
      const V64 less_one = SecondBlocks(hash, Splat(view.Fingerprints()));
      const V64 first = FirstBlocks(hash, windows);
      const V64 far = hn::Add(first, CuckooPivots(hn::Add(less_one, Splat(1)), windows));
      put(0, first);
      put(1, hn::IfThenElse(Below(far, windows), far, hn::Sub(far, windows)));
      hn::Store(hn::Add(MulLow32(less_one, Splat(4 * view.Ones())), Splat(view.FirstPattern(1))), d,
                slot.pattern + i);
    }
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    LB_KEEP_LOOP
    for (const uint64_t* offsets : slot.offset) {
      access.PrefetchGroup(view.data, offsets);
      access.PrefetchGroup(view.data + 7, offsets);
    }
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    uint32_t absent = 0;
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      // A borrow reaches a slot's top bit only if that slot matches, or the one below it.
      const auto matches = [&](size_t which, V64 pattern) HWY_ATTR {
        const V64 window = hn::Shr(access.template Words<kFetch>(i, view.data, slot.offset[which]),
                                   hn::Load(d, slot.shift[which] + i));
        const V64 difference = hn::Xor(window, pattern);
        return hn::AndNot(difference, hn::Sub(difference, Splat(view.Ones())));
      };
      const V64 pattern = hn::Load(d, slot.pattern + i);
      const V64 either = hn::Or(matches(0, pattern), matches(1, hn::Xor(pattern, Splat(2 * view.Ones()))));
      absent |= MaskBits(d, hn::Eq(hn::And(either, Splat(view.Ones() << (view.bits - 1))), hn::Zero(d))) << i;
    }
    StoreAnswers(~absent, answers);
  }

  static HWY_INLINE std::array<uint64_t, 2> WindowBits(const WindowsView& view, uint64_t hash) {
    const uint64_t first = FirstBlock(hash, view.windows);
    return {first * view.bits, view.Wrapped(first + view.Distance(view.FingerprintOf(hash))) * view.bits};
  }

  static HWY_INLINE void PrefetchFor(const WindowsView& view, uint64_t hash) {
    for (const uint64_t bit : WindowBits(view, hash)) __builtin_prefetch(view.data + bit / 8);
  }

  static HWY_INLINE bool One(const WindowsView& view, uint64_t hash) {
    uint64_t pattern = view.FirstPattern(view.FingerprintOf(hash));
    uint64_t either = 0;
    for (const uint64_t bit : WindowBits(view, hash)) {
      const uint64_t difference = (Untraced{}.Read<uint64_t>(0, view.data + bit / 8) >> (bit % 8)) ^ pattern;
      either |= (difference - view.Ones()) & ~difference;
      pattern += 2 * view.Ones();
    }
    return (either & view.Ones() << (view.bits - 1)) != 0;
  }
};

LookupKernels Kernels() { return LoadAndGatherKernels<WindowSteps>(); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::cuckoo_windows
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels WindowsKernels(Isa isa) { return LB_DISPATCH(isa, cuckoo_windows::Kernels)(); }
}  // namespace lb
#endif
