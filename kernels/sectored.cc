#include "kernels/sectored.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sectored.cc"
#include <hwy/foreach_target.h>

#include "kernels/eight_lanes-inl.h"
#include "kernels/word_test-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::sectored {
namespace {

struct SectorTest {
  static constexpr int kShift = 6;
  static constexpr uint64_t kPositionBits = 0x3F3F3F3F3F3F3F3F;

  // For a byte shuffle that gives each word its byte of the seed. Indices with the top bit set give zero.
  [[maybe_unused]] alignas(kLineBytes) static constexpr auto kPicks = [] {
    std::array<uint64_t, 8> picks = {};
    for (size_t i = 0; i < 8; ++i) picks[i] = 0x8080808080808000 | kSectorBytes[i];
    return picks;
  }();

  static HWY_INLINE V64 Seeds(V64 hash) { return SpreadLanes(hash); }

  // One key's bits in the words from `word` on.
  template <bool kMasked = false>
  static HWY_INLINE V64 WordBits(V64 seed, size_t word) {
#if HWY_TARGET == HWY_SCALAR
    return Splat(uint64_t{1} << ((seed.raw >> (8 * kSectorBytes[word])) & 63));
#else
    const V8 positions =
        hn::TableLookupBytesOr0(hn::BitCast(D8(), kMasked ? seed : hn::And(seed, Splat(kPositionBits))),
                                hn::BitCast(D8(), hn::Load(D64(), kPicks.data() + word)));
    return hn::Shl(Splat(1), hn::BitCast(D64(), positions));
#endif
  }

  // The same for a masked seed, which is both in memory and in each lane.
  static HWY_INLINE V64 BitsToSet([[maybe_unused]] const uint64_t& stored, [[maybe_unused]] V64 seed,
                                  size_t word) {
#if HWY_TARGET == HWY_SSE4
    // With no shift by lane, a table is quicker.
    static constexpr auto kBits = [] {
      std::array<uint64_t, 64> bits = {};
      for (size_t i = 0; i < bits.size(); ++i) bits[i] = uint64_t{1} << i;
      return bits;
    }();
    const auto* places = reinterpret_cast<const uint8_t*>(&stored) + kSectorBytes[word];
    return V64{_mm_set_epi64x(kBits[places[1]], kBits[places[0]])};
#else
    return WordBits<true>(seed, word);
#endif
  }

  static HWY_INLINE bool HoldsSeed(const uint8_t* block, uint64_t seed) {
    const auto* words = reinterpret_cast<const uint64_t*>(block);
#if HWY_TARGET == HWY_SCALAR
    uint64_t all = 1;
    for (size_t word = 0; word < 8; ++word) all &= words[word] >> ((seed >> (8 * kSectorBytes[word])) & 63);
    return all != 0;
#else
    V64 missing = Splat(0);
    for (size_t word = 0; word < 8; word += hn::Lanes(D64())) {
      missing = hn::Or(missing, hn::AndNot(hn::Load(D64(), words + word), WordBits(Splat(seed), word)));
    }
    return AllZero(D64(), missing);
#endif
  }

  static HWY_INLINE bool Holds(const BlocksView& /*view*/, const uint8_t* block, uint64_t hash) {
#if LB_AVX2_OR_512
    // In halves, since one key does not repay the ports and the clock speed that a 64-byte vector costs.
    const hn::Full256<uint64_t> d;
    const auto& factors = InMemory<std::array<uint64_t, 2>{kSpreadFactors[0], kSpreadFactors[1]}>();
    const uint64_t seed = (Low32(hash) * factors[0]) ^ ((hash >> 32) * factors[1]);
    const auto seeds = hn::Set(d, LB_AVX512 ? seed : seed & InMemory<kPositionBits>());
    const auto half = [&](size_t word) HWY_ATTR {
      const auto words = hn::Load(d, reinterpret_cast<const uint64_t*>(block) + word).raw;
      const auto places = _mm256_shuffle_epi8(seeds.raw, hn::Load(d, kPicks.data() + word).raw);
#if LB_AVX512
      return _mm256_rorv_epi64(words, places);
#else
      return _mm256_srlv_epi64(words, places);
#endif
    };
    const auto& ones = InMemory<std::array<uint64_t, 4>{1, 1, 1, 1}>();
    return _mm256_testc_si256(_mm256_and_si256(half(0), half(4)), hn::Load(d, ones.data()).raw) != 0;
#elif HWY_TARGET == HWY_SSE4
    const V64 positions{_mm_cvtsi64_si128(Spread(hash))};
    return _mm_cvtsi128_si64(
               Missing(PickHalf(block, positions), PickHalf(block + 32, positions), positions)) == 0;
#else
    return HoldsSeed(block, Spread(hash));
#endif
  }

