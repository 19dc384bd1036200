// The measuring behind `advise`: sizes the candidates, times them, and has them ranked.
#pragma once

#include "bench/harness/plan.h"
#include "results/advice.h"

namespace lb {

// The plan has the candidates and one job of lookups. With `try_fold` they are timed under that hash too.
// Call it on a pinned thread. Throws BadInput, naming the constraint that no candidate meets, and Failure if
// one answers wrongly.
Records Advise(Plan plan, const KeySource& source, const Question& question, bool try_fold);

}  // namespace lb
