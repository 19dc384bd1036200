#include "bench/targets/library.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "bench/harness/candidates.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "linebench/filter.h"
#include "measure/system_memory.h"
#include "results/study.h"

namespace lb {
namespace {

using Public = linebench::Filter;

constexpr size_t kSmallFilter = 10 << 10;
constexpr size_t kPublicBatch = 1024;
constexpr double kMostBuildRatio = 1.2;
constexpr double kMostLookupRatio = 1.03;
constexpr double kMostInsertNs = 1000;
constexpr double kMostResidentKib = 20;
constexpr Schedule kLongPasses = {.trials = 9, .rounds = 1};

void RequireHeld(const Public& filter, std::span<const uint64_t> keys) {
  if (std::ranges::all_of(keys.first(std::min<size_t>(keys.size(), 1 << 16)),
                          [&](uint64_t key) { return filter.MayContain(key); }))
    return;
  throw Failure(fmt::format("{}: the library's filter gives a false negative", filter.Design()));
}

// As many builds a pass as the harness's, but in memory that the library must get itself.
Workload PublicBuilds(const std::string& design, std::span<const uint64_t> keys, size_t bytes, double ops) {
  const auto filters = std::make_shared<std::vector<Public>>();
  return {.ops = ops,
          .pass =
              [=] {
                while (static_cast<double>(filters->size() * keys.size()) < ops)
                  filters->push_back(Public::Build(design, keys, bytes));
              },
          .check = [=] { RequireHeld(filters->front(), keys); },
          .finish = [=] { filters->clear(); },
          .once = true};
}

Workload PublicLookups(const Public& filter, std::span<const uint64_t> held, Queries& queries, double ops) {
  const auto pass = [&filter, &queries, ops] {
    uint8_t answers[kPublicBatch];
    for (size_t asked = 0; static_cast<double>(asked) < ops; asked += kPublicBatch) {
      filter.MayContain(queries.All().values.subspan(queries.Take(kPublicBatch), kPublicBatch), answers);
    }
  };
  return {.ops = ops, .prepare = pass, .pass = pass, .check = [&filter, held] { RequireHeld(filter, held); }};
}

// The set's second candidate is the library's, and the others the harness's, of which the faster counts.
TargetRow OverHarness(const CandidateSet& set, const Counters& counters, const Schedule& schedule,
                      TargetRow row) {
  const Measurements times = Time(set, counters, schedule);
  row.isa = IsaName(BestIsa());
  row.mode = ModeName(Mode::kBatch);
  row.rival = "the harness";
  row.measure = "time";
  row.noise = times[1].noise;
  return row.Judged(
      TimeRatio(times[1], times.size() > 2 && times[2].ns.value < times[0].ns.value ? times[2] : times[0]));
}

void AddBuildRatio(Records& records, const std::string& design, size_t bytes, const Counters& counters) {
  const std::vector<uint64_t> keys = PresentKeys(1, bytes / 2);
  const std::string label = "library " + design;
  const BuildJob job = {ParseFilter(design), {keys}, bytes};
  const Workload build = BuildWorkload(job);
  records.push_back(
      OverHarness({{build, PublicBuilds(design, keys, bytes, build.ops)}, BuildWorkload(job)}, counters,
                  keys.size() > 1 << 20 ? kLongPasses : Schedule(),
                  {.filter = label, .op = "build", .budget_bytes = bytes, .bound = kMostBuildRatio}));
}

void AddLookupRatio(Records& records, const std::string& design, size_t bytes, const Counters& counters) {
  const std::vector<uint64_t> keys = PresentKeys(1, bytes / 2);
  const FilterSpec spec = ParseFilter(design);
  Allocator allocator;
  const std::array own = {spec.Build({{keys}, bytes, allocator}), spec.Build({{keys}, bytes, allocator})};
  const Public filter = Public::Build(design, keys, bytes);
  Queries queries(Keys{AbsentKeys(1, kTimedQueries)});
  const auto lookups = [&](size_t i, Isa isa) {
    return Candidate(design, [&, i, isa] {
      return TunedLookups({.filter = design}, {own[i].get()}, isa, queries, {.batch = kPublicBatch});
    });
  };
  const Candidate harness = lookups(0, BestIsa());
  CandidateSet set = {{harness, PublicLookups(filter, keys, queries, harness.variants()[0].ops)},
                      lookups(1, BestIsa())};
  if (IsSupported(Isa::kAvx512)) set.candidates.push_back(lookups(0, Isa::kAvx2));
  records.push_back(OverHarness(
      set, counters, {},
      {.filter = "library " + design, .op = "lookup", .budget_bytes = bytes, .bound = kMostLookupRatio}));
}

// A design that grows starts 16 times too small, so that its time includes the growing.
Workload SingleInserts(const Design& design, std::span<const uint64_t> keys) {
  const auto filter = std::make_shared<std::optional<Public>>();
  const auto fill = [=] {
    for (const uint64_t& key : keys) (*filter)->Insert({&key, 1});
  };
  const auto start = [=, &design](size_t expected) {
    *filter = Public::Empty(design.name, expected, 2 * expected);
  };
  size_t expected = keys.size() / 16;
  try {
    start(expected);
    fill();
    if ((*filter)->Bytes() <= 2 * expected) expected = keys.size();
  } catch (const linebench::Error&) {
    expected = keys.size();
  }
  return {.row = {.filter = design.name + (expected < keys.size() ? ", growing 16-fold" : "")},
          .ops = static_cast<double>(keys.size()),
          .prepare = [=] { start(expected); },
          .pass = fill,
          .check = [=] { RequireHeld(**filter, keys); },
          .once = true};
}

void AddInserts(Records& records, const Counters& counters) {
  const std::vector<uint64_t> keys = PresentKeys(1, 1 << 17);
  CandidateSet set;
  for (const Design& design : Designs()) {
    if (!design.takes_inserts || !design.restore) continue;
    if (set.candidates.empty()) set.twin = SingleInserts(design, keys);
    set.candidates.emplace_back(SingleInserts(design, keys));
  }
  for (const Measurement& time : Time(set, counters, kLongPasses)) {
    records.push_back(
        JudgeTarget("library", "ns per single insert: " + time.filter, time.ns, AtMost(kMostInsertNs)));
  }
}

void AddResidentMemory(Records& records) {
  constexpr size_t kFilters = 500;
  const std::vector<uint64_t> keys = PresentKeys(1, kSmallFilter / 2);
  malloc_trim(0);  // or they would fit in what earlier work has freed
  const MemoryWatch watch;
  std::vector<Public> filters;
  while (filters.size() < kFilters) filters.push_back(Public::Build("split-block", keys, kSmallFilter));
  const std::optional<uint64_t> gain = watch.PeakGain();
  records.push_back(JudgeTarget("library", "resident KiB for a 10 KiB split-block filter, among 500",
                                gain ? Exact(static_cast<double>(*gain) / 1024 / kFilters) : Estimate(),
                                AtMost(kMostResidentKib)));
}

}  // namespace

Records LibraryTargets(const Counters& counters) {
  Records records;
  AddResidentMemory(records);
  AddInserts(records, counters);
  for (const char* design : {"split-block", "sectored", "threshold-inline", "threshold-solved"}) {
    for (const size_t bytes : {kSmallFilter, size_t{512} << 10})
      AddBuildRatio(records, design, bytes, counters);
  }
  for (const Design& design : Designs()) {
    if (design.restore && !design.answers_ranges) AddLookupRatio(records, design.name, 256 << 10, counters);
  }
  for (const auto add : {AddBuildRatio, AddLookupRatio})
    add(records, "split-block", size_t{64} << 20, counters);
  return records;
}

}  // namespace lb