  // The AVX tests turn a vector of keys' positions on its side, so that every 16 bytes of it hold all the
  // keys' positions in one pair of words. One byte shuffle of a key's line then fetches its eight bytes.
#if LB_AVX512
  // The bits that the eight keys from `key` on lack, each key in its own 16-bit lanes.
  template <class A>
  static HWY_INLINE __m512i Missing(const BlocksView& view, const BlockSlot& slot, const A& access,
                                    size_t key) {
    alignas(kLineBytes) static constexpr auto kTurn = [] {
      std::array<uint16_t, 32> turn = {};
      for (size_t i = 0; i < 32; ++i) turn[i] = 4 * (i % 8) + kSectorBytes[2 * (i / 8)] / 2;
      return turn;
    }();
    const V64 positions{
        _mm512_permutexvar_epi16(_mm512_load_si512(kTurn.data()), _mm512_load_si512(slot.seed + key))};
    const __m512i picks = BytesInPairs(positions, Splat(0x0800080008000800)).raw;
    const uint64_t* offsets = A::FromMemory(slot.offset);
    // In two fours that share their masks: g++ would make some of seven afresh each time, on the shuffle
    // port.
    __m512i fours[2];
    LB_UNROLL_GROUP
    for (size_t i = 0; i < 8; ++i) {
      access.SpreadPrefetches(key + i);
      const __m512i line = access.Load(D8(), key + i, view.data + offsets[key + i]).raw;
      fours[i / 4] = i % 4 == 0 ? _mm512_shuffle_epi8(line, picks)
                                : _mm512_mask_shuffle_epi8(
                                      fours[i / 4], uint64_t{0x0303030303030303} << (i % 4 * 2), line, picks);
    }
    return _mm512_andnot_si512(_mm512_mask_blend_epi64(0xAA, fours[0], fours[1]), BitsInBytes(positions).raw);
  }
#elif HWY_TARGET == HWY_AVX2
  // One half of the lines of the four keys from `key` on, shuffled, each key in its own 32-bit lanes.
  template <class A>
  static HWY_INLINE __m256i PickFour(const uint8_t* half, const uint64_t* offsets, __m256i picks,
                                     const A& access, size_t key) {
    __m256i bytes[4];
    for (size_t i = 0; i < 4; ++i) {
      bytes[i] = _mm256_shuffle_epi8(access.Load(D8(), key + i, half + offsets[key + i]).raw, picks);
    }
    return _mm256_blend_epi32(_mm256_blend_epi32(bytes[0], bytes[1], 0x22),
                              _mm256_blend_epi32(bytes[2], bytes[3], 0x88), 0xCC);
  }

  // The bits that those keys lack.
  template <class A>
  static HWY_INLINE __m256i Missing(const BlocksView& view, const BlockSlot& slot, const A& access,
                                    size_t key) {
    access.SpreadPrefetches(key, 4);
    const V64 positions{_mm256_permutevar8x32_epi32(hn::Load(D64(), slot.seed + key).raw,
                                                    _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7))};
    const __m256i picks = BytesInPairs(positions, Splat(0x0800080008000800)).raw;
    const uint64_t* offsets = A::FromMemory(slot.offset);
    const __m256i bytes = _mm256_blend_epi16(PickFour(view.data, offsets, picks, access, key),
                                             PickFour(view.data + 32, offsets, picks, access, key), 0xAA);
    return _mm256_andnot_si256(bytes, BitsInBytes(positions).raw);
  }
#elif HWY_TARGET == HWY_SSE4
  // There is nothing to turn here. Each key's bytes from two quarters of its line go to alternate 32-bit
  // lanes.
  static HWY_INLINE __m128i PickHalf(const uint8_t* half, V64 positions) {
    const __m128i picks = BytesInPairs(positions, Splat(0x0800080008000800)).raw;
    return Blend<0xA>(_mm_shuffle_epi8(hn::Load(D8(), half).raw, picks),
                      _mm_shuffle_epi8(hn::Load(D8(), half + 16).raw, picks));
  }

