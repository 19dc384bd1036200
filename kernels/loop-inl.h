// The batch loops that every kernel shares. A layout supplies its Steps:
//
//   View view;                                  the layout's description, by value
//   struct Slot;                                what a group of keys carries from step to step
//   void Locate(hashes, slot, access) const;    computes addresses and prefetches them
//   void Resolve(slot, access) const;           optional: reads those, and prefetches a dependent line
//   void Answer(slot, access, answers) const;   writes kGroup answers
//   const uint8_t* Base() const;                optional, if Locate prefetches just slot.offset from there
//   const uint8_t* SecondBase() const;          optional, the same of Resolve
//   static void OwnHashes(keys, form, hashes);  optional: the layout's own hash of a group, in place of Mix
//   and Fold void PrefetchLines(slot, access) const;     Locate's prefetches alone, for a lookup that has no
//   Base
//
// Each step runs the prefetch distance behind the one before it. Where a base is given, the loop may turn a
// step's prefetches off and leave them to calls of `access.Pace`: Answer's, or if there are two bases,
// Resolve's for the first. They then start a step late, and so never wait for their addresses.
#if defined(LB_KERNELS_LOOP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_LOOP_INL_H_
#undef LB_KERNELS_LOOP_INL_H_
#else
#define LB_KERNELS_LOOP_INL_H_
#endif

#include <algorithm>
#include <utility>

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

template <class Steps>
concept Resolves = requires(const Steps& steps, typename Steps::Slot& slot) {
  steps.Resolve(slot, Untraced{});
};

template <class Steps>
concept Paces = requires(const Steps& steps) {
  steps.Base();
};

template <class Steps>
concept PacesTwice = requires(const Steps& steps) {
  steps.SecondBase();
};

template <class Steps>
concept ReadsOneLine = Paces<Steps> && !Resolves<Steps>;

template <class Steps>
concept HashesItself = requires(uint64_t* keys) {
  Steps::OwnHashes(keys, KeyForm::kRaw, keys);
};

// There is then no array of answers.
template <class Steps>
concept Inserts = Steps::kInserts;

// A loop is compiled twice over only where the vectors are wide enough for the loop's own instructions to
// show.
inline constexpr bool kWideVectors = kIsa != Isa::kScalar && kIsa != Isa::kSse4;

// The keys are prefetched too, since the hardware loses their stream among the filter's misses.
inline constexpr size_t kKeysAhead = 256;

HWY_INLINE void PrefetchKeys(const uint64_t* group) {
  for (size_t i = 0; i < kGroup; i += 8) __builtin_prefetch(group + kKeysAhead + i);
}

// A short last group is padded with copies of its last key, so there is no second algorithm for it.
HWY_INLINE void PadLastGroup(std::span<const uint64_t> keys, uint64_t* group) {
  if (HWY_LIKELY(keys.size() % kGroup == 0)) return;
  LB_KEEP_LOOP
  for (size_t i = 0; i < kGroup; ++i) {
    group[i] = keys[std::min(keys.size() / kGroup * kGroup + i, keys.size() - 1)];
  }
}

template <class Steps, class A>
HWY_INLINE void LocateGroup(const Steps& steps, const uint64_t* group, KeyForm form,
                            typename Steps::Slot& slot, const A& access) {
  uint64_t hashes[kGroup];
  if constexpr (HashesItself<Steps>) {
    if (form != KeyForm::kHashed) Steps::OwnHashes(std::exchange(group, hashes), form, hashes);
  } else {
    if (HWY_LIKELY(form == KeyForm::kRaw)) return steps.Locate(Hashes<true>{group}, slot, access);
    if (HWY_UNLIKELY(form == KeyForm::kFolded)) group = FoldKeys(group, kGroup, hashes);
  }
  steps.Locate(Hashes<false>{group}, slot, access);
}

// Under Prefetch::repeats, the groups that come this many steps or fewer after the one that is read.
inline constexpr size_t kRepeatedGroups = 2;

template <class Steps, class A>
HWY_INLINE void RepeatPrefetches(const Steps& steps, const typename Steps::Slot& slot, const A& access) {
  if constexpr (Paces<Steps>) {
    access.PrefetchGroup(steps.Base(), slot.offset);
  } else if constexpr (requires { steps.PrefetchLines(slot, access); }) {
    steps.PrefetchLines(slot, access);
  }
}

