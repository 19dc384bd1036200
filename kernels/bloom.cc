#include "kernels/bloom.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bloom.cc"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.h"
#include "kernels/pipeline-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::bloom {
namespace {

HWY_INLINE V64 NextPositions(V64 positions) { return MixRoundLanes(SwapHalves(positions), 1); }

HWY_INLINE V64 WordOffsets(V64 positions, uint64_t words) {
  return hn::ShiftLeft<3>(FirstBlocks(positions, Splat(words)));
}

// The keys of a chunk that have met no clear bit yet. Each round asks them all for one more bit and closes
// up the ranks, so a key reads what the plain lookup reads and no branch depends on a bit.
template <Fetch kFetch, bool kTraced>
class Survivors {
 public:
  static constexpr size_t kChunk = 512;

  HWY_INLINE Survivors(const BloomView& view, const Batch& batch, size_t first, LoadSink* sink)
      : view_(view),
        access_{batch.prefetch.into, sink, first, batch.keys.size()},
        repeats_(batch.prefetch.repeats),
        count_(std::min(kChunk, batch.keys.size() - first)) {
    const uint64_t* keys = batch.keys.values.data() + first;
    const size_t whole = count_ - count_ % hn::Lanes(D64());
    for (size_t i = 0; i < whole; i += hn::Lanes(D64())) {
      hn::Store(HashLanes(keys + i, batch.keys.form), D64(), position_ + i);
      hn::Store(Ascending(D64(), i), D64(), key_ + i);
    }
    for (size_t i = whole; i < count_; ++i) {
      position_[i] = HashOf(keys[i], batch.keys.form);
      key_[i] = i;
    }
  }

  HWY_INLINE void Answer(uint8_t* answers) {
    std::memset(answers, 0, count_);
    for (uint32_t round = 0; round < view_.k && count_ != 0; ++round) {
      Locate();
      repeats_ ? Sift<true>() : Sift<false>();
    }
    for (size_t i = 0; i < count_; ++i) answers[key_[i]] = 1;
  }

 private:
  // Two lanes, with no shift by lane, are slower than one at that.
  static constexpr bool kSiftsByKey = kIsa == Isa::kSse4;

  HWY_INLINE void Locate() {
    // The spare lanes of the last vector read the last key's word again.
    hn::StoreU(Splat(position_[count_ - 1]), D64(), position_ + count_);
    hn::StoreU(Splat(key_[count_ - 1]), D64(), key_ + count_);
    for (size_t i = 0; i < count_; i += hn::Lanes(D64())) {
      const V64 positions = hn::Load(D64(), position_ + i);
      hn::Store(WordOffsets(positions, view_.words), D64(), offset_ + i);
      if constexpr (kSiftsByKey) hn::Store(NextPositions(positions), D64(), next_ + i);
    }
    if (access_.into == Prefetch::kOff) return;
    for (size_t i = 0; i < count_; ++i) access_.PrefetchOne(key_[i], view_.data + offset_[i]);
  }

  // For the `keys` from `first` on, which are about to be read. Closing up has not reached those ahead of
  // them.
  HWY_INLINE void RepeatPrefetches(size_t first, size_t keys) const {
    const Access<kTraced> again = {Prefetch::kL1, access_.sink, access_.first, access_.count};
    for (size_t group = 1; group <= kRepeatedGroups; ++group) {
      const size_t start = first + group * kGroup;
      for (size_t i = start; i < std::min(start + keys, count_); ++i)
        again.PrefetchOne(key_[i], view_.data + offset_[i]);
    }
  }

