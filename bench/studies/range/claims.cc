// The essay's figures, and how each is measured.
#include "bench/studies/claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "bench/studies/range/study.h"
#include "stores/division.h"

namespace lb {
namespace {

constexpr size_t kClaimSeeds = 8;
constexpr size_t kSmallest = 0;
constexpr size_t kMiddle = 1;
constexpr size_t kDeepest = 2;

// Margins for "near": of a share; of a count or a choice; and, in transfers per query, of one level's cost
// and of a difference over several levels.
constexpr double kShareMargin = 0.03;
constexpr double kNoMargin = 0;
constexpr double kLevelMargin = 0.02;
constexpr double kGainMargin = 0.05;

double BitsOf(const Split& split, size_t level) { return split.levels[level].setting.bits_per_key; }
double LeftOf(const LevelOutcome& level) { return 1 - level.costs.Captured(); }

// The level's best filter among the pairs that `keep` allows.
template <class Keep>
LevelOutcome BestAmong(StoreFit& fit, size_t level, double bits_per_key, Keep keep) {
  PairChoices choices = fit.Pairs(level);
  std::erase_if(choices.pairs, std::not_fn(keep));
  return choices.pairs.empty() ? fit.At(level, 0) : fit.Choose(level, bits_per_key, choices);
}

// One seed's value of every figure, always in the same order. The size rule's step is needed last.
class RangeFigures {
 public:
  RangeFigures(RangeExperiment& experiment, const std::shared_future<double>& step)
      : experiment_(experiment) {
    AddCaptured();
    AddFill();
    AddCosts();
    AddShape();
    AddLengths();
    AddMemory();
    AddSizeRule(step.get());
  }

  std::vector<Claim> claims;
  std::vector<double> values;

 private:
  // `published` may start with ">=" or "<=".
  Claim& Add(const std::string& id, std::string published, double margin, double value, std::string text) {
    const auto kind = published[0] == '>'   ? Claim::kAtLeast
                      : published[0] == '<' ? Claim::kAtMost
                                            : Claim::kFigure;
    values.push_back(value);
    return claims.emplace_back(Claim{.id = "range." + id,
                                     .published = published.substr(kind == Claim::kFigure ? 0 : 2),
                                     .text = std::move(text),
                                     .kind = kind,
                                     .absolute_margin = margin});
  }

  void AddCaptured() {
    for (const Arrival arrival : kArrivals) {
      StoreFit& fit = experiment_.At(arrival);
      const std::string order = ArrivalName(arrival);
      const bool shuffled = arrival == Arrival::kShuffled;
      const std::string with = fmt::format("With {} keys, ", order);
      Add("even." + order, shuffled ? "68%" : "94%", kShareMargin, fit.Even(2).Captured(),
          with + "an even 2 bits per key capture {} of the saving");
      Add("divided." + order, "99%", kShareMargin, fit.Fitted(2).Captured(),
          with + "a divided 2 bits per key capture {} of the saving");
      Add("gain." + order, shuffled ? "0.59" : "0.13", kGainMargin,
          fit.ExtraTransfers(fit.Even(2), fit.Fitted(2)).value,
          with + "dividing the budget saves {} transfers per query");
    }
    Add("gain.share", "10%", kShareMargin, 1 - divided_.Total().filtered / even_.Total().filtered,
        "Dividing the budget saves {} of the even split's transfers")
        .rounding = 0.02;
    Add("divided.1bit", "97%", kShareMargin, full_.Fitted(1).Captured(),
        "A divided 1 bit per key captures {} of the saving");
    Add("even.4bit", "84%", kShareMargin, full_.Even(4).Captured(),
        "An even 4 bits per key capture {} of the saving");
    Add("divided.flat", "0%", kShareMargin, full_.Fitted(4).Captured() - divided_.Captured(),
        "A divided 4 bits per key capture {} more of the saving than 2 do");
    Add("divided.halfbit", "0", kNoMargin, BitsOf(full_.Fitted(0.5), kDeepest),
        "Of a divided 0.5 bits per key, the deepest level gets {} bits per key")
        .rounding = 0;
  }

