// The batch loop, which every kernel shares, timed or traced. A layout supplies its Steps:
//
//   View view;                                  the layout's description, by value
//   struct Slot;                                what a group of keys carries from step to step
//   void Locate(hashes, slot, access) const;    computes addresses and prefetches them
//   void Resolve(slot, access) const;           optional: reads those, and prefetches a dependent line
//   void Answer(slot, access, answers) const;   writes kGroup answers
//   const uint8_t* Base() const;                optional, if Locate prefetches just slot.offset from there
//   const uint8_t* SecondBase() const;          optional, the same of Resolve
//   void PrefetchLines(slot, access) const;     without a Base: Locate's prefetches alone
//   static void OwnHashes(keys, form, out);     optional: a group's hashes, in place of Mix and Fold
//
// Each step runs the prefetch distance behind the one before it. Where a base is given, the loop turns a
// step's prefetches off and leaves them to calls of `access.SpreadPrefetches`: Answer's, or if there are two
// bases, Resolve's for the first. They then start a turn late, and so never wait for their addresses.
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
concept HasBase = requires(const Steps& steps) {
  steps.Base();
};

template <class Steps>
concept HasTwoBases = requires(const Steps& steps) {
  steps.SecondBase();
};

template <class Steps>
concept ReadsOneLine = HasBase<Steps> && !Resolves<Steps>;

template <class Steps>
concept HashesItself = requires(uint64_t* keys) {
  Steps::OwnHashes(keys, KeyForm::kRaw, keys);
};

// These write no answers.
template <class Steps>
concept Edits = Steps::kEdits;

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

// A trace hashes first, which spares it a second copy of Locate and changes none of its loads.
template <class Steps, bool kTraced>
HWY_INLINE void LocateGroup(const Steps& steps, const uint64_t* group, KeyForm form,
                            typename Steps::Slot& slot, const Access<kTraced>& access) {
  uint64_t hashes[kGroup];
  if constexpr (HashesItself<Steps>) {
    if (form != KeyForm::kHashed) Steps::OwnHashes(std::exchange(group, hashes), form, hashes);
  } else if constexpr (kTraced) {
    for (size_t i = 0; i < kGroup; ++i) hashes[i] = HashOf(group[i], form);
    group = hashes;
  } else {
    if (HWY_LIKELY(form == KeyForm::kRaw)) return steps.Locate(Hashes<true>{group}, slot, access);
    if (HWY_UNLIKELY(form == KeyForm::kFolded)) group = FoldKeys(group, kGroup, hashes);
  }
  steps.Locate(Hashes<false>{group}, slot, access);
}

// Under Prefetch::repeats, the groups that come this many turns or fewer after the one that is read.
inline constexpr size_t kRepeatedGroups = 2;

// Takes each group of a batch through the steps, a fixed lag apart. At a batch's ends, and so in all of a
// short one, each step runs alone over the groups that are ready for it. In between, the steps take turns.
template <class Steps, bool kTraced>
class Pipeline {
 public:
  using Slot = typename Steps::Slot;
  static constexpr size_t kSlots = (Resolves<Steps> ? 2 : 1) * Prefetch::kMaxDistance / kGroup + 1;

  // `steps` must be the caller's own copy: answers are bytes, which could alias any other.
  static HWY_INLINE void Run(const Steps& steps, const Batch& batch, LoadSink* sink) {
    alignas(kLineBytes) Slot ring[kSlots];
    uint64_t last_keys[kGroup];
    uint8_t last_answers[kGroup];
    PadLastGroup(batch.keys.values, last_keys);
    Pipeline(steps, batch, sink, ring).RunAll(last_keys, last_answers);
  }

 private:
  // Where a step has got to: the place in the batch of its next group's first key, and that group's slot.
  struct Cursor {
    size_t first;
    Slot* slot;
    Slot* before = slot;
  };

  // Without vectors, or in an edit, the steps' own work hides that of the loops at the ends.
  static constexpr bool kTakesTurns = HasBase<Steps> || (kWideVectors && !Edits<Steps>);

  HWY_INLINE Pipeline(const Steps& steps, const Batch& batch, LoadSink* sink, Slot* ring)
      : steps_(steps),
        keys_(batch.keys.values.data()),
        answers_(batch.answers),
        count_(batch.keys.values.size()),
        form_(batch.keys.form),
        into_(batch.prefetch.into),
        repeats_(batch.prefetch.repeats && !Edits<Steps>),
        lag_(Lag(batch.prefetch)),
        sink_(sink),
        ring_(ring) {}

  static HWY_INLINE size_t Lag(Prefetch prefetch) {
    const bool late =
        ReadsOneLine<Steps> || (prefetch.into != Prefetch::kOff && (HasBase<Steps> || prefetch.repeats));
    return std::clamp<size_t>(prefetch.distance, kGroup, Prefetch::kMaxDistance - kGroup) / kGroup * kGroup +
           (late ? kGroup : 0);
  }

