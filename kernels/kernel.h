// What every lookup kernel takes and gives. Callers never meet a vector type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/isa.h"

namespace lb {

inline constexpr size_t kLineBytes = 64;
inline constexpr size_t kLineBits = 512;

enum class KeyForm : uint8_t {
  kRaw,     // integers, which the kernel hashes with Mix
  kHashed,  // hashes made elsewhere
  kBytes,   // addresses of std::string_view; only for designs that hash byte keys themselves
  kRanges,  // two values a query, its low and high ends; only for Filter::RangeLookups
  kFolded,  // integers, which the kernel hashes with Fold
};

inline std::string_view BytesOfKey(uint64_t key) { return *reinterpret_cast<const std::string_view*>(key); }

struct Keys {
  std::span<const uint64_t> values;
  KeyForm form = KeyForm::kRaw;

  size_t Width() const { return form == KeyForm::kRanges ? 2 : 1; }
  size_t size() const { return values.size() >> (Width() - 1); }  // g++ would divide
  Keys Slice(size_t first, size_t count) const {
    return {values.subspan(first * Width(), count * Width()), form};
  }
};

// Software prefetching in a batch: into which cache, and how many keys ahead of each dependent step.
struct Prefetch {
  // kNonTemporal is into L1 alone. Where L2's victims fill L3, as on Skylake servers, it spares that traffic.
  enum Into : uint8_t { kOff, kL1, kL2, kNonTemporal };
  static constexpr uint32_t kMaxDistance = 240;

  Into into = kOff;
  uint32_t distance = 0;
  // Prefetches each line again, into L1, in the last two steps before it is read. Far beyond its caches Zen 3
  // is faster for it, as if it dropped some prefetches.
  bool repeats = false;
};

struct Batch {
  Keys keys;
  uint8_t* answers = nullptr;  // one byte per key: 1 for "maybe", 0 for "no"
  Prefetch prefetch;
};

// Hears of every load, gather and prefetch that a traced kernel aims at its filter.
class LoadSink {
 public:
  virtual ~LoadSink() = default;
  // `key` is the position in the batch.
  virtual void Touch(size_t key, const void* address, size_t bytes) = 0;
};

// One way to look keys up in one layout on one instruction set. `view` is the layout's own struct.
struct LookupKernel {
  using One = bool (*)(const void* view, uint64_t key);

  Isa isa = Isa::kScalar;  // as compiled, not as asked for
  const char* name = "";   // tells apart the variants among which Tune chooses
  void (*batch)(const void* view, const Batch& batch) = nullptr;
  void (*traced)(const void* view, const Batch& batch, LoadSink& sink) = nullptr;  // null for plug-ins
  std::array<One, 5> one = {};  // by KeyForm; none for ranges
  bool prefetches = true;       // whether it follows Batch::prefetch
  bool repeats = false;         // and Prefetch::repeats
  // Optional: asks each key of the filter whose view is at the same place. All those filters have this
  // function.
  void (*pairs)(const void* const* views, Keys keys, uint8_t* answers) = nullptr;
  // Optional: a caller's loop of single lookups, with the lookup inlined as users can have it.
  void (*inlined)(const void* view, const Batch& batch) = nullptr;

  One OneFor(KeyForm form) const { return one[static_cast<size_t>(form)]; }
};

// LookupKernel::one, from `template <KeyForm> static bool One(view, key)`.
template <class Entries>
constexpr decltype(LookupKernel::one) SinglesOf() {
  return {&Entries::template One<KeyForm::kRaw>, &Entries::template One<KeyForm::kHashed>, nullptr, nullptr,
          &Entries::template One<KeyForm::kFolded>};
}

using LookupKernels = std::vector<LookupKernel>;

}  // namespace lb
