// `linebench run`, for the commands that include it.
#pragma once

#include "bench/harness/measure.h"
#include "tools/cli/output.h"

namespace lb {

// Measures into `output`, and returns the exit status. Call it on a pinned thread.
int AddTimings(const Plan& plan, const KeySource& source, const Counters& counters, Progress& progress,
               Output& output);

// All but the scales, which may need a long read of the key file.
Plan ReadPlan(const Arguments& arguments, bool with_peers = false);
// A key file is measured at its own size. Otherwise the largest size halves until the filters fit: for a
// `suite`, in the plan's limit.
std::vector<Scale> ReadRunScales(const Arguments& arguments, const Plan& plan, const KeySource& source,
                                 bool suite);

Flag WorkloadFlag();
// --op and --workload.
std::vector<Job> ReadJobs(const Arguments& arguments);
// Warns of each given flag, and each named filter, that the plan's jobs have no use for.
void WarnOfIdleFlags(const Arguments& arguments, const Plan& plan);

}  // namespace lb