  void AddFill() {
    std::vector<double> levels;
    std::vector<double> small_bits;
    std::vector<double> deep_bits;
    for (const Arrival arrival : kArrivals) {
      double least = 1;
      for (const double fill : kFills) {
        const Split split = experiment_.At(arrival, fill).Fitted(kPublishedBudget);
        if (fill > kFills[0]) least = std::min(least, split.Captured());
        levels.push_back(split.levels.size());
        for (size_t level = 0; level < split.levels.size(); ++level) {
          (level + 1 < split.levels.size() ? small_bits : deep_bits).push_back(BitsOf(split, level));
        }
      }
      Add(std::string("fill.") + ArrivalName(arrival), ">=99%", kShareMargin, least,
          fmt::format("With {} keys, a divided budget captures at least {{}} of the saving once the store is "
                      "a quarter full",
                      ArrivalName(arrival)))
          .rounding = 0.005;
    }
    const Split eighth = experiment_.At(Arrival::kShuffled, kFills[0]).Fitted(kPublishedBudget);
    Add("fill.eighth", "78%", kShareMargin, eighth.Captured(),
        "In a store that is an eighth full, a divided budget captures {} of the saving. Our queries' widths "
        "were reconstructed from this.")
        .by_construction = true;
    Add("fill.eighth.levels", "3", kNoMargin, levels[0], "A store that is an eighth full has {} levels")
        .by_construction = true;
    Add("fill.levels", "3", kNoMargin, std::ranges::min(levels),
        "Through the fill, the store has no fewer than {} levels. We do not count a level that a merge has "
        "emptied.");
    Add("fill.levels.most", "5", kNoMargin, std::ranges::max(levels),
        "Through the fill, the store has up to {} levels. By our merge rule, all the keys fit in four.");
    Add("bits.fill", ">=12", kNoMargin, std::ranges::min(small_bits),
        "Through the fill, every level but the deepest gets at least {} bits per key. In a store an eighth "
        "full, that would be over twice the budget.");
    Add("bits.fill.deepest", "<=1", kNoMargin, std::ranges::max(deep_bits),
        "Through the fill, the deepest level gets at most {} bit per key");
  }

  void AddCosts() {
    const auto even = [&](size_t level) { return even_.levels[level].costs; };
    const auto divided = [&](size_t level) { return divided_.levels[level].costs; };
    Add("smallest.even", "0.809", kLevelMargin, even(kSmallest).filtered,
        "With an even budget, the smallest level costs {} transfers per query");
    Add("smallest.divided", "0.411", kLevelMargin, divided(kSmallest).filtered,
        "With a divided budget, the smallest level costs {} transfers per query");
    Add("middle.even", "1.108", kLevelMargin, even(kMiddle).filtered,
        "With an even budget, the middle level costs {} transfers per query");
    Add("middle.divided", "0.911", kLevelMargin, divided(kMiddle).filtered,
        "With a divided budget, the middle level costs {} transfers per query");
    Add("small.excess.even", "0.6", kGainMargin, even(kSmallest).Excess() + even(kMiddle).Excess(),
        "With an even budget, the two small levels cost {} transfers per query more than with perfect "
        "filters");
    Add("small.excess.divided", "<=0.01", 0.005,
        std::max(divided(kSmallest).Excess(), divided(kMiddle).Excess()),
        "With a divided budget, each small level is within {} transfers per query of a perfect filter");
    const auto [least, most] = std::minmax({even(kSmallest).Captured(), even(kMiddle).Captured()});
    Add("small.captured", ">=50%", kShareMargin, least,
        "With an even budget, each small level captures at least {} of its saving");
    Add("small.captured.most", "<=67%", kShareMargin, most,
        "With an even budget, each small level captures at most {} of its saving");
    const double goal = LeftOf(full_.At(kDeepest, 0.5));
    double enough = NAN;
    for (const double bits : {32, 24, 20, 16, 12, 8}) {
      if (std::max(LeftOf(full_.At(kSmallest, bits)), LeftOf(full_.At(kMiddle, bits))) <= goal) enough = bits;
    }
    Add("small.left", "16", kNoMargin, enough,
        "The small levels need {} bits per key to do as well as the deepest does with 0.5");
    Add("deep.excess", "<=0.006", 0.003, std::max(even(kDeepest).Excess(), divided(kDeepest).Excess()),
        "With either split, the deepest level is within {} transfers per query of a perfect filter");
    Add("deep.left.half", "2.3%", 0.01, goal,
        "At 0.5 bits per key, the deepest level leaves {} of its avoidable transfers");
    Add("deep.left.one", "1.3%", 0.01, LeftOf(full_.At(kDeepest, 1)),
        "At 1 bit per key, the deepest level leaves {} of its avoidable transfers");
    Add("deep.nofilter", "0.5", kGainMargin, full_.At(kDeepest, 0).costs.Excess(),
        "With no filter, the deepest level costs {} transfers per query more than with a perfect one. Half "
        "the queries lie anywhere.")
        .by_construction = true;
  }

