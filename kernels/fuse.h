// The binary fuse filter (Graf and Lemire, 2022): a key's fingerprint is the XOR of three or four cells, one
// in each of as many consecutive segments. A segment's length is a power of two. Cells are packed end to end.
//
//  ... |  segment s  | segment s+1 | segment s+2 | ...
//           ^ first          ^ second    ^ third
#pragma once

#include "kernels/reseed.h"

namespace lb {

inline constexpr int kFuseMaxSegmentLog = 18;

struct FuseView {
  const uint8_t* cells = nullptr;
  uint64_t first_cells = 0;  // those of the segments in which a key can start
  uint64_t segment = 0;      // in cells
  uint32_t seed = 0;
  uint32_t bits = 0;  // of a cell, at most 32
};

// Three cells of 8 or 16 bits are read as they are. Any other is read as the eight bytes from the last
// multiple of four, so there must be spare bytes after the last.
constexpr bool FuseReadsWords(uint32_t bits, size_t arity) { return arity != 3 || (bits != 8 && bits != 16); }
constexpr uint64_t FuseWordOffset(uint64_t bit) { return bit / 32 * 4; }

// These take reseeded hashes.
template <size_t kArity>
constexpr std::array<uint64_t, kArity> FuseCells(const FuseView& view, uint64_t hash) {
  const uint64_t first = FirstBlock(hash, view.first_cells);
  std::array<uint64_t, kArity> cells = {
      first, (first + view.segment) ^ ((hash >> kFuseMaxSegmentLog) & (view.segment - 1)),
      (first + 2 * view.segment) ^ (hash & (view.segment - 1))};
  if constexpr (kArity == 4)
    cells[3] = (first + 3 * view.segment) ^ ((Spread(hash) >> 32) & (view.segment - 1));
  return cells;
}
constexpr uint64_t FuseFingerprint(uint64_t hash) { return hash ^ (hash >> 32); }  // its low bits

LookupKernels FuseKernels(Isa isa, uint32_t bits, size_t arity);

}  // namespace lb
