// Which kernel variant and which prefetch are fastest depends on the CPU and the size, so it is measured.
#pragma once

#include <functional>

#include "filters/filter.h"

namespace lb {

struct Tuned {
  LookupKernel kernel;
  Prefetch prefetch;
  size_t variant = 0;  // the kernel's place in Filter::Kernels

  // Answers `keys` in calls of at most `batch` keys.
  void Lookup(const Filter& filter, Keys keys, uint8_t* answers, size_t batch = SIZE_MAX) const;
};

// Answers 32-bit keys as their 64-bit values, by widening a piece at a time.
void LookUp32(void (*batch)(const void*, const Batch&), const void* view, std::span<const uint32_t> keys,
              KeyForm form, uint8_t* answers, Prefetch prefetch);

// "off", "L1+64", "L2+128"; "off+64" only computes addresses that many keys ahead, and "L1+32x3" repeats.
std::string PrefetchName(Prefetch prefetch);

// Every one that the tuner may choose.
std::vector<Prefetch> TunedPrefetches();

// What the user has chosen in the tuner's place.
struct Pins {
  std::string kernel;  // a variant's name
  std::optional<Prefetch> prefetch;
};
// For a pinned kernel that is not among a filter's.
BadInput NoSuchKernel(const Pins& pins, const std::vector<std::string>& names);

// Reads every line of each region of up to 64 MiB, and again while the sum stays within that. To read more
// would take longer than the timing that follows.
void Warm(std::vector<Region> regions);
void Warm(std::span<const Filter* const> filters);
inline void Warm(const Filter& filter) { Warm(filter.Regions()); }

// Tries the filter's variants and prefetches in a knock-out, for some tens of milliseconds. Each try takes
// the next slice of `queries`, so there should be enough of them not to stay in cache. Throws BadInput if no
// variant fits the pins.
Tuned Tune(const Filter& filter, const LookupKernels& kernels, Keys queries, size_t batch = 1024,
           const Pins& pins = {});
inline Tuned Tune(const Filter& filter, Isa isa, Keys queries, size_t batch = 1024, const Pins& pins = {}) {
  return Tune(filter, filter.Kernels(isa), queries, batch, pins);
}

// Every call must do the same amount of work.
using TuningWork = std::function<void(const Tuned&)>;
// Does the work, and returns how long it took.
using Stopwatch = double (*)(const TuningWork& work, const Tuned& tuned);
double TimeByClock(const TuningWork& work, const Tuned& tuned);

// The same for any other way of calling the kernels. The best without prefetches and the best with them, the
// faster first; or that alone, if it is far ahead. How they rank shifts with the neighbours' use of a shared
// cache, so a few milliseconds cannot settle a close contest. For a filter beyond the last cache, the best
// with repeated prefetches contends for those two places, and the non-temporal hint is added.
std::vector<Tuned> Finalists(const LookupKernels& kernels, size_t filter_bytes, size_t batch,
                             const TuningWork& work, const Pins& pins = {},
                             Stopwatch stopwatch = TimeByClock);

}  // namespace lb
