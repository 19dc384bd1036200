// Moved values are so few that a stream of lookups for them alone would stay in cache, as they never do
// among real lookups. So every timing here starts with the lines of its lookups evicted.
#include <fmt/format.h>

#include <algorithm>

#include "bench/harness/candidates.h"
#include "bench/harness/checks.h"
#include "bench/studies/prefetch/prefetch.h"
#include "filters/tune.h"
#include "keys/generated.h"

namespace lb {
namespace {

constexpr size_t kSortedQueries = size_t{1} << 21;
constexpr size_t kMostOfAClass = size_t{1} << 16;
constexpr size_t kRareInPass = 128;  // few enough that they seldom share a line of a small overflow
constexpr size_t kAnyInPass = 2048;
constexpr std::array<Prefetch, 8> kTriedPrefetches = {{{Prefetch::kOff, 16},
                                                       {Prefetch::kL1, 16},
                                                       {Prefetch::kL1, 32},
                                                       {Prefetch::kL1, 64},
                                                       {Prefetch::kL1, 128},
                                                       {Prefetch::kL2, 64},
                                                       {Prefetch::kNonTemporal, 32},
                                                       {Prefetch::kL1, 32, true}}};

// Times `count` of the keys, the next ones at each repetition.
Workload ColdLookups(const NamedFilter& named, Isa isa, Keys keys, size_t count, Mode mode,
                     Prefetch prefetch) {
  struct State {
    LookupSet set;
    LookupLoop loop;
    std::vector<uint8_t> answers;
    size_t first = 0;
  };
  const Filter& filter = *named.filter;
  const LookupKernel kernel = filter.Kernels(isa).front();
  const auto state = std::make_shared<State>(
      State{LookupSetOf(filter, kernel, keys, prefetch),
            {{{filter.View(), kernel.batch, kernel.OneFor(keys.form)}}, keys, mode, count, prefetch},
            std::vector<uint8_t>(count)});
  const auto pass = [=] { state->loop.Run(state->first, count, state->answers.data()); };
  const auto prepare = [=] {
    pass();  // warms the code, on other keys than those timed
    state->first = state->first + 2 * count <= keys.size() ? state->first + count : 0;
    LineLog log;
    log.Record(state->set, state->first, count);
    std::vector<Line> lines;
    for (size_t i = 0; i < count; ++i) std::ranges::copy(log.Of(i), std::back_inserter(lines));
    EvictAround(std::move(lines), LinesOf(state->set.regions));
  };
  const auto check = [=, &named] {
    if (state->loop.Answers() == Answers(*named.filter, isa, keys)) return;
    throw Failure(named.label + ": the timed lookup changes its answers");
  };
  return {.row = {.filter = named.label,
                  .isa = std::string(IsaName(kernel.isa)),
                  .mode = std::string(ModeName(mode)),
                  .kernel = kernel.name,
                  .prefetch = PrefetchName(prefetch)},
          .ops = static_cast<double>(count),
          .prepare = prepare,
          .pass = pass,
          .check = check,
          .once = true,
          .prefetch = mode == Mode::kBatch ? prefetch.into : Prefetch::kOff,
          .memory = MemoryOf({&filter})};
}

// A filter's queries, by LookupClass.
struct SortedQueries {
  const NamedFilter* named;
  std::array<std::vector<uint64_t>, 2> keys;
  std::array<double, 2> lines;  // a lookup
  std::array<double, 2> share;
};

SortedQueries SortByClass(const NamedFilter& named, Isa isa, Keys queries) {
  const Trace trace = TraceLines(LookupSetOf(*named.filter, named.filter->Kernels(isa).front(), queries));
  const double moved = trace.WalkerShare();
  const double moved_lines = trace.shortest * moved + trace.walk.value;
  SortedQueries sorted = {
      &named, {}, {(trace.mean.value - moved_lines) / (1 - moved), moved_lines / moved}, {1 - moved, moved}};
  for (const LookupClass kind : {kPlainLookups, kWalkers}) {
    const std::span<const size_t> lookups = trace.classes[kind];
    sorted.keys[kind] = ChosenQueries(queries, lookups.first(std::min(lookups.size(), kMostOfAClass)));
  }
  return sorted;
}

std::string TimesAsLong(const Measurement& a, const Measurement& b) {
  const Estimate ratio = TimeRatio(a, b);
  const bool clear = AboveOne(ratio) || BelowOne(ratio);
  return IntervalText(ratio, 2) + (clear ? " times as long" : " times as long, which is too close to call,");
}

// `twin` is the first of all filters again, which need not be among these.
void AddMovedLookups(Records& records, std::span<const SortedQueries> filters, const SortedQueries& first,
                     const NamedFilter& twin, const PrefetchPlan& plan, const Counters& counters) {
  const Isa isa = plan.lines.isa;
  const auto work = [&](const NamedFilter& named, const std::vector<uint64_t>& keys, Mode mode) {
    return ColdLookups(named, isa, {keys}, kRareInPass, mode, kWitnessPrefetch);
  };
  std::vector<TracedSet> sets;  // common, then moved, of each filter
  CandidateSet timed;           // latency, then batch, of each set
  for (const SortedQueries& each : filters) {
    const Filter& filter = *each.named->filter;
    for (const std::vector<uint64_t>& keys : each.keys) {
      sets.emplace_back(LookupSetOf(filter, filter.Kernels(isa).front(), {keys}));
      for (const Mode mode : {Mode::kLatency, Mode::kBatch})
        timed.candidates.emplace_back(work(*each.named, keys, mode));
    }
  }
  timed.twin_of = timed.candidates.size();
  timed.candidates.emplace_back(work(*first.named, first.keys[kPlainLookups], Mode::kBatch));
  timed.twin = work(twin, first.keys[kPlainLookups], Mode::kBatch);
  const Measurements times = Time(timed, counters, plan.schedule);
  const auto ways = ObserveAtEachCache(sets, counters, plan.lines);

  for (size_t i = 0; i < sets.size(); ++i) {
    const SortedQueries& each = filters[i / 2];
    const char* const lookups = i % 2 == kWalkers ? "moved" : "common";
    for (const std::vector<Observation>& way : ways) {
      StudyLines row = ObservedLines(each.named->label, isa, way[i], "moved lines");
      std::tie(row.setting, row.share, row.lines_traced) =
          std::tuple(lookups, each.share[i % 2], Estimate{each.lines[i % 2]});
      records.push_back(row);
    }
    for (const size_t mode : {0, 1})
      records.push_back(StudyTiming{times[2 * i + mode], kPrefetchTopic, "moved times", lookups});
  }
  for (size_t other = 1; other < filters.size(); ++other) {
    const SortedQueries& a = filters[0];
    const SortedQueries& b = filters[other];
    records.push_back(Finding{
        kPrefetchTopic, fmt::format("A cold lookup whose threshold moved reads {:.2f} lines in {} and "
                                    "{:.2f} in {}. In the first it takes {} on its "
                                    "own, and {} in a batch of them.",
                                    a.lines[kWalkers], a.named->label, b.lines[kWalkers], b.named->label,
                                    TimesAsLong(times[2], times[4 * other + 2]),
                                    TimesAsLong(times[3], times[4 * other + 3]))});
  }
}

}  // namespace

std::vector<NamedFilter> BuildWithTwin(std::span<const FilterSpec> specs, Scale scale,
                                       const LinesOptions& options) {
  const std::vector<uint64_t> keys = PresentKeys(options.seed, scale.keys);
  const std::vector<uint64_t> absent = AbsentKeys(options.seed, kMostOfAClass);
  Allocator allocator(options.pages);
  std::vector<NamedFilter> filters;
  for (size_t i = 0; i <= specs.size(); ++i) {
    const FilterSpec& spec = specs[i % specs.size()];
    const Filter& filter =
        *filters.emplace_back(NamedFilter{spec.label, spec.Build({{keys}, scale.bytes, allocator})}).filter;
    if (filter.Kernels(options.isa).front().traced == nullptr) {
      throw BadInput(fmt::format("{} has no trace, which prefetch needs", spec.label));
    }
    CheckAnswers(spec.label, filter, {&options.isa, 1}, spec.design->tests_keys ? Keys{keys} : Keys(),
                 {absent});
  }
  return filters;
}

Records MeasureKernelPrefetches(const PrefetchPlan& plan, std::span<const NamedFilter> filters,
                                const Counters& counters) {
  const std::vector<uint64_t> queries = AbsentKeys(plan.lines.seed, kSortedQueries / 8);
  const auto work = [&](const NamedFilter& named, Prefetch prefetch) {
    return ColdLookups(named, plan.lines.isa, {queries}, kAnyInPass, Mode::kBatch, prefetch);
  };
  CandidateSet set = {.twin = work(filters.back(), kTriedPrefetches.front())};
  for (const NamedFilter& named : filters.first(filters.size() - 1)) {
    for (const Prefetch prefetch : kTriedPrefetches) set.candidates.emplace_back(work(named, prefetch));
  }
  Records records;
  for (const Measurement& time : Time(set, counters, plan.schedule))
    records.push_back(StudyTiming{time, kPrefetchTopic, "kernels"});
  return records;
}

Records MeasureMovedLookups(const PrefetchPlan& plan, std::span<const NamedFilter> filters,
                            const Counters& counters) {
  const std::vector<uint64_t> queries = AbsentKeys(plan.lines.seed, kSortedQueries);
  const NamedFilter& twin = filters.back();
  filters = filters.first(filters.size() - 1);
  Records records;
  std::vector<SortedQueries> sorted;
  for (const NamedFilter& named : filters) sorted.push_back(SortByClass(named, plan.lines.isa, {queries}));
  const SortedQueries first = sorted.front();
  std::erase_if(sorted, [&](const SortedQueries& each) {
    if (each.keys[kWalkers].size() >= kRareInPass) return false;
    records.push_back(
        Finding{kPrefetchTopic,
                fmt::format("{}: {} of {} lookups read more than its usual {:.0f} lines, too few to time.",
                            each.named->label, each.keys[kWalkers].size(), queries.size(),
                            each.lines[kPlainLookups])});
    return true;
  });
  if (!sorted.empty()) AddMovedLookups(records, sorted, first, twin, plan, counters);
  return records;
}

}  // namespace lb
