// Where results came from, and several of them side by side.
#pragma once

#include "report/page.h"
#include "report/timings.h"
#include "results/machine.h"

namespace lb {

// One result, as a report reads it.
struct NamedRun {
  std::string name;  // its CPU, or where it was read from if the CPUs do not tell the results apart
  Machine machine;
  Timings timed;
  const Results* results;
};
std::vector<NamedRun> NamedRuns(std::span<const Results> all);

inline constexpr const char* kSuiteName = "default suite";
// "study range", from a whole command line.
std::string CommandName(const std::string& command);
// The caches, the compiler, the version and the date.
std::string MachineLine(const Machine& machine);
// The counters, the noise, and how many times are unstable; empty if nothing was measured.
std::string TrustSentence(const NamedRun& run);

// One row a field, and one column a run; then the files that they read.
std::vector<Table> MachineTables(std::span<const NamedRun> runs);

// The run's command, with an --out that does not overwrite it.
std::string RepeatCommand(const std::string& command, std::string folder = "repeat");

// Each run against the first on its kind of CPU, row by row, as `compare` judges them. `summary` gets a
// sentence for each.
Section ChangesBetweenRuns(std::span<const NamedRun> runs, Sentences& summary);

// A chart and a table for each scenario and size that runs share. Other sizes, such as each machine's
// defaults, are matched by cache level. `fastest` gets each run's leaders in the first few.
Section SideBySide(std::span<const NamedRun> runs, Table& fastest);

}  // namespace lb