  template <bool kRepeats>
  HWY_INLINE void Sift() {
    const size_t lanes = hn::Lanes(D64());
    const size_t count = count_;
    const uint8_t* const data = view_.data;
    size_t kept = 0;
    for (size_t i = 0; kSiftsByKey && i < count; ++i) {
      if constexpr (kRepeats) RepeatPrefetches(i, 1);
      const uint64_t key = key_[i];
      const uint64_t bit =
          (access_.template Read<uint64_t>(key, data + offset_[i]) >> (position_[i] % 64)) & 1;
      position_[kept] = next_[i];
      key_[kept] = key;
      kept += bit;
    }
    for (size_t i = 0; !kSiftsByKey && i < count; i += lanes) {
      if constexpr (kRepeats) RepeatPrefetches(i, lanes);
      for (size_t lane = i; kTraced && lane < i + lanes; ++lane)
        access_.At(key_[lane], data + offset_[lane], 8);
      const V64 positions = hn::Load(D64(), position_ + i);
      const V64 keys = hn::Load(D64(), key_ + i);
      const V64 bits = hn::Shr(Untraced{}.Words<kFetch>(i, data, offset_), hn::And(positions, Splat(63)));
      M64 set = hn::TestBit(bits, Splat(1));
      if (HWY_UNLIKELY(count - i < lanes)) set = hn::And(set, hn::FirstN(D64(), count - i));
      hn::StoreU(KeepLanes(NextPositions(positions), set), D64(), position_ + kept);
      hn::StoreU(KeepLanes(keys, set), D64(), key_ + kept);
      kept += hn::CountTrue(D64(), set);
    }
    count_ = kept;
  }

  alignas(kLineBytes) uint64_t position_[kChunk + kGroup];
  alignas(kLineBytes) uint64_t key_[kChunk + kGroup];
  alignas(kLineBytes) uint64_t offset_[kChunk + kGroup];
  alignas(kLineBytes) uint64_t next_[kSiftsByKey ? kChunk + kGroup : 1];
  BloomView view_;
  Access<kTraced> access_;
  bool repeats_;
  size_t count_;
};

template <Fetch kFetch, bool kTraced>
void Run(const void* view, const Batch& batch, LoadSink* sink) {
  using Chunk = Survivors<kFetch, kTraced>;
  for (size_t first = 0; first < batch.keys.size(); first += Chunk::kChunk) {
    Chunk(*static_cast<const BloomView*>(view), batch, first, sink).Answer(batch.answers + first);
  }
}

struct Singles {
  template <KeyForm kForm>
  static bool One(const void* view, uint64_t key) {
    return BloomHolds(*static_cast<const BloomView*>(view), HashOf(key, kForm));
  }
};

template <Fetch kFetch>
LookupKernel Kernel(const char* name) {
  return {.isa = kIsa,
          .name = name,
          .batch = [](const void* view, const Batch& batch) { Run<kFetch, false>(view, batch, nullptr); },
          .traced = [](const void* view, const Batch& batch,
                       LoadSink& sink) { Run<kFetch, true>(view, batch, &sink); },
          .one = SinglesOf<Singles>(),
          .repeats = true};
}

LookupKernels Kernels() {
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  return {Kernel<Fetch::kLoads>("loads"), Kernel<Fetch::kGather>("gather")};
#else
  return {Kernel<Fetch::kLoads>(HWY_HAVE_SCALABLE ? "gather" : "loads")};
#endif
}

struct Setter {
  BloomView view;
  struct Slot {
    uint64_t hash[kGroup];
  };

  template <class H>
  HWY_INLINE void Locate(H hashes, Slot& slot, const Untraced& /*access*/) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) hn::Store(hashes(i), D64(), slot.hash + i);
  }

  // A group's k x 16 words are more than the core can have in flight, so it needs no lead of its own.
  HWY_INLINE void Insert(const Slot& slot, const Untraced& /*access*/) const {
    alignas(kLineBytes) uint64_t offsets[kMaxBloomK * kGroup];
    alignas(kLineBytes) uint64_t masks[kMaxBloomK * kGroup];
    const size_t count = view.k * kGroup;
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      V64 positions = hn::Load(D64(), slot.hash + i);
      for (size_t at = i; at < count; at += kGroup, positions = NextPositions(positions)) {
        hn::Store(WordOffsets(positions, view.words), D64(), offsets + at);
        hn::Store(hn::Shl(Splat(1), hn::And(positions, Splat(63))), D64(), masks + at);
      }
    }
    for (size_t i = 0; i < count; ++i) *reinterpret_cast<uint64_t*>(view.data + offsets[i]) |= masks[i];
  }
};

void Insert(const BloomView& view, Keys keys) { InsertKeys(Setter{view}, keys, 0); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::bloom
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels BloomKernels(Isa isa) { return LB_DISPATCH(isa, bloom::Kernels)(); }
void BloomInsert(Isa isa, const BloomView& view, Keys keys) { LB_DISPATCH(isa, bloom::Insert)(view, keys); }

}  // namespace lb
#endif
