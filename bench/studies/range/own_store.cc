#include "bench/studies/range/own_store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "bench/studies/range/study.h"

namespace lb {
namespace {

constexpr size_t kFewOwnQueries = 2000;

int OwnKeyBits(const OwnStore& own) {
  uint64_t top = std::ranges::max(own.keys);
  for (const Range query : own.queries) top = std::max(top, query.high);
  return top > kPublishedSpace.high ? 64 : 32;
}

// Returns the nanoseconds of one query in all the filters.
double AddOwnLevels(StoreFit& fit, const Split& split, int key_bits, const RangeTimer& timer,
                    Records& records) {
  std::vector<TimedLevel> filtered;
  for (size_t i = 0; i < fit.Count(); ++i) {
    if (split.levels[i].Bits() != 0)
      filtered.push_back({fit.KeysOf(i), split.levels[i].setting, fit.Queries().held_out});
  }
  const RangeTimes times = timer.Lookups(filtered);
  double total_ns = 0;
  for (size_t i = 0, timed = 0; i < fit.Count(); ++i) {
    const LevelOutcome& level = split.levels[i];
    RangeLevelRow row = RowOf("own", level, key_bits);
    row.fpr = fit.RateAt(i, level.setting.bits_per_key);
    records.push_back(row);
    if (level.Bits() == 0) continue;
    const Measurement& time = times[timed++].front();
    total_ns += time.ns.value;
    records.push_back(StudyTiming{time, kRangeTopic, "own times", std::to_string(row.level)});
  }
  return total_ns;
}

std::string OwnQueriesText(const OwnStore& own, const QuerySets& sets) {
  const std::string chosen = fmt::format("The settings were chosen on {} queries and judged on {} others",
                                         sets.fitting.size(), sets.held_out.size());
  if (own.queries.empty()) {
    return chosen +
           ", all generated: ranges over the keys' span, sized for 0.1 to 100 keys. Give --query-file for "
           "settings that suit your own.";
  }
  return fmt::format("{}, dealt at random from the file's {}.{}", chosen, own.queries.size(),
                     own.queries.size() < kFewOwnQueries ? " With so few, chance sways both." : "");
}

}  // namespace

StoreFit FitOwnStore(const OwnStore& own) {
  if (own.keys.size() > kMostOwnKeys) {
    throw BadInput(fmt::format("{} keys are past the limit of {}", own.keys.size(), kMostOwnKeys));
  }
  if (own.keys.size() < own.shape.buffer_keys) {
    throw BadInput(fmt::format("the {} keys never fill the buffer of {}, so no level has any; lower --buffer",
                               own.keys.size(), own.shape.buffer_keys));
  }
  const auto store = std::make_shared<LevelledStore>(own.shape);
  store->Insert(own.keys);
  if (!own.queries.empty()) return {store, DealQueries(own.queries, own.seed), own.layout};
  size_t held = store->Buffered();
  for (const LevelledStore::Level& level : store->Levels()) held += level.keys.size();
  const auto [least, most] = std::ranges::minmax(own.keys);
  return {store, Halves(MixedRanges(own.keys, {least, most}, held, 2 * kPublishedQueries, own.seed)),
          own.layout};
}

Records OwnStoreRecords(const OwnStore& own, StoreFit& fit, RangeTimer timer) {
  const Split even = fit.Even(own.bits_per_key);
  const Split fitted = fit.Fitted(own.bits_per_key);
  const Estimate gain = fit.ExtraTransfers(even, fitted);
  const bool divide = fit.Beats(fitted, even);
  const Split& split = divide ? fitted : even;
  timer.isas = {timer.isas.back()};
  Records records = LevelCharts(fit, split, own.bits_per_key);
  const double ns = AddOwnLevels(fit, split, OwnKeyBits(own), timer, records);

  const RangeCosts total = split.Total();
  std::string answer = "Every held-out query finds a key in every level, so no filter can save anything.";
  if (total.unfiltered != total.perfect && total.Saved() == 0) {
    answer = fmt::format("At {:g} bits per key, no {} filter skips a level for any held-out query.",
                         own.bits_per_key, LayoutName(own.layout));
  } else if (total.Saved() != 0) {
    answer = fmt::format(
        "{} On held-out queries the fitted split saves {} transfers per query over the even one. With {:.2f} "
        "bits per key, "
        "the table's filters cut a query from {:.3f} to {:.3f} transfers, {:.1f}% of what perfect ones save, "
        "for about {:.0f} ns in cache.",
        divide ? fmt::format("Divide the budget: {} bits per key, top level first.",
                             fmt::join(BitsByLevel(split), ", "))
               : "The even split will do.",
        IntervalText(gain), split.BitsPerKey(), total.unfiltered, total.filtered, 100 * total.Captured(), ns);
  }
  records.push_back(Finding{kRangeTopic, answer, kAnswerRole});
  records.push_back(Finding{kRangeTopic, OwnQueriesText(own, fit.Queries()), kAnswerRole});
  std::vector<std::string> filters;
  for (const LevelOutcome& level : split.levels)
    filters.push_back(level.Bits() != 0 ? level.setting.Spelling() : "none");
  records.push_back(Finding{
      kRangeTopic,
      fmt::format("This is the store after its last key, with {} keys still in the buffer; levels that are "
                  "empty then have no row. As --filter spells them, the levels have: {}.",
                  fit.Store().Buffered(), fmt::join(filters, "; "))});
  return records;
}

}  // namespace lb
