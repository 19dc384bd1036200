#include "bench/studies/range/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/sort.h"
#include "keys/ranges.h"
#include "stores/division.h"

namespace lb {
namespace {

// Stops early, with some count above `enough`, once that many have passed.
uint64_t CountPassed(const RangeFilter& filter, std::span<const Range> ranges, uint64_t enough = UINT64_MAX) {
  uint64_t passed = 0;
  for (size_t chunk = 512; !ranges.empty() && passed <= enough; chunk *= 2) {
    const std::vector<uint8_t> answers = filter.MayHold(ranges.first(std::min(chunk, ranges.size())));
    passed += std::count(answers.begin(), answers.end(), 1);
    ranges = ranges.subspan(answers.size());
  }
  return passed;
}

// The least shift at which a range that holds no key shares a prefix with one.
int SharingShift(std::span<const uint64_t> keys, Range range) {
  const auto next = std::lower_bound(keys.begin(), keys.end(), range.low);
  return static_cast<int>(std::bit_width(std::min(next == keys.end() ? UINT64_MAX : *next ^ range.high,
                                                  next == keys.begin() ? UINT64_MAX : next[-1] ^ range.low)));
}

}  // namespace

RangeCosts Split::Total() const {
  RangeCosts total;
  for (const LevelOutcome& level : levels) {
    total.unfiltered += level.costs.unfiltered;
    total.filtered += level.costs.filtered;
    total.perfect += level.costs.perfect;
  }
  return total;
}

double Split::CapturedInFitting() const {
  RangeCosts total;
  for (const LevelOutcome& level : levels) {
    total.unfiltered += level.fitting_empty;
    total.filtered += level.fitting_passed;
  }
  return total.Captured();
}

double Split::BitsPerKey() const {
  double bits = 0;
  double keys = 0;
  for (const LevelOutcome& level : levels) {
    bits += level.Bits();
    keys += level.keys;
  }
  return bits / keys;
}

StoreFit::StoreFit(std::shared_ptr<const LevelledStore> store, QuerySets queries, RangeLayout layout,
                   const std::optional<PairChoices>& pairs)
    : store_(std::move(store)), queries_(std::move(queries)) {
  for (size_t depth = 0; depth < store_->Levels().size(); ++depth) {
    const std::vector<uint64_t>& keys = store_->Levels()[depth].keys;
    if (keys.empty()) continue;
    Level& level = levels_.emplace_back(Level{RangeFilterBuilder(keys)});
    level.empty.fitting = EmptyRanges(keys, queries_.fitting);
    if (layout == RangeLayout::kGrafite) {
      level.choices.pairs.resize(1);
    } else {
      level.choices = pairs ? *pairs : DerivedPairs(keys);
      for (const Range range : level.empty.fitting) ++level.sure_to_pass[SharingShift(keys, range)];
      std::partial_sum(level.sure_to_pass.begin(), level.sure_to_pass.end(), level.sure_to_pass.begin());
    }
    LevelOutcome& none = level.unfiltered;
    none = {depth, keys.size(), {layout}, level.empty.fitting.size(), level.empty.fitting.size()};
    uint64_t needed = 0;
    for (const Range range : queries_.held_out) {
      if (const size_t found = KeysIn(keys, range).size(); found != 0) {
        needed += Transfers(found);
      } else {
        level.empty.held_out.push_back(range);
        none.passed.push_back(RangeHash(range));
      }
    }
    const double count = queries_.held_out.size();
    none.costs = {(needed + none.passed.size()) / count, (needed + none.passed.size()) / count,
                  needed / count};
  }
}

std::span<const uint64_t> StoreFit::KeysOf(size_t level) const {
  return store_->Levels()[levels_[level].unfiltered.depth].keys;
}

std::vector<size_t> StoreFit::Sizes() const {
  std::vector<size_t> sizes;
  sizes.reserve(levels_.size());
  for (const Level& level : levels_) sizes.push_back(level.unfiltered.keys);
  return sizes;
}

const LevelOutcome& StoreFit::At(size_t level, double bits_per_key) {
  std::map<double, LevelOutcome>& known = levels_[level].by_bits;
  if (!known.contains(bits_per_key)) known[bits_per_key] = Choose(level, bits_per_key, Pairs(level));
  return known[bits_per_key];
}

LevelOutcome StoreFit::Choose(size_t index, double bits_per_key, const PairChoices& choices) {
  Level& level = levels_[index];
  LevelOutcome best = level.unfiltered;
  std::unique_ptr<RangeFilter> chosen;
  std::map<PrefixPair, uint64_t> tried;  // with the queries that Bloom errors alone passed, if it was built
  const auto attempt = [&](PrefixPair pair) {
    const auto [entry, fresh] = tried.try_emplace(pair);
    const uint64_t sure = level.sure_to_pass[pair.fine_shift];
    // Longer fine prefixes are more, and a range has more of them, so they seldom err less.
    uint64_t errors = 0;
    for (auto at = entry;
         !choices.try_all && at != tried.end() && at->first.coarse_shift == pair.coarse_shift; ++at) {
      errors = std::max(errors, at->second);
    }
    if (!fresh || sure + errors > best.fitting_passed) return;
    const FilterSetting setting = {best.setting.layout, bits_per_key, pair};
    std::unique_ptr<RangeFilter> filter = level.builder.Build(setting);
    if (!filter) return;
    const uint64_t passed = CountPassed(*filter, level.empty.fitting, best.fitting_passed);
    entry->second = passed - std::min(passed, sure);
    if (chosen && std::pair(passed, best.setting.pair) > std::pair(best.fitting_passed, pair)) return;
    best.fitting_passed = passed;
    best.setting = setting;
    chosen = std::move(filter);
  };
  // A good pair first, so that those that cannot beat it are not built.
  attempt(choices.pairs[choices.pairs.size() / 2]);
  for (size_t before = 0; chosen && before != tried.size();) {
    before = tried.size();
    for (const PrefixPair pair : choices.pairs) {
      const auto [coarse, fine] = best.setting.pair;
      if (choices.try_all || pair.coarse_shift == coarse || pair.fine_shift == fine) attempt(pair);
    }
  }
  if (!chosen) return best;
  const std::vector<uint8_t> answers = chosen->MayHold(level.empty.held_out);
  best.passed.clear();
  for (size_t i = 0; i < answers.size(); ++i) {
    if (answers[i] != 0) best.passed.push_back(level.unfiltered.passed[i]);
  }
  best.costs.filtered = best.costs.perfect + 1.0 * best.passed.size() / queries_.held_out.size();
  return best;
}

Split StoreFit::Given(std::span<const double> bits_per_key) {
  Split split;
  for (size_t level = 0; level < Count(); ++level) split.levels.push_back(At(level, bits_per_key[level]));
  return split;
}

Split StoreFit::Even(double bits_per_key) { return Given(std::vector(Count(), bits_per_key)); }

Split StoreFit::Fitted(double bits_per_key) {
  const std::vector<size_t> sizes = Sizes();
  const uint64_t budget = FilterBits(std::accumulate(sizes.begin(), sizes.end(), size_t{0}), bits_per_key);
  Menu menu(Count());
  for (size_t level = 0; level < Count(); ++level) {
    for (const double bits : kBitsGrid) {
      if (FilterBits(sizes[level], bits) > budget) break;
      const LevelOutcome& outcome = At(level, bits);
      menu[level].push_back({outcome.Bits(), static_cast<double>(outcome.fitting_passed)});
      if (outcome.fitting_passed == 0) break;  // more memory cannot do better
    }
  }
  std::vector<double> bits;
  for (const size_t pick : Divide(menu, budget)) bits.push_back(kBitsGrid[pick]);
  return Given(bits);
}

Split StoreFit::BySizes(double bits_per_key, double step) {
  return Given(DivideBySizes(Sizes(), bits_per_key, step));
}

Estimate StoreFit::RateAt(size_t level, double bits_per_key) {
  return Rate(SortedDistinct(At(level, bits_per_key).passed).size(),
              SortedDistinct(At(level, 0).passed).size());
}

// Copies of one query are not independent, so the samples are groups that keep them together.
Estimate StoreFit::ExtraTransfers(const Split& a, const Split& b) const {
  std::array<double, 32> groups = {};
  const auto add = [&](const Split& split, int sign) {
    for (const LevelOutcome& level : split.levels) {
      for (const uint64_t hash : level.passed) groups[FirstBlock(hash, groups.size())] += sign;
    }
  };
  add(a, 1);
  add(b, -1);
  for (double& group : groups) group *= 1.0 * groups.size() / queries_.held_out.size();
  return MeanOfRounds(groups);
}

void StoreFit::CheckAgainstStore(const Split& split) const {
  constexpr size_t kChunk = 500;
  LevelledStore store = *store_;
  for (const LevelOutcome& level : split.levels) store.SetFilter(level.depth, level.setting);
  const std::span ranges(queries_.held_out);
  for (size_t i = 0; i < ranges.size(); i += kChunk)
    store.Scan(ranges.subspan(i, std::min(kChunk, ranges.size() - i)));
  if (const double expected = split.Total().filtered * ranges.size();
      std::abs(store.TransfersMade() - expected) > 0.5) {
    throw Failure(fmt::format("the store made {} transfers, but the fit expected {:.0f}",
                              store.TransfersMade(), expected));
  }
}

}  // namespace lb
