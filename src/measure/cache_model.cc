#include "measure/cache_model.h"

#include <algorithm>
#include <cmath>

namespace lb {

std::optional<double> PredictedMisses(std::span<const Region> regions, uint64_t cache_bytes) {
  if (cache_bytes == 0 || std::ranges::any_of(regions, [](const Region& region) { return !region.lines; })) {
    return std::nullopt;
  }
  struct State {
    double bytes_held = 0;
    double misses = 0;
  };
  // A line is in the cache if it was read within the last `lifetime` lookups.
  const auto with = [&](double lifetime) {
    State state;
    for (const Region& region : regions) {
      if (region.bytes == 0) continue;
      const auto bytes = static_cast<double>(region.bytes);
      const double lines = region.lines.value_or(0);
      const double absent = std::exp(-lifetime * lines * kLineBytes / bytes);
      state.bytes_held += bytes * (1 - absent);
      state.misses += lines * absent;
    }
    return state;
  };
  double low = 0;
  double high = 0x1p60;
  for (int step = 0; step < 80; ++step) {
    const double middle = (low + high) / 2;
    (with(middle).bytes_held <= static_cast<double>(cache_bytes) ? low : high) = middle;
  }
  return with(low).misses;
}

}  // namespace lb
