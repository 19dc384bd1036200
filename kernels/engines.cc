#include "kernels/engines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/engines.cc"
#include <hwy/foreach_target.h>

#include "kernels/wide_test-inl.h"
#include "kernels/word_test-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::engines {
namespace {

// Modulo 2^64. Only AVX-512 has it as one instruction.
HWY_INLINE V64 Times(V64 x, uint64_t factor) {
#if LB_AVX512
  return V64{_mm512_mullo_epi64(x.raw, Splat(factor).raw)};
#else
  const V64 cross = hn::Add(MulLow32(SwapHalves(x), Splat(factor)), MulLow32(x, Splat(factor >> 32)));
  return hn::Add(MulLow32(x, Splat(factor)), hn::ShiftLeft<32>(cross));
#endif
}

template <int kBy>
HWY_INLINE V64 XorShiftedLanes(V64 x) {
  return hn::Xor(x, hn::ShiftRight<kBy>(x));
}

struct RocksSeeds {
  static constexpr auto kSalts = kRocksSalts;
  static HWY_INLINE V64 Of(V64 hash) { return SwapHalves(hash); }
  static HWY_INLINE uint32_t Of(uint64_t hash) { return hash >> 32; }
};
using RocksTest = WideTest<512, RocksSeeds>;

struct Rocks : OneBlock<RocksTest, Choice::kSecond> {
  static HWY_INLINE uint64_t OwnHash(uint64_t key, KeyForm form) { return RocksHash(key, form); }

  static HWY_INLINE void OwnHashes(const uint64_t* keys, KeyForm form, uint64_t* hashes) {
    if (!kWideVectors || form == KeyForm::kBytes) {
      for (size_t i = 0; i < kGroup; ++i) hashes[i] = RocksHash(keys[i], form);
      return;
    }
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      V64 x = XorShiftedLanes<51>(hn::Xor(hn::LoadU(D64(), keys + i), Splat(kXxph3FirstSecret)));
      x = Times(XorShiftedLanes<47>(hn::Add(Times(x, kXxPrime32), Splat(8))), kXxPrimes[1]);
      hn::StoreU(XorShiftedLanes<32>(Times(XorShiftedLanes<37>(x), kXxPrimes[2])), D64(), hashes + i);
    }
  }
};

struct UnalignedRocks : Rocks {
  void Base() const = delete;

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    Rocks::Locate(hashes, slot, access);
    access.PrefetchGroup(view.data + kLineBytes - 1, slot.offset);
  }

  static HWY_INLINE void PrefetchFor(const BlocksView& view, uint64_t hash) {
    for (const size_t end : {size_t{0}, kLineBytes - 1})
      __builtin_prefetch(view.Block(SecondBlock(hash, view.count)) + end);
  }
};

template <bool kTraced>
void AsRocksDb(const BlocksView& view, const Batch& batch, LoadSink* sink) {
  constexpr size_t kMultiGet = 32;
  for (size_t first = 0; first < batch.keys.size(); first += kMultiGet) {
    const Access<kTraced> access = {Prefetch::kL1, sink, first, batch.keys.size()};
    const size_t count = std::min(kMultiGet, batch.keys.size() - first);
    uint64_t hashes[kMultiGet];
    const uint8_t* blocks[kMultiGet];
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = RocksHash(batch.keys.values[first + i], batch.keys.form);
      blocks[i] = view.data + SecondBlock(hashes[i], view.count) * kLineBytes;
      access.PrefetchOne(i, blocks[i]);
      access.PrefetchOne(i, blocks[i] + kLineBytes - 1);
    }
    for (size_t i = 0; i < count; ++i)
      batch.answers[first + i] = RocksTest::Holds(view, access.At(i, blocks[i], kLineBytes), hashes[i]);
  }
}

HWY_INLINE bool DuckHolds(uint64_t word, uint64_t hash) {
  uint64_t mask = 0;
  for (uint32_t i = 0; i < 4; ++i) mask |= uint64_t{1} << DuckPosition(hash, i, 64);
  return (word & mask) == mask;
}

template <Fetch kFetch>
struct Duck : OneBlock<WordTest<kFetch>> {
  static HWY_INLINE uint64_t OwnHash(uint64_t key, KeyForm form) { return DuckHash(key, form); }

