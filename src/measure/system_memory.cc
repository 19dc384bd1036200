#include "measure/system_memory.h"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/units.h"
#include "filters/memory.h"
#include "measure/control_group.h"
#include "measure/system_files.h"

namespace lb {

uint64_t AvailableMemory() {
  const uint64_t total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  uint64_t room = SystemNumber("/proc/meminfo", "MemAvailable").value_or(total / 1024) * 1024;
  room = std::min(room, GroupMemoryRoom());
  return std::min(room, SystemNumber("/proc/self/limits", "Max address space").value_or(UINT64_MAX));
}

void RequireMemory(double bytes, std::string_view what) {
  const auto available = static_cast<double>(AvailableMemory());
  if (bytes <= available) return;
  throw BadInput(fmt::format("{} needs {} of memory, and this machine has {} available", what,
                             BytesText(bytes), BytesText(available)));
}

MemoryWatch::MemoryWatch() {
  // Memory that malloc has kept would be used again unseen.
  malloc_trim(0);
  // proc(5): 5 resets this process's peak to its present size.
  if (std::ofstream("/proc/self/clear_refs") << "5" << std::flush) {
    start_kib_ = SystemNumber("/proc/self/status", "VmRSS");
  }
}

std::optional<uint64_t> MemoryWatch::PeakGain() const {
  const std::optional<uint64_t> peak_kib = SystemNumber("/proc/self/status", "VmHWM");
  if (!start_kib_ || !peak_kib) return std::nullopt;
  return (std::max(*peak_kib, *start_kib_) - *start_kib_) * 1024;
}

uint64_t PageSizeOf(const void* address, size_t bytes) {
  const auto first = reinterpret_cast<uint64_t>(address);
  uint64_t resident = 0;
  uint64_t huge = 0;
  bool inside = false;
  std::ifstream smaps("/proc/self/smaps");
  for (std::string key, rest; smaps >> key && std::getline(smaps, rest);) {
    if (!key.ends_with(':')) {
      inside = std::stoull(key, nullptr, 16) < first + bytes &&
               std::stoull(key.substr(key.find('-') + 1), nullptr, 16) > first;
    }
    if (inside && key == "Rss:") resident += std::stoull(rest);
    if (inside && key == "AnonHugePages:") huge += std::stoull(rest);
  }
  const uint64_t base = sysconf(_SC_PAGESIZE);
  if (huge == 0 || 10 * huge < 9 * resident) return base;
  return HugePageBytes();
}

}  // namespace lb
