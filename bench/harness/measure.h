// Carries out a plan.
#pragma once

#include "base/progress.h"
#include "bench/harness/cost.h"

namespace lb {

struct Measured {
  Records records;
  int status = 0;  // the exit status that this deserves: 1 for any wrong answer, or else 2 for bad input
};

// Holds as many of the plan's steps at once as its memory allows, and gives their cases a trial each in turn.
// Now and then, and at the end, `draft` gets all the records from the trials so far. A filter that cannot be
// built, or that answers wrongly, gets a warning and no time, and the rest go on. Call it on a pinned thread.
Measured Measure(Plan plan, const KeySource& source, const Counters& counters, Progress& progress,
                 const std::function<void(Records)>& draft = {});

// Names the filters that got no row in --mode inline, which only a built filter can tell. Throws BadInput if
// nothing was timed.
void WarnOfNotInlined(const Plan& plan, const Records& records);

}  // namespace lb
