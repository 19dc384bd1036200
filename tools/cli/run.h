// `linebench run`, for the commands that include it.
#pragma once

#include "bench/harness/measure.h"
#include "tools/cli/output.h"

namespace lb {

// Measures into `output`, and returns the exit status. Call it on a pinned thread.
int AddTimings(const Plan& plan, const KeySource& source, const Counters& counters, Progress& progress,
               Output& output);

Flag WorkloadFlag();
// --op and --workload.
std::vector<Job> ReadJobs(const Arguments& arguments);
// Warns of each given flag, and each named filter, that the plan's jobs have no use for.
void WarnOfIdleFlags(const Arguments& arguments, const Plan& plan);

}  // namespace lb
