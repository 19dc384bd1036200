// Lookups of keys: spread evenly, skewed, or over many small filters.
#include <algorithm>
#include <deque>

#include "bench/harness/byte_keys.h"
#include "bench/survey/machine.h"
#include "bench/workloads/queries.h"
#include "measure/caches.h"

namespace lb {
namespace {

struct LookupShape {
  double zipf = 0;
  size_t part_bytes = 0;  // of each of many filters
  size_t batch = 4096;
};

std::vector<Part> EqualParts(Keys keys, uint64_t bytes, size_t count) {
  if (count == 1) return {{keys, bytes}};
  const auto first_key = [&](size_t part) -> size_t {
    return static_cast<__uint128_t>(keys.size()) * part / count;
  };
  std::vector<Part> parts;
  for (size_t i = 0; i < count; ++i) {
    parts.push_back(
        {keys.Slice(first_key(i), first_key(i + 1) - first_key(i)), bytes / count / kLineBytes * kLineBytes});
  }
  return parts;
}

void AddExpectedMisses(const Filter& filter, TimingRow& row) {
  const std::vector<Region> regions = filter.Regions();
  std::vector<double> lines;
  for (const Region& region : regions) {
    if (!region.lines) return;
    lines.push_back(*region.lines);
  }
  const auto misses = [&](uint64_t cache) {
    return cache != 0 ? ExpectedMisses(regions, lines, cache) : NAN;
  };
  const auto [l1, l2, l3] = CacheBytes();
  row.l1_expected = misses(l1);
  row.l2_expected = misses(l2);
  row.l3_expected = misses(l3);
}

void AddScaling(Measurements& together, const Measurements& alone) {
  for (Measurement& row : together) {
    for (const Measurement& one : alone) {
      if (one.filter == row.filter && one.isa == row.isa) row.scaling = TimeRatio(one, row);
    }
  }
}

// What the cases of one job share.
struct Lookups {
  const JobInputs& inputs;
  LookupShape shape;
  std::deque<ThreadGroup> groups;
  std::map<std::tuple<double, size_t, size_t, bool>, Queries>
      queries;  // by hit rate, filters, keys for each in turn, and form
  std::map<std::pair<const Queries*, std::string>, Queries> hashed;  // by the hash's name too
  std::map<const BuiltDesign*, TimingRow> rows;

  size_t Count(const FilterSpec& spec) const {
    const uint64_t bytes = inputs.Budget(spec);
    return shape.part_bytes == 0 ? 1
                                 : std::min({std::max<size_t>(bytes / shape.part_bytes, 4), inputs.scale.keys,
                                             bytes / kLineBytes});
  }

  std::vector<Part> Parts(const FilterSpec& spec) const {
    return EqualParts(inputs.Stored(inputs.AsBytes(spec)), inputs.Budget(spec), Count(spec));
  }

  Queries& QueriesFor(const FilterSpec& spec, double hit_rate, const Calls& calls) {
    const size_t run = shape.part_bytes == 0 ? 1 : calls.batch;
    const std::tuple key(hit_rate, Count(spec), run, inputs.AsBytes(spec));
    if (queries.contains(key)) return queries.at(key);
    const KeyList list =
        MakeQueries(inputs.source, Parts(spec), QueryCount(inputs.scale.bytes), hit_rate, shape.zipf, run);
    Queries& made = queries.try_emplace(key, list).first->second;
    if (inputs.source.Narrow()) made.Narrow();
    return made;
  }

