// Makes a layout's Steps, which loop-inl.h describes, into kernels. They also supply the single lookup:
//
//   static bool One(view, hash);
#if defined(LB_KERNELS_PIPELINE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_PIPELINE_INL_H_
#undef LB_KERNELS_PIPELINE_INL_H_
#else
#define LB_KERNELS_PIPELINE_INL_H_
#endif

#include "kernels/loop-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

static HWY_INLINE uint64_t MixOne(uint64_t key) { return MixBy(key, InMemory<kMixFactors>()); }

template <class Steps>
struct Entries {
  using View = decltype(Steps::view);

  static void Timed(const void* view, const Batch& batch) {
    RunPipeline<Steps, false>(Steps{*static_cast<const View*>(view)}, batch, nullptr);
  }
  static void Traced(const void* view, const Batch& batch, LoadSink& sink) {
    RunPipeline<Steps, true>(Steps{*static_cast<const View*>(view)}, batch, &sink);
  }

  template <KeyForm kForm>
  static bool One(const void* view, uint64_t key) {
    return Steps::One(*static_cast<const View*>(view), kForm == KeyForm::kRaw      ? MixOne(key)
                                                       : kForm == KeyForm::kFolded ? FoldOne(key)
                                                                                   : key);
  }
};

template <class Steps>
LookupKernel MakeKernel(const char* name) {
  using E = Entries<Steps>;
  return {.isa = kIsa,
          .name = name,
          .batch = &E::Timed,
          .traced = &E::Traced,
          .one = SinglesOf<E>(),
          .repeats = true};
}

// Both ways to fetch, where the instruction set has two.
template <template <Fetch> class Steps>
LookupKernels LoadAndGatherKernels() {
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  return {MakeKernel<Steps<Fetch::kLoads>>("loads"), MakeKernel<Steps<Fetch::kGather>>("gather")};
#else
  return {MakeKernel<Steps<Fetch::kLoads>>(HWY_HAVE_SCALABLE ? "gather" : "loads")};
#endif
}

// Sends keys through a layout's Locate, then its `void Insert(slot, access) const`, which padding may repeat.
template <class Steps>
struct Inserting {
  static constexpr bool kInserts = true;
  using Slot = typename Steps::Slot;
  Steps steps;

  HWY_INLINE const uint8_t* Base() const requires ReadsOneLine<Steps> { return steps.Base(); }

  template <class H>
  HWY_INLINE void Locate(H hashes, Slot& slot, const Untraced& access) const {
    steps.Locate(hashes, slot, access);
  }
  template <class A>
  HWY_INLINE void Answer(Slot& slot, const A& access, uint8_t* /*answers*/) const {
    steps.Insert(slot, access);
  }
};

// Builds and edits are not tuned as lookups are; in the smallest L2 caches a prefetch only costs.
constexpr Prefetch EditPrefetch(size_t filter_bytes) {
  return filter_bytes > (size_t{1} << 20) ? Prefetch{Prefetch::kL1, 64} : Prefetch{};
}

template <class Steps>
void InsertKeys(const Steps& steps, Keys keys, size_t filter_bytes) {
  RunPipeline<Inserting<Steps>, false>({steps}, {keys, nullptr, EditPrefetch(filter_bytes)}, nullptr);
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
