// Which table to take on this CPU, and why.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "bench/advice/decision.h"
#include "bench/studies/prefetch/prefetch.h"
#include "bench/studies/threshold/study.h"
#include "bench/survey/lines.h"
#include "filters/registry.h"
#include "report/table.h"
#include "report/text.h"
#include "report/timings.h"

namespace lb::threshold {
namespace {

// A table of this filter is many times any L1, and the filter builds in under a second.
constexpr uint64_t kMostObservedBytes = 16 << 20;
constexpr std::array kWalkedZs = {"z=0", "z=0.5", "z=1", "z=1.5"};

// The cost of a false positive at which two filters cost the same.
double EvenAt(const TimingRow& a, const TimingRow& b) {
  return (a.ns.value - b.ns.value) / (b.fpr.value - a.fpr.value);
}

std::string Place(const TimingRow& row) { return fmt::format("at {} on {}", SizeText(row), row.isa); }

std::vector<AdviceRow> ByTotal(std::span<const TimingRow> tables, double miss_ns) {
  std::vector<AdviceRow> rows(tables.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = {tables[i]};
    std::tie(rows[i].hit_rate, rows[i].allowed_bits) = std::pair(0, 16);
  }
  rows = Ranked(rows, {.memory_bytes = tables[0].budget_bytes, .miss_ns = miss_ns});
  std::erase_if(rows, [](const AdviceRow& row) { return !row.tests_keys; });
  return rows;
}

// `times` are of one size.
std::string RankText(std::span<const StudyTiming> times) {
  std::vector<std::string> parts;
  std::string popcount = "VPOPCNTDQ's share was not timed.";
  for (const StudyTiming& row : times) {
    if (row.filter != kCompared[1]) continue;
    parts.push_back(fmt::format("{} on {}", RatioText(row.over_baseline), row.isa));
    if (row.speedup_over == IsaName(Isa::kAvx512))
      popcount = fmt::format("VPOPCNTDQ makes it {} as fast.", RatioText(row.speedup));
  }
  return fmt::format("At {}, finding a threshold by its rank makes {} take {}, of the plain table's time. {}",
                     SizeText(times[0]), kCompared[1], Listed(parts, parts.size()), popcount);
}

// What each z's walks cost, beside what its smaller table saves.
void AddWalks(SeededBuilds& builds, uint64_t bytes, const TimingOptions& options, const LinesOptions& lines,
              Records& records) {
  std::vector<LayoutRow> rows;
  std::vector<FilterSpec> specs;
  for (const std::string& layout : {kCarry, kOverflow}) {
    for (const char* z : kWalkedZs)
      specs.push_back(ParseFilter(rows.emplace_back(builds.Row("walks", layout, z)).filter));
  }
  const Records measured = MeasureMovedLookups({.schedule = options.schedule, .lines = lines},
                                               BuildWithTwin(specs, {bytes / 2, bytes}, lines), Counters());
  std::map<std::string, TimingRow> times;
  for (const StudyTiming& time : All<StudyTiming>(measured))
    times[time.filter + time.setting + time.mode] = time;
  const auto one_walk = [&](const std::string& filter, const char* mode) {
    TimingRow walk = times[filter + "moved" + mode];
    std::ranges::transform(walk.samples, times[filter + "common" + mode].samples, walk.samples.begin(),
                           std::minus());
    return AcrossTrials(walk.samples, walk);
  };
  const double rate = Mean(builds.Rates(kWorst));
  const double slope = std::log(Mean(builds.Rates(kWorst, 18)) / Mean(builds.Rates(kWorst, 14))) / 4;
  for (LayoutRow& row : rows) {
    const double more_bits_per_key =
        16 * (Mean(builds.Bits(kWorst)) - row.table_bits.value) / (64 + row.table_bits.value);
    row.saved_ns = options.miss_ns * rate * (1 - std::exp(slope * more_bits_per_key));
    row.one_walk_ns = one_walk(row.filter, "batch");
    row.walk_ns = row.moved_share * row.one_walk_ns.value;
    records.push_back(row);
  }
  std::vector<std::string> limits;
  for (const std::vector<LayoutRow>& own : Group(rows, &LayoutRow::layout)) {
    const LayoutRow best = std::ranges::max(
        own, {}, [](const LayoutRow& row) { return std::fmax(row.saved_ns - row.walk_ns, 0); });
    limits.push_back(
        !(best.saved_ns > best.walk_ns) ? own[0].layout + " stops paying at every z that was tried"
        : best.varied == 0              ? own[0].layout + " never stops paying, down to z=0"
                           : fmt::format("{} stops paying below z={}", own[0].layout, best.varied));
  }
  const auto cost = [&](const std::string& filter) {
    return fmt::format("{} alone and {} in a batch", FigureText(one_walk(filter, "latency"), "ns"),
                       FigureText(one_walk(filter, "batch"), "ns"));
  };
  records.push_back(Finding{kTopic,
                            fmt::format("At z=1, a walk to cold lines adds {} if they are adjacent (carry), "
                                        "and {} if scattered (overflow). So at {} per false positive, {}.",
                                        cost(kCarry + "z=1"), cost(kOverflow + "z=1"),
                                        TimeText(options.miss_ns), fmt::join(limits, ", and ")),
                            kAnswerRole});
}

}  // namespace

std::string TakeText(std::span<const TimingRow> tables, double miss_ns) {
  const std::vector<AdviceRow> ranked = ByTotal(tables, miss_ns);
  const AdviceRow& pick = ranked[0];
  std::vector<std::string> ties;
  for (const AdviceRow& row : ranked) {
    if (row.standing == Standing::kTie) ties.push_back(row.filter);
  }
  std::string text = fmt::format(
      "Take {}{}: {}, with {} per false positive, it costs {} per lookup in all", pick.filter,
      ties.empty() ? ""
                   : ", or " + Listed(ties, ties.size(), "or") + ", whose cost we cannot tell from its own",
      Place(pick), TimeText(miss_ns), FigureText(pick.total, "ns"));
  if (pick.filter == tables[0].filter) return text + '.';
  text += fmt::format(
      ", {} of {}'s",
      RatioText(CostRatio(pick, *std::ranges::find(ranked, tables[0].filter, &AdviceRow::filter))),
      tables[0].filter);
  if (!AboveOne(WithinRun(pick, tables[0])) || !(EvenAt(pick, tables[0]) > 0)) return text + '.';
  return text + fmt::format("; if a false positive costs less than about {}, take {}.",
                            TimeText(EvenAt(pick, tables[0])), tables[0].filter);
}

std::string BuyText(const TimingRow& other, const TimingRow& table) {
  const Estimate time = WithinRun(other, table);
  const std::string when =
      !(other.fpr.high < table.fpr.low) ? "is not shown to be the better buy"
      : BelowOne(time)                  ? "is the better buy whatever a false positive costs"
                                        : "is the better buy if a false positive costs more than about " +
                             TimeText(table.ns.value * ((AboveOne(time) ? time.value : time.high) - 1) /
                                      (table.fpr.value - other.fpr.value));
  return fmt::format("{} {}", other.filter, when);
}

Records TableAnswer(SeededBuilds& builds, std::span<const StudyTiming> times, const TimingOptions& options) {
  const uint64_t smallest = times.front().budget_bytes;
  const uint64_t largest = times.back().budget_bytes;
  const uint64_t observed = std::clamp<uint64_t>(largest, 1 << 20, kMostObservedBytes);
  const LinesOptions lines = {
      .seed = options.schedule.seed,
      .effort = std::min(options.schedule.trials * options.schedule.rounds / 108.0, 1.0),
      .isa = options.isas.back(),
      .pages = options.pages};
  const Counters counters;
  Records records;
  std::vector<TimingRow> small;
  std::vector<TimingRow> large;
  for (const char* name : kCompared) {
    builds.Rates(name);
    const LayoutRow counted = builds.Row("", name);
    const LinesRow seen = SurveyLines({ParseFilter(name), {observed / 2, observed}, {lines.isa}},
                                      KeySource({.seed = lines.seed}), counters, lines)
                              .front();
    for (const auto& [rows, bytes] : {std::pair(&small, smallest), {&large, largest}}) {
      rows->push_back(*std::ranges::find_if(times, [&, size = bytes](const TimingRow& row) {
        return row.filter == name && row.budget_bytes == size && row.isa == times.back().isa;
      }));
      rows->back().fpr = counted.fpr;
    }
    records.insert(records.end(),
                   {seen, TableSummary{kTopic, "summary", name, times.back().isa, counted.table_bits.value,
                                       counted.fpr, seen.lines_model, seen.lines_traced.value,
                                       seen.lines_confirmed, seen.lines_added, seen.observed_by, smallest,
                                       small.back().over_baseline, largest, large.back().over_baseline}});
  }
  const std::span tables = std::span(large).first(large.size() - 2);
  const size_t pick =
      std::ranges::find(tables, ByTotal(tables, options.miss_ns)[0].filter, &TimingRow::filter) -
      tables.begin();
  std::vector<std::string> buys;
  for (const TimingRow& other : std::span(large).last(2)) buys.push_back(BuyText(other, large[pick]));
  const auto of_smallest = std::ranges::count(times, smallest, &TimingRow::budget_bytes);
  records.insert(records.end(), {Finding{kTopic, TakeText(tables, options.miss_ns), kAnswerRole},
                                 Finding{kTopic,
                                         fmt::format("Against {} at that size, and with no table: {}.",
                                                     tables[pick].filter, fmt::join(buys, "; ")),
                                         kAnswerRole},
                                 Finding{kTopic, RankText(times.first(of_smallest)), kAnswerRole}});
  AddWalks(builds, observed, options, lines, records);
  return records;
}

}  // namespace lb::threshold