// The steps from `step` to `end`, each of which has a whole group for every stage, so that they need no
// tests. The ring's slots are those up to `wrap`. Traces are made without this, by the same steps in the
// general loop.
template <class Steps>
HWY_INLINE void RunFullSteps(const Steps& steps, const Batch& batch, const Untraced& access, size_t step,
                             size_t end, size_t lag, typename Steps::Slot* ring, size_t wrap) {
  using Slot = typename Steps::Slot;
  const uint64_t* const keys = batch.keys.values.data();
  const KeyForm form = batch.keys.form;
  const size_t behind = (Resolves<Steps> ? 2 * lag : lag) * kGroup;
  uint8_t* answers = batch.answers + step * kGroup - behind;
  const auto after = [&](Slot* slot) { return slot == ring + wrap ? ring : slot + 1; };
  const auto at = [&](size_t first, bool prefetches) {
    return Untraced{prefetches ? access.into : Prefetch::kOff, nullptr, first, access.count};
  };
  Slot* located = ring + ((step - 1) & wrap);
  Slot* resolved = ring + ((step - lag - 1) & wrap);
  Slot* oldest = ring + ((step - behind / kGroup) & wrap);
  for (size_t first = step * kGroup; first < end * kGroup; first += kGroup, answers += kGroup) {
    if (HWY_LIKELY(first + kKeysAhead < end * kGroup)) PrefetchKeys(keys + first);
    Slot* const locating = after(located);
    Slot* const resolving = after(resolved);
    LocateGroup(steps, keys + first, form, *locating, at(first, !Paces<Steps>));
    if constexpr (PacesTwice<Steps>) {
      steps.Resolve(*resolving,
                    Paced<false>{at(first - lag * kGroup, false), access, steps.Base(), located->offset});
      steps.Answer(*oldest,
                   Paced<false>{at(first - behind, false), access, steps.SecondBase(), resolved->offset},
                   answers);
    } else {
      if constexpr (Resolves<Steps>) steps.Resolve(*resolving, at(first - lag * kGroup, true));
      if constexpr (Paces<Steps>) {
        steps.Answer(*oldest, Paced<false>{at(first - behind, false), access, steps.Base(), located->offset},
                     answers);
      } else {
        steps.Answer(*oldest, at(first - behind, true), answers);
      }
    }
    located = locating;
    resolved = resolving;
    oldest = after(oldest);
  }
  if constexpr (Paces<Steps>) access.PrefetchGroup(steps.Base(), located->offset);
  if constexpr (PacesTwice<Steps>) access.PrefetchGroup(steps.SecondBase(), resolved->offset);
}

// `steps` must be the caller's own copy: answers are bytes, which could alias any other.
template <class Steps, bool kTraced>
HWY_INLINE void RunPipeline(const Steps& steps, const Batch& batch, LoadSink* sink) {
  constexpr size_t kRing = 32;
  static_assert(2 * Prefetch::kMaxDistance / kGroup < kRing);
  const uint64_t* const keys = batch.keys.values.data();
  uint8_t* const answers = batch.answers;
  const KeyForm form = batch.keys.form;
  const size_t count = batch.keys.values.size();
  const size_t whole = count / kGroup;
  const size_t groups = (count + kGroup - 1) / kGroup;
  const bool repeats = batch.prefetch.repeats;
  const size_t late = (Paces<Steps> || repeats) && batch.prefetch.into != Prefetch::kOff ? kGroup : 0;
  const size_t wanted =
      std::min<size_t>(std::max<size_t>(batch.prefetch.distance, kGroup) + late, Prefetch::kMaxDistance) /
      kGroup;
  const size_t lag = std::min(wanted, groups);
  const size_t answer_lag = Resolves<Steps> ? 2 * lag : lag;
  const size_t repeated = HWY_UNLIKELY(repeats) ? std::min(kRepeatedGroups, lag - 1) : 0;

  // No more slots than the lag needs, so that they take little of L1 and stay in it.
  const size_t wrap = std::bit_ceil(answer_lag + 1) - 1;
  alignas(kLineBytes) typename Steps::Slot ring[kRing];
  uint64_t last_keys[kGroup];
  uint8_t last_answers[kGroup];
  PadLastGroup(batch.keys.values, last_keys);

  Access<kTraced> access{batch.prefetch.into, sink, 0, count};
  for (size_t step = 0; step < groups + answer_lag; ++step) {
    if constexpr (!kTraced && (kWideVectors || Paces<Steps>)) {
      if (HWY_UNLIKELY(step == answer_lag) && step < whole && answers != nullptr && !repeats)
        RunFullSteps(steps, batch, access, std::exchange(step, whole), whole, lag, ring, wrap);
    }
    if (HWY_LIKELY(step < groups)) {
      access.first = step * kGroup;
      const uint64_t* group = HWY_LIKELY(step < whole) ? keys + access.first : last_keys;
      if (HWY_LIKELY(step + kKeysAhead / kGroup < whole)) PrefetchKeys(group);
      LocateGroup(steps, group, form, ring[step & wrap], access);
    }
    // Before a step's first turn its group number wraps around, and so fails the test.
    LB_KEEP_LOOP
    for (size_t i = 1; i <= repeated; ++i) {
      const auto again = [&](size_t group) {
        return Access<kTraced>{Prefetch::kL1, sink, group * kGroup, count};
      };
      if (const size_t group = step + i - lag; group < groups)
        RepeatPrefetches(steps, ring[group & wrap], again(group));
      if constexpr (PacesTwice<Steps>) {
        if (const size_t group = step + i - answer_lag; group < groups)
          again(group).PrefetchGroup(steps.SecondBase(), ring[group & wrap].offset);
      }
    }
    if constexpr (Resolves<Steps>) {
      if (const size_t group = step - lag; HWY_LIKELY(group < groups)) {
        access.first = group * kGroup;
        steps.Resolve(ring[group & wrap], access);
      }
    }
    if (const size_t group = step - answer_lag; HWY_LIKELY(group < groups)) {
      access.first = group * kGroup;
      const bool direct = group < whole && answers != nullptr;
      steps.Answer(ring[group & wrap], access, HWY_LIKELY(direct) ? answers + access.first : last_answers);
    }
  }
  if (whole != groups && answers != nullptr)
    std::memcpy(answers + whole * kGroup, last_answers, count % kGroup);
}

