// The growth study: what it costs a filter to outgrow its forecast. docs/growth.md has its terms.
#pragma once

#include "base/progress.h"
#include "bench/studies/growth/candidates.h"
#include "keys/source.h"
#include "measure/lines/trace.h"
#include "results/study.h"
#include "results/tables.h"

namespace lb::growth {

inline constexpr const char* kTopic = "growth";

// Judges every published claim, at the published setting. Advances `progress` by one a seed.
Records PublishedClaims(const Setting& setting, size_t seeds, Progress& progress);

// Rebuilding without a pause, for each number of copies an insert. Advances `progress` by one for each.
Records OpenQuestion(const Setting& setting, Keys keys, Keys absent, std::vector<uint64_t> copies,
                     Progress& progress);

// The essay's points of its charts.
Records PublishedPoints();
// A design at its last key.
GrownRow Grown(const char* table, const History& history);

Trace TraceOf(const Filter& filter, Isa isa, Keys queries);
// Traced lines per lookup: of both quotient blocks by load, and of both stacks by depth.
Records LinesByLoad(const Setting& setting);
Records LinesByDepth(const Setting& setting, Keys keys, Keys absent);
// The mean of the first over absent keys, for a line block with these remainders at three-quarters load.
Estimate LinesAtFullLoad(const Setting& setting, uint32_t remainder_bits);

// The timed parts. Pin the thread first. Each advances `progress` by its work.
inline constexpr double kCostsWork = 30;
inline constexpr double kTargetsWork = 80;

// Each design's charts, lookups, memory, inserts and lines, and which to pick.
Records DesignCosts(const Setting& setting, const Question& question, Keys keys, const KeySource& source,
                    Progress& progress);

// The targets for `quotient` and its growth, whose sizes all scale with `most_keys`.
inline constexpr uint64_t kTargetKeys = 10 * kPublishedKeys;
Records Targets(const Setting& setting, uint64_t most_keys, Progress& progress);

}  // namespace lb::growth
