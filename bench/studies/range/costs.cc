// What the essay took as free: the time and the cache lines of a range filter's lookups.
#include <fmt/format.h>

#include <algorithm>

#include "bench/studies/range/study.h"
#include "bench/survey/lines.h"
#include "keys/generated.h"
#include "keys/ranges.h"

namespace lb {
namespace {

// The times of both prefix layouts: each level, and then their sum.
constexpr std::array<const char*, 4> kTimedLevelNames = {"smallest", "middle", "deepest", "all three"};
constexpr size_t kClassicSum = 3;
constexpr size_t kCacheLineSum = 7;

RangeTimes WithSums(RangeTimes times) {
  for (const size_t at : {kClassicSum, kCacheLineSum}) {
    for (size_t isa = 0; Measurement & sum : *times.insert(times.begin() + at, times[at - 1])) {
      for (const size_t level : {at - 2, at - 3}) {
        std::ranges::transform(sum.samples, times[level][isa].samples, sum.samples.begin(), std::plus());
      }
      SummarizeSamples(sum);
      sum.counts = {};
      ++isa;
    }
  }
  return times;
}

// A filter pays while the transfers that it saves cost more than its own lookups.
void AddLevelTimes(std::span<const Split> splits, const RangeTimes& times, const char* where,
                   Records& records) {
  for (size_t at = 0; at < times.size(); ++at) {
    const Split& split = splits[at / kTimedLevelNames.size()];
    const size_t level = at % kTimedLevelNames.size();
    for (const Measurement& time : times[at]) {
      StudyTiming row = {time, kRangeTopic, "times", kTimedLevelNames[level]};
      std::tie(row.filter, row.level) = std::pair(LayoutName(split.levels[0].setting.layout), where);
      row.transfers_saved = (level == kClassicSum ? split.Total() : split.levels[level].costs).Saved();
      row.break_even = Scaled(row.ns, 1 / row.transfers_saved);
      records.push_back(row);
    }
  }
}

// Returns the traced lines per query.
Estimate AddLevelLines(const TimedLevel& level, const char* name, const RangeTimer& timer, Records& records) {
  const std::unique_ptr<RangeFilter> filter = RangeFilterBuilder(level.keys).Build(level.setting);
  if (!filter) throw BadInput("a level is too small for a filter; raise --keys");
  const LinesOptions options = {timer.schedule.seed, 0.5 * level.ranges.size() / kPublishedQueries,
                                timer.isas.back()};
  const LinesRow known = {.filter = level.setting.Spelling(),
                          .lines_model = filter->RangeLines(level.ranges).value_or(NAN)};
  const LinesRow lines = CheckLines(known, *filter, AsKeys(level.ranges), timer.counters, options);
  if (lines.Wrong()) throw Failure(fmt::format("{}: {}", lines.filter, lines.reason));
  StudyLines row = {lines, kRangeTopic, "lines", name};
  row.filter = LayoutName(level.setting.layout);
  records.push_back(row);
  return lines.lines_traced;
}

// For each of kRangeLayouts, one filter of 64-bit keys at 16 bits per key, asked about ranges beside them.
RangeTimes TimeLayouts(const RangeExperiment& experiment, const RangeTimer& timer, Records& records) {
  const auto store = experiment.Filled(PresentKeys(experiment.Seed(), experiment.KeyCount()));
  const std::vector<uint64_t>& keys = store->Levels().back().keys;
  const std::vector<Range> ranges =
      GenerateRanges(keys, {.place = RangePlace::kBeside}, experiment.QueryCount() / 2, experiment.Seed());
  std::vector<TimedLevel> levels;
  for (const RangeLayout layout : kRangeLayouts) {
    levels.push_back({keys, StoreFit(store, Halves(ranges), layout).At(2, 16).setting, ranges});
    AddLevelLines(levels.back(), "64-bit keys, beside keys", timer, records);
  }
  RangeTimes times = timer.Lookups(levels);
  for (size_t layout = 0; layout < levels.size(); ++layout) {
    for (const Measurement& time : times[layout]) {
      StudyTiming row = {time, kRangeTopic, "beside"};
      row.filter = kRangeLayoutNames[layout];
      records.push_back(row);
    }
  }
  return times;
}

}  // namespace

Records LookupCostRecords(RangeExperiment& experiment, const RangeTimer& timer) {
  Records records;
  std::vector<Split> splits;
  std::vector<TimedLevel> levels;
  Estimate most_lines;
  for (const RangeLayout layout : {RangeLayout::kClassic, RangeLayout::kCacheLine}) {
    StoreFit& fit = experiment.Full(layout);
    fit.CheckAgainstStore(splits.emplace_back(fit.Fitted(kPublishedBudget)));
    for (size_t level = 0; level < fit.Count(); ++level) {
      levels.push_back({fit.KeysOf(level), splits.back().levels[level].setting, fit.Queries().held_out});
      const Estimate lines = AddLevelLines(levels.back(), kFullLevelNames[level], timer, records);
      if (level == 0 || lines.value > most_lines.value) most_lines = lines;
    }
  }
  const RangeTimes warm = WithSums(timer.Lookups(levels));
  const RangeTimes cold = WithSums(timer.Lookups(levels, true));
  AddLevelTimes(splits, warm, "in cache", records);
  AddLevelTimes(splits, cold, "out of cache", records);
  const RangeTimes beside = TimeLayouts(experiment, timer, records);

  const auto target = [&](const std::string& what, const Estimate& measured, Bound bound,
                          double noise = NAN) {
    records.push_back(JudgeTarget(kRangeTopic, what, measured, bound, noise));
  };
  const Measurement& line = cold[kCacheLineSum].back();
  target("classic time over cache-line, out of cache, " + line.isa, TimeRatio(cold[kClassicSum].back(), line),
         AtLeast(2), line.noise);
  target("cache-line lines per query in the worst level, traced", most_lines, AtMost(2));
  const double points = 100 / (splits[0].Total().unfiltered - splits[0].Total().perfect);
  target("points of the saving that cache-line gives up",
         Scaled(experiment.Full().ExtraTransfers(splits[1], splits[0]), points), AtMost(1));
  if (timer.isas.size() < 2 || timer.isas[0] != Isa::kScalar) return records;
  for (size_t layout = 0; const auto& by_isa : {warm[kClassicSum], warm[kCacheLineSum], beside.back()}) {
    const Measurement slowest =
        std::ranges::max(std::span(by_isa).subspan(1), {}, [](const TimingRow& row) { return row.ns.value; });
    target(fmt::format("{}: slowest vector time ({}) over scalar", kRangeLayoutNames[layout++], slowest.isa),
           TimeRatio(slowest, by_isa[0]), AtMost(1), slowest.noise);
  }
  return records;
}

}  // namespace lb
