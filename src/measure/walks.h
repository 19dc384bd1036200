// Walks over a few cache lines, each read waiting for the one before, as a carry-forward lookup's do.
#pragma once

#include "measure/lines/lookup_set.h"

namespace lb {

inline constexpr size_t kLongestWalk = 16;

enum class WalkPath : uint8_t {
  kFromFirstHalf,   // adjacent lines, from the first of a 128-byte pair
  kFromSecondHalf,  // adjacent lines, from the second
  kScattered,       // a random line at each step
};
inline constexpr std::array<WalkPath, 3> kWalkPaths = {WalkPath::kFromFirstHalf, WalkPath::kFromSecondHalf,
                                                       WalkPath::kScattered};

struct Walk {
  size_t lines = 1;
  WalkPath path = WalkPath::kScattered;
};

// Memory to walk in. Walks are numbered, and a walk's number fixes where it starts.
class WalkBuffer {
 public:
  WalkBuffer(size_t bytes, Pages pages);

  const uint8_t* Data() const { return buffer_.data(); }
  size_t Bytes() const { return buffer_.size(); }

  // Reads every line.
  void Warm() const;

  // Both give a sum of what they read, which should be DueSum.
  // Each walk also waits for the one before, so that the time is the latency.
  uint64_t Chained(Walk walk, uint64_t first, size_t count) const;
  // Walks overlap. Only the first line is prefetched, `distance` walks ahead, since a lookup learns of
  // the others by reading it; 0 is no prefetch.
  uint64_t Overlapped(Walk walk, uint64_t first, size_t count, size_t distance) const;
  uint64_t DueSum(Walk walk, uint64_t first, size_t count) const;

  // Chained walks, to be observed. The buffer must outlive it.
  LookupSet Lookups(Walk walk) const;

 private:
  Buffer buffer_;
};

}  // namespace lb
