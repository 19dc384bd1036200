// The cache misses that a filter's sizes alone predict.
#pragma once

#include "filters/filter.h"

namespace lb {

// Misses a lookup in a least-recently-used cache of `cache_bytes` that holds nothing else, when each
// region's lines are read at random at its model rate (Che's approximation). A small table that is read as
// often as a large filter so keeps more of itself in cache. Empty without a model, or without a cache.
std::optional<double> PredictedMisses(std::span<const Region> regions, uint64_t cache_bytes);

}  // namespace lb
