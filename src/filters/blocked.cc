#include "filters/block_filter.h"
#include "filters/bloom_bits.h"
#include "filters/bloom_rates.h"

namespace lb {

Design BlockedDesign() {
  return BlockDesign(
      {.name = "blocked",
       .summary = "Bloom filter with k free positions in one block",
       .parameters = {BlockParameter("512"), KParameter(kMaxBlockK)},
       .variants = {"block=64"}},
      {.position = BlockPosition,
       .rate = BlockedRate,
       .kernels = BlockedKernels,
       .insert = [](Isa isa, const BlocksView& view, Keys keys) { BlockedInsert(isa, view, keys); },
       .insert_few = SetBlockBits<>,
       .free_positions = true},
      kLineBits);
}

}  // namespace lb
