// Makes a layout's Steps, which loop-inl.h describes, into kernels. They also supply the single lookup:
//
//   static bool One(view, hash);
//   static void PrefetchFor(view, hash);    optional: the lines that One will read first
//   static uint64_t OwnHash(key, form);     if they have OwnHashes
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
    if constexpr (kHasShortPath) {
      if (IsShort(batch)) return Short(view, batch);
    }
    Long(view, batch);
  }
  static void Traced(const void* view, const Batch& batch, LoadSink& sink) {
    if constexpr (kHasShortPath) {
      if (IsShort(batch))
        return TracePipeline<Steps, true>(Steps{*static_cast<const View*>(view)}, batch, &sink);
    }
    RunPipeline<Steps, true>(Steps{*static_cast<const View*>(view)}, batch, &sink);
  }

  // Engines ask for up to 32 keys, and in the quickest kernels the pipeline's set-up would then show.
  static constexpr bool kHasShortPath = HasBase<Steps> && kWideVectors;
  static HWY_INLINE bool IsShort(const Batch& batch) {
    return batch.keys.values.size() - (kGroup + 1) < kGroup;
  }

  // Apart, so that neither pays for the other's registers and constants.
  static HWY_NOINLINE void Long(const void* view, const Batch& batch) {
    RunPipeline<Steps, false>(Steps{*static_cast<const View*>(view)}, batch, nullptr);
  }
  static HWY_NOINLINE void Short(const void* view, const Batch& batch) {
    RunTwoGroups<Steps, false>(Steps{*static_cast<const View*>(view)}, batch, nullptr);
  }

  static HWY_INLINE uint64_t Hash(uint64_t key, KeyForm form) {
    if constexpr (HashesItself<Steps>) return Steps::OwnHash(key, form);
    return form == KeyForm::kRaw ? MixOne(key) : form == KeyForm::kFolded ? FoldOne(key) : key;
  }

  template <KeyForm kForm>
  static bool One(const void* view, uint64_t key) {
    return Steps::One(*static_cast<const View*>(view), Hash(key, kForm));
  }

  // No two keys need share a layout's sizes, so there is nothing for a vector to do across them.
  static void Pairs(const void* const* views, const Keys keys, uint8_t* answers) {
    constexpr size_t kInFlight = 32;
    for (size_t first = 0; first < keys.values.size(); first += kInFlight) {
      const size_t count = std::min(kInFlight, keys.values.size() - first);
      const uint64_t* hashes = &keys.values[first];
      uint64_t own[kInFlight];
      if (keys.form != KeyForm::kHashed) {
        LB_KEEP_LOOP
        for (size_t i = 0; i < count; ++i) own[i] = Hash(hashes[i], keys.form);
        hashes = own;
      }
      if constexpr (requires(View view) { Steps::PrefetchFor(view, 0); }) {
        LB_KEEP_LOOP
        for (size_t i = 0; i < count; ++i)
          Steps::PrefetchFor(*static_cast<const View*>(views[first + i]), hashes[i]);
      }
      LB_KEEP_LOOP
      for (size_t i = 0; i < count; ++i)
        answers[first + i] = Steps::One(*static_cast<const View*>(views[first + i]), hashes[i]);
    }
  }
};

// Variants of one layout can share their lookups of one key, which are `Alone`'s.
template <class Steps, class Alone = Steps>
LookupKernel MakeKernel(const char* name) {
  return {.isa = kIsa,
          .name = name,
          .batch = &Entries<Steps>::Timed,
          .traced = &Entries<Steps>::Traced,
          .one = SinglesOf<Entries<Alone>>(),
          .repeats = true,
          .pairs = &Entries<Alone>::Pairs};
}

// Both ways to fetch, where the instruction set has two.
template <template <Fetch> class Steps>
LookupKernels LoadAndGatherKernels() {
#if LB_AVX2_OR_512
  return {MakeKernel<Steps<Fetch::kLoads>>("loads"),
          MakeKernel<Steps<Fetch::kGather>, Steps<Fetch::kLoads>>("gather")};
#else
  return {MakeKernel<Steps<Fetch::kLoads>>(HWY_HAVE_SCALABLE ? "gather" : "loads")};
#endif
}

// Sends keys through a layout's Locate, then its `void Insert(slot, access) const`, which padding may repeat.
template <class Steps>
struct Inserting {
  static constexpr bool kEdits = true;
  using Slot = typename Steps::Slot;
  Steps steps;

  HWY_INLINE const uint8_t* Base() const requires ReadsOneLine<Steps> { return steps.Base(); }

  static HWY_INLINE void OwnHashes(const uint64_t* keys, KeyForm form,
                                   uint64_t* hashes) requires HashesItself<Steps> {
    Steps::OwnHashes(keys, form, hashes);
  }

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
