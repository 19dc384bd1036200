#include "measure/clock.h"

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace lb {

double ClockGhz() {
  using Clock = std::chrono::steady_clock;
  // Long enough to hide the reading of the time. An interrupt or a busy hyperthread only slows a chain, so
  // the fastest of a few counts.
  constexpr int kAdditions = 16384;
  constexpr int kChains = 4;
  Clock::duration fastest = Clock::duration::max();
  for (int chain = 0; chain < kChains; ++chain) {
    // Not a constant, which recent cores add while they rename.
    uint64_t term = 1;
    asm volatile("" : "+r"(term));
    uint64_t sum = 0;
    const Clock::time_point start = Clock::now();
#pragma GCC unroll 16
    for (int i = 0; i < kAdditions; ++i) {
      sum += term;
      asm volatile("" : "+r"(sum));
    }
    fastest = std::min(fastest, Clock::now() - start);
  }
  return kAdditions / std::chrono::duration<double, std::nano>(std::max(fastest, Clock::duration(1))).count();
}

}  // namespace lb
