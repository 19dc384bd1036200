#include "kernels/prefix.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/prefix.cc"
#include <hwy/foreach_target.h>

#include "kernels/edit-inl.h"
#include "kernels/second_batch-inl.h"
#include "kernels/vector_quotient-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::prefix {
namespace {

using InBin = PocketSteps<PrefixBin>;
using InSpare = PairSteps<NarrowBlock>;

// What lookups and inserts share.
struct Bins {
  struct Slot {
    uint64_t offset[kGroup];
    uint64_t fingerprint[kGroup];
    uint64_t pattern[kGroup];
  };

  PrefixView view;

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    const D64 d;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 hash = hashes(i);
      const V64 fingerprint = SecondBlocks(hash, Splat(PrefixBin::kFingerprints));
      hn::Store(BlockOffsets<5>(SwapHalves(hash), view.bins), d, slot.offset + i);
      hn::Store(fingerprint, d, slot.fingerprint + i);
      hn::Store(InBin::Patterns(fingerprint), d, slot.pattern + i);
    }
    PrefetchLines(slot, access);
  }

  template <class A>
  HWY_INLINE void PrefetchLines(const Slot& slot, const A& access) const {
    access.PrefetchGroup(view.data, slot.offset);
  }
};

// Searches every key's bin, and notes the keys whose answer must come from the spare.
template <Fetch kFetch>
struct BinSteps : Bins {
  uint16_t* away;

  // Replaces each pattern with its matches. This is a step of its own, so that Answer's vector loads do not
  // wait for these stores.
  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    const Slot& stored = *access.FromMemory(&slot);
    LB_UNROLL_GROUP
    for (size_t key = 0; key < kGroup; ++key) {
      const auto pattern = Untraced{}.Read<uint32_t>(0, stored.pattern + key);
      slot.pattern[key] = InBin::Matches(access, key, view.data + stored.offset[key], pattern);
    }
  }

  // Each key's first match is checked in its lane. One absent key in 250 has a second.
  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    const D64 d;
    uint32_t found = 0;
    uint32_t settled = 0;
    uint32_t spared = 0;
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; i += hn::Lanes(d)) {
      const V64 word = InBin::Words<kFetch>(access, i, view.data, slot.offset);
      const V64 fingerprint = hn::Load(d, slot.fingerprint + i);
      const V64 limit = hn::Xor(hn::And(word, Splat(2 * kPrefixOverflowed - 1)), Splat(kPrefixOverflowed));
      spared |= MaskBits(d, Below(limit, fingerprint)) << i;
      const V64 matches = hn::Load(d, slot.pattern + i);
      const M64 first = InBin::FirstBelongs(word, word, matches, fingerprint);
      found |= MaskBits(d, first) << i;
      settled |= MaskBits(d, hn::Or(first, InBin::AtMostOne(matches))) << i;
    }
    for (uint32_t rest = settled ^ 0xFFFF; HWY_UNLIKELY(rest != 0); rest &= rest - 1) {
      const size_t key = __builtin_ctz(rest);
      const uint8_t* bin = access.At(key, view.data + slot.offset[key], PrefixBin::kBytes);
      found |= InBin::AnyBelongs(bin, slot.pattern[key], slot.fingerprint[key] >> PrefixBin::kRemainderBits)
               << key;
    }
    away[access.first / kGroup] = spared;
    StoreAnswers(found, answers);
  }
};

template <bool kTraced>
HWY_NOINLINE void RunSpare(const PrefixView& view, std::span<uint64_t> keys, const Batch& batch,
                           LoadSink* sink) {
  for (uint64_t& key : keys) {
    const uint64_t hash = HashOf(key, batch.keys.form);
    key = PrefixSpareKey(FirstBlock(hash, view.bins), PrefixBin::Fingerprint(hash));
  }
  RunPipeline<InSpare, kTraced>({view.spare}, {{keys, KeyForm::kRaw}, batch.answers, batch.prefetch}, sink);
}

template <Fetch kFetch>
struct Prefix {
  PrefixView view;

  template <bool kTraced>
  static void Run(const PrefixView& view, const Batch& batch, LoadSink* sink) {
    RunWithSecondBatch(
        batch, sink,
        [&](const Batch& part, LoadSink* part_sink, uint16_t* away) HWY_ATTR {
          RunPipeline<BinSteps<kFetch>, kTraced>({{view}, away}, part, part_sink);
        },
        [&](std::span<uint64_t> keys, const Batch& part, LoadSink* part_sink)
            HWY_ATTR { RunSpare<kTraced>(view, keys, part, part_sink); });
  }

  static HWY_INLINE void PrefetchFor(const PrefixView& view, uint64_t hash) {
    __builtin_prefetch(view.Bin(FirstBlock(hash, view.bins)));
  }

