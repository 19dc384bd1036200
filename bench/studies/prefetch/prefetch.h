// The experiments of `linebench prefetch`. Each gives tables, and may give charts and findings.
#pragma once

#include "bench/harness/harness.h"
#include "filters/design.h"
#include "keys/source.h"
#include "measure/lines/observe.h"
#include "results/study.h"
#include "results/tables.h"

namespace lb {

inline constexpr const char* kPrefetchTopic = "prefetch";

struct PrefetchPlan {
  uint64_t cached_bytes = 0;  // of the buffer for walks in cache
  uint64_t memory_bytes = 0;  // and out of it. Its A/A twin takes as much again
  Schedule schedule;
  LinesOptions lines;
};

// The ratios of adjacent to scattered time, for walks of 1, 2, 3, ... lines, as one sentence.
std::string WalkAnswer(std::span<const Estimate> ratios);

// Time and lines fetched for adjacent and scattered walks, then software prefetch. The last record is
// the answer.
Records MeasureWalks(const PrefetchPlan& plan, const Counters& counters);

// The sets' observations in each way that there is: L1's fills and L2's, where they can be counted. Some
// prefetchers fill only L2, so without its count, or with options.probe, the last is the probe's.
std::vector<std::vector<Observation>> ObserveAtEachCache(std::span<const TracedSet> sets,
                                                         const Counters& counters, LinesOptions options);

StudyLines ObservedLines(const std::string& name, Isa isa, const Observation& observed, const char* table);

struct NamedFilter {
  std::string label;
  std::unique_ptr<Filter> filter;
};

// Builds each and checks its answers, and then the first again as the A/A twin. Throws BadInput for one that
// has no trace.
std::vector<NamedFilter> BuildWithTwin(std::span<const FilterSpec> specs, Scale scale,
                                       const LinesOptions& options);

// Software prefetch in those filters' own kernels.
Records MeasureKernelPrefetches(const PrefetchPlan& plan, std::span<const NamedFilter> filters,
                                const Counters& counters);
// Their lookups that read more lines than the shortest, beside those that do not.
Records MeasureMovedLookups(const PrefetchPlan& plan, std::span<const NamedFilter> filters,
                            const Counters& counters);

}  // namespace lb
