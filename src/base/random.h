// Seeded numbers that are the same with every compiler and standard library.
#pragma once

#include <cstdint>

namespace lb {

// The SplitMix64 sequence. Its output is a bijection of its counter, so no value repeats.
class Random {
 public:
  using result_type = uint64_t;

  explicit constexpr Random(uint64_t seed) : state_(Scramble(seed)) {}

  constexpr uint64_t operator()() { return Scramble(state_ += kStep); }
  constexpr void Skip(uint64_t count) { state_ += count * kStep; }
  constexpr uint64_t Below(uint64_t bound) { return (static_cast<__uint128_t>((*this)()) * bound) >> 64; }
  constexpr double Fraction() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return ~uint64_t{0}; }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15;
  static constexpr uint64_t Scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  uint64_t state_;
};

}  // namespace lb