  void AddShape() {
    const std::span<const uint64_t> deepest = full_.KeysOf(kDeepest);
    const double keys = experiment_.KeyCount();
    const auto clusters = [&](Arrival arrival) -> double {
      return std::ranges::count_if(Clusters(experiment_.Seed()), [&](Range cluster) {
        return !KeysIn(experiment_.At(arrival).KeysOf(kDeepest), cluster).empty();
      });
    };
    Add("deep.keys", "94%", kShareMargin, deepest.size() / keys, "The deepest level holds {} of the keys")
        .by_construction = true;
    Add("deep.clusters", "16", kNoMargin, clusters(Arrival::kShuffled),
        "With shuffled keys, the deepest level holds keys of {} clusters")
        .by_construction = true;
    Add("deep.clusters.clustered", "14", kNoMargin, clusters(Arrival::kClustered),
        "With clustered keys, the deepest level holds keys of {} clusters. It holds 15/16 of the keys, in 16 "
        "clusters of one size.");
    Add("deep.prefixes", "256", kNoMargin, Prefixes(deepest, kPublishedKeyBits - 12).count,
        "The deepest level has about {} distinct 12-bit prefixes. A cluster spans 16 or 17.")
        .by_construction = true;
    claims.back().rounding = 25;
    Add("writes", "2", kNoMargin, full_.Store().KeysWritten() / keys,
        "The store writes each key {} times. The essay quotes this from earlier work; we count a cascade as "
        "one write.");
  }

  void AddLengths() {
    const auto add = [&](const char* id, int length, size_t level, double bits, int PrefixPair::*shift) {
      const LevelOutcome& best = full_.At(level, bits);
      const LevelOutcome held = BestAmong(
          full_, level, bits, [&](PrefixPair pair) { return kPublishedKeyBits - pair.*shift == length; });
      Add(id, std::to_string(length), kNoMargin, kPublishedKeyBits - best.setting.pair.*shift,
          fmt::format("At {} {} per key, the {} level's best {} prefix has {{}} bits. On the first seed "
                      "our best captures {:.2f}%, and the published one {:.2f}%.",
                      bits, bits == 1 ? "bit" : "bits", kFullLevelNames[level],
                      shift == &PrefixPair::fine_shift ? "fine" : "coarse", 100 * best.costs.Captured(),
                      100 * held.costs.Captured()));
    };
    add("pair.deep", 20, kDeepest, 1, &PrefixPair::fine_shift);
    add("pair.deep.coarse", 12, kDeepest, 1, &PrefixPair::coarse_shift);
    add("pair.deep.8bit", 20, kDeepest, 8, &PrefixPair::fine_shift);
    add("pair.deep.8bit.coarse", 12, kDeepest, 8, &PrefixPair::coarse_shift);
    add("pair.small", 23, kSmallest, 16, &PrefixPair::fine_shift);
    add("pair.small.middle", 25, kMiddle, 16, &PrefixPair::fine_shift);
    Add("choice.cost", "28", kNoMargin, full_.Pairs(kDeepest).pairs.size(),
        "Choosing a level's prefix lengths takes {} builds")
        .by_construction = true;
    Add("choice.cost.grid", "280", kNoMargin, kBitsGrid.size() * full_.Pairs(kDeepest).pairs.size(),
        "Choosing them for all ten sizes takes {} builds")
        .by_construction = true;
  }

  void AddMemory() {
    const Split clustered = experiment_.At(Arrival::kClustered).Fitted(kPublishedBudget);
    const auto fewest = [](const Split& split) {
      return std::min(BitsOf(split, kSmallest), BitsOf(split, kMiddle));
    };
    const double small = divided_.levels[kSmallest].Bits() + divided_.levels[kMiddle].Bits();
    Add("bits.full", "1", kNoMargin, (BitsOf(divided_, kDeepest) + BitsOf(clustered, kDeepest)) / 2,
        "In the full store, the deepest level gets {} bit per key. The mean of both orders of arrival.")
        .rounding = 0;
    Add("bits.full.small", ">=12", kNoMargin, std::min(fewest(divided_), fewest(clustered)),
        "In the full store, the small levels get at least {} bits per key");
    Add("spent.shuffled", "1.94", 0.05, divided_.BitsPerKey(),
        "With shuffled keys, the division uses {} of its 2 bits per key");
    Add("spent.clustered", "1.69", 0.05, clustered.BitsPerKey(),
        "With clustered keys, the division uses {} of its 2 bits per key");
    Add("memory.small", "50%", kShareMargin, small / (small + divided_.levels[kDeepest].Bits()),
        "The small levels take {} of the memory")
        .rounding = 0.05;
  }

