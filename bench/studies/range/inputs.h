// The keys, queries and candidate prefix lengths of the range study.
#pragma once

#include "filters/range/range_prefix.h"

namespace lb {

inline constexpr size_t kPublishedKeys = size_t{1} << 20;
inline constexpr size_t kPublishedQueries = 40'000;
inline constexpr int kPublishedKeyBits = 32;
inline constexpr Range kPublishedSpace = {0, 0xFFFFFFFF};

enum class Arrival : uint8_t { kShuffled, kClustered };
inline constexpr std::array<Arrival, 2> kArrivals = {Arrival::kShuffled, Arrival::kClustered};
constexpr const char* ArrivalName(Arrival arrival) {
  return arrival == Arrival::kShuffled ? "shuffled" : "clustered";
}

// The 16 intervals, each 2^24 wide, that hold a seed's clustered keys.
std::vector<Range> Clusters(uint64_t seed);
// Distinct, equally many in each cluster, in order of arrival. Both orders of one seed have the same keys.
std::vector<uint64_t> ClusteredKeys(uint64_t seed, size_t count, Arrival arrival);
// Distinct, and spread over all of kPublishedSpace.
std::vector<uint64_t> UniformKeys(uint64_t seed, size_t count);

// Filters are chosen on one set of queries and judged on another.
struct QuerySets {
  std::vector<Range> fitting;
  std::vector<Range> held_out;
};
// The halves of generated queries.
QuerySets Halves(const std::vector<Range>& queries);

// As published: widths for 0.1, 1, 10 and 100 of `full_count` keys spread evenly over `space`; half lie
// anywhere, and half are centred on a stored key. With `half_points`, half of each kind are one key wide.
std::vector<Range> MixedRanges(std::span<const uint64_t> stored, Range space, size_t full_count, size_t count,
                               uint64_t seed, bool half_points = false);

// Tells ranges apart, and scatters them.
constexpr uint64_t RangeHash(Range range) { return Mix(Mix(range.low) + range.high); }

inline constexpr size_t kMostQueriesUsed = 400'000;
// Deals a user's queries, or a sample of kMostQueriesUsed, at random. All copies of a range go to one set, so
// that none is judged that was fitted. Throws BadInput unless two differ.
QuerySets DealQueries(std::vector<Range> queries, uint64_t seed);

// Every coarse shift with every smaller fine one; the pairs of one fine shift stand together.
struct PairChoices {
  std::vector<PrefixPair> pairs;
  // Otherwise the search ends at a pair that no change of one shift improves, which takes far fewer builds.
  bool try_all = false;
};
// For the published keys. The essay's lengths are 12 to 18 and 20 to 26; ours are 10 to 18 and 17 to 28, so
// that each length that it chose has others on both sides. Half as many keys make each a bit shorter.
enum class Lengths : uint8_t { kEssays, kWider };
PairChoices PublishedPairs(size_t full_count, Lengths lengths = Lengths::kWider);
// Those that suit the span and density of one or more keys, whichever top bits they share.
PairChoices DerivedPairs(std::span<const uint64_t> sorted_keys);

}  // namespace lb
