// What this machine is.
#pragma once

#include "measure/caches.h"
#include "measure/cpus.h"
#include "measure/system_memory.h"
#include "results/machine.h"

namespace lb {

// The hardware and the system, as seen from the CPU that this thread is on.
Machine DescribeMachine();

}  // namespace lb
