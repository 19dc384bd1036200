// `linebench doctor`: what this machine can measure, and what will disturb it.
#pragma once

#include "measure/counters/counters.h"
#include "measure/lines/observation.h"
#include "results/machine.h"

namespace lb {

struct Symptoms {
  Machine machine;
  int cpu = 0;
  std::string root;   // above /sys and /proc; empty but in tests
  Observation probe;  // of a one-line read
  bool got_huge_pages = false;
};

// Measures them on the calling thread, which should be pinned.
Symptoms Examine(const Counters& counters);

std::vector<Record> Diagnose(const Symptoms& symptoms, const Counters& counters);

}  // namespace lb
