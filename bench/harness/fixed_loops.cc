#include "bench/harness/fixed_loops.h"

#include <algorithm>
#include <cstring>

#include "filters/tune.h"

namespace lb {
namespace {

constexpr uint64_t kFixedLoopSteps = 65536;
constexpr uint64_t kMostLoadedBytes = 128 << 20;

// The compiler must have the value in a register here, and may assume nothing of it afterwards.
[[gnu::always_inline]] inline void Opaque(uint64_t& x) { asm volatile("" : "+r"(x)); }

// Each loop is aligned, so that a change elsewhere in the program cannot move it within its cache lines.
[[gnu::noinline, gnu::aligned(64)]] void ChainOfProducts() {
  uint64_t x = 3;
#pragma GCC unroll 8
  for (uint64_t step = 0; step < kFixedLoopSteps; ++step) Opaque(x *= x);
}

[[gnu::noinline, gnu::aligned(64)]] void IndependentSums() {
  uint64_t sums[8] = {};
  uint64_t term = 1;
  Opaque(term);
#pragma GCC unroll 4
  for (uint64_t step = 0; step < 2 * kFixedLoopSteps; ++step) {
#pragma GCC unroll 8
    for (uint64_t& sum : sums) Opaque(sum += term);
  }
}

// The places come from Knuth's linear congruential generator, whose next state it returns.
[[gnu::noinline, gnu::aligned(64)]] uint64_t RandomLoads(const uint8_t* bytes, uint64_t size,
                                                         uint64_t state) {
#pragma GCC unroll 4
  for (uint64_t step = 0; step < kFixedLoopSteps; ++step) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    uint64_t loaded = bytes[(state >> 32) * size >> 32];
    Opaque(loaded);
  }
  return state;
}

Workload FixedLoop(std::function<void()> pass) {
  // There are no answers to check.
  return {.ops = kFixedLoopSteps, .pass = std::move(pass), .check = [] {}};
}

}  // namespace

CandidateSet FixedLoops(uint64_t bytes, Pages pages) {
  const Buffer memory = Allocator(pages).Allocate(std::clamp<uint64_t>(bytes, 1, kMostLoadedBytes));
  // An untouched page would be the kernel's shared zeros.
  std::memset(memory.data(), 1, memory.size());
  Workload loads = FixedLoop([memory, state = std::make_shared<uint64_t>(1)] {
    *state = RandomLoads(memory.data(), memory.size(), *state);
  });
  loads.prepare = [memory] { Warm({Region{"", memory.data(), memory.size()}}); };
  loads.memory = {{memory.data(), memory.size()}};
  return {{FixedLoop(ChainOfProducts), FixedLoop(IndependentSums), loads}};
}

void AddFixedLoopTimes(const Measurements& loops, TimingRow& row) {
  for (const Measurement& loop : loops) {
    row.reference_ns.push_back(loop.ns.value);
    row.trial_reference_ns.insert(row.trial_reference_ns.end(), loop.trial_ns.begin(), loop.trial_ns.end());
  }
}

}  // namespace lb
