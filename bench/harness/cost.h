// How long a plan takes, and the trials that its cases can afford.
#pragma once

#include "bench/harness/harness.h"
#include "bench/harness/plan.h"

namespace lb {

// `builds` if every repetition builds a filter.
Schedule ScheduleOf(const PlanStep& step, bool builds);

// These are roughly nanoseconds, for a Progress.
double BuildCost(const FilterSpec& spec, Scale scale);
double TimingCost(const PlanStep& step);
double PlanCost(const Plan& plan);

}  // namespace lb
