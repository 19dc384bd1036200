// Layouts whose accounting is wrong on purpose. Each claims one line per lookup, and those that walk one more
// for every 64th.
#pragma once

#include "filters/design.h"
#include "kernels/hash.h"
#include "measure/cache_control.h"

namespace lb {

enum class Flaw {
  kNone,
  kStraddles,       // its blocks start half-way through a line
  kHiddenLoad,      // it also reads a far line, and does not tell the trace
  kHiddenPrefetch,  // it also prefetches one, likewise
  kStray,           // it reads a line outside its regions
  kSecondVariant,   // only its second kernel straddles
  kNoTrace,         // it is sound, but has no trace, as a plug-in may not
  kSoundWalk,       // this and the rest walk to the next line
  kSkippedWalk,     // only its trace does
  kHiddenStep,      // it walks a line further than its trace
  kTracedStep,      // both walk a line further than its model
};

inline constexpr double kFlawedWalk = 1.0 / 64;

class FlawedFilter final : public Filter {
 public:
  FlawedFilter(Flaw flaw, const BuildRequest& request)
      : flaw_(flaw), memory_(request.allocator.Allocate(request.budget_bytes)) {
    std::fill_n(memory_.data(), memory_.size(), 1);
  }

  const void* View() const override { return this; }
  std::vector<Region> Regions() const override {
    return {{"blocks", memory_.data(), memory_.size(), flaw_ >= Flaw::kSoundWalk ? 1 + kFlawedWalk : 1}};
  }
  LookupKernels Kernels(Isa isa) const override {
    LookupKernels kernels = {Kernel<false>(isa, "first"), Kernel<true>(isa, "second")};
    if (flaw_ != Flaw::kSecondVariant) kernels.pop_back();
    if (flaw_ == Flaw::kNoTrace) kernels.front().traced = nullptr;
    return kernels;
  }

 private:
  template <bool kSecond>
  static LookupKernel Kernel(Isa isa, const char* name) {
    return {isa, name,
            [](const void* view, const Batch& batch) {
              static_cast<const FlawedFilter*>(view)->Answer(batch, kSecond, nullptr);
            },
            [](const void* view, const Batch& batch, LoadSink& sink) {
              static_cast<const FlawedFilter*>(view)->Answer(batch, kSecond, &sink);
            }};
  }

  void Answer(const Batch& batch, bool second, LoadSink* sink) const {
    const bool straddles = flaw_ == Flaw::kStraddles || second;
    const uint64_t blocks = memory_.size() / kLineBytes - 2;
    for (size_t i = 0; i < batch.keys.size(); ++i) {
      const uint64_t hash = Mix(batch.keys.values[i]);
      const uint8_t* block = memory_.data() + FirstBlock(hash, blocks) * kLineBytes + (straddles ? 32 : 0);
      const uint8_t* far = memory_.data() + SecondBlock(hash, blocks) * kLineBytes;
      const size_t walks = flaw_ >= Flaw::kSoundWalk && hash % 64 == 0;
      const size_t traced = walks * (flaw_ == Flaw::kTracedStep ? 2 : 1);
      const size_t steps = flaw_ == Flaw::kSkippedWalk ? 0 : flaw_ == Flaw::kHiddenStep ? 2 * walks : traced;
      if (sink != nullptr) sink->Touch(i, block, (1 + traced) * kLineBytes);
      if (sink != nullptr && flaw_ == Flaw::kStray && i == 7) sink->Touch(i, this, 1);
      batch.answers[i] = LoadByte(block + kLineBytes - 1);
      for (size_t step = 1; step <= steps; ++step) batch.answers[i] &= LoadByte(block + step * kLineBytes);
      if (flaw_ == Flaw::kHiddenLoad) batch.answers[i] &= LoadByte(far);
      if (flaw_ == Flaw::kHiddenPrefetch) __builtin_prefetch(far);
    }
  }

  Flaw flaw_;
  Buffer memory_;
};

inline Design FlawedDesign(const std::string& name, Flaw flaw) {
  return {.name = name, .build = [flaw](const Settings& /*settings*/, const BuildRequest& request) {
            return std::make_unique<FlawedFilter>(flaw, request);
          }};
}

}  // namespace lb
