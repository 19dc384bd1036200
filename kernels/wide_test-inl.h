// The test of a block of 128 bits or more, one position a lane. Every key of a group is asked for its first
// few positions, and only those that pass for the rest.
#if defined(LB_KERNELS_WIDE_TEST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_WIDE_TEST_INL_H_
#undef LB_KERNELS_WIDE_TEST_INL_H_
#else
#define LB_KERNELS_WIDE_TEST_INL_H_
#endif

#include "kernels/eight_lanes-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// How a layout draws its positions: position i is the top bits of a key's seed times salt i.
struct BlockSeeds {
  static constexpr auto kSalts = kBlockSalts;
  static HWY_INLINE V64 Of(V64 hash) { return hn::Xor(hash, SwapHalves(hash)); }
  static HWY_INLINE uint32_t Of(uint64_t hash) { return BlockSeed(hash); }
};

// The salts for each k, those past k replaced by the first, so that spare lanes repeat a test.
template <auto kSalts>
alignas(kLineBytes) inline constexpr auto kSaltsOfEachK = [] {
  std::array<std::array<uint32_t, kSalts.size()>, kSalts.size() + 1> salts = {};
  for (size_t k = 0; k < salts.size(); ++k) {
    for (size_t i = 0; i < kSalts.size(); ++i) salts[k][i] = kSalts[i < k ? i : 0];
  }
  return salts;
}();

template <uint32_t kBits, class Seed = BlockSeeds>
struct WideTest {
  static constexpr int kLog = std::bit_width(kBits - 1);
  static constexpr int kShift = kLog - 3;
  static constexpr size_t kBytes = size_t{1} << kShift;

  static constexpr const auto& kSaltsByK = kSaltsOfEachK<Seed::kSalts>;

  static HWY_INLINE V64 Seeds(V64 hash) { return Seed::Of(hash); }

  static HWY_INLINE uint32_t Position(uint32_t product) {
    return kBits == kInlineBits ? ((product >> 16) * kBits) >> 16 : product >> (32 - kLog);
  }

#if LB_AVX2_OR_512
  // Positions that one key's test covers, and that a group's does.
  static constexpr uint32_t kStep = hn::MaxLanes(D32());
  static constexpr uint32_t kGroupStep = 8;

  // Each lane's position, in its top kLog bits.
  static HWY_INLINE V32 Positions(V32 seeds, V32 salts) {
    const V32 products = hn::Mul(seeds, salts);
    if constexpr (kBits != kInlineBits) return products;
    const hn::Repartition<uint16_t, D32> d16;
    return hn::BitCast(D32(), hn::MulHigh(hn::BitCast(d16, products), hn::Set(d16, kBits << (16 - kLog))));
  }

  static HWY_INLINE V32 WordIndices(V32 positions) { return hn::ShiftRight<37 - kLog>(positions); }

  static HWY_INLINE V32 Lacks(V32 words, V32 positions) {
    const V32 bits = hn::ShiftRight<32 - kLog>(positions);
#if LB_AVX512
    return hn::AndNot(words, V32{_mm512_rolv_epi32(_mm512_set1_epi32(1), bits.raw)});
#else
    return hn::AndNot(words, hn::Shl(hn::Set(D32(), 1), hn::And(bits, hn::Set(D32(), 31))));
#endif
  }

#if LB_AVX512
  static HWY_INLINE __m512i LoadBlock(const uint8_t* block) {
    if constexpr (kBytes == 16)
      return _mm512_castsi128_si512(_mm_load_si128(reinterpret_cast<const __m128i*>(block)));
    if constexpr (kBytes == 32)
      return _mm512_castsi256_si512(_mm256_load_si256(reinterpret_cast<const __m256i*>(block)));
    return _mm512_loadu_si512(block);
  }
#endif

  static HWY_INLINE V32 WordsAt(const uint8_t* block, V32 positions) {
    const auto indices = WordIndices(positions).raw;
#if LB_AVX512
    return V32{_mm512_permutexvar_epi32(indices, LoadBlock(block))};
#else
    const auto* words = reinterpret_cast<const float*>(block);
    if constexpr (kBytes == 16) {
      return V32{_mm256_castps_si256(
          _mm256_permutevar_ps(hn::LoadDup128(hn::Full256<float>(), words).raw, indices))};
    }
    const __m256 low = _mm256_permutevar8x32_ps(_mm256_loadu_ps(words), indices);
    if constexpr (kBytes == 32) return V32{_mm256_castps_si256(low)};
    const __m256 high = _mm256_permutevar8x32_ps(_mm256_loadu_ps(words + 8), indices);
    return V32{_mm256_castps_si256(_mm256_blendv_ps(low, high, _mm256_castsi256_ps(positions.raw)))};
#endif
  }