// The same where a group takes so few instructions that the tests above would add a fifth: the filling and
// the draining have loops of their own. The padded group goes first, which costs no test either. A group is
// prefetched a step after it was located, since its addresses would keep the prefetches waiting.
template <ReadsOneLine Steps, bool kTraced>
HWY_INLINE void RunPipeline(const Steps& steps, const Batch& batch, LoadSink* sink) {
  using Slot = typename Steps::Slot;
  constexpr ptrdiff_t kStep = kGroup;
  const uint64_t* const keys = batch.keys.values.data();
  uint8_t* const answers = batch.answers;
  const KeyForm form = batch.keys.form;
  const size_t count = batch.keys.values.size();
  if (count == 0) return;
  const auto whole = static_cast<ptrdiff_t>(count / kGroup * kGroup);
  const ptrdiff_t start = count % kGroup != 0 ? -kStep : 0;
  const ptrdiff_t filled =
      std::min<ptrdiff_t>(start + std::min(batch.prefetch.distance, Prefetch::kMaxDistance) + 1, whole);
  alignas(kLineBytes) Slot ring[Prefetch::kMaxDistance / kGroup + 2];
  uint64_t last_keys[kGroup];
  uint8_t last_answers[kGroup];
  PadLastGroup(batch.keys.values, last_keys);

  const Prefetch::Into into = batch.prefetch.into;
  const auto place = [=](ptrdiff_t at) { return static_cast<size_t>(at < 0 ? whole : at); };
  const auto at = [=](ptrdiff_t first, Prefetch::Into hint) {
    return Access<kTraced>{hint, sink, place(first), count};
  };
  ptrdiff_t first = start;
  Slot* newest = ring;
  for (const uint64_t* group = start < 0 ? last_keys : keys;; group = keys + first, ++newest) {
    LocateGroup(steps, group, form, *newest, at(first, Prefetch::kOff));
    if (first != start) at(first - kStep, into).PrefetchGroup(steps.Base(), newest[-1].offset);
    if ((first += kStep) >= filled) break;
  }

  // No more slots are used than the distance needs, so that they take little of L1 and stay in it.
  Slot* const last = newest + 1;
  Slot* spare = last;
  Slot* oldest = ring;
  ptrdiff_t answered = start;
  uint8_t* to = start < 0 ? last_answers : answers;
  const auto after = [&](Slot* slot) { return slot == last ? ring : slot + 1; };
  const auto advance = [&] {
    spare = std::exchange(oldest, after(oldest));
    answered += kStep;
    if constexpr (!Inserts<Steps>) to = answers + answered;
  };
  const auto run = [&](Prefetch::Into hint, size_t repeated) HWY_ATTR __attribute__((always_inline)) {
    for (; first < whole; first += kStep) {
      if (HWY_LIKELY(first < whole - static_cast<ptrdiff_t>(kKeysAhead))) PrefetchKeys(keys + first);
      Slot* soon = oldest;
      LB_KEEP_LOOP
      for (size_t i = 1; i <= repeated; ++i) {
        soon = after(soon);
        RepeatPrefetches(steps, *soon, at(answered + static_cast<ptrdiff_t>(i) * kStep, Prefetch::kL1));
      }
      LocateGroup(steps, keys + first, form, *spare, at(first, Prefetch::kOff));
      steps.Answer(
          *oldest,
          Paced<kTraced>{at(answered, Prefetch::kOff), at(first - kStep, hint), steps.Base(), newest->offset},
          to);
      newest = spare;
      advance();
    }
  };
  // In cache even the test of the hint shows, so the two that serve there are compiled in.
  constexpr bool kByHint = !kTraced && kWideVectors;
  if (kByHint && into == Prefetch::kOff) {
    run(Prefetch::kOff, 0);
  } else if (kByHint && into == Prefetch::kL1 && !batch.prefetch.repeats) {
    run(Prefetch::kL1, 0);
  } else {
    run(into, batch.prefetch.repeats ? std::min<size_t>(kRepeatedGroups, newest - ring) : 0);
  }
  at(first - kStep, into).PrefetchGroup(steps.Base(), newest->offset);
  while (answered < whole) {
    steps.Answer(*oldest, at(answered, Prefetch::kOff), to);
    advance();
  }
  if (HWY_UNLIKELY(start < 0) && answers != nullptr)
    std::memcpy(answers + whole, last_answers, count % kGroup);
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
