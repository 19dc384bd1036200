// Builds, for the workloads that charge them.
#pragma once

#include "bench/harness/work.h"

namespace lb {

// Every filter's build, on each of the plan's numbers of threads; a design that cannot use them gets a
// warning.
std::vector<WorkCase> BuildCases(const JobInputs& inputs);

}  // namespace lb
