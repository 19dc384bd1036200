// A key set's hashes, sorted coarsely by first block, so that a builder works on a cacheful at a time.
#pragma once

#include <vector>

#include "filters/memory.h"
#include "kernels/blocked.h"

namespace lb {

// Zeroed working memory, on huge pages where it is large enough to gain from them.
Buffer Scratch(size_t bytes);

// The hashes fall into ranges by their top bits, which suits any block count, and within a range by level.
class SortedHashes {
 public:
  // `levels` is a power of two; 1 leaves a range unsorted. Throws BadInput for 2^32 keys or more.
  SortedHashes(Keys keys, uint32_t levels, Isa isa);

  size_t Ranges() const { return (starts_.size() - 1) / levels_; }
  std::span<const uint64_t> Bucket(size_t range, uint32_t level) const {
    const size_t bucket = range * levels_ + level;
    return All().subspan(starts_[bucket], starts_[bucket + 1] - starts_[bucket]);
  }
  std::span<const uint64_t> All() const { return {hashes_.As<uint64_t>(), starts_.back()}; }

 private:
  uint32_t levels_;
  Buffer hashes_;
  std::vector<uint32_t> starts_;
};

// Sets every key's bits in the block that `thresholds`, one a block, give it.
void PlaceKeys(const SortedHashes& hashes, std::span<const uint8_t> thresholds, uint32_t levels,
               const BlocksView& blocks, Isa isa);

}  // namespace lb
