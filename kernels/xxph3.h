// XXPH3, RocksDB's hash: a preview of XXH3 from xxHash 0.7.2, with seed 0. Its results differ from XXH3's.
#pragma once

#include <cstdint>
#include <string_view>

namespace lb {

inline constexpr uint64_t kXxPrimes[] = {0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9};

inline constexpr uint64_t kXxPrime32 = 0x9E3779B1;
inline constexpr uint64_t kXxph3FirstSecret = 0xBE4BA423396CFEB8;

constexpr uint64_t XorShifted(uint64_t x, int by) { return x ^ (x >> by); }
constexpr uint64_t Xxph3Avalanche(uint64_t x) { return XorShifted(XorShifted(x, 37) * kXxPrimes[2], 32); }

// Of a key of 4 to 8 bytes, given as its first four and then its last four.
constexpr uint64_t Xxph3Short(uint64_t ends, uint64_t length = 8) {
  return Xxph3Avalanche(XorShifted(length + XorShifted(ends ^ kXxph3FirstSecret, 51) * kXxPrime32, 47) *
                        kXxPrimes[1]);
}

uint64_t Xxph3(std::string_view key);

}  // namespace lb
