#include "kernels/vector_quotient.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vector_quotient.cc"
#include <hwy/foreach_target.h>

#include "kernels/edit-inl.h"
#include "kernels/vector_quotient-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::vector_quotient {
namespace {

template <class P, bool kAdds>
struct PairEditor : PairSteps<P> {
  using Slot = typename PairSteps<P>::Slot;
  using PairSteps<P>::view;

  static size_t Run(const BlockPairs<P>& pairs, Keys keys) {
    return EditKeys(PairEditor{{pairs}}, keys, pairs.Bytes());
  }

  template <class H>
  HWY_INLINE void Locate(H hashes, Slot& slot, const Untraced& access) const {
    this->Address(hashes, slot);
    access.PrefetchGroup(view.data, slot.offset);
  }

  // A first block that is below the shortcut takes an insert, and a delete most likely finds its key in one
  // that has the remainder. Only the other keys' second blocks are fetched.
  HWY_INLINE void Resolve(const Slot& slot, const Untraced& access) const {
    if (access.into == Prefetch::kOff) return;
    for (size_t key = 0; key < kGroup; ++key) {
      const uint8_t* first = view.data + slot.offset[key];
      const bool goes_on = kAdds ? P::Ones(P::HeaderOf(first)) >= BlockPairs<P>::kShortcut
                                 : PocketSteps<P>::Matches(access, key, first, slot.pattern[key]) == 0;
      __builtin_prefetch(view.data + slot.offset[key + goes_on * kGroup]);
    }
  }

  HWY_INLINE bool Edit(const Slot& slot, size_t key) const {
    return InEither(view.data + slot.offset[key], view.data + slot.offset[kGroup + key],
                    slot.fingerprint[key]);
  }
  HWY_INLINE bool EditOne(uint64_t hash) const {
    return InEither(view.First(hash), view.Second(hash), P::Fingerprint(hash));
  }

 private:
  static HWY_INLINE bool InEither(uint8_t* first, uint8_t* second, uint32_t fingerprint) {
    if constexpr (kAdds) return PairSteps<P>::Add(first, second, fingerprint);
    return PocketSteps<P>::Remove(first, fingerprint) || PocketSteps<P>::Remove(second, fingerprint);
  }
};

template <class P>
VectorQuotientCalls<P> CallsOf() {
  LookupKernels kernels = {MakeKernel<PairSteps<P>>("loads")};
  // It takes a gather and a population count.
  if constexpr (kIsa == Isa::kAvx512Vpopcnt || HWY_HAVE_SCALABLE)
    kernels.push_back(MakeKernel<PairSteps<P, true>>("gather"));
  return {kernels, PairEditor<P, true>::Run, PairEditor<P, false>::Run};
}
VectorQuotientCalls<NarrowBlock> NarrowCalls() { return CallsOf<NarrowBlock>(); }
VectorQuotientCalls<WideBlock> WideCalls() { return CallsOf<WideBlock>(); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::vector_quotient
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
VectorQuotientCalls<NarrowBlock> VectorQuotientCallsFor(Isa isa, NarrowBlock) {
  return LB_DISPATCH(isa, vector_quotient::NarrowCalls)();
}
VectorQuotientCalls<WideBlock> VectorQuotientCallsFor(Isa isa, WideBlock) {
  return LB_DISPATCH(isa, vector_quotient::WideCalls)();
}
}  // namespace lb
#endif
