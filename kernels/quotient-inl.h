// Finds one key's run in a quotient table, however many blocks away it lies.
#if defined(LB_KERNELS_QUOTIENT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_QUOTIENT_INL_H_
#undef LB_KERNELS_QUOTIENT_INL_H_
#else
#define LB_KERNELS_QUOTIENT_INL_H_
#endif

#include <algorithm>

#include "kernels/access-inl.h"
#include "kernels/quotient.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// For a count below 64.
HWY_INLINE uint64_t LowBits(uint64_t count) { return (uint64_t{1} << count) - 1; }

// The position of the set bit that has `rank` set bits below it, or 64 if there is none. `rank` is below 64.
HWY_INLINE uint32_t SelectBit(uint64_t word, uint64_t rank) {
#if LB_AVX512 || HWY_TARGET == HWY_AVX2
  return _tzcnt_u64(_pdep_u64(uint64_t{1} << rank, word));
#else
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto bytes_within = [](uint64_t sums, uint64_t most) {
    return __builtin_popcountll((((most | 0x80) * kOnes) - sums) & (0x80 * kOnes));
  };
  uint64_t counts = word - ((word >> 1) & (0x55 * kOnes));
  counts = (counts & (0x33 * kOnes)) + ((counts >> 2) & (0x33 * kOnes));
  const uint64_t sums = ((counts + (counts >> 4)) & (0x0F * kOnes)) * kOnes;
  const uint32_t skipped = 8 * bytes_within(sums, rank);
  if (skipped == 64) return 64;
  const uint64_t spread = (((word >> skipped) & 0xFF) * kOnes) & 0x8040201008040201;
  const uint64_t bits = ((spread + 0x7F * kOnes) >> 7) & kOnes;
  return skipped + bytes_within(bits * kOnes, rank - (((sums << 8) >> skipped) & 0xFF));
#endif
}

// A slot, as its block and its place there.
struct Place {
  uint64_t block;
  uint32_t slot;
};

template <class A>
struct Runs {
  const QuotientView& view;
  const A& access;
  size_t key = 0;

  HWY_INLINE Place PlaceOf(uint64_t slot) const {
    const uint64_t block = view.format.BlockOf(slot);
    return {block, static_cast<uint32_t>(slot - block * view.format.slots)};
  }
  HWY_INLINE Place Next(Place place) const {
    return place.slot + 1 == view.format.slots ? Place{place.block + 1, 0}
                                               : Place{place.block, place.slot + 1};
  }

  template <class T = uint64_t>
  HWY_INLINE T Read(uint64_t block, uint32_t byte) const {
    return access.template Read<T>(key, view.data + block * view.format.bytes + byte);
  }
  HWY_INLINE bool Bit(uint64_t block, uint32_t bit) const {
    return ((Read<uint8_t>(block, bit / 8) >> (bit % 8)) & 1) != 0;
  }
  HWY_INLINE uint64_t Window(uint64_t block, uint32_t bit) const {
    const uint32_t byte = view.format.WindowByte(bit);
    return Read(block, byte) >> (bit - 8 * byte);
  }

  HWY_INLINE bool Occupied(Place place) const {
    return Bit(place.block, view.format.OccupiedBit(place.slot));
  }
  HWY_INLINE bool Ends(Place place) const { return Bit(place.block, view.format.EndBit(place.slot)); }
  HWY_INLINE uint64_t Remainder(Place place) const {
    return Window(place.block, view.format.RemainderBit(place.slot)) & LowBits(view.format.r);
  }

  // The slot after the runs of all earlier blocks and of this block's first `quotients`.
  HWY_INLINE uint64_t After(uint64_t block, uint32_t quotients) const {
    uint64_t runs = CountOccupied(block, quotients);
    while (HWY_UNLIKELY(Read<uint8_t>(block, 0) == kSaturatedOffset)) {
      runs += CountOccupied(--block, view.format.slots);
    }
    return Skip(block, Read<uint8_t>(block, 0), runs);
  }

  // Where the quotient's run starts, or would.
  HWY_INLINE uint64_t Start(uint64_t quotient) const {
    const Place home = PlaceOf(quotient);
    return std::max(quotient, After(home.block, home.slot));
  }

  HWY_INLINE bool Holds(Fingerprint print) const {
    if (!Occupied(PlaceOf(print.quotient))) return false;
    bool found = false;
    for (Place place = PlaceOf(Start(print.quotient));; place = Next(place)) {
      found |= view.Matches(Remainder(place), print.remainder);
      if (Ends(place)) return found;
    }
  }

 private:
  HWY_INLINE uint64_t CountOccupied(uint64_t block, uint32_t quotients) const {
    uint64_t count = 0;
    uint32_t byte = QuotientFormat::kOccupiedByte;
    for (; quotients >= 64; quotients -= 64, byte += 8) count += __builtin_popcountll(Read(block, byte));
    return count + __builtin_popcountll(Read(block, byte) & LowBits(quotients));
  }

  // The slot after the first `runs` run ends that lie `slot` or more slots past the block's start.
  HWY_INLINE uint64_t Skip(uint64_t block, uint32_t slot, uint64_t runs) const {
    const QuotientFormat& format = view.format;
    if (HWY_LIKELY(format.words == 1 && (slot | runs) < 64)) {
      // Nearly always enough, and with no branch on `runs`.
      const uint64_t starts = 2 * (Read(block, format.ends_byte) >> format.ends_skew >> slot) + 1;
      if (const uint32_t skipped = SelectBit(starts, runs); HWY_LIKELY(skipped != 64))
        return block * format.slots + slot + skipped;
    }
    if (runs == 0) return block * format.slots + slot;
    for (; HWY_UNLIKELY(slot >= format.slots); slot -= format.slots) ++block;
    for (uint32_t bit = format.ends_skew + slot;;) {
      const uint64_t ends = Read(block, format.ends_byte + bit / 64 * 8) >> (bit % 64);
      const uint64_t count = __builtin_popcountll(ends);
      if (runs <= count) return block * format.slots + bit - format.ends_skew + SelectBit(ends, runs - 1) + 1;
      runs -= count;
      bit = (bit | 63) + 1;
      if (bit == 64 * format.words) {
        bit = format.ends_skew;
        ++block;
      }
    }
  }
};

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
