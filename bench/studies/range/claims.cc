// The essay's figures, and how each is measured.
#include "bench/studies/claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "bench/studies/range/study.h"
#include "stores/division.h"

namespace lb {
namespace {

constexpr size_t kSmallest = 0;
constexpr size_t kMiddle = 1;
constexpr size_t kDeepest = 2;

// Margins for "near": of a share; of a count or a choice; and, in transfers a query, of one level's cost and
// of a difference over several levels.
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
  Claim& Add(const std::string& id, std::string published, double margin, double value, std::string note) {
    const auto kind = published[0] == '>'   ? Claim::kAtLeast
                      : published[0] == '<' ? Claim::kAtMost
                                            : Claim::kFigure;
    values.push_back(value);
    return claims.emplace_back(Claim{.id = "range." + id,
                                     .published = published.substr(kind == Claim::kFigure ? 0 : 2),
                                     .note = std::move(note),
                                     .kind = kind,
                                     .absolute_margin = margin});
  }

  void AddCaptured() {
    for (const Arrival arrival : kArrivals) {
      StoreFit& fit = experiment_.At(arrival);
      const std::string order = ArrivalName(arrival);
      const bool shuffled = arrival == Arrival::kShuffled;
      Split narrow;
      for (size_t level = 0; level < fit.Count(); ++level) {
        narrow.levels.push_back(BestAmong(fit, level, kPublishedBudget, [](PrefixPair pair) {
          return kPublishedKeyBits - pair.coarse_shift >= 12 && kPublishedKeyBits - pair.fine_shift >= 20;
        }));
      }
      Add("even." + order, shuffled ? "68%" : "94%", kShareMargin, fit.Even(2).Captured(),
          fmt::format(
              "captured by the even split; with no lengths below the published 12 and 20, the first seed "
              "gives {:.1f}%",
              100 * narrow.Captured()));
      Add("divided." + order, "99%", kShareMargin, fit.Fitted(2).Captured(), "captured by the divided split");
      Add("gain." + order, shuffled ? "0.59" : "0.13", kGainMargin,
          fit.ExtraTransfers(fit.Even(2), fit.Fitted(2)).value, "even less divided transfers a query");
    }
    Add("gain.share", "10%", kShareMargin, 1 - divided_.Total().filtered / even_.Total().filtered,
        "\"a tenth\": the gain over the even split's cost")
        .rounding = 0.02;
    Add("divided.1bit", "97%", kShareMargin, full_.Fitted(1).Captured(), "captured, divided, at 1 bit a key");
    Add("even.4bit", "84%", kShareMargin, full_.Even(4).Captured(), "captured, even, at 4 bits a key");
    Add("divided.flat", "0%", kShareMargin, full_.Fitted(4).Captured() - divided_.Captured(),
        "\"flat\": what 4 bits a key capture beyond 2, divided");
    Add("divided.halfbit", "0", kNoMargin, BitsOf(full_.Fitted(0.5), kDeepest),
        "\"starved\": the deepest's bits at 0.5 a key")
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
          "the least captured from 1/4 full on")
          .rounding = 0.005;
    }
    const Split eighth = experiment_.At(Arrival::kShuffled, kFills[0]).Fitted(kPublishedBudget);
    Add("fill.eighth", "78%", kShareMargin, eighth.Captured(),
        "captured, divided, 1/8 full; our queries' widths were reconstructed from it")
        .by_construction = true;
    Add("fill.eighth.levels", "3", kNoMargin, levels[0], "levels 1/8 full, by the merge rule")
        .by_construction = true;
    Add("fill.levels", "3", kNoMargin, std::ranges::min(levels), "the fewest levels; a merged one is empty");
    Add("fill.levels.most", "5", kNoMargin, std::ranges::max(levels),
        "the most levels; all keys fit in four");
    Add("bits.fill", ">=12", kNoMargin, std::ranges::min(small_bits),
        "the fewest bits above the deepest level; 1/8 full, 12 for those levels is over twice the budget");
    Add("bits.fill.deepest", "<=1", kNoMargin, std::ranges::max(deep_bits),
        "the deepest's most bits in the fill");
  }

  void AddCosts() {
    const auto even = [&](size_t level) { return even_.levels[level].costs; };
    const auto divided = [&](size_t level) { return divided_.levels[level].costs; };
    const char* const cost = "the level's transfers a query";
    Add("smallest.even", "0.809", kLevelMargin, even(kSmallest).filtered, cost);
    Add("smallest.divided", "0.411", kLevelMargin, divided(kSmallest).filtered, cost);
    Add("middle.even", "1.108", kLevelMargin, even(kMiddle).filtered, cost);
    Add("middle.divided", "0.911", kLevelMargin, divided(kMiddle).filtered, cost);
    Add("small.excess.even", "0.6", kGainMargin, even(kSmallest).Excess() + even(kMiddle).Excess(),
        "both small levels' cost above perfect, even");
    Add("small.excess.divided", "<=0.01", 0.005,
        std::max(divided(kSmallest).Excess(), divided(kMiddle).Excess()),
        "either small level's cost above perfect, divided");
    const auto [least, most] = std::minmax({even(kSmallest).Captured(), even(kMiddle).Captured()});
    Add("small.captured", ">=50%", kShareMargin, least, "the less that a small level captures, even");
    Add("small.captured.most", "<=67%", kShareMargin, most, "the more that a small level captures, even");
    const double goal = LeftOf(full_.At(kDeepest, 0.5));
    double enough = NAN;
    for (const double bits : {32, 24, 20, 16, 12, 8}) {
      if (std::max(LeftOf(full_.At(kSmallest, bits)), LeftOf(full_.At(kMiddle, bits))) <= goal) enough = bits;
    }
    Add("small.left", "16", kNoMargin, enough,
        "bits for the small levels to leave what the deepest does at 0.5");
    Add("deep.excess", "<=0.006", 0.003, std::max(even(kDeepest).Excess(), divided(kDeepest).Excess()),
        "the deepest's cost above perfect, either split");
    Add("deep.left.half", "2.3%", 0.01, goal, "the deepest's avoidable cost left at 0.5 bit a key");
    Add("deep.left.one", "1.3%", 0.01, LeftOf(full_.At(kDeepest, 1)), "the same at 1 bit a key");
    Add("deep.nofilter", "0.5", kGainMargin, full_.At(kDeepest, 0).costs.Excess(),
        "the deepest's cost above perfect with no filter; half the queries lie anywhere")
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
    Add("deep.keys", "94%", kShareMargin, deepest.size() / keys, "its share of the keys, by the merge rule")
        .by_construction = true;
    Add("deep.clusters", "16", kNoMargin, clusters(Arrival::kShuffled), "clusters in the deepest, shuffled")
        .by_construction = true;
    Add("deep.clusters.clustered", "14", kNoMargin, clusters(Arrival::kClustered),
        "it holds 15/16 of the keys");
    Add("deep.prefixes", "256", kNoMargin, Prefixes(deepest, kPublishedKeyBits - 12).count,
        "\"about\": its distinct 12-bit prefixes; a cluster spans 16 or 17")
        .by_construction = true;
    claims.back().rounding = 25;
    Add("writes", "2", kNoMargin, full_.Store().KeysWritten() / keys,
        "keys written for each inserted, a cascade being one write; quoted from earlier work");
  }

  void AddLengths() {
    const auto add = [&](const char* id, int length, size_t level, double bits, int PrefixPair::*shift) {
      const LevelOutcome& best = full_.At(level, bits);
      const LevelOutcome held = BestAmong(
          full_, level, bits, [&](PrefixPair pair) { return kPublishedKeyBits - pair.*shift == length; });
      Add(id, std::to_string(length), kNoMargin, kPublishedKeyBits - best.setting.pair.*shift,
          fmt::format("the {} level's {} length, bits a key being {}; the first seed's captures {:.2f}%, and "
                      "the published one {:.2f}%",
                      kFullLevelNames[level], shift == &PrefixPair::fine_shift ? "fine" : "coarse", bits,
                      100 * best.costs.Captured(), 100 * held.costs.Captured()));
    };
    add("pair.deep", 20, kDeepest, 1, &PrefixPair::fine_shift);
    add("pair.deep.coarse", 12, kDeepest, 1, &PrefixPair::coarse_shift);
    add("pair.deep.8bit", 20, kDeepest, 8, &PrefixPair::fine_shift);
    add("pair.deep.8bit.coarse", 12, kDeepest, 8, &PrefixPair::coarse_shift);
    add("pair.small", 23, kSmallest, 16, &PrefixPair::fine_shift);
    add("pair.small.middle", 25, kMiddle, 16, &PrefixPair::fine_shift);
    // The essay's 28 pairs are not listed, and ours are as many as we offer.
    Add("choice.cost", "28", kNoMargin, NAN,
        "builds to choose a pair: fixed by construction, so not measured");
    Add("choice.cost.grid", "280", kNoMargin, NAN, "the same for ten sizes");
  }

  void AddMemory() {
    const Split clustered = experiment_.At(Arrival::kClustered).Fitted(kPublishedBudget);
    const auto fewest = [](const Split& split) {
      return std::min(BitsOf(split, kSmallest), BitsOf(split, kMiddle));
    };
    const double small = divided_.levels[kSmallest].Bits() + divided_.levels[kMiddle].Bits();
    Add("bits.full", "1", kNoMargin, (BitsOf(divided_, kDeepest) + BitsOf(clustered, kDeepest)) / 2,
        "the deepest's bits a key, the mean of both orders")
        .rounding = 0;
    Add("bits.full.small", ">=12", kNoMargin, std::min(fewest(divided_), fewest(clustered)),
        "the small levels' fewest bits, either order");
    Add("spent.shuffled", "1.94", 0.05, divided_.BitsPerKey(), "bits a key used of the 2");
    Add("spent.clustered", "1.69", 0.05, clustered.BitsPerKey(), "bits a key used of the 2");
    Add("memory.small", "50%", kShareMargin, small / (small + divided_.levels[kDeepest].Bits()),
        "\"half\": the small levels' share of the memory used")
        .rounding = 0.05;
  }

  void AddSizeRule(double step) {
    const std::string what = fmt::format("captured on the full store at s = {:g}; predicted", step);
    Add("sizes.shuffled", ">=98%", kShareMargin, full_.BySizes(2, step).Captured(),
        what + " at most a point below 99%");
    Add("sizes.clustered", "94%", kShareMargin,
        experiment_.At(Arrival::kClustered).BySizes(2, step).Captured(),
        what + " to do no better than the even split, or slightly");
    double loss = NAN;
    for (const Arrival arrival : kArrivals) {
      StoreFit& fit = experiment_.At(arrival);
      for (const double any : kSizeSteps) {
        if (DivideBySizes(fit.Sizes(), 2, any).back() >= 0.5) continue;
        loss = std::fmax(loss, fit.ExtraTransfers(fit.BySizes(2, any), fit.Even(2)).value);
      }
    }
    Add("sizes.starved", ">=0", kNoMargin, loss,
        "where an s leaves the deepest under 0.5 bit, the most transfers a query that it loses to the even "
        "split");
  }

  RangeExperiment& experiment_;
  StoreFit& full_ = experiment_.Full();
  const Split even_ = full_.Even(kPublishedBudget);
  const Split divided_ = full_.Fitted(kPublishedBudget);
};

}  // namespace

// Nothing here is timed, so the seeds run side by side.
Records RangeClaimRecords(RangeExperiment& first) {
  const std::shared_future<double> step = std::async(std::launch::async, BestSizeStep, std::ref(first));
  const auto with_seed = [&first, step](uint64_t seed) {
    RangeExperiment experiment(seed, first.KeyCount());
    return RangeFigures(experiment, step).values;
  };
  auto second = std::async(std::launch::async, with_seed, first.Seed() + 1);
  auto third = std::async(std::launch::async, with_seed, first.Seed() + 2);
  Records records = SizeRuleRecords(first, step.get());
  const RangeFigures figures(first, step);
  const std::array others = {second.get(), third.get()};
  std::vector<ClaimRow> claims;
  for (size_t i = 0; i < figures.claims.size(); ++i) {
    claims.push_back(JudgeClaim(kRangeTopic, figures.claims[i],
                                std::array{figures.values[i], others[0][i], others[1][i]}));
  }
  records.insert(records.begin(), claims.begin(), claims.end());
  records.push_back(Finding{kRangeTopic, TallyText(claims)});
  return records;
}

}  // namespace lb
