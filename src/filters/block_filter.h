// What the filters share that read one block and nothing else.
#pragma once

#include "filters/design.h"
#include "kernels/blocked.h"

namespace lb {

// All that tells one such filter from another.
struct BlockLayout {
  uint32_t (*position)(uint64_t hash, uint32_t i, uint32_t bits);
  double (*rate)(double mean_load, uint32_t bits, int k);
  LookupKernels (*kernels)(Isa isa, uint32_t bits);
  void (*insert)(Isa isa, const BlocksView& view, Keys keys);
  void (*insert_few)(BlocksView view, Keys keys);  // optional
  bool free_positions = false;                     // two of a key's bits may coincide
  uint64_t (*block)(uint64_t hash, uint64_t blocks) = FirstBlock;
  uint64_t (*hash)(uint64_t key, KeyForm form) = HashOf;
  uint32_t offset = 0;  // of the first block from a line's start, in bytes
};

// Its shape is the number of blocks, k, and `keys`.
std::unique_ptr<Filter> MakeBlockFilter(const BlockLayout& layout, const BlocksView& shape, uint64_t keys,
                                        Allocator& allocator);
std::unique_ptr<Filter> BuildBlockFilter(const BlockLayout& layout, const BlocksView& shape,
                                         const BuildRequest& request);

// Fills in the builder and the abilities. The design's `block` and `k` parameters, where it has them,
// replace `bits` and a k of 8.
Design BlockDesign(Design design, const BlockLayout& layout, uint32_t bits);

Parameter BlockParameter(const std::string& fallback);

// Throws BadInput unless a saved filter's shape passed its design's check.
void RequireShape(bool sound);

}  // namespace lb
