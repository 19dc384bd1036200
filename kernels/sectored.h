// The sectored filter: a block is a line of eight 64-bit words, and a key sets one bit in each.
#pragma once

#include "kernels/blocked.h"

namespace lb {

// Word w takes its bit from this byte of Spread(hash). The order spares AVX2 a shuffle.
inline constexpr std::array<uint8_t, 8> kSectorBytes = {0, 1, 4, 5, 2, 3, 6, 7};

constexpr uint32_t SectoredPosition(uint64_t hash, uint32_t word) {
  return word * 64 + ((Spread(hash) >> (8 * kSectorBytes[word])) & 63);
}

LookupKernels SectoredKernels(Isa isa);
void SectoredInsert(Isa isa, const BlocksView& view, Keys keys);

}  // namespace lb