  static HWY_INLINE bool StepHolds(const uint8_t* block, uint32_t seed, const uint32_t* salts) {
    const V32 positions = Positions(hn::Set(D32(), seed), hn::Load(D32(), salts));
    return AllZero(D32(), Lacks(WordsAt(block, positions), positions));
  }

  template <class A>
  struct Missing {
    const BlocksView& view;
    const BlockSlot& slot;
    const A& access;

    HWY_INLINE const uint8_t* Block(size_t key) const {
      return access.At(key, view.data + slot.offset[key], kBytes);
    }

    HWY_INLINE V32 operator()(size_t key) const {
      access.SpreadPrefetches(key * kStep / kGroupStep);
      const V32 positions = Positions(SeedInLanes(slot, key), RepeatEight(kSaltsByK[view.k].data()));
#if LB_AVX512
      const V32 indices = hn::Or(WordIndices(positions), V32{_mm512_maskz_set1_epi32(0xFF00, 16)});
      return Lacks(
          V32{_mm512_permutex2var_epi32(LoadBlock(Block(key)), indices.raw, LoadBlock(Block(key + 8)))},
          positions);
#else
      return Lacks(WordsAt(Block(key), positions), positions);
#endif
    }
  };

  template <class A>
  static HWY_INLINE uint32_t AnswerFirstStep(const BlocksView& view, const BlockSlot& slot, const A& access,
                                             uint8_t* answers) {
    return AnswerFromLanes(Missing<A>{view, *A::FromMemory(&slot), access}, answers);
  }
#else
  // Narrower vectors have no shuffle that spans a block, and lose to plain loads.
  static constexpr uint32_t kStep = 4;
  static constexpr uint32_t kGroupStep = kStep;

  static HWY_INLINE bool StepHolds(const uint8_t* block, uint32_t seed, const uint32_t* salts) {
    uint32_t all = 1;
    for (uint32_t i = 0; i < kStep; ++i) {
      const uint32_t position = Position(seed * salts[i]);
      all &= Untraced{}.Read<uint32_t>(0, block + size_t{position / 32} * 4) >> (position % 32);
    }
    return all != 0;
  }

  template <class A>
  static HWY_INLINE uint32_t AnswerFirstStep(const BlocksView& view, const BlockSlot& slot, const A& access,
                                             uint8_t* answers) {
    uint32_t yes = 0;
    for (size_t i = kGroup; i-- > 0;) {
      access.SpreadPrefetches(i);
      const uint8_t* block = access.At(i, view.data + slot.offset[i], kBytes);
      yes = 2 * yes + StepHolds(block, slot.seed[i], kSaltsByK[view.k].data());
    }
    StoreAnswers(yes, answers);
    return yes;
  }
#endif

  static HWY_INLINE bool HoldsFrom(uint32_t first, uint32_t k, const uint8_t* block, uint32_t seed) {
    for (uint32_t i = first; i < Seed::kSalts.size(); i += kStep) {
      const bool holds = StepHolds(block, seed, kSaltsByK[k].data() + i);
      if (i + kStep >= k || !holds) return holds;
    }
    return true;
  }

  static HWY_INLINE bool Holds(const BlocksView& view, const uint8_t* block, uint64_t hash) {
    return HoldsFrom(0, view.k, block, Seed::Of(hash));
  }

  template <class A>
  static HWY_INLINE void Answer(const BlocksView& view, const BlockSlot& slot, const A& access,
                                uint8_t* answers) {
    uint32_t passed = AnswerFirstStep(view, slot, access, answers);
    if (view.k <= kGroupStep) return;
    for (; passed != 0; passed &= passed - 1) {
      const int i = std::countr_zero(passed);
      answers[i] = HoldsFrom(kGroupStep % kStep == 0 ? kGroupStep : 0, view.k,
                             access.At(i, view.data + slot.offset[i], kBytes), slot.seed[i]);
    }
  }

  // A key's stores would wait for one another if they were made in a row, so keys take turns.
  template <class A>
  static HWY_INLINE void Insert(const BlocksView& view, const BlockSlot& slot, const A& access) {
    access.SpreadPrefetches(0, kGroup / 2);
    for (uint32_t bit = 0; bit < view.k; ++bit) {
      if (bit == view.k / 2) access.SpreadPrefetches(kGroup / 2, kGroup / 2);
      const BlockSlot& stored = *Untraced::FromMemory(&slot);
      LB_UNROLL_GROUP
      for (size_t i = 0; i < kGroup; ++i) {
        const uint32_t position = Position(static_cast<uint32_t>(stored.seed[i]) * Seed::kSalts[bit]);
        using Word [[gnu::aligned(1)]] = uint32_t;
        reinterpret_cast<Word*>(view.data + stored.offset[i])[position / 32] |= 1U << (position % 32);
      }
    }
  }
};

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
