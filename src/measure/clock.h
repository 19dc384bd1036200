// The core's clock, without counters.
#pragma once

namespace lb {

// Times a chain of dependent additions, which take a cycle each, for some microseconds. A core that lowers
// its clock for wide vectors keeps it low for longer than that, so just after a kernel this is the kernel's
// clock.
double ClockGhz();

}  // namespace lb
