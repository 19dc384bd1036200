// The verdict on a filter's lines per lookup. docs/lines.md gives the rules.
#pragma once

#include "measure/lines/observation.h"
#include "results/lines.h"

namespace lb {

// Why the trace refutes the model; empty if it does not, or if the model is NaN. `keys` are those stored.
std::string TraceFault(double model, const Trace& trace, uint64_t keys);

// Adds the observation and its control to a row that has its trace's figures, if there is a trace, and gives
// it any verdict but "wrong", which only exact checks can reach.
void JudgeObservation(LinesRow& row, const Observation& observed, const Observation& control);

}  // namespace lb
