// What one store's memory buys: the saving against the budget, each level's curve, and where the bits go.
#include <fmt/format.h>

#include "bench/studies/range/study.h"
#include "stores/division.h"

namespace lb {

Records BudgetRecords(RangeExperiment& experiment) {
  const char* const chart = "range.budget";
  Records records = {StoredChart{chart, kRangeTopic, "The saving captured against the budget", "lines",
                                 "budget, bits a key", "saving captured, %"}};
  for (const RangeLayout layout : {RangeLayout::kClassic, RangeLayout::kCacheLine}) {
    StoreFit& fit = experiment.Full(layout);
    const std::string name = LayoutName(layout);
    for (size_t i = 0; const LevelOutcome& level : fit.Fitted(kPublishedBudget).levels) {
      TableRow row = {kRangeTopic,
                      "The full store's levels: transfers a query (shuffled, 2 bits a key, first seed)"};
      row.Add("layout", name).Add("level", kFullLevelNames.at(i)).Add("keys", level.keys);
      row.Add("no_filter", level.costs.unfiltered).Add("even", fit.At(i++, kPublishedBudget).costs.filtered);
      row.Add("divided", level.costs.filtered).Add("perfect", level.costs.perfect);
      records.push_back(
          AddLengths(row.Add("bits_per_key", level.setting.bits_per_key), level, kPublishedKeyBits));
    }
    for (const double budget : {0.5, 1.0, 1.5, 2.0, 3.0, 4.0}) {
      const Split divided = fit.Fitted(budget);
      const double even = fit.Even(budget).Captured();
      records.push_back(StoredPoint{chart, "even, " + name, budget, {100 * even}});
      records.push_back(StoredPoint{chart, "divided, " + name, budget, {100 * divided.Captured()}});
      TableRow row = {kRangeTopic, "The budget: share captured (full store, shuffled, first seed)"};
      row.Add("layout", name).Add("budget", budget).Add("even", even).Add("divided", divided.Captured());
      records.push_back(row.Add("spent", divided.BitsPerKey()).Add("bits_by_level", BitsByLevel(divided)));
    }
  }
  const auto published = [&](const char* series, double budget, double captured) {
    records.push_back(StoredPoint{chart, series, budget, {captured}, "", true});
  };
  published("even, classic", 2, 68);
  published("even, classic", 4, 84);
  published("divided, classic", 1, 97);
  published("divided, classic", 2, 99);
  return records;
}

Records LevelCharts(StoreFit& fit, const Split& split, double most_bits) {
  Records records = {
      StoredChart{"range.levels", kRangeTopic, "What each level's filter leaves", "lines",
                  "the level's bits a key", "avoidable cost left, %"},
      StoredChart{"range.bits", kRangeTopic, "Where the budget's bits go", "bars", "", "share, %"}};
  double keys = 0;
  for (const LevelOutcome& level : split.levels) keys += level.keys;
  for (size_t i = 0; i < fit.Count(); ++i) {
    const LevelOutcome& level = split.levels[i];
    const std::string name = fmt::format("level {}: {} keys", level.depth + 1, level.keys);
    for (const double bits : kBitsGrid) {
      if (bits * level.keys > most_bits * keys) break;
      records.push_back(
          StoredPoint{"range.levels", name, bits, {100 * (1 - fit.At(i, bits).costs.Captured())}});
    }
    records.push_back(StoredPoint{"range.bits", "of the keys", NAN, {100 * level.keys / keys}, name});
    records.push_back(StoredPoint{
        "range.bits", "of the memory", NAN, {100 * level.Bits() / (keys * split.BitsPerKey())}, name});
  }
  return records;
}

}  // namespace lb
