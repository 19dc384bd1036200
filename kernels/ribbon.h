// The standard Ribbon filter (Dillinger and Walzer, 2021), 128 slots wide. A key picks 128 coefficients
// from a starting slot on; in column c, the slots that they select XOR to bit c of its fingerprint.
//
// A word holds one column of a block of 64 slots, so the coefficients span three blocks. The first four
// columns are kept apart: they turn away 15 absent keys in 16, and 96 bytes of them are always two lines.
//
//  head  ... | block b: c0 c1 c2 c3 | block b+1: c0 c1 c2 c3 | block b+2: c0 c1 c2 c3 | ...
//  tail  ... | block b: c4 c5 ...   | block b+1: c4 c5 ...   | block b+2: c4 c5 ...   | ...
//  wide  ... | block b: last column | block b+1: last column | ...
//
// For a fractional width, the keys that start in block `first_wide` or later have that one column more.
#pragma once

#include "kernels/reseed.h"

namespace lb {

inline constexpr size_t kRibbonBlockSlots = 64;
inline constexpr size_t kRibbonSpan = 3;  // blocks
inline constexpr size_t kRibbonHead = 4;  // columns
inline constexpr size_t kRibbonMaxColumns = 32;

struct RibbonView {
  uint64_t* head = nullptr;
  uint64_t* tail = nullptr;
  uint64_t* wide = nullptr;
  uint64_t starts = 0;  // the slots of all but the last two blocks
  uint64_t first_wide = 0;
  uint32_t tail_columns = 0;
  uint32_t seed = 0;

  size_t StartBlocks() const { return starts / kRibbonBlockSlots; }
  size_t Blocks() const { return StartBlocks() + kRibbonSpan - 1; }
  size_t WideWords() const { return first_wide < StartBlocks() ? Blocks() - first_wide : 0; }
  size_t Columns() const { return kRibbonHead + tail_columns; }
  // Column Columns() is the wide one.
  uint64_t& Word(size_t block, size_t column) const {
    return column < kRibbonHead ? head[block * kRibbonHead + column]
           : column < Columns() ? tail[block * tail_columns + column - kRibbonHead]
                                : wide[block - first_wide];
  }
};

// Bit i of `low`, and bit i - 64 of `high`, selects slot start + i.
struct RibbonRow {
  uint64_t start = 0;
  uint64_t low = 0;
  uint64_t high = 0;
  uint32_t fingerprint = 0;
};

// Takes a reseeded hash.
constexpr RibbonRow RibbonRowOf(uint64_t hash, uint64_t starts) {
  const uint64_t spread = Spread(hash);
  return {FirstBlock(hash, starts), spread | 1, Spread(spread), static_cast<uint32_t>(hash)};
}

// Rows in echelon form, one for each slot: row i starts at slot i, or is all zero.
struct RibbonBand {
  __uint128_t* coefficients = nullptr;
  uint32_t* fingerprints = nullptr;
};

LookupKernels RibbonKernels(Isa isa);

// Fills the view's words by back-substitution.
void SolveRibbon(Isa isa, const RibbonBand& band, const RibbonView& view);

}  // namespace lb
