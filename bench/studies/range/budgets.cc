// What one store's memory buys: the saving against the budget, each level's curve, and where the bits go.
#include "bench/studies/range/study.h"
#include "stores/division.h"

namespace lb {

SplitRow RowOf(const char* table, const char* division, const Split& split) {
  return {.table = table,
          .division = division,
          .layout = LayoutName(split.levels[0].setting.layout),
          .captured = split.Captured(),
          .spent = split.BitsPerKey(),
          .bits_by_level = BitsByLevel(split)};
}

RangeLevelRow RowOf(const char* table, const LevelOutcome& level, int key_bits) {
  const FilterSetting& setting = level.setting;
  const double top =
      key_bits == 0 || level.Bits() == 0 || setting.layout == RangeLayout::kGrafite ? NAN : key_bits;
  return {.table = table,
          .level = level.depth + 1,
          .keys = level.keys,
          .layout = LayoutName(setting.layout),
          .parameters = level.Bits() != 0 ? setting.Spelling() : "none",
          .bits_per_key = setting.bits_per_key,
          .bytes = (level.Bits() + 7) / 8,
          .no_filter = level.costs.unfiltered,
          .cost = level.costs.filtered,
          .perfect = level.costs.perfect,
          .left = 1 - level.costs.Captured(),
          .coarse = top - setting.pair.coarse_shift,
          .fine = top - setting.pair.fine_shift};
}

Records BudgetRecords(StoreFit& fit, const std::string& name) {
  Records records;
  for (const double budget : {0.5, 1.0, 1.5, 2.0, 3.0, 4.0}) {
    for (const auto& [division, split] :
         {std::pair{"even", fit.Even(budget)}, {"divided", fit.Fitted(budget)}}) {
      SplitRow row = RowOf("budget", division, split);
      std::tie(row.layout, row.budget) = std::tie(name, budget);
      records.push_back(row);
      for (const LevelOutcome& outcome : split.levels) {
        RangeLevelRow level = RowOf("levels", outcome, kPublishedKeyBits);
        std::tie(level.layout, level.workload) = std::tie(name, row.division);
        if (budget == kPublishedBudget) records.push_back(level);
      }
    }
  }
  return records;
}

Records LevelCharts(StoreFit& fit, const Split& split, double most_bits) {
  Records records;
  double keys = 0;
  for (const LevelOutcome& level : split.levels) keys += level.keys;
  for (size_t i = 0; const LevelOutcome& level : split.levels) {
    for (const double bits : kBitsGrid) {
      if (bits * level.keys <= most_bits * keys) records.push_back(RowOf("curves", fit.At(i, bits)));
    }
    RangeLevelRow row = RowOf("shares", level);
    row.key_share = level.keys / keys;
    row.memory_share = level.Bits() / (keys * split.BitsPerKey());
    records.push_back(row);
    ++i;
  }
  return records;
}

}  // namespace lb
