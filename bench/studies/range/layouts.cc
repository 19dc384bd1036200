// Keys and queries that the essay did not try, and Grafite beside the prefix layouts.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/sort.h"
#include "bench/studies/range/study.h"
#include "keys/generated.h"
#include "keys/ranges.h"

namespace lb {
namespace {

// A full store and its queries, with a fit for each of kRangeLayouts.
struct RangeScenario {
  std::string name;
  std::vector<StoreFit> fits;
};

void AddDividedBudget(RangeScenario& scenario, Records& records) {
  for (const RangeLayout layout : {RangeLayout::kClassic, RangeLayout::kCacheLine}) {
    StoreFit& fit = scenario.fits[static_cast<size_t>(layout)];
    for (SplitRow row : {RowOf("workloads", "even", fit.Even(kPublishedBudget)),
                         RowOf("workloads", "divided", fit.Fitted(kPublishedBudget))}) {
      std::tie(row.workload, row.budget) = std::pair(scenario.name, kPublishedBudget);
      records.push_back(row);
    }
  }
}

// Returns where each design wins.
std::string AddRates(RangeScenario& scenario, Records& records) {
  std::map<std::string, std::vector<double>> wins;
  for (const double bits : {2, 4, 6, 8, 12, 16}) {
    std::vector<Split> by_layout;
    for (StoreFit& fit : scenario.fits) {
      by_layout.push_back({{fit.At(fit.Count() - 1, bits)}});
      RangeLevelRow row = RowOf("rates", by_layout.back().levels[0]);
      std::tie(row.workload, row.fpr) = std::pair(scenario.name, fit.RateAt(fit.Count() - 1, bits));
      records.push_back(row);
    }
    const auto beats = [&](size_t a, size_t b) { return scenario.fits[0].Beats(by_layout[a], by_layout[b]); };
    const char* const winner = beats(0, 2) || beats(1, 2)   ? "prefixes"
                               : beats(2, 0) && beats(2, 1) ? "Grafite"
                                                            : "neither";
    wins[winner].push_back(bits);
  }
  std::vector<std::string> parts;
  parts.reserve(wins.size());
  for (const auto& [winner, bits] : wins)
    parts.push_back(fmt::format("{} at {}", winner, fmt::join(bits, ", ")));
  return fmt::format("{}: {}.", scenario.name, fmt::join(parts, "; "));
}

}  // namespace

Records LayoutRecords(const RangeExperiment& experiment) {
  const uint64_t seed = experiment.Seed();
  const size_t count = experiment.KeyCount();
  const auto scenario = [&](const char* name, std::span<const uint64_t> keys,
                            const std::vector<Range>& queries) {
    RangeScenario made = {name};
    const std::shared_ptr<const LevelledStore> store = experiment.Filled(keys);
    for (const RangeLayout layout : kRangeLayouts) made.fits.emplace_back(store, Halves(queries), layout);
    return made;
  };
  const auto mixed = [&](const char* name, const std::vector<uint64_t>& keys, bool half_points) {
    return scenario(name, keys,
                    MixedRanges(keys, kPublishedSpace, count, experiment.QueryCount(), seed, half_points));
  };
  const auto short_ranges = [&](const char* name, const std::vector<uint64_t>& keys, RangePlace place) {
    return scenario(name, keys,
                    GenerateRanges(SortedDistinct(keys), {.place = place}, experiment.QueryCount(), seed));
  };
  const std::vector<uint64_t> clustered = ClusteredKeys(seed, count, Arrival::kShuffled);
  const std::vector<uint64_t> sparse = PresentKeys(seed, count);

  Records records;
  std::vector<std::string> wins;
  const auto add = [&](RangeScenario made, bool divided, bool rates) {
    if (divided) AddDividedBudget(made, records);
    if (rates) wins.push_back(AddRates(made, records));
  };
  // The first shows what the derived prefix lengths, which the others need, change by themselves.
  add(mixed("as published", clustered, false), true, true);
  add(mixed("uniform keys", UniformKeys(seed, count), false), true, false);
  add(mixed("half points", clustered, true), true, false);
  add(short_ranges("uniform ranges", clustered, RangePlace::kUniform), false, true);
  add(short_ranges("beside keys", clustered, RangePlace::kBeside), true, true);
  add(short_ranges("64-bit keys, uniform ranges", sparse, RangePlace::kUniform), false, true);
  add(short_ranges("64-bit keys, beside keys", sparse, RangePlace::kBeside), false, true);
  records.push_back(Finding{kRangeTopic, fmt::format("At which bits per key does Grafite, or the better "
                                                     "prefix layout, surely pass fewer empty ranges? {}",
                                                     fmt::join(wins, " "))});
  return records;
}

}  // namespace lb
