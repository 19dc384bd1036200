// What the layouts and the builders cost in time.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.h"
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
  double Bits() const { return table_.Plan().BitsPerBlock(); }
  double Lines() const { return ModelLines().value_or(NAN); }

 private:
  const ThresholdFilter& filter_;
  Table table_;
  ThresholdView view_;
};

// The first is the others' yardstick, and the last its twin.
constexpr const char* kTimedLayouts[] = {
    "worst",       "overflow:z=0", "overflow:z=1", "overflow:z=2", "plain",      "grouped:z=1", "reserve:z=0",
    "reserve:z=1", "carry:z=0",    "carry:z=0.5",  "carry:z=1",    "capped:z=0", "worst"};
constexpr size_t kOverflowZ0 = 1;
constexpr size_t kOverflowZ1 = 2;

std::vector<std::unique_ptr<Retabled>> EveryTable(const ThresholdFilter& filter, Allocator& allocator) {
  Thresholds thresholds(filter.GetTable().Plan().blocks);
  for (uint64_t block = 0; block < thresholds.size(); ++block)
    thresholds[block] = filter.GetTable().Threshold(block);
  const ClosedBits closed(thresholds, kSplitLevels);
  std::vector<std::unique_ptr<Retabled>> tables;
  for (const std::string layout : kTimedLayouts)
    tables.push_back(
        std::make_unique<Retabled>(filter, thresholds, closed, "threshold-" + layout, allocator));
  return tables;
}

std::string WorthText(const std::string& place, const Retabled& z0, const Retabled& z1,
                      const Estimate& ratio) {
  const double bits = z1.Bits() - z0.Bits();
  return fmt::format(
      "Is {:.3f} lines a lookup worth {:.2f} bits a block? At {}, overflow takes {} times as long at z=0 as "
      "at "
      "z=1, which {} be told from the noise. The bits are {} of the filter.",
      z0.Lines() - z1.Lines(), bits, place, IntervalText(ratio, 3),
      AboveOne(ratio) || BelowOne(ratio) ? "can" : "cannot", Percent(bits / (64 + z1.Bits())));
}

std::string NoticedText(const std::string& place, std::span<const Measurement> times) {
  const auto those = [&](const auto& clearly) {
    std::vector<std::string> names;
    for (const Measurement& time : times) {
      const Estimate ratio = TimeRatio(time, times[0]);
      if (clearly(ratio)) names.push_back(fmt::format("{} ({:.2f})", time.filter, ratio.value));
    }
    return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
  };
  return fmt::format(
      "At {}, two copies of the worst-line table differ by {:.1f}%. Slower than it: {}. Faster: {}. The rest "
      "cannot be told from it.",
      place, 100 * times[0].noise, those(AboveOne), those(BelowOne));
}

}  // namespace

Records BitsAgainstTime(uint64_t bytes, const TimingOptions& options) {
  const uint64_t seed = options.schedule.seed;
  Allocator allocator(options.pages);
  // The plain table's thresholds, since every table can hold those.
  const std::unique_ptr<Filter> built =
      ParseFilter("threshold-plain").Build({{PresentKeys(seed, bytes / 2)}, bytes, allocator});
  const auto tables = EveryTable(static_cast<const ThresholdFilter&>(*built), allocator);
  const std::vector<uint64_t> held = PresentKeys(seed, kSmall);
  std::vector<BuiltFilter> filters(tables.size());
  for (size_t i = 0; i < tables.size(); ++i)
    filters[i] = {kTimedLayouts[i], tables[i].get(), options.isa, {held}};
  const Measurements times = TimeLookups(std::span(filters).first(filters.size() - 1), filters.back(),
                                         {AbsentKeys(seed, kTimedQueries)}, Counters(), options.schedule);

  const std::string place = fmt::format("{} ({})", BytesText(bytes), LevelOf(bytes));
  Records records;
  for (size_t i = 0; i < times.size(); ++i) {
    StudyTiming row = {times[i], kTopic, "times", times[0].filter, tables[i]->Bits()};
    std::tie(row.budget_bytes, row.level, row.lines_model) =
        std::tuple(bytes, LevelOf(bytes), tables[i]->Lines());
    row.over_baseline = TimeRatio(times[i], times[0]);
    records.push_back(row);
  }
  records.push_back(Finding{kTopic,
                            WorthText(place, *tables[kOverflowZ0], *tables[kOverflowZ1],
                                      TimeRatio(times[kOverflowZ0], times[kOverflowZ1])),
                            kAnswerRole});
  records.push_back(Finding{kTopic, NoticedText(place, times)});
  return records;
}

Records BuilderTimes(SeededBuilds& builds, const TimingOptions& options) {
  const std::vector<uint64_t> keys = PresentKeys(options.schedule.seed, builds.MostKeys());
  const auto build = [&](const std::string& filter) {
    return BuildWorkload({ParseFilter(filter), {keys}, 2 * keys.size(), options.isa, options.pages});
  };
  const std::vector<std::string> filters = {kCarry + "z=1", kCarry + "builder=balanced,block=64",
                                            kCarry + "builder=rate,block=64", "threshold-inline",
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
