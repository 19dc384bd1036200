// The targets for `quotient` and its growth. Each is a ratio within one run.
#include <fmt/format.h>

#include "base/units.h"
#include "bench/harness/candidates.h"
#include "bench/studies/growth/study.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "measure/system_memory.h"

namespace lb::growth {
namespace {

void AddStackTargets(const Setting& setting, Keys keys, Keys queries, Records& records) {
  std::vector<History> grown;
  for (const GrowthPlan& plan : {setting.Reserve(), setting.Stack(), setting.Stack(StackLayers::kBlocked)})
    grown.push_back(Grow(plan, keys, {}));
  const Measurements times = TimeGrownLookups(grown, queries);
  for (const auto& [layers, stack] : {std::pair{"classic", times[1]}, {"blocked", times[2]}}) {
    records.push_back(JudgeTarget(kTopic, fmt::format("lookup speed over ten {} layers'", layers),
                                  TimeRatio(stack, times[0]), AtLeast(3), stack.noise));
  }
}

// The floor counts with its faster instruction set, which out of cache may be the scalar one.
void AddFloorTarget(const Setting& setting, uint64_t bytes, Keys queries, Records& records) {
  const std::string target = fmt::format("lookup time over floor's, {} at 3/4 load", BytesText(bytes));
  if (AvailableMemory() < 4 * bytes) {
    Warn(fmt::format("the target at {} needs {} of memory, and was left out", BytesText(bytes),
                     BytesText(4 * bytes)));
    return records.push_back(JudgeTarget(kTopic, target, {}, AtMost(2)));
  }
  Allocator allocator(setting.pages);
  const auto build = [&](const char* name) {
    return ParseFilter(name).Build({{}, bytes, allocator, setting.isa});
  };
  const auto floor = build("floor");
  const auto twin = build("floor");
  const auto filter = build("quotient:r=10");
  const auto& table = static_cast<const QuotientTable&>(*filter);
  std::vector<uint64_t> newest;
  for (const uint64_t full = table.CurrentShape().Capacity(); table.Count() < full; filter->Insert({newest}))
    newest = PresentKeys(setting.seed, std::min<uint64_t>(full - table.Count(), 1 << 14), table.Count());
  const BuiltFilter filters[] = {{"floor", floor.get(), setting.isa},
                                 {"floor", floor.get(), Isa::kScalar},
                                 {"quotient", filter.get(), setting.isa, {newest}}};
  const Measurements times = TimeLookups(filters, {"floor", twin.get(), setting.isa}, queries, Counters());
  const Measurement& faster = times[times[1].ns.value < times[0].ns.value];
  records.push_back(JudgeTarget(kTopic, target, TimeRatio(times[2], faster), AtMost(2), faster.noise));
  records.push_back(
      Finding{kTopic, fmt::format("At {} a quotient lookup takes {}, and the floor {}.", BytesText(bytes),
                                  TimeText(times[2].ns.value), TimeText(faster.ns.value))});
}

// On small pages: the first touch of a huge one is itself a pause, and in a virtual machine a long one.
void AddInsertTargets(Setting setting, Keys few, Keys many, Records& records) {
  setting.pages = Pages::k4k;
  const GrowthPlan dual_write = setting.Incremental(GrowthPolicy::kDualWrite);
  // A table whose forecast was right never grows, so only the caches can slow it.
  auto foreseen = [setting](Keys keys) mutable {
    setting.forecast = keys.size();
    return InsertRun{setting.OnRate(), keys};
  };
  const InsertRun runs[] = {
      {dual_write, few}, {dual_write, many}, foreseen(few), foreseen(many), {setting.OnRate(), many}};
  const std::vector<InsertTimes> times = TimeInserts(runs, {});
  const InsertTimes& incremental = times[1];
  const InsertTimes& at_once = times[4];
  const std::vector<double> beyond_caches =
      Quotients(Quotients(times[1].samples, times[0].samples), Quotients(times[3].samples, times[2].samples));

  const auto millions = [](Keys keys) { return fmt::format("{:g}M", keys.size() / 1e6); };
  const auto judge = [&](const std::string& target, const Estimate& ratio, double most) {
    records.push_back(JudgeTarget(kTopic, target, ratio, AtMost(most), incremental.noise));
  };
  judge(fmt::format("longest pause, incremental over at once, {} keys", millions(many)),
        PairedRatio(incremental.pauses, at_once.pauses), 0.01);
  const std::string slowing = fmt::format("insert time, {} keys over {}", millions(many), millions(few));
  judge(slowing, TimeRatio(times[1], times[0]), 1.25);
  judge(slowing + ", cache effects aside", AcrossTrials(beyond_caches, incremental), 1.25);
  records.push_back(Finding{
      kTopic,
      fmt::format("On 4 KiB pages, on the way to {} keys, the longest pause is {} with rebuilds at once and "
                  "{} with {}; "
                  "with the system's interruptions left in, {} and {}. The latter's inserts take {:.0f} ns "
                  "up to {} keys "
                  "and {:.0f} ns up to the last; those of a table that never grows, {:.0f} and {:.0f} ns.",
                  millions(many), TimeText(Median(at_once.pauses).value),
                  TimeText(Median(incremental.pauses).value), dual_write.name, TimeText(at_once.longest_seen),
                  TimeText(incremental.longest_seen), times[0].ns.value, millions(few), times[1].ns.value,
                  times[2].ns.value, times[3].ns.value)});
}

}  // namespace

Records Targets(const Setting& setting, uint64_t most_keys, Progress& progress) {
  const std::vector<uint64_t> keys = PresentKeys(setting.seed, most_keys);
  const std::vector<uint64_t> queries = AbsentKeys(setting.seed, std::min(kTimedQueries, most_keys));
  const Keys few = Keys{keys}.Slice(0, most_keys / 10);
  Setting published = setting.Published();
  published.forecast = published.forecast * most_keys / kTargetKeys;
  if (most_keys != kTargetKeys) Warn("--target-keys is below the size that the bounds were set for");
  Records records;
  for (const uint32_t r : {6, 16}) {
    records.push_back(JudgeTarget(kTopic, fmt::format("lines per lookup at 3/4 load, r={}", r),
                                  LinesAtFullLoad(published, r), AtMost(1.1)));
  }
  AddStackTargets(published, few, {queries}, records);
  AddFloorTarget(published, (512 << 20) * most_keys / kTargetKeys, {queries}, records);
  progress.Advance(kTargetsWork / 4);
  AddInsertTargets(published, few, {keys}, records);
  progress.Advance(kTargetsWork * 3 / 4);
  return records;
}

}  // namespace lb::growth