  void AddSizeRule(double step) {
    const std::string what = fmt::format(
        " of the saving. Measured on the full store, with {:g} more bits per key for a level 4 times "
        "smaller.",
        step);
    Add("sizes.shuffled", ">=98%", kShareMargin, full_.BySizes(2, step).Captured(),
        "With shuffled keys, a division by the levels' sizes alone will capture at least {}" + what);
    Add("sizes.clustered", "94%", kShareMargin,
        experiment_.At(Arrival::kClustered).BySizes(2, step).Captured(),
        "With clustered keys, a division by the levels' sizes alone will capture only about the even split's "
        "{}" +
            what);
    double loss = NAN;
    for (const Arrival arrival : kArrivals) {
      StoreFit& fit = experiment_.At(arrival);
      for (const double any : kSizeSteps) {
        if (DivideBySizes(fit.Sizes(), 2, any).back() >= 0.5) continue;
        loss = std::fmax(loss, fit.ExtraTransfers(fit.BySizes(2, any), fit.Even(2)).value);
      }
    }
    Add("sizes.starved", ">=0", kNoMargin, loss,
        "A division by sizes that leaves the deepest level under 0.5 bits per key will lose at least {} "
        "transfers per query to the even split");
  }

  RangeExperiment& experiment_;
  StoreFit& full_ = experiment_.Full();
  const Split even_ = full_.Even(kPublishedBudget);
  const Split divided_ = full_.Fitted(kPublishedBudget);
};

}  // namespace

// Nothing here is timed, so two seeds run side by side.
Records RangeClaimRecords(RangeExperiment& wider) {
  RangeExperiment first(wider.Seed(), wider.KeyCount(), Lengths::kEssays);
  const std::shared_future<double> step = std::async(std::launch::async, BestSizeStep, std::ref(first));
  std::array<std::vector<double>, kClaimSeeds> values;
  const auto every_other = [&, step](size_t from) {
    for (size_t i = from; i < kClaimSeeds; i += 2) {
      RangeExperiment experiment(wider.Seed() + i, wider.KeyCount(), Lengths::kEssays);
      values[i] = RangeFigures(experiment, step).values;
    }
  };
  auto odd = std::async(std::launch::async, every_other, 1);
  step.wait();
  const RangeFigures figures(first, step);
  values[0] = figures.values;
  every_other(2);
  odd.get();
  const char* const name = "classic, the essay's lengths";
  Records records = BudgetRecords(first.Full(), name);
  for (const auto& [division, budget, captured] :
       {std::tuple{"even", 2.0, 0.68}, {"even", 4, 0.84}, {"divided", 1, 0.97}, {"divided", 2, 0.99}})
    records.push_back(SplitRow{.table = "budget",
                               .division = division,
                               .layout = name,
                               .budget = budget,
                               .captured = captured,
                               .published = true});
  for (size_t i = 0; i < figures.claims.size(); ++i) {
    std::array<double, kClaimSeeds> by_seed;
    std::ranges::transform(values, by_seed.begin(), [&](const auto& of_seed) { return of_seed[i]; });
    records.push_back(JudgeClaim(kRangeTopic, figures.claims[i], by_seed));
  }
  const auto even = [](RangeExperiment& experiment, Arrival arrival) {
    return 100 * experiment.At(arrival).Even(kPublishedBudget).Captured();
  };
  records.push_back(Finding{
      kRangeTopic,
      fmt::format(
          "How should a budget of 2 bits per key be divided among a store's levels? With the essay's prefix "
          "lengths and shuffled keys, an even split "
          "captures {:.1f}% of what perfect filters would save, and a fitted division {:.1f}% (first seed).",
          even(first, Arrival::kShuffled), 100 * first.Full().Fitted(kPublishedBudget).Captured()),
      kAnswerRole});
  records.push_back(
      Finding{kRangeTopic,
              fmt::format("With a wider choice of lengths than the essay's, the even split captures {:.1f}% "
                          "in place of {:.1f}% with shuffled keys, and {:.1f}% in place of {:.1f}% "
                          "with clustered ones. The claims are judged with the essay's lengths, and the "
                          "other tables use the wider choice.",
                          even(wider, Arrival::kShuffled), even(first, Arrival::kShuffled),
                          even(wider, Arrival::kClustered), even(first, Arrival::kClustered)),
              kAnswerRole});
  return records;
}

}  // namespace lb
