#include "kernels/blocked.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/blocked.cc"
#include <hwy/foreach_target.h>

#include "kernels/wide_test-inl.h"
#include "kernels/word_test-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::blocked {
namespace {

template <Fetch kFetch>
using OneWord = OneBlock<WordTest<kFetch>>;

LookupKernels Kernels(uint32_t bits) {
  if (bits == 64) return WithInlined<InlineLayout::kWord>(LoadAndGatherKernels<OneWord>());
  if (bits == 128) return {MakeKernel<OneBlock<WideTest<128>>>("loads")};
  if (bits == 256) return {MakeKernel<OneBlock<WideTest<256>>>("loads")};
  return {MakeKernel<OneBlock<WideTest<512>>>("loads")};
}

template <Choice kChoice>
void InsertBy(const BlocksView& view, Keys keys) {
  if (view.bits == 64) return InsertIntoBlocks<WordTest<Fetch::kLoads>, kChoice>(view, keys);
  if (view.bits == 128) return InsertIntoBlocks<WideTest<128>, kChoice>(view, keys);
  if (view.bits == 256) return InsertIntoBlocks<WideTest<256>, kChoice>(view, keys);
  if (view.bits == 512) return InsertIntoBlocks<WideTest<512>, kChoice>(view, keys);
  InsertIntoBlocks<WideTest<kInlineBits>, kChoice>(view, keys);
}

void Insert(const BlocksView& view, Keys keys, Choice choice) {
  if (choice == Choice::kFirst) return InsertBy<Choice::kFirst>(view, keys);
  InsertBy<Choice::kSecond>(view, keys);
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::blocked
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels BlockedKernels(Isa isa, uint32_t bits) { return LB_DISPATCH(isa, blocked::Kernels)(bits); }

void BlockedInsert(Isa isa, const BlocksView& view, Keys keys, Choice choice) {
  LB_DISPATCH(isa, blocked::Insert)(view, keys, choice);
}

}  // namespace lb
#endif
