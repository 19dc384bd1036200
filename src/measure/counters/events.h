// Which events stand for which result column, on each CPU.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/counts.h"

namespace lb {

enum class Vendor { kOther, kIntel, kAmd, kArm };

struct CpuModel {
  Vendor vendor = Vendor::kOther;
  unsigned family = 0;  // the implementer on Arm
  unsigned model = 0;   // the part number on Arm
};

struct Event {
  std::string name;  // libpfm4's; empty where it has none
  uint64_t raw = 0;  // attr.config, for when libpfm4 does not know the CPU
};

// A column is the sum of its events.
struct Metric {
  std::string_view column;
  std::vector<Event> events;
};

struct EventSet {
  std::string name;
  Vendor vendor = Vendor::kOther;
  unsigned family = 0;
  std::vector<std::pair<unsigned, unsigned>> models;  // first and last of each range
  std::vector<std::string> pmus;                      // libpfm4's names for these CPUs
  std::vector<Metric> metrics;
  uint64_t prefetcher_bits = 0;  // Intel: those of MSR 0x1a4 that switch its prefetchers off, if known
};

const std::vector<EventSet>& EventSets();

// Null for a CPU that is not listed: the kernel would accept a wrong code and count something else.
const EventSet* EventSetOf(const CpuModel& cpu, bool efficiency_core = false);

}  // namespace lb
