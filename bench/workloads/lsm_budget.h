// The split of one memory budget among the levels of a store that wastes the fewest reads, as in Monkey
// (Dayan, Athanassoulis and Idreos, 2017), but on each design's own rates and not on a Bloom filter's
// formula.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace lb {

inline constexpr uint64_t kMostLsmFiles = 1 << 20;
// The parameter by which a workload builds only some of its filters.
inline constexpr const char* kTimedFiles = "timed";

struct LsmLevel {
  uint64_t files = 0;   // that are built
  uint64_t keys = 0;    // a file
  uint64_t probes = 0;  // its files that a read asks: its sorted runs
  uint64_t all_files = files;
};

// The bits per key of each level, to a half, that minimise the sum of probes x rate within `bits_per_key`
// over all. `rate` is of one file of a level, and NaN where it cannot be built. The even split, if none is
// better.
std::vector<double> BestBitsByLevel(const std::vector<LsmLevel>& levels, double bits_per_key,
                                    const std::function<double(const LsmLevel&, double bits)>& rate);

}  // namespace lb
