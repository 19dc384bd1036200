// All that it takes to mend an event set from one user's file.
#pragma once

#include "measure/counters/counters.h"
#include "results/record.h"

namespace lb {

// One CalibrationRow for each column that this CPU has events for.
Records CalibrationRows(const Counters& counters);

// Tables of each event's encoding, of why each column was rejected, and of every window that was opened to
// form groups or to calibrate, as the kernel gave it.
Records CounterEvidence(const Counters& counters);

}  // namespace lb
