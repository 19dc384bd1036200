#include "bench/harness/reference.h"

#include <algorithm>
#include <cstring>

#include "filters/tune.h"

namespace lb {
namespace {

constexpr uint64_t kReferenceSteps = 65536;
constexpr uint64_t kMostReferenceBytes = 128 << 20;
// Seconds. A short timing can fall wholly within a neighbour's busy spell.
constexpr double kQuietPatience = 5;

// The compiler must have the value in a register here, and may assume nothing of it afterwards.
[[gnu::always_inline]] inline void Opaque(uint64_t& x) { asm volatile("" : "+r"(x)); }

// Each loop is aligned, so that a change elsewhere in the program cannot move it within its cache lines.
[[gnu::noinline, gnu::aligned(64)]] void ChainOfProducts() {
  uint64_t x = 3;
#pragma GCC unroll 8
  for (uint64_t step = 0; step < kReferenceSteps; ++step) Opaque(x *= x);
}

[[gnu::noinline, gnu::aligned(64)]] void IndependentSums() {
  uint64_t sums[8] = {};
  uint64_t term = 1;
  Opaque(term);
#pragma GCC unroll 4
  for (uint64_t step = 0; step < 2 * kReferenceSteps; ++step) {
#pragma GCC unroll 8
    for (uint64_t& sum : sums) Opaque(sum += term);
  }
}

// The places come from Knuth's linear congruential generator, whose next state it returns.
[[gnu::noinline, gnu::aligned(64)]] uint64_t RandomLoads(const uint8_t* bytes, uint64_t size,
                                                         uint64_t state) {
#pragma GCC unroll 4
  for (uint64_t step = 0; step < kReferenceSteps; ++step) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    uint64_t loaded = bytes[(state >> 32) * size >> 32];
    Opaque(loaded);
  }
  return state;
}

Workload ReferenceLoop(std::function<void()> pass, std::function<void()> prepare = {}) {
  // There are no answers to check.
  return {.ops = kReferenceSteps, .prepare = std::move(prepare), .pass = std::move(pass), .check = [] {}};
}

}  // namespace

CandidateSet ReferenceLoops(uint64_t bytes, Pages pages) {
  const Buffer memory = Allocator(pages).Allocate(std::clamp<uint64_t>(bytes, 1, kMostReferenceBytes));
  // An untouched page would be the kernel's shared zeros.
  std::memset(memory.data(), 1, memory.size());
  const auto warm = [memory] { Warm(Region{"", memory.data(), memory.size()}); };
  const auto loads = [memory, state = uint64_t{1}]() mutable {
    state = RandomLoads(memory.data(), memory.size(), state);
  };
  Workload sums = ReferenceLoop(IndependentSums);
  sums.patience = kQuietPatience;
  return {{ReferenceLoop(ChainOfProducts), sums, ReferenceLoop(loads, warm)}};
}

void AddReferences(std::span<const Measurement> loops, TimingRow& row) {
  for (const Measurement& loop : loops) {
    row.reference_ns.push_back(loop.ns.value);
    row.reference_fastest_ns.push_back(FastestPasses(loop).front());
  }
}

}  // namespace lb
