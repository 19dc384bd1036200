// The performance-monitoring unit of one CPU, and the encoding of events for it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "measure/counters/events.h"
#include "measure/counters/perf.h"

namespace lb {

struct Pmu {
  CpuModel cpu;
  uint32_t hybrid_type = 0;  // on a hybrid CPU, attr.type for this kind of core
  bool efficiency_core = false;

  // Null if only the generic events are known for this core.
  const EventSet* Set() const { return EventSetOf(cpu, efficiency_core); }

  EventCode Generic(uint64_t perf_hw_id) const;
  // By libpfm4 where it knows the CPU and the event, and else by the raw code.
  EventCode Encode(const Event& event) const;
  // Any name that libpfm4 knows. Throws BadInput.
  EventCode EncodeName(const std::string& name) const;
};

// Reads `root`/sys. The root is empty but in tests.
Pmu PmuOf(int cpu, const std::string& root = "");

// The first of `cpus` that is no efficiency core, or else the first.
int FirstPerformanceCore(std::span<const int> cpus, const std::string& root = "");

// libpfm4's own answer, for user mode. Without one, `why` gets the cause.
std::optional<EventCode> LibpfmEncoding(const std::string& name, std::string* why = nullptr);

}  // namespace lb
