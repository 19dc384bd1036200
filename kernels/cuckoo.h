// The cuckoo filter (Fan, Andersen, Kaminsky and Mitzenmacher, 2014): a key's fingerprint is in one of
// two buckets. Buckets are packed end to end, so those of 12 and 14 bits may cross a line.
//
//   0        bits     2 bits   3 bits   4 bits
//  [ slot 0 | slot 1 | slot 2 | slot 3 ]        0 is an empty slot; slots fill from the low end
#pragma once

#include "kernels/hash.h"

namespace lb {

inline constexpr uint32_t kCuckooSlots = 4;
inline constexpr uint32_t kCuckooPivotFactor = 0x9E3779B1;

// A 1 at the bottom of each slot.
constexpr uint64_t CuckooOnes(uint32_t bits) {
  return (1 + (uint64_t{1} << bits)) * (1 + (uint64_t{1} << 2 * bits));
}

// Zero if no slot is 0, and else its lowest bit is the top bit of the first such slot. Bits above the
// bucket do not matter.
constexpr uint64_t CuckooZeroSlots(uint64_t bucket, uint32_t bits) {
  return (bucket - CuckooOnes(bits)) & ~bucket & (CuckooOnes(bits) << (bits - 1));
}

constexpr uint64_t CuckooFingerprint(uint64_t hash, uint32_t bits) {
  return 1 + SecondBlock(hash, (uint64_t{1} << bits) - 1);
}

// Squaring keeps the pivots from being evenly spaced, which would make the buckets a lattice.
constexpr uint64_t CuckooPivot(uint64_t fingerprint, uint64_t buckets) {
  const uint64_t scattered = Low32(fingerprint * kCuckooPivotFactor);
  return SecondBlock((scattered * scattered) >> 16, buckets);
}

// The two buckets' numbers add up to a pivot that the fingerprint picks, which works for any number of
// buckets.
constexpr uint64_t CuckooOtherBucket(uint64_t bucket, uint64_t fingerprint, uint64_t buckets) {
  const uint64_t pivot = CuckooPivot(fingerprint, buckets);
  return pivot - bucket + (pivot < bucket ? buckets : 0);
}

// A bucket is read as four bytes if it has 8-bit slots, and else as eight.
constexpr size_t CuckooLoadBytes(uint32_t bits) { return bits == 8 ? 4 : 8; }

struct CuckooView {
  uint8_t* data = nullptr;
  uint64_t buckets = 0;
  uint32_t bits = 0;  // 8, 12, 14 or 16
};

// What an insert does with a fingerprint that its buckets hold already. Deletes need every copy.
enum class Copies : bool { kMerged, kKept };

struct CuckooCalls {
  LookupKernels kernels;
  // Returns how many keys went in. Fewer than all means that the next found no room, and moved nothing.
  size_t (*insert)(const CuckooView& view, Keys keys, Copies copies) = nullptr;
  // Returns how many keys came out. Fewer than all means that the next was not there.
  size_t (*remove)(const CuckooView& view, Keys keys) = nullptr;
};

CuckooCalls CuckooCallsFor(Isa isa, uint32_t bits);

}  // namespace lb
