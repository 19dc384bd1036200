// This CPU's caches, and what their sizes imply.
#pragma once

#include <array>
#include <span>

#include "filters/filter.h"

namespace lb {

// The bytes of one L1 data, L2 and L3 cache; 0 for one that the system does not report.
using CacheSizes = std::array<uint64_t, 3>;

// Of the CPU that this thread is on.
CacheSizes CacheBytes();
// Its L1's line; 0 if the system does not report it.
uint64_t CacheLineBytes();

// The nearest of "L1", "L2" and "L3" that has room for `bytes`; then "L3 and memory", and from four times L3
// on "memory". Past the caches that are reported it is "beyond L1" or "beyond L2", and with none "unknown".
std::string_view LevelOf(uint64_t bytes, const CacheSizes& caches = CacheBytes());

// One size well inside each cache, and one beyond the last.
std::vector<uint64_t> LevelSizes(const CacheSizes& caches = CacheBytes());

// The misses per lookup that a cache of this size would have if it kept the lines most recently used, and
// each region's lines were read uniformly at the rates given. Che's approximation.
double ExpectedMisses(const std::vector<Region>& regions, std::span<const double> lines_by_region,
                      uint64_t cache_bytes);

}  // namespace lb
