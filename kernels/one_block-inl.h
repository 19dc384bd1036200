// What the filters share whose lookup ends in the test of one block. A Test supplies:
//
//   static constexpr int kShift;                        log2 of a block's bytes
//   static V64 Seeds(hashes);                           what it needs of each hash
//   static void Answer(view, slot, access, answers);    tests a group
//   static bool Holds(view, block, hash);               tests one key
//   static void Insert(view, slot, access);
#if defined(LB_KERNELS_ONE_BLOCK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_ONE_BLOCK_INL_H_
#undef LB_KERNELS_ONE_BLOCK_INL_H_
#else
#define LB_KERNELS_ONE_BLOCK_INL_H_
#endif

#include "kernels/blocked.h"
#include "kernels/pipeline-inl.h"
#include "linebench/format_tests.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

struct BlockSlot {
  uint64_t offset[kGroup];  // of each key's block, in bytes
  uint64_t seed[kGroup];
};

// The byte offset of the block that each lane's low half picks. A mask runs on more ports than a shift.
template <int kShift>
HWY_INLINE V64 BlockOffsets(V64 fractions, uint64_t blocks) {
  return hn::And(hn::ShiftRight<32 - kShift>(MulLow32(fractions, Splat(blocks))),
                 Splat(~uint64_t{0} << kShift));
}

template <class Test, Choice kChoice = Choice::kFirst>
struct OneBlock {
  BlocksView view;
  using Slot = BlockSlot;

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 hash = hashes(i);
      const V64 fraction = kChoice == Choice::kFirst ? SwapHalves(hash) : hash;
      hn::Store(BlockOffsets<Test::kShift>(fraction, view.count), D64(), slot.offset + i);
      hn::Store(Test::Seeds(hash), D64(), slot.seed + i);
    }
    access.PrefetchGroup(view.data, slot.offset);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    Test::Answer(view, slot, access, answers);
  }

  HWY_INLINE const uint8_t* Base() const { return view.data; }
  template <class A>
  HWY_INLINE void Insert(const Slot& slot, const A& access) const {
    Test::Insert(view, slot, access);
  }

  static HWY_INLINE const uint8_t* BlockOf(const BlocksView& view, uint64_t hash) {
    return view.data +
           ((kChoice == Choice::kFirst ? FirstBlock : SecondBlock)(hash, view.count) << Test::kShift);
  }
  static HWY_INLINE void PrefetchFor(const BlocksView& view, uint64_t hash) {
    __builtin_prefetch(BlockOf(view, hash));
  }
  static HWY_INLINE bool One(const BlocksView& view, uint64_t hash) {
    return Test::Holds(view, BlockOf(view, hash), hash);
  }
};

template <class Test, Choice kChoice = Choice::kFirst>
void InsertIntoBlocks(const BlocksView& view, Keys keys) {
  InsertKeys(OneBlock<Test, kChoice>{view}, keys, view.count << Test::kShift);
}

// What a program's loop over linebench/inline.h compiles to.
template <InlineLayout kLayout, KeyForm kForm>
HWY_NOINLINE void InlinedLoop(const InlineBlocks blocks, std::span<const uint64_t> keys, uint8_t* answers) {
  for (const uint64_t key : keys) {
#if LB_AVX2_OR_512
    *answers++ = InlineHoldsByAvx2<kLayout>(blocks, HashOf(key, kForm));
#else
    *answers++ = InlineHolds<kLayout>(blocks, HashOf(key, kForm));
#endif
  }
}

template <InlineLayout kLayout>
void InlinedLookups(const void* view, const Batch& batch) {
  const auto& blocks = *static_cast<const BlocksView*>(view);
  const auto loop = batch.keys.form == KeyForm::kRaw      ? InlinedLoop<kLayout, KeyForm::kRaw>
                    : batch.keys.form == KeyForm::kFolded ? InlinedLoop<kLayout, KeyForm::kFolded>
                                                          : InlinedLoop<kLayout, KeyForm::kHashed>;
  loop({blocks.data, blocks.count, blocks.k}, batch.keys.values, batch.answers);
}

template <InlineLayout kLayout>
LookupKernels WithInlined(LookupKernels kernels) {
  kernels.front().inlined = InlinedLookups<kLayout>;
  return kernels;
}

template <class D>
HWY_INLINE bool AllZero(D d, hn::Vec<D> v) {
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(v) == 32) return _mm256_testz_si256(v.raw, v.raw) != 0;
#endif
  return hn::AllTrue(d, hn::Eq(v, hn::Zero(d)));
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