  // As floats, which run on any vector port.
  template <int kLanes>
  static HWY_INLINE __m128i Blend(__m128i a, __m128i b) {
    return _mm_castps_si128(_mm_blend_ps(_mm_castsi128_ps(a), _mm_castsi128_ps(b), kLanes));
  }

  static HWY_INLINE __m128i Missing(__m128i low_half, __m128i high_half, V64 positions) {
    return _mm_andnot_si128(_mm_blend_epi16(low_half, high_half, 0xAA), BitsInBytes(positions).raw);
  }

  // Saturating packs keep what was not zero from becoming zero. This leaves 16 / kKeys bytes for each key.
  template <size_t kKeys, class A>
  static HWY_INLINE __m128i Missing(const BlocksView& view, const BlockSlot& slot, const A& access,
                                    size_t key) {
    if constexpr (kKeys == 2) {
      access.SpreadPrefetches(key, 2);
      const V64 positions = hn::Load(D64(), slot.seed + key);
      const uint8_t* first = access.At(key, view.data + slot.offset[key], kLineBytes);
      const uint8_t* second = access.At(key + 1, view.data + slot.offset[key + 1], kLineBytes);
      return Missing(Blend<0xC>(PickHalf(first, positions), PickHalf(second, positions)),
                     Blend<0xC>(PickHalf(first + 32, positions), PickHalf(second + 32, positions)),
                     positions);
    } else {
      const __m128i low = Missing<kKeys / 2>(view, slot, access, key);
      return _mm_packs_epi16(low, Missing<kKeys / 2>(view, slot, access, key + kKeys / 2));
    }
  }
#endif

  template <class A>
  static HWY_INLINE void Answer(const BlocksView& view, const BlockSlot& slot, const A& access,
                                uint8_t* answers) {
#if LB_AVX512
    const __m512i low = Missing(view, slot, access, 0);
    const __m512i packed = _mm512_packs_epi16(low, Missing(view, slot, access, 8));
    AnswerPacked(_mm256_or_si256(_mm512_castsi512_si256(packed), _mm512_extracti64x4_epi64(packed, 1)),
                 answers);
#elif HWY_TARGET == HWY_AVX2
    const __m256i low = _mm256_packs_epi32(Missing(view, slot, access, 0), Missing(view, slot, access, 4));
    const __m256i high = _mm256_packs_epi32(Missing(view, slot, access, 8), Missing(view, slot, access, 12));
    AnswerPacked(_mm256_packs_epi16(low, high), answers);
#elif HWY_TARGET == HWY_SSE4
    const __m128i any = Missing<kGroup>(view, *A::FromMemory(&slot), access, 0);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(answers),
                     _mm_abs_epi8(_mm_cmpeq_epi8(any, _mm_setzero_si128())));
#else
    for (size_t i = 0; i < kGroup; ++i) {
      access.SpreadPrefetches(i);
      answers[i] = HoldsSeed(access.At(i, view.data + slot.offset[i], kLineBytes), slot.seed[i]);
    }
#endif
  }

  template <class A>
  static HWY_INLINE void Insert(const BlocksView& view, const BlockSlot& slot, const A& access) {
    const BlockSlot& stored = *Untraced::FromMemory(&slot);
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; ++i) {
      access.SpreadPrefetches(i);
      auto* words = reinterpret_cast<uint64_t*>(A::FromMemory(view.data + stored.offset[i]));
      const V64 seed = Splat(stored.seed[i]);
      for (size_t word = 0; word < 8; word += hn::Lanes(D64())) {
        hn::Store(hn::Or(hn::Load(D64(), words + word), BitsToSet(stored.seed[i], seed, word)), D64(),
                  words + word);
      }
    }
  }
};

// Masks a vector of seeds at a time, where a lookup has no need to.
struct SectorInsert : SectorTest {
  static HWY_INLINE V64 Seeds(V64 hash) { return hn::And(SpreadLanes(hash), Splat(kPositionBits)); }
};

LookupKernels Kernels() {
  return WithInlined<InlineLayout::kSectored>({MakeKernel<OneBlock<SectorTest>>("loads")});
}
void Insert(const BlocksView& view, Keys keys) { InsertIntoBlocks<SectorInsert>(view, keys); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::sectored
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels SectoredKernels(Isa isa) { return LB_DISPATCH(isa, sectored::Kernels)(); }
void SectoredInsert(Isa isa, const BlocksView& view, Keys keys) {
  LB_DISPATCH(isa, sectored::Insert)(view, keys);
}

}  // namespace lb
#endif
