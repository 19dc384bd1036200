// One seed's run of the published experiment: both arrival orders, at five points of the fill.
#pragma once

#include "bench/studies/range/fit.h"

namespace lb {

inline constexpr double kPublishedBudget = 2;  // bits per key
inline constexpr std::array<double, 5> kFills = {0.125, 0.25, 0.5, 0.75, 1};
// The full store's three levels.
inline constexpr std::array<const char*, 3> kFullLevelNames = {"smallest", "middle", "deepest"};

// Stores are filled, and filters fitted, as they are asked for; not for two threads.
class RangeExperiment {
 public:
  // Fewer keys, by a power of two, have a buffer and queries fewer in proportion, and so the same levels.
  RangeExperiment(uint64_t seed, size_t keys, Lengths lengths = Lengths::kWider)
      : seed_(seed), keys_(keys), lengths_(lengths) {}

  uint64_t Seed() const { return seed_; }
  size_t KeyCount() const { return keys_; }
  // Of both sets together.
  size_t QueryCount() const { return 2 * kPublishedQueries * keys_ / kPublishedKeys; }
  std::shared_ptr<const LevelledStore> Filled(std::span<const uint64_t> keys) const;

  StoreFit& At(Arrival arrival, double fill = 1, RangeLayout layout = RangeLayout::kClassic);
  StoreFit& Full(RangeLayout layout = RangeLayout::kClassic) { return At(Arrival::kShuffled, 1, layout); }

 private:
  uint64_t seed_;
  size_t keys_;
  Lengths lengths_;
  std::map<std::tuple<Arrival, double, RangeLayout>, StoreFit> fits_;
};

}  // namespace lb
