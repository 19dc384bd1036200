// Finds, adds and removes one fingerprint in one pocket.
#if defined(LB_KERNELS_POCKET_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_POCKET_INL_H_
#undef LB_KERNELS_POCKET_INL_H_
#else
#define LB_KERNELS_POCKET_INL_H_
#endif

#include "kernels/one_block-inl.h"
#include "kernels/pocket.h"
#include "kernels/quotient-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

template <class P>
struct PocketSteps {
  using Header = typename P::Header;
  using Remainder = typename P::Remainder;

  static constexpr bool kTwoWords = sizeof(Header) > 8;
  static constexpr uint32_t kRemainderMask = (1U << P::kRemainderBits) - 1;
  static constexpr uint32_t kCopies = ~0U / kRemainderMask;

  // A pattern is a remainder repeated to 32 bits, which a load can broadcast unaided.
  static HWY_INLINE uint32_t Pattern(uint32_t fingerprint) {
    return (fingerprint & kRemainderMask) * kCopies;
  }
  static HWY_INLINE V64 Patterns(V64 fingerprints) {
    return MulLow32(hn::And(fingerprints, Splat(kRemainderMask)), Splat(kCopies));
  }

  // Bit i: slot i has the pattern's remainder, whatever its quotient. Most absent keys find none.
  template <class A>
  static HWY_INLINE uint64_t Matches(const A& access, size_t key, const uint8_t* pocket, uint32_t pattern) {
    constexpr uint64_t kSlotBits = (uint64_t{1} << P::kSlots) - 1;
    uint64_t matches = 0;
#if HWY_TARGET == HWY_SCALAR
    constexpr uint64_t kLow = ~(kCopies * uint64_t{0x100000001} << (P::kRemainderBits - 1));
    constexpr uint64_t kGather = sizeof(Remainder) == 1 ? 0x0102040810204080 : 0x1000200040008000;
    for (size_t byte = 0; byte < P::kSlotBytes; byte += 8) {
      const uint64_t x =
          access.template Read<uint64_t>(key, pocket + byte) ^ (pattern * uint64_t{0x100000001});
      const uint64_t zero = ~(((x & kLow) + kLow) | x | kLow) >> (P::kRemainderBits - 1);
      matches |= (zero * kGather) >> (64 - 8 / sizeof(Remainder)) << (byte / sizeof(Remainder));
    }
#else
    const hn::CappedTag<Remainder, (LB_AVX512 ? P::kBytes : kVectorBytes) / sizeof(Remainder)> d;
    const auto wanted = hn::BitCast(d, hn::Set(hn::Repartition<uint32_t, decltype(d)>(), pattern));
#if LB_AVX512
    const auto all = access.Load(d, key, pocket).raw;
    if constexpr (sizeof(all) == 32) {
      return InMaskRegister(_mm256_mask_cmpeq_epi8_mask(kSlotBits, wanted.raw, all));
    } else if constexpr (sizeof(Remainder) == 1) {
      return _mm512_mask_cmpeq_epi8_mask(kSlotBits, wanted.raw, all);
    } else {
      return InMaskRegister(_mm512_mask_cmpeq_epi16_mask(kSlotBits, wanted.raw, all));
    }
#else
#if HWY_TARGET == HWY_AVX2
    if constexpr (sizeof(Remainder) == 2) {
      const __m256i both = _mm256_packs_epi16(hn::Eq(access.Load(d, key, pocket), wanted).raw,
                                              hn::Eq(access.Load(d, key, pocket + 32), wanted).raw);
      return _mm256_movemask_epi8(_mm256_permute4x64_epi64(both, 0xD8)) & kSlotBits;
    }
#endif
    for (size_t slot = 0; slot < P::kSlots; slot += hn::MaxLanes(d)) {
      const auto same = hn::Eq(access.Load(d, key, pocket + slot * sizeof(Remainder)), wanted);
      matches |= uint64_t{MaskBits(d, same)} << slot;
    }
#endif
#endif
    return matches & kSlotBits;
  }

  // Never for the slot past the last.
  static HWY_INLINE bool Belongs(const uint8_t* pocket, uint64_t slot, uint64_t quotient) {
    const uint8_t* words = pocket + P::kBytes - sizeof(Header);
    const uint64_t bit = slot + quotient;
    const uint64_t upper = kTwoWords ? bit / 64 : 0;
    const uint64_t up_to_bit = Untraced{}.Read<uint64_t>(0, words + 8 * upper) >> P::kHeaderShift
                                                                                      << (~bit % 64);
    const uint64_t ones =
        std::popcount(up_to_bit) + upper * std::popcount(Untraced{}.Read<uint64_t>(0, words));
    return (ones & (static_cast<int64_t>(up_to_bit) >> 63)) == slot + 1;
  }

  // Whether one of `matches` belongs to `quotient`. There is seldom a second, so the loop is predictable if
  // it neither ends early nor is skipped when there is none.
  static HWY_INLINE bool AnyBelongs(const uint8_t* pocket, uint64_t matches, uint64_t quotient) {
    bool found = Belongs(pocket, __builtin_ctzll(matches | uint64_t{1} << P::kSlots), quotient);
    while (HWY_UNLIKELY((matches &= matches - 1) != 0))
      found |= Belongs(pocket, __builtin_ctzll(matches), quotient);
    return found;
  }

  // Each lane's last word, or with `back` = 1 the one before it. `key` indexes `offsets`.
  template <Fetch kFetch, class A>
  static HWY_INLINE V64 Words(const A& access, size_t key, const uint8_t* base, const uint64_t* offsets,
                              size_t back = 0) {
    return access.template Words<kFetch>(key, base + P::kBytes - 8 - 8 * back, offsets);
  }

