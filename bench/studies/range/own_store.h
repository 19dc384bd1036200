// The filter settings for a user's own keys and queries.
#pragma once

#include "bench/studies/range/timing.h"

namespace lb {

// At the grid's 16 bits per key, no level's filter passes the classic layout's limit of 2^32 bits.
inline constexpr size_t kMostOwnKeys = 250'000'000;
// The most that fitting holds at once: the keys, their levels while they merge, and lists of prefixes.
inline constexpr double kOwnBytesPerKey = 72;

struct OwnStore {
  std::vector<uint64_t> keys;  // in order of arrival
  std::vector<Range> queries;  // with none, ranges like the published ones are drawn over the keys' span
  StoreShape shape;
  RangeLayout layout = RangeLayout::kClassic;
  double bits_per_key = 2;
  uint64_t seed = 1;
};

// Fills the store. Throws BadInput if no key leaves the buffer, or there is just one query.
StoreFit FitOwnStore(const OwnStore& own);

// The split to use, which is the fitted one only if it beats the even one on the held-out queries: each
// level's filter with its cost, rate and time on the timer's best instruction set.
Records OwnStoreRecords(const OwnStore& own, StoreFit& fit, RangeTimer timer);

}  // namespace lb
