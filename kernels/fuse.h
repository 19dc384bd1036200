// The binary fuse filter (Graf and Lemire, 2022): a key's fingerprint is the XOR of three cells, one in
// each of three consecutive segments. A segment's length is a power of two.
//
//  ... |  segment s  | segment s+1 | segment s+2 | ...
//           ^ first          ^ second    ^ third
#pragma once

#include "kernels/reseed.h"

namespace lb {

inline constexpr int kFuseMaxSegmentLog = 18;

struct FuseView {
  const uint8_t* cells = nullptr;
  uint64_t first_cells = 0;  // all but the last two segments
  uint64_t segment = 0;      // in cells
  uint32_t seed = 0;
};

// These take reseeded hashes.
constexpr std::array<uint64_t, 3> FuseCells(const FuseView& view, uint64_t hash) {
  const uint64_t first = FirstBlock(hash, view.first_cells);
  return {first, (first + view.segment) ^ ((hash >> kFuseMaxSegmentLog) & (view.segment - 1)),
          (first + 2 * view.segment) ^ (hash & (view.segment - 1))};
}
constexpr uint64_t FuseFingerprint(uint64_t hash) { return hash ^ (hash >> 32); }  // its low bits

// `bits` is 8 or 16.
LookupKernels FuseKernels(Isa isa, uint32_t bits);

}  // namespace lb
