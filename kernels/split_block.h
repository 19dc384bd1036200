// Parquet's split-block filter: a block is eight 32-bit words, and a key sets one bit in each.
#pragma once

#include "kernels/blocked.h"

namespace lb {

// Fixed by the Parquet format.
inline constexpr std::array<uint32_t, 8> kParquetSalts = {0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D,
                                                          0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31};

constexpr uint32_t SplitBlockPosition(uint64_t hash, uint32_t word) {
  return word * 32 + ((static_cast<uint32_t>(hash) * kParquetSalts[word]) >> 27);
}

LookupKernels SplitBlockKernels(Isa isa);
void SplitBlockInsert(Isa isa, const BlocksView& view, Keys keys);

}  // namespace lb
