// The timed loops: the whole of the harness that stands between the clock and a kernel.
#pragma once

#include "kernels/kernel.h"

namespace lb {

enum class Mode : uint8_t {
  kBatch,
  kSingle,   // independent calls
  kLatency,  // each key depends on the last answer
  kInline,   // independent lookups with no call, in the caller's loop
};
inline constexpr std::array<std::string_view, 4> kModeNames = {"batch", "single", "latency", "inline"};
constexpr std::string_view ModeName(Mode mode) { return kModeNames[static_cast<size_t>(mode)]; }

struct LookupLoop {
  struct Target {
    const void* view;
    void (*batch)(const void* view, const Batch& batch);
    LookupKernel::One one;
  };

  std::vector<Target> targets;  // query i goes to target i / step % targets.size()
  Keys queries;
  Mode mode = Mode::kBatch;
  size_t step = 1;  // keys per call
  Prefetch prefetch;
  const uint32_t* narrow = nullptr;  // the queries again, if batches are of this type

  // Asks `count` queries from `first` on, wrapping at the end. Each call's answers replace the last's in
  // `scratch`, which holds `step` bytes.
  // Not inlined, for tools/ports stops here.
  [[gnu::noinline]] void Run(size_t first, size_t count, uint8_t* scratch) const;
  // The answer to every query, through the same loop.
  std::vector<uint8_t> Answers() const;
};

// For the dry run: reads the keys, writes answers, and touches no filter.
LookupLoop::Target DryTarget();

}  // namespace lb