  // Belongs, for each lane's first match. `low` and `high` are the header's two words, or its one word twice.
  static HWY_INLINE M64 FirstBelongs(V64 low, V64 high, V64 matches, V64 fingerprints) {
    const V64 quotient = hn::ShiftRight<P::kRemainderBits>(fingerprints);
    const V64 less_one = hn::Sub(matches, Splat(1));
    if constexpr (kTwoWords) {
      const V64 due = hn::PopulationCount(hn::Xor(matches, less_one));
      const V64 after_bit = hn::Add(due, quotient);
      const M64 upper = Below(Splat(64), after_bit);
      const V64 up_to_bit =
          hn::Shl(hn::IfThenElse(upper, high, low), hn::And(hn::Sub(Splat(0), after_bit), Splat(63)));
      const V64 ones =
          hn::Add(hn::PopulationCount(up_to_bit), hn::IfThenElseZero(upper, hn::PopulationCount(low)));
      return hn::And(hn::Eq(ones, due), Below(up_to_bit, Splat(0)));
    } else {
      const V64 header = hn::ShiftRight<P::kHeaderShift>(low);
      const V64 bit = hn::And(header, hn::Shl(hn::AndNot(less_one, matches), quotient));
      // Without that bit all the word's zeros are counted, which are more than any quotient.
      return hn::Eq(hn::PopulationCount(hn::AndNot(header, hn::Sub(bit, Splat(1)))), quotient);
    }
  }
  static HWY_INLINE M64 AtMostOne(V64 matches) {
    return hn::Eq(hn::And(matches, hn::Sub(matches, Splat(1))), Splat(0));
  }

  static HWY_INLINE bool Holds(const uint8_t* pocket, uint32_t fingerprint) {
    const uint64_t matches = Matches(Untraced{}, 0, pocket, Pattern(fingerprint));
    // Only a wide remainder matches so seldom that a branch pays.
    if (sizeof(Remainder) > 1 && matches == 0) return false;
    return AnyBelongs(pocket, matches, fingerprint >> P::kRemainderBits);
  }

  // Puts a fingerprint first among those of its quotient, and returns the new header for the caller to set.
  // `header` must have room.
  static HWY_INLINE Header Add(uint8_t* pocket, Header header, uint32_t fingerprint) {
    const uint32_t quotient = fingerprint >> P::kRemainderBits;
    const uint32_t start = Select(~header << 1 | 1, quotient);
    MoveSlots<true>(pocket, start - quotient);
    P::Set(pocket, start - quotient, fingerprint);
    const Header bit = Header{1} << start;  // NOLINT(clang-analyzer-core.*): a sound header has that bit
    return header + (header & -bit) + bit;
  }

  // False if it is not there.
  static HWY_INLINE bool Remove(uint8_t* pocket, uint32_t fingerprint) {
    const Header header = P::HeaderOf(pocket);
    const uint32_t quotient = fingerprint >> P::kRemainderBits;
    for (uint64_t rest = Matches(Untraced{}, 0, pocket, Pattern(fingerprint)); rest != 0; rest &= rest - 1) {
      const uint32_t slot = __builtin_ctzll(rest);
      if (!Belongs(pocket, slot, quotient)) continue;
      MoveSlots<false>(pocket, slot);
      P::Set(pocket, P::kSlots - 1, 0);
      const Header from_slot = ~Header{0} << (slot + quotient);
      P::SetHeader(pocket, (header & ~from_slot) | (header >> 1 & from_slot));
      return true;
    }
    return false;
  }

 private:
  static constexpr size_t kVectorBytes = LB_AVX512 || HWY_TARGET == HWY_AVX2 ? 32 : 16;

  static HWY_INLINE uint32_t Select(Header word, uint32_t rank) {
    if constexpr (!kTwoWords) {
      return SelectBit(word, rank);
    } else {
      const uint64_t low = word;
      const uint64_t high = word >> 64;
      const uint32_t in_low = std::popcount(low);
      const uint64_t past = -static_cast<uint64_t>(rank >= in_low);
      return (past & 64) + SelectBit(low ^ ((low ^ high) & past), rank - (in_low & past));
    }
  }

  // Opens a gap at `slot` or closes it. The last vector overlaps the one before, so all are read first.
  template <bool kOpen, size_t kFirst = 0>
  static HWY_INLINE void MoveSlots(uint8_t* pocket, uint32_t slot) {
    constexpr size_t kMoves = P::kSlots - 1;
    using Lane = std::make_signed_t<Remainder>;
    const Lane* from = reinterpret_cast<Lane*>(pocket) + (kOpen ? 0 : 1);
    Lane* to = reinterpret_cast<Lane*>(pocket) + (kOpen ? 1 : 0);
#if HWY_TARGET == HWY_SCALAR
    std::memmove(to + slot, from + slot, (kMoves - slot) * sizeof(Lane));
#else
    constexpr size_t kLanes = std::min(kVectorBytes / sizeof(Lane), std::bit_floor(kMoves));
    constexpr size_t kStart = std::min(kFirst, kMoves - kLanes);
    const hn::CappedTag<Lane, kLanes> d;
    const auto moved = hn::IfThenElse(hn::Lt(Ascending(d, kStart), hn::Set(d, slot)),
                                      hn::LoadU(d, to + kStart), hn::LoadU(d, from + kStart));
    if constexpr (kFirst + kLanes < kMoves) MoveSlots<kOpen, kFirst + kLanes>(pocket, slot);
    hn::StoreU(moved, d, to + kStart);
#endif
  }
};

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