  static HWY_INLINE bool One(const PrefixView& view, uint64_t hash) {
    const uint64_t bin = FirstBlock(hash, view.bins);
    const uint32_t fingerprint = PrefixBin::Fingerprint(hash);
    if (HWY_UNLIKELY(fingerprint > PrefixLimit(PrefixBin::LastWord(view.Bin(bin))))) {
      return InSpare::One(view.spare, Mix(PrefixSpareKey(bin, fingerprint)));
    }
    return InBin::Holds(view.Bin(bin), fingerprint);
  }
};

struct PrefixInserter : Bins {
  PrefixCounts* counts;

  // Fetches the spare's blocks for the keys whose bins are full.
  HWY_INLINE void Resolve(const Slot& slot, const Untraced& access) const {
    if (access.into == Prefetch::kOff) return;
    uint32_t full = 0;
    for (size_t key = 0; key < kGroup; ++key) {
      full |= (PrefixBin::Ones(PrefixBin::HeaderOf(view.data + slot.offset[key])) == PrefixBin::kSlots)
              << key;
    }
    for (; full != 0; full &= full - 1) {
      const size_t key = __builtin_ctz(full);
      const uint64_t hash = EvictedHash(view.data + slot.offset[key], slot.fingerprint[key]);
      __builtin_prefetch(view.spare.First(hash));
      __builtin_prefetch(view.spare.Second(hash));
    }
  }

  HWY_INLINE bool Edit(const Slot& slot, size_t key) const {
    return Add(view.data + slot.offset[key], slot.fingerprint[key]);
  }
  HWY_INLINE bool EditOne(uint64_t hash) const {
    return Add(view.Bin(FirstBlock(hash, view.bins)), PrefixBin::Fingerprint(hash));
  }

 private:
  static HWY_INLINE uint32_t Largest(const uint8_t* full_bin) {
    return PrefixBin::LastWord(full_bin) % kPrefixOverflowed;
  }
  HWY_INLINE uint64_t EvictedHash(const uint8_t* full_bin, uint32_t fingerprint) const {
    return Mix(
        PrefixSpareKey((full_bin - view.data) / PrefixBin::kBytes, std::max(fingerprint, Largest(full_bin))));
  }

  // Puts the largest of the last quotient's remainders last, and writes the header and the flags.
  static HWY_INLINE void SetFull(uint8_t* bin, uint64_t header, uint32_t overflowed) {
    constexpr size_t kLast = PrefixBin::kSlots - 1;
    const int above = __builtin_clzll(header);
    uint8_t largest = bin[kLast];
    uint8_t* other = bin + kLast - 1;
    for (uint64_t run = header << above << 1; run >> 63 != 0; run <<= 1, --other) {
      const uint8_t remainder = *other;
      *other = std::min(remainder, largest);
      largest = std::max(remainder, largest);
    }
    bin[kLast] = largest;
    PrefixBin::SetHeader(bin, header, overflowed >> PrefixBin::kRemainderBits | (63 - above - kLast));
  }

  HWY_INLINE bool Add(uint8_t* bin, uint32_t fingerprint) const {
    const uint64_t header = PrefixBin::HeaderOf(bin);
    const uint32_t held = PrefixBin::Ones(header);
    if (HWY_UNLIKELY(held == PrefixBin::kSlots)) return Overflow(bin, header, fingerprint);
    const uint64_t longer = InBin::Add(bin, header, fingerprint);
    if (HWY_UNLIKELY(held + 1 == PrefixBin::kSlots)) {
      SetFull(bin, longer, 0);
    } else {
      PrefixBin::SetHeader(bin, longer);
    }
    ++counts->in_bins;
    return true;
  }

  // The spare goes first, so that a bin gives up nothing that the spare has not taken. Nothing is ever
  // deleted, so neither needs a second copy, and repeated keys cannot fill the spare.
  HWY_INLINE bool Overflow(uint8_t* bin, uint64_t header, uint32_t fingerprint) const {
    if (InBin::Holds(bin, fingerprint)) return true;
    if (const uint64_t hash = EvictedHash(bin, fingerprint); !InSpare::One(view.spare, hash)) {
      if (!InSpare::Add(view.spare.First(hash), view.spare.Second(hash), NarrowBlock::Fingerprint(hash)))
        return false;
      ++counts->in_spare;
    }
    if (fingerprint < Largest(bin)) header = InBin::Add(bin, header ^ std::bit_floor(header), fingerprint);
    SetFull(bin, header, kPrefixOverflowed);
    return true;
  }
};

size_t Insert(const PrefixView& view, Keys keys, PrefixCounts& counts) {
  return EditKeys(PrefixInserter{{view}, &counts}, keys, view.bins * PrefixBin::kBytes);
}

PrefixCalls Calls() {
  PrefixCalls calls = {{MakeRunKernel<Prefix<Fetch::kLoads>>("loads")}, Insert};
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  calls.kernels.push_back(MakeRunKernel<Prefix<Fetch::kGather>>("gather"));
#endif
  return calls;
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::prefix
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
PrefixCalls PrefixCallsFor(Isa isa) { return LB_DISPATCH(isa, prefix::Calls)(); }
}  // namespace lb
#endif
