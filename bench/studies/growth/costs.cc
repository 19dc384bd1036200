// What each way of growing costs, on the user's setting and keys, and which to pick.
#include <fmt/format.h>

#include <set>

#include "bench/harness/candidates.h"
#include "bench/studies/growth/study.h"
#include "bench/survey/lines.h"

namespace lb::growth {
namespace {

// The charts leave out the last two, which are the reserve with other mechanics.
std::vector<GrowthPlan> CostedDesigns(const Setting& setting) {
  GrowthPlan spread = setting.Reserve();
  spread.name += " spread";
  spread.doubling = Doubling::kSpread;
  GrowthPlan packed = setting.Reserve();
  packed.name += " packed";
  packed.block = QuotientBlock::kPacked;
  return {setting.Reserve(),
          setting.OnRate(),
          setting.Loose(),
          setting.AtDeath(),
          setting.Incremental(GrowthPolicy::kDualWrite),
          setting.Incremental(GrowthPolicy::kCatchUp),
          setting.Stack(),
          setting.Stack(StackLayers::kBlocked),
          spread,
          packed};
}

TableRow LookupRow(const TimedGrowth& growth, Keys absent) {
  const History& history = growth.history;
  const Isa isa = history.Plan().isa;
  return TableRow{kTopic, fmt::format("Lookups at the end: absent keys, in batches, on {}", IsaName(isa))}
      .Add("design", history.Name())
      .Add("keys", history.End().keys)
      .Add("lookup_ns", growth.lookup.ns.value)
      .Add("lookup_low", growth.lookup.ns.low)
      .Add("lookup_high", growth.lookup.ns.high)
      .Add("lines_traced", TraceOf(history.filter->Answering(), isa, absent).mean.value)
      .Add("fpr", history.End().counted)
      .Add("fpr_model", history.End().model_rate)
      .AddEvidence(growth.lookup);
}

TableRow MemoryRow(const History& history) {
  return TableRow{
      kTopic, "Memory and store reads at the end. Bits are a key; the peak counts every array alive at once."}
      .Add("design", history.Name())
      .Add("model_bits", history.End().bits)
      .Add("allocated_bits", history.End().allocated_bits)
      .Add("peak_bytes", history.filter->Memory().Peak())
      .Add("rebuilds", history.filter->Rebuilds().size())
      .Add("reads_per_key", history.End().reads)
      .Add("next_rebuild_reads", history.filter->NextRebuildReads());
}

TableRow InsertRow(const TimedGrowth& growth, const InsertTimes& singly, double read_ns) {
  const InsertTimes& insert = growth.insert;
  const Estimate pause = Median(insert.pauses);
  return TableRow{kTopic,
                  fmt::format("Inserts, one a call, through the whole growth. The store is in memory; the "
                              "charged columns add {:g} ns for each read of it.",
                              read_ns)}
      .Add("design", growth.history.Name())
      .Add("insert_ns", insert.ns.value)
      .Add("insert_low", insert.ns.low)
      .Add("insert_high", insert.ns.high)
      .Add("p999_ns", Median(singly.p999).value)
      .Add("pause_ms", Estimate{pause.value / 1e6, pause.low / 1e6, pause.high / 1e6})
      .Add("charged_ns", insert.ns.value + read_ns * growth.history.End().reads)
      .Add("charged_pause_ms", Median(insert.charged_pauses).value / 1e6)
      .AddEvidence(insert);
}

// Model, trace and hardware, for the first design of each layout.
void AddLayoutLines(const Setting& setting, std::span<const History> histories, Keys absent,
                    Records& records) {
  std::set<std::string> seen;
  for (const History& history : histories) {
    const std::string layout = LayoutOf(history.Plan());
    if (!seen.insert(layout).second) continue;
    records.push_back(CheckLines({.filter = layout, .keys = history.End().keys}, history.filter->Answering(),
                                 absent, Counters(),
                                 {.seed = setting.seed, .isa = setting.isa, .pages = setting.pages}));
  }
}

}  // namespace

Records DesignCosts(const Setting& setting, const Question& question, Keys keys, const KeySource& source,
                    Progress& progress) {
  const KeyList queries = source.Absent(std::min(kTimedQueries, 16 * kAbsentKeys + keys.size()));
  const Keys absent = queries.View().Slice(0, kAbsentKeys);
  std::vector<History> histories;
  std::vector<InsertRun> runs;
  for (const GrowthPlan& plan : CostedDesigns(setting))
    runs.push_back({plan, histories.emplace_back(Grow(plan, keys, absent)).held});
  const Setting published;
  Records records = GrowthCharts(std::span(histories).first(histories.size() - 2),
                                 setting.forecast == published.forecast && setting.rate == published.rate &&
                                     setting.ceiling == published.ceiling && keys.size() == kPublishedKeys);
  AddLayoutLines(setting, histories, queries.View().Slice(0, 5 * kAbsentKeys), records);
  const std::vector<InsertTimes> singly = TimeInserts(runs, {.trials = 1, .group = 1});
  progress.Advance(kCostsWork / 2);

  std::vector<TimedGrowth> growths = TimeGrowths(std::move(histories), queries.View(), question.read_ns);
  for (size_t i = 0; i < growths.size(); ++i) {
    records.insert(records.end(), {LookupRow(growths[i], absent), MemoryRow(growths[i].history),
                                   InsertRow(growths[i], singly[i], question.read_ns)});
  }
  std::ranges::move(RankGrowths(growths, question, 0), std::back_inserter(records));
  progress.Advance(kCostsWork / 2);
  return records;
}

}  // namespace lb::growth
