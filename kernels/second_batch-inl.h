// For layouts in which a few keys must be looked up a second time, elsewhere. Those keys are gathered and run
// as a batch of their own, so that the others pay for neither a branch nor a second test.
#if defined(LB_KERNELS_SECOND_BATCH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_SECOND_BATCH_INL_H_
#undef LB_KERNELS_SECOND_BATCH_INL_H_
#else
#define LB_KERNELS_SECOND_BATCH_INL_H_
#endif

#include "kernels/pipeline-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

// Tells a sink of the keys of a part of the batch by their places in the whole.
class PartSink final : public LoadSink {
 public:
  PartSink(LoadSink* whole, size_t first, const uint16_t* places)
      : whole_(whole), first_(first), places_(places) {}

  void Touch(size_t key, const void* address, size_t bytes) override {
    whole_->Touch(first_ + (places_ != nullptr ? places_[key] : key), address, bytes);
  }

 private:
  LoadSink* whole_;
  size_t first_;
  const uint16_t* places_;
};

// The places of the set bits among the first `count`, taken a Word at a time. Spare places are written too,
// so that the loop's length seldom varies: a Word should seldom have more than eight set.
template <class Word>
HWY_INLINE size_t SetPlaces(const uint16_t* bits, size_t count, uint16_t* places) {
  constexpr size_t kSpan = kIsa == Isa::kAvx512Vpopcnt ? 32 : 8 * sizeof(Word);
  size_t found = 0;
  for (size_t first = 0; first < count; first += kSpan) {
    uint64_t word = Untraced{}.Read<hwy::UnsignedFromSize<kSpan / 8>>(0, bits + first / kGroup);
    if (HWY_UNLIKELY(count - first < kSpan)) word &= (uint64_t{1} << (count - first)) - 1;
    uint16_t* next = places + found;
    found += std::popcount(word);
#if HWY_TARGET == HWY_AVX3_DL
    const __m512i all = Ascending(hn::Full512<uint16_t>(), first).raw;
    _mm512_storeu_si512(next, _mm512_mask_compress_epi16(all, word, all));
#else
    do {
      for (size_t i = 0; i < 8; ++i, word &= word - 1) *next++ = first + std::countr_zero(word);
    } while (word != 0);
#endif
  }
  return found;
}

// `first(batch, sink, away)` answers a batch, and sets in away[g] a bit for each key of group g whose answer
// must come from `second(keys, batch, sink)`. The keys of that batch are `keys`, which it may rewrite.
template <class Word = uint64_t, class First, class Second>
HWY_INLINE void RunWithSecondBatch(const Batch& batch, LoadSink* sink, const First& first,
                                   const Second& second) {
  constexpr size_t kChunk = 2048;
  uint16_t away[kChunk / kGroup] = {};
  uint16_t places[kChunk + 32];
  uint64_t keys[kChunk];
  uint8_t answers[kChunk];
  for (size_t start = 0; start < batch.keys.size(); start += kChunk) {
    const Keys chunk = batch.keys.Slice(start, std::min(kChunk, batch.keys.size() - start));
    uint8_t* const chunk_answers = batch.answers + start;
    PartSink chunk_sink(sink, start, nullptr);
    first(Batch{chunk, chunk_answers, batch.prefetch}, &chunk_sink, away);

    const size_t count = SetPlaces<Word>(away, chunk.size(), places);
    if (count == 0) continue;
    for (size_t i = 0; i < count; ++i) keys[i] = chunk.values[places[i]];
    PartSink second_sink(sink, start, places);
    second(std::span(keys, count), Batch{{{keys, count}, chunk.form}, answers, batch.prefetch}, &second_sink);
    for (size_t i = 0; i < count; ++i) chunk_answers[places[i]] = answers[i];
  }
}

// The kernel of a layout that has `template <bool kTraced> static void Run(view, batch, sink)` in place of
// the pipeline's steps, and their `view` and `One`.
template <class Layout, class Paired = Layout>
LookupKernel MakeRunKernel(const char* name) {
  using E = Entries<Layout>;
  return {.isa = kIsa,
          .name = name,
          .batch =
              [](const void* view, const Batch& batch) {
                Layout::template Run<false>(*static_cast<const typename E::View*>(view), batch, nullptr);
              },
          .traced =
              [](const void* view, const Batch& batch, LoadSink& sink) {
                Layout::template Run<true>(*static_cast<const typename E::View*>(view), batch, &sink);
              },
          .one = SinglesOf<E>(),
          .repeats = true,
          .pairs = &Entries<Paired>::Pairs};
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
