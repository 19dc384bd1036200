// The batch loop that every kernel shares. A layout supplies a Probe:
//
//   View view;                                  the layout's description, by value
//   struct Slot;                                what a group of keys carries from step to step
//   void Locate(hashes, slot, access) const;    computes addresses and prefetches them
//   void Resolve(slot, access) const;           optional: reads those, and prefetches a dependent line
//   void Answer(slot, access, answers) const;   writes kGroup answers
//   static bool One(view, hash);                the single lookup
//
// Each step runs the prefetch distance behind the one before it.
#if defined(LB_KERNELS_PIPELINE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_PIPELINE_INL_H_
#undef LB_KERNELS_PIPELINE_INL_H_
#else
#define LB_KERNELS_PIPELINE_INL_H_
#endif

#include <algorithm>

#include "kernels/access-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// A group's hashes, computed as they are asked for so that they stay in registers.
template <bool kRaw>
struct Hashes {
  const uint64_t* keys;

  HWY_INLINE V64 operator()(size_t key) const {
    const V64 lanes = hn::LoadU(D64(), keys + key);
    return kRaw ? MixLanes(lanes) : lanes;
  }
};

template <class Probe>
concept Resolves = requires(const Probe& probe, typename Probe::Slot& slot) {
  probe.Resolve(slot, Untraced{});
};

// A short last group is padded with copies of its last key, so there is no second algorithm for it.
// `probe` comes by value: answers are bytes, which could alias anything that it pointed to.
template <class Probe, bool kTraced>
HWY_INLINE void RunPipeline(const Probe probe, const Batch& batch, LoadSink* sink) {
  constexpr size_t kRing = 32;
  static_assert(2 * Prefetch::kMaxDistance / kGroup < kRing);
  const uint64_t* const keys = batch.keys.values.data();
  uint8_t* const answers = batch.answers;
  const bool raw = batch.keys.form == KeyForm::kRaw;
  const size_t count = batch.keys.size();
  const size_t whole = count / kGroup;
  const size_t groups = (count + kGroup - 1) / kGroup;
  const size_t wanted = std::min(batch.prefetch.distance, Prefetch::kMaxDistance) / kGroup;
  const size_t lag = std::min(std::max<size_t>(wanted, 1), groups);
  const size_t answer_lag = Resolves<Probe> ? 2 * lag : lag;

  // No more slots than the lag needs, so that they take little of L1 and stay in it.
  const size_t wrap = std::bit_ceil(answer_lag + 1) - 1;
  alignas(kLineBytes) typename Probe::Slot ring[kRing];
  uint64_t last_keys[kGroup];
  uint8_t last_answers[kGroup];
  for (size_t i = 0; whole != groups && i < kGroup; ++i) {
    last_keys[i] = keys[std::min(whole * kGroup + i, count - 1)];
  }

  Access<kTraced> access{batch.prefetch.into, sink, 0, count};
  for (size_t step = 0; step < groups + answer_lag; ++step) {
    if (HWY_LIKELY(step < groups)) {
      access.first = step * kGroup;
      const uint64_t* group = HWY_LIKELY(step < whole) ? keys + access.first : last_keys;
      if (raw) {
        probe.Locate(Hashes<true>{group}, ring[step & wrap], access);
      } else {
        probe.Locate(Hashes<false>{group}, ring[step & wrap], access);
      }
    }
    // Before a step's first turn its group number wraps around, and so fails the test.
    if constexpr (Resolves<Probe>) {
      if (const size_t group = step - lag; HWY_LIKELY(group < groups)) {
        access.first = group * kGroup;
        probe.Resolve(ring[group & wrap], access);
      }
    }
    if (const size_t group = step - answer_lag; HWY_LIKELY(group < groups)) {
      access.first = group * kGroup;
      const bool direct = group < whole && answers != nullptr;
      probe.Answer(ring[group & wrap], access, HWY_LIKELY(direct) ? answers + access.first : last_answers);
    }
  }
  if (whole != groups && answers != nullptr)
    std::memcpy(answers + whole * kGroup, last_answers, count % kGroup);
}

// Out of cache, as many single lookups overlap as fit in the reorder buffer. A factor that is read from
// memory takes no entry there, so the compiler is kept from knowing them.
HWY_INLINE uint64_t MixOne(uint64_t key) {
  static MixFactors factors = kMixFactors;
  asm("" : "+m"(factors));
  return MixBy(key, factors);
}

template <class Probe>
struct Entries {
  using View = decltype(Probe::view);

  static void Timed(const void* view, const Batch& batch) {
    RunPipeline<Probe, false>(Probe{*static_cast<const View*>(view)}, batch, nullptr);
  }
  static void Traced(const void* view, const Batch& batch, LoadSink& sink) {
    RunPipeline<Probe, true>(Probe{*static_cast<const View*>(view)}, batch, &sink);
  }
  static bool OneRaw(const void* view, uint64_t key) {
    return Probe::One(*static_cast<const View*>(view), MixOne(key));
  }
  static bool OneHashed(const void* view, uint64_t hash) {
    return Probe::One(*static_cast<const View*>(view), hash);
  }
};

template <class Probe>
LookupKernel MakeKernel(const char* name) {
  using E = Entries<Probe>;
  return {kIsa, name, &E::Timed, &E::Traced, {&E::OneRaw, &E::OneHashed, nullptr}};
}

// Both ways to fetch, where the instruction set has two.
template <template <Fetch> class Probe>
LookupKernels LoadAndGatherKernels() {
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  return {MakeKernel<Probe<Fetch::kLoads>>("loads"), MakeKernel<Probe<Fetch::kGather>>("gather")};
#else
  return {MakeKernel<Probe<Fetch::kLoads>>(HWY_HAVE_SCALABLE ? "gather" : "loads")};
#endif
}

// Sends keys through a probe's Locate, then its `void Insert(slot) const`, which padding may repeat.
template <class Probe>
struct Inserting {
  using Slot = typename Probe::Slot;
  Probe probe;

  template <class H>
  HWY_INLINE void Locate(H hashes, Slot& slot, const Untraced& access) const {
    probe.Locate(hashes, slot, access);
  }
  HWY_INLINE void Answer(Slot& slot, const Untraced& /*access*/, uint8_t* /*answers*/) const {
    probe.Insert(slot);
  }
};

template <class Probe>
void InsertKeys(const Probe& probe, Keys keys, size_t filter_bytes) {
  // Builders are not tuned as lookups are; in the smallest L2 caches a prefetch only costs.
  const Prefetch prefetch = filter_bytes > (size_t{1} << 20) ? Prefetch{Prefetch::kL1, 64} : Prefetch{};
  RunPipeline<Inserting<Probe>, false>({probe}, {keys, nullptr, prefetch}, nullptr);
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
