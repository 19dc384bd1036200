// What the layouts and the builders cost in time.
#include "bench/harness/candidates.h"
#include "bench/studies/threshold/study.h"
#include "filters/registry.h"
#include "filters/threshold/threshold_filter.h"
#include "keys/generated.h"
#include "measure/caches.h"

namespace lb::threshold {
namespace {

// Another table in front of a filter's blocks. One build then serves all layouts, and nothing but the table
// differs.
class Retabled final : public Filter {
 public:
  Retabled(const ThresholdFilter& filter, const Thresholds& thresholds, const ClosedBits& closed,
           const std::string& layout, Allocator& allocator)
      : filter_(filter),
        table_(PlanTable(TableOptionsOf(ParseFilter(layout)), closed), allocator),
        view_{static_cast<const ThresholdView*>(filter.View())->blocks, table_.View()} {
    table_.Fill(thresholds, closed);
  }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return ThresholdKernels(isa, view_); }
  std::vector<Region> Regions() const override {
    std::vector<Region> regions = table_.Regions();
    regions.push_back(filter_.Regions().front());
    return regions;
  }
  std::optional<bool> Reference(uint64_t hash) const override { return filter_.Reference(hash); }
  std::optional<double> TableBitsPerBlock() const override { return table_.Plan().BitsPerBlock(); }

 private:
  const ThresholdFilter& filter_;
  ThresholdTable table_;
  ThresholdView view_;
};

// They are timed on the best instruction set alone.
constexpr std::array kFurtherLayouts = {"threshold-overflow:z=2", "threshold-grouped",
                                        "threshold-reserve:z=0",  "threshold-reserve",
                                        "threshold-carry:z=0.5",  "threshold-capped:z=0"};

}  // namespace

std::vector<StudyTiming> TimeTables(uint64_t bytes, const TimingOptions& options) {
  const uint64_t seed = options.schedule.seed;
  Allocator allocator(options.pages);
  std::map<std::string, std::unique_ptr<Filter>> built;
  {
    const std::vector<uint64_t> keys = PresentKeys(seed, bytes / 2);
    for (const char* name : {kCompared[0], kCompared[6], kCompared[7]})
      built[name] = ParseFilter(name).Build({{keys}, bytes, allocator});
  }
  // The plain table's thresholds, since every table can hold those.
  const auto& plain = static_cast<const ThresholdFilter&>(*built[kCompared[0]]);
  Thresholds thresholds(plain.GetTable().Plan().blocks);
  for (uint64_t block = 0; block < thresholds.size(); ++block)
    thresholds[block] = plain.GetTable().Threshold(block);
  const ClosedBits closed(thresholds, kSplitLevels);
  const std::vector<uint64_t> held = PresentKeys(seed, kSmall);
  std::vector<BuiltFilter> filters;
  const auto add = [&](const char* name, std::span<const Isa> isas) {
    if (!built.contains(name))
      built[name] = std::make_unique<Retabled>(plain, thresholds, closed, name, allocator);
    for (const Isa isa : isas) filters.push_back({name, built[name].get(), isa, {held}});
  };
  for (const char* name : kCompared) add(name, options.isas);
  for (const char* name : kFurtherLayouts) add(name, {&options.isas.back(), 1});
  const Retabled twin(plain, thresholds, closed, kCompared[0], allocator);
  const Measurements times = TimeLookups(filters, {kCompared[0], &twin, options.isas[0], {held}},
                                         {AbsentKeys(seed, kTimedQueries)}, Counters(), options.schedule);

  const std::vector<TimingRow> together(times.begin(), times.end());
  std::vector<StudyTiming> rows;
  for (size_t i = 0; i < times.size(); ++i) {
    const Filter& filter = *filters[i].filter;
    StudyTiming& row = rows.emplace_back(
        StudyTiming{times[i], kTopic, "times", "", filter.TableBitsPerBlock().value_or(NAN)});
    std::tie(row.budget_bytes, row.level, row.lines_model) =
        std::tuple(bytes, LevelOf(bytes), filter.ModelLines().value_or(NAN));
    std::tie(row.over_baseline, row.baseline) =
        std::pair(TimeRatio(row, *BaselineOf(row, together, kCompared[0])), kCompared[0]);
    if (i != 0 && times[i - 1].filter == row.filter)
      std::tie(row.speedup, row.speedup_over) = std::pair(TimeRatio(times[i - 1], row), times[i - 1].isa);
  }
  return rows;
}

Records BuilderTimes(SeededBuilds& builds, const TimingOptions& options) {
  const std::vector<uint64_t> keys = PresentKeys(options.schedule.seed, builds.MostKeys());
  const auto build = [&](const std::string& filter) {
    return BuildWorkload({ParseFilter(filter), {keys}, 2 * keys.size(), options.isas.back(), options.pages});
  };
  const std::vector<std::string> filters = {kCarry + "z=1",
                                            kCarry + "builder=balanced,block=64",
                                            kCarry + "builder=rate,block=64",
                                            "threshold-inline",
                                            "threshold-solved",
                                            "blocked:block=64"};
  CandidateSet set = {.twin = build(filters.front())};
  for (const std::string& filter : filters) set.candidates.emplace_back(build(filter));
  const Measurements times = Time(set, Counters(), {options.schedule.trials, 1});
  Records records;
  for (size_t i = 0; i < filters.size(); ++i) {
    StudyTiming row = {times[i], kTopic, "builders"};
    std::tie(row.filter, row.keys, row.fpr) =
        std::tuple(filters[i], keys.size(), MeanOfRounds(builds.Rates(filters[i])));
    records.push_back(row);
  }
  return records;
}

}  // namespace lb::threshold