  Variants Tuned(double hit_rate, const Calls& calls, bool kernel_alone, const BuiltDesign& design, Isa isa) {
    const auto [known, fresh] = rows.try_emplace(&design, design.row);
    TimingRow& row = known->second;
    if (fresh && shape.zipf == 0 && shape.part_bytes == 0) AddExpectedMisses(*design.parts.front(), row);
    row.hit_rate = hit_rate;
    Queries* asked = &QueriesFor(*design.spec, hit_rate, calls);
    if (const std::pair key(asked, row.hash); kernel_alone) {
      if (!hashed.contains(key)) hashed.try_emplace(key, HashedAsDesign(design.spec->design, asked->All()));
      asked = &hashed.at(key);
    }
    return TunedLookups(row, design.Filters(), isa, *asked, calls);
  }
};

// A few styles of call share their rounds, on every count of threads. Scaling is against one thread, so that
// always runs, though it may get no row.
std::vector<Work> LookupWork(const JobInputs& inputs, const LookupShape& shape) {
  constexpr size_t kStylesTogether = 4;
  const auto lookups = std::make_shared<Lookups>(Lookups{inputs, shape});
  std::vector<uint64_t> counts = inputs.plan.threads;
  const bool one_wanted = std::erase(counts, 1) != 0;
  counts.insert(counts.begin(), 1);
  for (const uint64_t threads : counts) {
    std::vector<int> cpus = CpusFrom(CurrentCpu());
    cpus.resize(threads);
    lookups->groups.emplace_back(cpus);
  }
  Work work = {.divide = std::bind_front(&Lookups::Parts, lookups)};
  for (const double hit_rate : inputs.HitRates()) {
    for (size_t style = 0; Calls calls : inputs.CallStyles(shape.batch)) {
      if (style++ % kStylesTogether == 0) work.cases.emplace_back();
      for (ThreadGroup& group : lookups->groups) {
        calls.threads = &group;
        const auto dry_run = [=] {
          return Variants{
              DryLookups(lookups->QueriesFor(lookups->inputs.plan.filters.front(), hit_rate, calls), calls)};
        };
        work.cases.back().scenarios.push_back(
            {std::bind_front(&Lookups::Tuned, lookups, hit_rate, calls, false),
             {},
             {"", dry_run},
             std::bind_front(&Lookups::Tuned, lookups, hit_rate, calls, true)});
      }
    }
  }
  work.conclude = [groups = counts.size(), one_wanted](std::vector<Measurements>& sets) {
    for (size_t alone = 0; alone < sets.size(); alone += groups) {
      for (size_t more = 1; more < groups; ++more) AddScaling(sets[alone + more], sets[alone]);
      if (!one_wanted) sets[alone].clear();
    }
    return Records();
  };
  return {work};
}

constexpr int kLookupFlags = WorkloadKind::kModes | WorkloadKind::kBatches | WorkloadKind::kHitRates |
                             WorkloadKind::kThreads | WorkloadKind::kKernel | WorkloadKind::kPrefetch;

}  // namespace

WorkloadKind UniformWorkload() {
  return {.op = "lookup",
          .name = "uniform",
          .summary = "every key is as likely as any other; or the query file",
          .uses = kLookupFlags | WorkloadKind::kQueryFile,
          .prepare = [](const JobInputs& inputs) { return LookupWork(inputs, {}); }};
}

WorkloadKind SkewedWorkload() {
  return {.op = "lookup",
          .name = "skewed",
          .summary = "a few keys are asked for far more often than the rest",
          .parameters = {{"zipf", "1", "the exponent of Zipf's law", {}, 0, 4, false}},
          .uses = kLookupFlags,
          .prepare = [](const JobInputs& inputs) {
            return LookupWork(inputs, {.zipf = inputs.job->Number("zipf")});
          }};
}

WorkloadKind ManyWorkload() {
  const auto prepare = [](const JobInputs& inputs) {
    const Job& job = *inputs.job;
    return LookupWork(inputs, {.part_bytes = static_cast<size_t>(job.Number("size")),
                               .batch = static_cast<size_t>(job.Number("run"))});
  };
  return {.op = "lookup",
          .name = "many",
          .summary = "the size is divided among small filters, at least four, and each call goes to the next",
          .parameters = {{"size", "64KiB", "bytes a filter", {}, kLineBytes, 1 << 30},
                         {"run", "32", "keys per call, unless --batch says", {}, 1, 1 << 20}},
          .uses = kLookupFlags,
          .prepare = prepare};
}

}  // namespace lb
