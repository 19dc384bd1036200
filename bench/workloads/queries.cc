#include "bench/workloads/queries.h"

#include <algorithm>
#include <cmath>

namespace lb {

size_t ZipfBelow(Random& random, size_t bound, double exponent) {
  if (exponent == 0) return random.Below(bound);
  const auto end = static_cast<double>(bound + 1);
  const double fraction = random.Fraction();
  const double rank = exponent == 1
                          ? std::pow(end, fraction)
                          : std::pow(1 + fraction * (std::pow(end, 1 - exponent) - 1), 1 / (1 - exponent));
  return std::clamp<size_t>(static_cast<size_t>(rank), 1, bound) - 1;
}

KeyList MakeQueries(const KeySource& source, std::span<const Part> parts, size_t count, double hit_rate,
                    double zipf, size_t run) {
  const bool as_bytes = parts.front().keys.form == KeyForm::kBytes;
  if (source.HasQueryFile()) return source.FileQueries(as_bytes);
  KeyList queries = source.Absent(count, 0, as_bytes);
  std::vector<uint64_t>& values = queries.values;
  Random random(~source.Seed());
  if (zipf != 0) {
    const std::vector<uint64_t> pool = values;
    for (uint64_t& value : values) value = pool[ZipfBelow(random, pool.size(), zipf)];
  }
  auto hits = static_cast<size_t>(std::round(hit_rate * static_cast<double>(count)));
  for (size_t i = 0; hits > 0; ++i) {
    if (random.Below(count - i) >= hits) continue;
    const Keys held = parts[i / run % parts.size()].keys;
    values[i] = held.values[ZipfBelow(random, held.size(), zipf)];
    --hits;
  }
  return Packed(std::move(queries));
}

}  // namespace lb
