#include "kernels/array_passes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/array_passes.cc"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.h"
#include "kernels/pipeline-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::array_passes {
namespace {

uint64_t CountSet(const uint8_t* data, size_t bytes) {
  const D64 d;
  const auto* words = reinterpret_cast<const uint64_t*>(data);
  V64 counts = Splat(0);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= bytes / 8; i += hn::Lanes(d)) {
    counts = hn::Add(counts, hn::PopulationCount(hn::LoadU(d, words + i)));
  }
  uint64_t count = hn::GetLane(hn::SumOfLanes(d, counts));
  for (; i < bytes / 8; ++i) count += __builtin_popcountll(words[i]);
  return count;
}

size_t KeepShare(Keys keys, BlockShare share, uint64_t* hashes) {
  const D64 d;
  const size_t count = keys.size();
  size_t kept = 0;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const V64 hash = HashLanes(keys.values.data() + i, keys.form);
    const V64 block = FirstBlocks(hash, Splat(share.count));
    const M64 own = hn::AndNot(Below(block, Splat(share.first)), Below(block, Splat(share.end)));
    hn::StoreU(KeepLanes(hash, own), d, hashes + kept);
    kept += hn::CountTrue(d, own);
  }
  for (; i < count; ++i) {
    hashes[kept] = HashOf(keys.values[i], keys.form);
    kept += FirstBlock(hashes[kept], share.count) - share.first < share.end - share.first;
  }
  return kept;
}

struct Seeing {
  static constexpr bool kEdits = true;
  std::span<uint64_t> words;
  std::span<const uint64_t> keys;
  std::vector<uint64_t>* seen;
  struct Slot {
    uint64_t offset[kGroup];
    uint64_t bits[kGroup];
  };

  template <class H>
  HWY_INLINE void Locate(H hashes, Slot& slot, const Untraced& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      V64 hash = hashes(i);
      hn::Store(hn::ShiftLeft<3>(FirstBlocks(hash, Splat(words.size()))), D64(), slot.offset + i);
      V64 bits = Splat(0);
      for (int bit = 0; bit < 4; ++bit, hash = hn::ShiftRight<6>(hash))
        bits = hn::Or(bits, hn::Shl(Splat(1), hn::And(hash, Splat(63))));
      hn::Store(bits, D64(), slot.bits + i);
    }
    access.PrefetchGroup(reinterpret_cast<const uint8_t*>(words.data()), slot.offset);
  }

  HWY_INLINE void Answer(const Slot& slot, const Untraced& access, uint8_t* /*answers*/) const {
    for (size_t i = 0, count = std::min(kGroup, access.count - access.first); i < count; ++i) {
      uint64_t& word = words[slot.offset[i] / 8];
      if (HWY_UNLIKELY((slot.bits[i] & ~word) == 0)) seen->push_back(keys[access.first + i]);
      word |= slot.bits[i];
    }
  }
};

void FindSeen(std::span<const uint64_t> keys, std::span<uint64_t> words, std::vector<uint64_t>& seen) {
  const Prefetch prefetch = words.size_bytes() > (1 << 20) ? Prefetch{Prefetch::kL1, 64} : Prefetch{};
  RunPipeline<Seeing, false>({words, keys, &seen}, {{keys}, nullptr, prefetch}, nullptr);
}

// For each byte, the places of its set bits.
constexpr auto kSetPlaces = [] {
  std::array<std::array<uint8_t, 8>, 256> places = {};
  for (size_t bits = 0; bits < places.size(); ++bits) {
    for (size_t bit = 0, found = 0; bit < 8; ++bit) {
      if (((bits >> bit) & 1) != 0) places[bits][found++] = bit;
    }
  }
  return places;
}();

size_t Places(std::span<const uint8_t> answers, uint32_t first, uint32_t* places) {
  const hn::CappedTag<uint32_t, 8> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  size_t found = 0;
  size_t i = 0;
  for (; i + 8 <= answers.size(); i += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, answers.data() + i, 8);
    const uint64_t bits = (eight * 0x0102040810204080) >> 56;  // byte j's 1 becomes bit j
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
      const auto within = hn::PromoteTo(d, hn::LoadU(d8, kSetPlaces[bits].data() + lane));
      hn::StoreU(hn::Add(within, hn::Set(d, first + i)), d, places + found + lane);
    }
    found += __builtin_popcountll(bits);
  }
  for (; i < answers.size(); found += answers[i++]) places[found] = first + i;
  return found;
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::array_passes
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

uint64_t CountSetBits(Isa isa, const uint8_t* data, size_t bytes) {
  return LB_DISPATCH(isa, array_passes::CountSet)(data, bytes);
}

size_t HashesInShare(Isa isa, Keys keys, BlockShare share, uint64_t* hashes) {
  return LB_DISPATCH(isa, array_passes::KeepShare)(keys, share, hashes);
}

std::vector<uint64_t> SetAndFindSeen(Isa isa, std::span<const uint64_t> keys, std::span<uint64_t> words) {
  std::vector<uint64_t> seen;
  LB_DISPATCH(isa, array_passes::FindSeen)(keys, words, seen);
  return seen;
}

size_t PlacesOfYeses(Isa isa, std::span<const uint8_t> answers, uint32_t first, uint32_t* places) {
  return LB_DISPATCH(isa, array_passes::Places)(answers, first, places);
}

}  // namespace lb
#endif