  HWY_INLINE void RunAll(const uint64_t* last_keys, uint8_t* last_answers) {
    const size_t whole = count_ / kGroup * kGroup;
    while (answer_.first < count_) {
      const size_t ahead = answer_.first + behind_;
      const bool turns = kTakesTurns && ahead < whole;
      for (const size_t end = std::min(count_, turns ? ahead : ahead + kGroup); locate_.first < end;
           Advance(locate_)) {
        if (!kTakesTurns && locate_.first + kKeysAhead < whole) PrefetchKeys(keys_ + locate_.first);
        Locate(HWY_LIKELY(locate_.first < whole) ? keys_ + locate_.first : last_keys, into_);
        if (locate_.first != 0) PrefetchLocated(into_);
      }
      const bool located_all = locate_.first >= count_;
      if (located_all) PrefetchLocated(into_);
      if constexpr (Resolves<Steps>) {
        for (const size_t end = located_all ? count_ : locate_.first - lag_; resolve_.first < end;
             Advance(resolve_)) {
          steps_.Resolve(*resolve_.slot, At(resolve_.first, HasTwoBases<Steps> ? Prefetch::kOff : into_));
          if (resolve_.first != 0) PrefetchResolved(into_);
        }
        if (located_all) PrefetchResolved(into_);
      }
      if constexpr (kTakesTurns) {
        if (turns) {
          TakeTurns(whole);
          continue;
        }
      } else if (HWY_UNLIKELY(repeats_) && !located_all) {
        RepeatPrefetches(1);
      }
      do {
        const bool direct = HWY_LIKELY(answer_.first < whole) && !Edits<Steps>;
        steps_.Answer(*answer_.slot, At(answer_.first, into_),
                      direct ? answers_ + answer_.first : last_answers);
        Advance(answer_);
      } while (located_all && answer_.first < count_);
    }
    if (HWY_UNLIKELY(whole != count_) && !Edits<Steps>)
      std::memcpy(answers_ + whole, last_answers, count_ - whole);
  }

  HWY_INLINE void TakeTurns(size_t end) {
    // Where a group takes fewest instructions even the test of the hint shows, so those that serve in cache
    // are compiled in.
    if constexpr (ReadsOneLine<Steps> && kWideVectors && !Edits<Steps> && !kTraced) {
      if (into_ == Prefetch::kOff) return TakeTurns(end, Prefetch::kOff, false);
      if (into_ == Prefetch::kL1 && !repeats_) return TakeTurns(end, Prefetch::kL1, false);
    }
    TakeTurns(end, into_, repeats_);
  }

  // Every step has a whole group on every turn, so there is nothing to test.
  HWY_INLINE void TakeTurns(size_t end, Prefetch::Into into, bool repeats) {
    for (uint8_t* to = Edits<Steps> ? nullptr : answers_ + answer_.first; locate_.first < end;
         to += Edits<Steps> ? 0 : kGroup) {
      // Derived from one counter, so that the compiler keeps no more.
      resolve_.first = locate_.first - lag_;
      answer_.first = locate_.first - behind_;
      if (HWY_LIKELY(locate_.first + kKeysAhead < end)) PrefetchKeys(keys_ + locate_.first);
      if (HWY_UNLIKELY(repeats)) RepeatPrefetches(0);
      Locate(keys_ + locate_.first, into);
      if constexpr (HasTwoBases<Steps>) {
        steps_.Resolve(*resolve_.slot, Spread(resolve_, locate_, steps_.Base(), into));
        steps_.Answer(*answer_.slot, Spread(answer_, resolve_, steps_.SecondBase(), into), to);
      } else {
        if constexpr (Resolves<Steps>) steps_.Resolve(*resolve_.slot, At(resolve_.first, into));
        if constexpr (HasBase<Steps>) {
          steps_.Answer(*answer_.slot, Spread(answer_, locate_, steps_.Base(), into), to);
        } else {
          steps_.Answer(*answer_.slot, At(answer_.first, into), to);
        }
      }
      locate_ = {locate_.first + kGroup, answer_.slot, locate_.slot};
      if constexpr (Resolves<Steps>) Advance(resolve_);
      Advance(answer_);
    }
  }

  HWY_INLINE void Locate(const uint64_t* group, Prefetch::Into into) const {
    LocateGroup(steps_, group, form_, *locate_.slot,
                At(locate_.first, HasBase<Steps> ? Prefetch::kOff : into));
  }

