// What each way of growing costs, on the user's setting and keys, and which to pick.
#include <set>

#include "bench/harness/candidates.h"
#include "bench/studies/growth/study.h"
#include "bench/survey/lines.h"

namespace lb::growth {
namespace {

// The charts leave out the last two, which are the reserve with other mechanics.
std::vector<GrowthPlan> CostedDesigns(const Setting& setting, uint64_t keys) {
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
          setting.Aged(keys),
          setting.Stack(),
          setting.Stack(StackLayers::kBlocked),
          spread,
          packed};
}

GrowthRow At(const char* table, const History& history, const Checkpoint& at) {
  const bool reads = history.End().reads != 0 || &at == &history.End();
  return {
      kTopic,     table,         history.Name(), at.keys,           1.0 * at.keys / history.Plan().forecast,
      at.counted, at.model_rate, at.bits,        at.allocated_bits, reads ? at.reads : NAN};
}

void AddCosts(const TimedGrowth& growth, const InsertTimes& singly, double read_ns, Keys absent,
              Records& records) {
  const auto& [history, lookup, insert] = growth;
  GrownRow row = Grown("costs", history);
  row.p999_ns = Median(singly.p999).value;
  row.pause_ns = Median(insert.pauses);
  row.charged_ns = insert.ns.value + read_ns * history.End().reads;
  row.charged_pause_ns = Median(insert.charged_pauses).value;
  StudyTiming lookups = {lookup, kTopic, "lookups"};
  std::tie(lookups.keys, lookups.fpr, lookups.fpr_model) = std::tie(row.keys, row.fpr, row.fpr_model);
  lookups.lines_traced = TraceOf(history.filter->Answering(), history.Plan().isa, absent).mean.value;
  StudyTiming inserts = {insert, kTopic, "inserts"};
  inserts.filter = history.Name();
  records.insert(records.end(), {lookups, inserts, row});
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

GrownRow Grown(const char* table, const History& history) {
  return {At(table, history, history.End()), history.filter->Memory().Peak(),
          history.filter->Rebuilds().size(), history.filter->NextRebuildReads()};
}

Records DesignCosts(const Setting& setting, const Question& question, Keys keys, const KeySource& source,
                    Progress& progress) {
  const KeyList queries = source.Absent(std::min(kTimedQueries, 16 * kAbsentKeys + keys.size()));
  const Keys absent = queries.View().Slice(0, kAbsentKeys);
  std::vector<History> histories;
  std::vector<InsertRun> runs;
  for (const GrowthPlan& plan : CostedDesigns(setting, keys.size()))
    runs.push_back({plan, histories.emplace_back(Grow(plan, keys, absent)).held});
  const Setting published;
  const bool as_published = setting.forecast == published.forecast && setting.rate == published.rate &&
                            setting.ceiling == published.ceiling && keys.size() == kPublishedKeys;
  Records records = as_published ? PublishedPoints() : Records();
  for (const History& history : std::span(histories).first(histories.size() - 2)) {
    for (const Checkpoint& at : history.checkpoints) records.push_back(At("history", history, at));
  }
  AddLayoutLines(setting, histories, queries.View().Slice(0, 5 * kAbsentKeys), records);
  const std::vector<InsertTimes> singly = TimeInserts(runs, {.trials = 1, .group = 1});
  progress.Advance(kCostsWork / 2);

  std::vector<TimedGrowth> growths = TimeGrowths(std::move(histories), queries.View(), question.read_ns);
  for (size_t i = 0; i < growths.size(); ++i)
    AddCosts(growths[i], singly[i], question.read_ns, absent, records);
  std::ranges::move(RankGrowths(growths, question, 0), std::back_inserter(records));
  progress.Advance(kCostsWork / 2);
  return records;
}

}  // namespace lb::growth
