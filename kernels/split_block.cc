#include "kernels/split_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/split_block.cc"
#include <hwy/foreach_target.h>

#include "kernels/eight_lanes-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::split_block {
namespace {

struct SplitTest {
  static constexpr int kShift = 5;
  using D = hn::CappedTag<uint32_t, 8>;

  static HWY_INLINE V64 Seeds(V64 hash) { return hash; }

  template <class Tag>
  static HWY_INLINE hn::Vec<Tag> Bits(Tag d, hn::Vec<Tag> seed, hn::Vec<Tag> salts) {
    return hn::Shl(hn::Set(d, 1), hn::ShiftRight<27>(hn::Mul(seed, salts)));
  }

  static HWY_INLINE hn::Vec<D> WordBits(uint32_t seed, size_t word) {
    return Bits(D(), hn::Set(D(), seed), hn::LoadU(D(), kParquetSalts.data() + word));
  }

  static HWY_INLINE bool Holds(const BlocksView& /*view*/, const uint8_t* block, uint64_t hash) {
    const auto* words = reinterpret_cast<const uint32_t*>(block);
#if LB_AVX2_OR_512
    const auto places = hn::ShiftRight<27>(hn::Mul(hn::Set(D(), hash), hn::LoadU(D(), kParquetSalts.data())));
    const auto& ones = InMemory<std::array<uint32_t, 8>{1, 1, 1, 1, 1, 1, 1, 1}>();
    return _mm256_testc_si256(hn::Shr(hn::Load(D(), words), places).raw, hn::Load(D(), ones.data()).raw) != 0;
#else
    auto missing = hn::Zero(D());
    for (size_t word = 0; word < 8; word += hn::Lanes(D())) {
      missing = hn::Or(missing, hn::AndNot(hn::Load(D(), words + word), WordBits(hash, word)));
    }
    return AllZero(D(), missing);
#endif
  }

#if LB_AVX512
  // Parquet's format fixes eight multiplies and shifts a key, and those bound this; weaving for vpshufbitqmb
  // gains nothing. Two keys take turns in a vector's lanes, so that one load broadcasts both their seeds, and
  // the shuffle that weaves their blocks stands in for the one that would join them.
  template <class A>
  static HWY_INLINE void AnswerInPairs(const uint8_t* data, const BlockSlot& slot, const A& access,
                                       uint8_t* answers) {
    const __m512i weave = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i plain_salts = RepeatEight(kParquetSalts.data()).raw;
    const V32 salts{_mm512_permutex2var_epi32(plain_salts, weave, plain_salts)};
    const auto block = [&](size_t key) HWY_ATTR {
      return _mm512_castsi256_si512(access.Load(D(), key, data + slot.offset[key]).raw);
    };
    // Bit 0 of each byte is one word's answer, and each 64-bit lane holds eight keys' bytes. Masks
    // gathered through memory would stall the load that joins them.
    __m512i eights[2];
    LB_UNROLL_GROUP
    for (size_t pair = 0; pair < kGroup / 2; ++pair) {
      access.SpreadPrefetches(2 * pair, 2);
      const size_t key = pair / 4 * 8 + pair % 4;
      const V32 seeds{_mm512_castpd_si512(_mm512_set1_pd(Untraced{}.Read<double>(0, slot.seed + pair)))};
      const V32 words{_mm512_permutex2var_epi32(block(key), weave, block(key + 4))};
      const __m512i bits = hn::Shr(words, hn::ShiftRight<27>(hn::Mul(seeds, salts))).raw;
      __m512i& eight = eights[pair / 4];
      eight = pair % 4 == 0
                  ? bits
                  : _mm512_mask_shuffle_epi8(eight, uint64_t{0x1111111111111111} << (pair % 4), bits,
                                             _mm512_set4_epi32(0x0C0C0C0C, 0x08080808, 0x04040404, 0));
    }
    const __m512i all = _mm512_and_si512(_mm512_unpacklo_epi64(eights[0], eights[1]),
                                         _mm512_unpackhi_epi64(eights[0], eights[1]));
    const __m256i half = _mm256_and_si256(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64(all, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(answers),
                     _mm_ternarylogic_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1),
                                            _mm_set1_epi8(1), 0x80));
  }

  // Each pair is a key and the one four later, which leaves the answers in order.
  static HWY_INLINE void PackSeeds(BlockSlot& slot, V64 low, V64 high) {
    const __m512i pairs = _mm512_setr_epi32(0, 8, 2, 10, 4, 12, 6, 14, 16, 24, 18, 26, 20, 28, 22, 30);
    _mm512_store_si512(slot.seed, _mm512_permutex2var_epi32(low.raw, pairs, high.raw));
  }
#elif HWY_TARGET == HWY_AVX2
  template <class A>
  struct Missing {
    const uint8_t* data;
    const BlockSlot& slot;
    const A& access;

    HWY_INLINE V32 operator()(size_t key) const {
      access.SpreadPrefetches(key);
      return hn::AndNot(access.Load(D(), key, data + slot.offset[key]),
                        Bits(D32(), SeedInLanes(slot, key), RepeatEight(kParquetSalts.data())));
    }
  };
#endif

  template <class A>
  static HWY_INLINE void Answer(const BlocksView& view, const BlockSlot& slot, const A& access,
                                uint8_t* answers) {
#if LB_AVX512
    AnswerInPairs(view.data, *A::FromMemory(&slot), access, answers);
#elif HWY_TARGET == HWY_AVX2
    AnswerFromLanes(Missing<A>{view.data, *A::FromMemory(&slot), access}, answers);
#else
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; ++i) {
      access.SpreadPrefetches(i);
      answers[i] = Holds(view, access.At(i, view.data + slot.offset[i], 32), slot.seed[i]);
    }
#endif
  }

  template <class A>
  static HWY_INLINE void Insert(const BlocksView& view, const BlockSlot& slot, const A& access) {
    const BlockSlot& stored = *Untraced::FromMemory(&slot);
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; ++i) {
      access.SpreadPrefetches(i);
      auto* words = reinterpret_cast<uint32_t*>(A::FromMemory(view.data + stored.offset[i]));
      const auto seed = Untraced{}.Read<uint32_t>(0, stored.seed + i);
      for (size_t word = 0; word < 8; word += hn::Lanes(D())) {
        hn::Store(hn::Or(hn::Load(D(), words + word), WordBits(seed, word)), D(), words + word);
      }
    }
  }
};

struct SplitLookup : OneBlock<SplitTest> {
#if LB_AVX512
  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    OneBlock::Locate(hashes, slot, access);
    SplitTest::PackSeeds(slot, hn::Load(D64(), slot.seed), hn::Load(D64(), slot.seed + 8));
  }
#endif
};

LookupKernels Kernels() { return WithInlined<InlineLayout::kSplitBlock>({MakeKernel<SplitLookup>("loads")}); }
void Insert(const BlocksView& view, Keys keys) { InsertIntoBlocks<SplitTest>(view, keys); }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::split_block
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {

LookupKernels SplitBlockKernels(Isa isa) { return LB_DISPATCH(isa, split_block::Kernels)(); }
void SplitBlockInsert(Isa isa, const BlocksView& view, Keys keys) {
  LB_DISPATCH(isa, split_block::Insert)(view, keys);
}

}  // namespace lb
#endif