  // For the group before the cursor's, whose prefetches were put off.
  HWY_INLINE void PrefetchLocated(Prefetch::Into into) const {
    if constexpr (HasBase<Steps>)
      At(locate_.first - kGroup, into).PrefetchGroup(steps_.Base(), locate_.before->offset);
  }
  HWY_INLINE void PrefetchResolved(Prefetch::Into into) const {
    if constexpr (HasTwoBases<Steps>)
      At(resolve_.first - kGroup, into).PrefetchGroup(steps_.SecondBase(), resolve_.before->offset);
  }
  HWY_INLINE Spreading<kTraced> Spread(const Cursor& own, const Cursor& earlier, const uint8_t* base,
                                       Prefetch::Into into) const {
    return {At(own.first, Prefetch::kOff), At(earlier.first - kGroup, into), base, earlier.before->offset};
  }

  // Asks again for the lines of the groups after the one that is read next. Resolve is `past` groups
  // beyond that.
  HWY_INLINE void RepeatPrefetches(size_t past) const {
    Cursor soon = Resolves<Steps> ? resolve_ : answer_;
    Cursor sooner = answer_;
    LB_KEEP_LOOP
    for (size_t i = 1, last = std::min(kRepeatedGroups, lag_ / kGroup - 1); i <= last; ++i) {
      if (i > past || !Resolves<Steps>) Advance(soon);
      if constexpr (HasBase<Steps>) {
        At(soon.first, Prefetch::kL1).PrefetchGroup(steps_.Base(), soon.slot->offset);
      } else if constexpr (requires { steps_.PrefetchLines(*soon.slot, At(0, into_)); }) {
        steps_.PrefetchLines(*soon.slot, At(soon.first, Prefetch::kL1));
      }
      Advance(sooner);
      if constexpr (HasTwoBases<Steps>)
        At(sooner.first, Prefetch::kL1).PrefetchGroup(steps_.SecondBase(), sooner.slot->offset);
    }
  }

  HWY_INLINE Access<kTraced> At(size_t first, Prefetch::Into into) const {
    return {into, sink_, first, count_};
  }
  HWY_INLINE void Advance(Cursor& cursor) const {
    cursor = {cursor.first + kGroup, cursor.slot == last_ ? ring_ : cursor.slot + 1, cursor.slot};
  }

  const Steps& steps_;
  const uint64_t* const keys_;
  uint8_t* const answers_;
  const size_t count_;
  const KeyForm form_;
  const Prefetch::Into into_;
  const bool repeats_;
  const size_t lag_;  // in keys, of each step behind the one before
  const size_t behind_ = Resolves<Steps> ? 2 * lag_ : lag_;
  LoadSink* const sink_;
  // No more slots are used than the lag needs, so that they take little of L1 and stay in it.
  Slot* const ring_;
  Slot* const last_ = ring_ + behind_ / kGroup;
  Cursor locate_ = {0, ring_};
  Cursor resolve_ = {0, ring_};
  Cursor answer_ = {0, ring_};
};

// The same steps for 17 to 32 keys, with no ring and no padding: the second group is the last 16 keys.
template <class Steps, bool kTraced>
HWY_INLINE void RunTwoGroups(const Steps& steps, const Batch& batch, LoadSink* sink) {
  alignas(kLineBytes) typename Steps::Slot slots[2];
  const Keys keys = batch.keys;
  uint8_t* const answers = batch.answers;
  const Prefetch::Into into = batch.prefetch.into;
  const auto each = [&](Prefetch::Into hint, const auto& step) HWY_ATTR __attribute__((always_inline)) {
    for (size_t i = 0; i < 2; ++i)
      step(slots[i], Access<kTraced>{hint, sink, i * (keys.values.size() - kGroup), keys.values.size()});
  };
  each(Prefetch::kOff, [&](auto& slot, const auto& access) HWY_ATTR {
    LocateGroup(steps, &keys.values[access.first], keys.form, slot, access);
  });
  if (into != Prefetch::kOff)
    each(into,
         [&](auto& slot, const auto& access) HWY_ATTR { access.PrefetchGroup(steps.Base(), slot.offset); });
  if constexpr (Resolves<Steps>)
    each(into, [&](auto& slot, const auto& access) HWY_ATTR { steps.Resolve(slot, access); });
  each(Prefetch::kOff,
       [&](auto& slot, const auto& access) HWY_ATTR { steps.Answer(slot, access, answers + access.first); });
}

// A trace is never timed, and to optimise it would take a quarter of the time to compile.
template <class Steps, bool kTwoGroups = false>
[[gnu::noinline, gnu::cold]] LB_UNOPTIMISED void TracePipeline(const Steps& steps, const Batch& batch,
                                                               LoadSink* sink) {
  if constexpr (kTwoGroups) {
    RunTwoGroups<Steps, true>(steps, batch, sink);
  } else {
    Pipeline<Steps, true>::Run(steps, batch, sink);
  }
}

template <class Steps, bool kTraced>
HWY_INLINE void RunPipeline(const Steps& steps, const Batch& batch, LoadSink* sink) {
  if constexpr (kTraced) {
    TracePipeline(steps, batch, sink);
  } else {
    Pipeline<Steps, false>::Run(steps, batch, sink);
  }
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
