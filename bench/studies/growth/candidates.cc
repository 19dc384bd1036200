#include "bench/studies/growth/candidates.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "base/random.h"
#include "base/units.h"
#include "bench/advice/decision.h"
#include "bench/harness/candidates.h"

namespace lb::growth {
namespace {

// Bits, reads and rates a key are the same for a growth half as large, so a large one is tried smaller.
constexpr double kMostTriedKeys = 1 << 21;
// The incremental rebuild copies this many keys per insert, and so begins this little before the rate is
// reached.
constexpr uint64_t kAdvisedCopies = 8;
constexpr double kHeadroom = 1.15;

void CheckQuestion(const Question& asked) {
  if (!(asked.growth > 1 && asked.growth <= kMostGrowth)) {
    throw BadInput(
        fmt::format("the growth factor must be over 1 and at most {}, not {}", kMostGrowth, asked.growth));
  }
  if (asked.keys < kLeastForecast || asked.keys * asked.growth > kMostKeys) {
    throw BadInput(fmt::format("growth is advised on from a forecast of {} keys up to {} keys in the end",
                               kLeastForecast, kMostKeys));
  }
  if (!(asked.rate >= kLeastRate && asked.rate <= kMostRate))
    throw BadInput(fmt::format("--growth needs --fpr, from {} to {}: the rate to keep at every size",
                               kLeastRate, kMostRate));
}

// Rebuilds at the ceiling and when full are not among them: both let the rate pass its target.
std::vector<GrowthPlan> AdvisedDesigns(const Setting& setting, uint64_t keys,
                                       const std::vector<std::string>& only) {
  GrowthPlan reserve = setting.Reserve();
  const auto bits_for = [&](uint64_t count) {
    return std::ceil(std::log2(static_cast<double>(count) / setting.rate));
  };
  reserve.reserved_bits = static_cast<int>(bits_for(keys) - bits_for(setting.forecast));
  reserve.name = fmt::format("reserve {} bits", reserve.reserved_bits);
  Setting early = setting;
  early.rate = setting.rate / kHeadroom;
  early.ceiling = setting.rate;
  std::vector<GrowthPlan> plans = {
      reserve,          setting.Aged(keys),
      setting.OnRate(), early.Incremental(GrowthPolicy::kDualWrite, kAdvisedCopies),
      setting.Stack(),  setting.Stack(StackLayers::kBlocked)};
  std::erase_if(plans, [&](const GrowthPlan& plan) {
    const std::string layout = LayoutOf(plan);
    const auto names = [&](const std::string& name) {
      return name == layout || name == layout.substr(0, layout.find(':'));
    };
    return !only.empty() && std::ranges::none_of(only, names);
  });
  if (plans.empty())
    throw BadInput(
        "the filters that grow are quotient, quotient-aged, bloom-stack and bloom-stack:layer=blocked");
  return plans;
}

// Rates are by the model, since a sample of absent keys at each checkpoint cannot tell a small one.
AdviceRow GrowthCandidate(const TimedGrowth& timed, double rate, double hit_rate, double scale) {
  const History& history = timed.history;
  const Checkpoint worst = std::ranges::max(history.checkpoints, {}, &Checkpoint::model_rate);
  AdviceRow row = {timed.lookup};
  row.filter = LayoutOf(history.Plan());
  row.policy = history.Name();
  row.standing = worst.model_rate <= rate ? Standing::kUnranked : Standing::kMisses;
  row.allowed_bits = row.bits_per_key = history.Mean(&Checkpoint::allocated_bits);
  row.bytes = std::llround(scale * history.filter->Memory().Peak());
  row.fpr = worst.counted;
  row.fpr_model = worst.model_rate;
  row.hit_rate = hit_rate;
  row.wasted = Exact((1 - hit_rate) * history.Mean(&Checkpoint::model_rate));
  row.build = timed.insert.ns;
  row.insert_ns = timed.insert.ns.value;
  row.reads_per_key = history.End().reads;
  if (!history.Plan().Incremental() && !history.filter->Rebuilds().empty())
    row.pause_reads = std::llround(scale * history.filter->Rebuilds().back().began);
  row.timed_keys = history.End().keys;
  return row;
}

}  // namespace

std::vector<TimedGrowth> TimeGrowths(std::vector<History> histories, Keys queries, double read_ns) {
  std::vector<InsertRun> runs(histories.size());
  for (size_t i = 0; i < runs.size(); ++i) runs[i] = {histories[i].Plan(), histories[i].held};
  const Measurements lookups = TimeGrownLookups(histories, queries);
  const int trials = std::clamp<int>(2 * kPublishedKeys / runs.front().keys.size(), 3, 15);
  const std::vector<InsertTimes> inserts = TimeInserts(runs, {.trials = trials, .read_ns = read_ns});
  std::vector<TimedGrowth> timed(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) timed[i] = {std::move(histories[i]), lookups[i], inserts[i]};
  return timed;
}

Records RankGrowths(std::span<const TimedGrowth> growths, const Question& question, double hit_rate,
                    double scale) {
  std::vector<AdviceRow> rows;
  uint64_t least = UINT64_MAX;
  for (const TimedGrowth& timed : growths) {
    const AdviceRow row = GrowthCandidate(timed, question.rate, hit_rate, scale);
    least = std::min(least, row.bytes);
    if (!timed.history.stopped.empty()) {
      Warn(fmt::format("left out: {}, whose figures end where it stopped: {}", row.Name(),
                       timed.history.stopped));
    } else if (question.memory_bytes != 0 && row.bytes > question.memory_bytes) {
      Warn(fmt::format("left out: {} needs {} at its peak", row.Name(), BytesText(row.bytes)));
    } else {
      rows.push_back(row);
    }
  }
  if (rows.empty())
    throw BadInput(
        fmt::format("no design keeps that rate in that memory; the least peak is {}", BytesText(least)));
  return AdviceRecords(Ranked(std::move(rows), question), question);
}

Records AdviseGrowth(const Question& question, const KeySource& source, double hit_rate,
                     const std::vector<std::string>& only, Setting setting) {
  CheckQuestion(question);
  double scale = 1;
  while (question.keys * question.growth / scale > kMostTriedKeys) scale *= 2;
  setting.forecast = std::llround(question.keys / scale);
  setting.rate = question.rate;
  const uint64_t count =
      std::max<uint64_t>(std::ceil(question.keys * question.growth / scale), setting.forecast + 1);
  KeyList keys = source.Stored(count);
  keys.values.resize(std::min(count, keys.values.size()));
  // Those that are yet to come lie beyond the queries in the series of absent keys.
  std::ranges::copy(source.Absent(count - keys.values.size(), kTimedQueries).values,
                    std::back_inserter(keys.values));

  KeyList queries = source.Absent(kTimedQueries / 4);
  std::vector<History> histories;
  for (const GrowthPlan& plan : AdvisedDesigns(setting, count, only))
    histories.push_back(Grow(plan, keys.View(), queries.View().Slice(0, kAbsentKeys)));
  Random random(source.Seed());
  for (uint64_t& query : queries.values) {
    if (random.Fraction() < hit_rate) query = keys.values[random.Below(count)];
  }
  return RankGrowths(TimeGrowths(std::move(histories), queries.View(), question.read_ns), question, hit_rate,
                     scale);
}

}  // namespace lb::growth
