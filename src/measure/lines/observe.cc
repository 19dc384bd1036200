#include "measure/lines/observe.h"

#include <algorithm>
#include <ctime>

#include "measure/lines/counted.h"
#include "measure/lines/page_guard.h"
#include "measure/lines/probe.h"

namespace lb {
namespace {

constexpr double kMostSeconds = 2;  // of CPU time, at effort 1

using Suffices = std::function<bool(const std::vector<Observation>&)>;

// `method` says how they observe, and why not if most rounds tell nothing.
std::vector<Observation> TakeTurns(std::span<const TracedSet> sets,
                                   const std::vector<std::unique_ptr<Observer>>& observers,
                                   const Observation& method, double effort, const Suffices& suffices) {
  const auto least = static_cast<size_t>(std::clamp(64 * effort, 8.0, 32.0));
  const std::clock_t start = std::clock();
  const auto spent = [&] { return std::clock() - start > kMostSeconds * effort * CLOCKS_PER_SEC; };
  std::vector<std::vector<Reading>> readings(sets.size());
  for (size_t rounds = 1, next_look = least;; ++rounds) {
    for (size_t i = 0; i < sets.size(); ++i) {
      if (const std::optional<Reading> reading = observers[i]->Round()) readings[i].push_back(*reading);
    }
    const bool last = rounds >= least && (!suffices || spent());
    if (!last && rounds < next_look) continue;
    next_look *= 2;
    std::vector<Observation> seen;
    for (size_t i = 0; i < sets.size(); ++i) {
      if (readings[i].size() < rounds / 2) return {sets.size(), {.why_not = method.why_not}};
      Observation& each = seen.emplace_back(Summarize(readings[i], sets[i].trace));
      each.by = method.by;
      each.cache = method.cache;
    }
    if (last || suffices(seen)) return seen;
  }
}

bool HasAddresses(const TracedSet& each) {
  const auto unknown = [](const Region& region) { return region.data == nullptr && region.bytes != 0; };
  return std::ranges::any_of(each.trace.ranges, &LineRange::size) &&
         std::ranges::none_of(each.set.regions, unknown);
}

}  // namespace

TracedSet::TracedSet(const LookupSet& lookups)
    : set(lookups.traced ? lookups : WithFaultingLines(lookups)), trace(TraceLines(set)) {}

std::string_view FillColumn(const Counters& counters, const LinesOptions& options) {
  const std::string_view column = options.cache == 1 ? "l1_fills" : "l2_fills";
  return !options.probe && counters.Usable(column) ? column : "";
}

std::vector<Observation> ObserveTogether(std::span<const TracedSet> sets, const Counters& counters,
                                         const LinesOptions& options, const Suffices& suffices) {
  std::vector<std::unique_ptr<Observer>> observers;
  const std::string_view column = FillColumn(counters, options);
  const auto seen_by_column = [&](const TracedSet& each) { return counters.Sees(column, each.set.prefetch); };
  if (!column.empty() && std::ranges::all_of(sets, seen_by_column)) {
    for (const auto& [set, trace] : sets) {
      observers.push_back(MakeFillCounter(set, trace, counters, column, options.seed + observers.size()));
    }
    const Observation method = {.by = "pmu", .cache = "L" + std::to_string(options.cache)};
    std::vector<Observation> seen = TakeTurns(sets, observers, method, options.effort, suffices);
    if (!seen.front().by.empty()) return seen;
    observers.clear();
  }
  if (!std::ranges::all_of(sets, HasAddresses)) {
    return {sets.size(), {.why_not = "the probe does not know where its memory is"}};
  }
  for (const auto& [set, trace] : sets) {
    observers.push_back(MakeProbe(set, trace, {options.seed + observers.size(), options.effort}));
  }
  const Observation method = {"probe", "the probe cannot tell hits from misses with this clock", "any cache"};
  return TakeTurns(sets, observers, method, options.effort, suffices);
}

}  // namespace lb
