// The cuckoo filter with overlapping windows (Schmitz, Zentgraf and Rahmann, 2025). Window w is slots w and w
// + 1, and a key has two windows. Slots are packed end to end, and an empty one is 0.
//
//   bits                2        1       0
//  [     fingerprint     | window | place ]    which of the key's windows, and which slot of that
#pragma once

#include "kernels/cuckoo.h"

namespace lb {

// With fewer bits there are too few distances between a key's windows; with more, a window does not fit in
// one load.
inline constexpr uint32_t kLeastWindowBits = 6;
inline constexpr uint32_t kMostWindowBits = 28;

struct WindowsView {
  uint8_t* data = nullptr;
  uint64_t windows = 0;
  uint32_t bits = 0;  // of a slot

  constexpr uint64_t Fingerprints() const { return (uint64_t{1} << (bits - 2)) - 1; }
  constexpr uint64_t FingerprintOf(uint64_t hash) const { return CuckooFingerprint(hash, bits - 2); }

  // From a key's first window to its second, which wraps around the table's end.
  constexpr uint64_t Distance(uint64_t fingerprint) const { return CuckooPivot(fingerprint, windows); }
  constexpr uint64_t Wrapped(uint64_t window) const { return window - (window >= windows ? windows : 0); }

  // A 1 at the bottom of both slots of a window.
  constexpr uint64_t Ones() const { return 1 + (uint64_t{1} << bits); }
  // What a key's first window would hold in each of its slots. The second's is 2 x Ones more.
  constexpr uint64_t FirstPattern(uint64_t fingerprint) const {
    return fingerprint * 4 * Ones() + Ones() - 1;
  }
};

LookupKernels WindowsKernels(Isa isa);

}  // namespace lb
