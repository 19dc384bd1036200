#include "bench/studies/range/inputs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/random.h"
#include "base/sort.h"

namespace lb {
namespace {

constexpr size_t kClusters = 16;
constexpr uint64_t kClusterWidth = uint64_t{1} << 24;

// std::shuffle's result differs between standard libraries.
template <class T>
void Shuffle(std::vector<T>& items, Random& random) {
  for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random.Below(i)]);
}

std::vector<Range> PlaceClusters(Random& random) {
  std::vector<Range> clusters;
  while (clusters.size() < kClusters) {
    const uint64_t low = random.Below(kPublishedSpace.high + 2 - kClusterWidth);
    const Range next = {low, low + kClusterWidth - 1};
    const auto overlaps = [&](Range other) { return other.low <= next.high && next.low <= other.high; };
    if (std::ranges::none_of(clusters, overlaps)) clusters.push_back(next);
  }
  return clusters;
}

int Log2(uint64_t x) { return 63 - std::countl_zero(x | 1); }

// At most `rungs` shifts from `least` to `most`, evenly spaced and about `step` or more apart.
std::set<int> Ladder(int least, int most, int rungs, int step) {
  const int steps = std::clamp((most - least) / step, 1, rungs - 1);
  std::set<int> shifts;
  for (int i = 0; i <= steps; ++i) shifts.insert(least + (most - least) * i / steps);
  return shifts;
}

std::vector<PrefixPair> Crossed(const std::set<int>& coarse_shifts, const std::set<int>& fine_shifts) {
  std::vector<PrefixPair> pairs;
  for (const int fine : std::vector(fine_shifts.rbegin(), fine_shifts.rend())) {
    for (const int coarse : coarse_shifts) {
      if (coarse > fine) pairs.push_back({coarse, fine});
    }
  }
  return pairs;
}

}  // namespace

std::vector<Range> Clusters(uint64_t seed) {
  Random random(seed);
  return PlaceClusters(random);
}

std::vector<uint64_t> ClusteredKeys(uint64_t seed, size_t count, Arrival arrival) {
  Random random(seed);
  std::vector<uint64_t> keys;
  for (const Range cluster : PlaceClusters(random)) {
    std::vector<bool> taken(kClusterWidth);
    for (const size_t end = keys.size() + count / kClusters; keys.size() < end;) {
      const uint64_t offset = random.Below(kClusterWidth);
      if (!taken[offset]) keys.push_back(cluster.low + offset);
      taken[offset] = true;
    }
  }
  if (arrival == Arrival::kShuffled) Shuffle(keys, random);
  return keys;
}

std::vector<uint64_t> UniformKeys(uint64_t seed, size_t count) {
  Random random(seed);
  std::vector<uint64_t> keys;
  while (keys.size() < count) {
    while (keys.size() < count) keys.push_back(random() & kPublishedSpace.high);
    keys = SortedDistinct(std::move(keys));
  }
  Shuffle(keys, random);
  return keys;
}

QuerySets Halves(const std::vector<Range>& queries) {
  const auto middle = queries.begin() + std::ssize(queries) / 2;
  return {{queries.begin(), middle}, {middle, queries.end()}};
}

std::vector<Range> MixedRanges(std::span<const uint64_t> stored, Range space, size_t full_count, size_t count,
                               uint64_t seed, bool half_points) {
  constexpr std::array<double, 4> kExpectedKeys = {0.1, 1, 10, 100};
  Random random(~seed);  // apart from the keys' stream
  const uint64_t span = space.high - space.low;
  const double mean_gap = (static_cast<double>(span) + 1) / full_count;
  std::vector<Range> queries;
  for (size_t i = 0; i < count; ++i) {
    const bool point = half_points && i / 8 % 2 == 1;
    const double width = point ? 1 : std::clamp(std::round(kExpectedKeys[i % 4] * mean_gap), 1.0, 0x1p63);
    const uint64_t extra = std::min(static_cast<uint64_t>(width) - 1, span);
    const uint64_t centre =
        i / 4 % 2 == 0 ? space.low + random.Below(span) : stored[random.Below(stored.size())];
    const uint64_t low = std::clamp(centre - std::min(centre, extra / 2), space.low, space.high - extra);
    queries.push_back({low, low + extra});
  }
  return queries;
}

QuerySets DealQueries(std::vector<Range> queries, uint64_t seed) {
  Random random(seed);
  Shuffle(queries, random);
  queries.resize(std::min(queries.size(), kMostQueriesUsed));
  const auto lot = [salt = random()](Range range) { return Mix(RangeHash(range) + salt); };
  std::vector<uint64_t> lots(queries.size());
  std::ranges::transform(queries, lots.begin(), lot);
  lots = SortedDistinct(std::move(lots));
  if (lots.size() < 2) {
    throw BadInput(
        "one query is too few: filters are chosen on half of the distinct ones and judged on the rest");
  }
  QuerySets sets;
  for (const Range query : queries)
    (lot(query) < lots[lots.size() / 2] ? sets.fitting : sets.held_out).push_back(query);
  return sets;
}

PairChoices PublishedPairs(size_t full_count, Lengths lengths) {
  const int fewer = Log2(kPublishedKeys / full_count);
  if (lengths == Lengths::kEssays)
    return {Crossed(Ladder(14 + fewer, 20 + fewer, 4, 2), Ladder(6 + fewer, 12 + fewer, 7, 1)), true};
  return {Crossed(Ladder(14 + fewer, 22 + fewer, 5, 2), Ladder(4 + fewer, 15 + fewer, 12, 1)), true};
}

// Two scales matter: the usual gap between neighbours, and the mean gap, which is larger where keys come
// in clusters or bursts. The mean leaves out both ends, so that a stray key cannot stretch it.
PairChoices DerivedPairs(std::span<const uint64_t> sorted_keys) {
  constexpr size_t kSamples = 1001;
  const size_t last = sorted_keys.size() - 1;
  Random random(last);
  std::vector<uint64_t> gaps;
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t at = random.Below(last);
    gaps.push_back(sorted_keys[std::min(at + 1, last)] - sorted_keys[at]);
  }
  std::sort(gaps.begin(), gaps.end());
  const int usual = Log2(gaps[kSamples / 2]);
  const size_t trimmed = last / 100;
  const uint64_t span = sorted_keys[last - trimmed] - sorted_keys[trimmed];
  const int mean = std::max(usual, Log2(span / std::max<size_t>(last - 2 * trimmed, 1)));
  const int whole = std::min(Log2(sorted_keys[last] - sorted_keys[0]) + 1, 63);

  std::set<int> fine = Ladder(std::max(usual - 12, 0), std::min(mean + 4, whole - 1), 11, 2);
  fine.insert(0);  // whole keys, for queries that fall beside them
  std::set<int> coarse = Ladder(std::min(usual + 3, whole), std::min(mean + 8, whole), 4, 2);
  coarse.insert(whole);  // only a fence around the level, which costs next to nothing
  return {Crossed(coarse, fine)};
}

}  // namespace lb