  static HWY_INLINE void OwnHashes(const uint64_t* keys, KeyForm form, uint64_t* hashes) {
    for (size_t i = 0; !kWideVectors && i < kGroup; ++i) hashes[i] = DuckHash(keys[i], form);
    for (size_t i = 0; kWideVectors && i < kGroup; i += hn::Lanes(D64())) {
      const V64 once = Times(XorShiftedLanes<32>(hn::LoadU(D64(), keys + i)), kDuckFactor);
      hn::StoreU(XorShiftedLanes<32>(Times(XorShiftedLanes<32>(once), kDuckFactor)), D64(), hashes + i);
    }
  }

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, BlockSlot& slot, const A& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      hn::Store(hn::ShiftLeft<3>(hn::And(hashes(i), Splat(this->view.count - 1))), D64(), slot.offset + i);
      hn::Store(hn::ShiftRight<32>(hashes(i)), D64(), slot.seed + i);
    }
    access.PrefetchGroup(this->view.data, slot.offset);
  }

  static HWY_INLINE const uint8_t* WordOf(const BlocksView& view, uint64_t hash) {
    return view.data + 8 * DuckWord(hash, view.count);
  }
  static HWY_INLINE void PrefetchFor(const BlocksView& view, uint64_t hash) {
    __builtin_prefetch(WordOf(view, hash));
  }
  static HWY_INLINE bool One(const BlocksView& view, uint64_t hash) {
    return DuckHolds(Untraced{}.Read<uint64_t>(0, WordOf(view, hash)), hash);
  }
};

template <bool kTraced>
void AsDuckDb(const BlocksView& shared, const Batch& batch, LoadSink* sink) {
  constexpr size_t kVector = 2048;
  const BlocksView view = shared;
  for (size_t first = 0; first < batch.keys.size(); first += kVector) {
    const Access<kTraced> access = {Prefetch::kOff, sink, first, batch.keys.size()};
    const Keys keys = batch.keys.Slice(first, std::min(kVector, batch.keys.size() - first));
    uint8_t* const answers = batch.answers + first;
    uint64_t hashes[kVector];
    for (size_t i = 0; i < keys.values.size(); ++i) hashes[i] = DuckHash(keys.values[i], keys.form);
    for (size_t i = 0; i < keys.values.size(); ++i)
      answers[i] = DuckHolds(
          access.template Read<uint64_t>(i, view.data + 8 * DuckWord(hashes[i], view.count)), hashes[i]);
  }
}

using EngineCall = void(const BlocksView&, const Batch&, LoadSink*);

// The tuned kernels, and then the engine's. No engine asks many filters at once.
template <EngineCall kTimed, EngineCall kTraced>
LookupKernels WithEngine(LookupKernels kernels) {
  kernels.push_back(
      {.isa = kIsa,
       .name = "engine",
       .batch = [](const void* view,
                   const Batch& batch) { kTimed(*static_cast<const BlocksView*>(view), batch, nullptr); },
       .traced = [](const void* view, const Batch& batch,
                    LoadSink& sink) { kTraced(*static_cast<const BlocksView*>(view), batch, &sink); },
       .one = kernels.front().one,
       .prefetches = false});
  return kernels;
}

LookupKernels OfRocks(bool aligned) {
  LookupKernel kernel = aligned ? MakeKernel<Rocks>("loads") : MakeKernel<UnalignedRocks>("loads");
  kernel.one[static_cast<size_t>(KeyForm::kBytes)] = &Entries<Rocks>::One<KeyForm::kBytes>;
  return WithEngine<AsRocksDb<false>, AsRocksDb<true>>({kernel});
}

LookupKernels OfDuck() { return WithEngine<AsDuckDb<false>, AsDuckDb<true>>(LoadAndGatherKernels<Duck>()); }

void IntoRocks(const BlocksView& view, Keys keys) {
  InsertKeys(Rocks{{view}}, keys, view.count * kLineBytes);
}
void IntoDuck(const BlocksView& view, Keys keys) {
  InsertKeys(Duck<Fetch::kLoads>{{view}}, keys, view.count * 8);
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::engines
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels RocksKernels(Isa isa, bool aligned) { return LB_DISPATCH(isa, engines::OfRocks)(aligned); }
LookupKernels DuckKernels(Isa isa) { return LB_DISPATCH(isa, engines::OfDuck)(); }
void RocksInsert(Isa isa, const BlocksView& view, Keys keys) {
  LB_DISPATCH(isa, engines::IntoRocks)(view, keys);
}
void DuckInsert(Isa isa, const BlocksView& view, Keys keys) {
  LB_DISPATCH(isa, engines::IntoDuck)(view, keys);
}

}  // namespace lb
#endif
