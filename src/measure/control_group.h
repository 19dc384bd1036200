// The limits that control groups, version 1 or 2, set on this process. `root` is above /sys and /proc, and
// empty but in tests.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lb {

// What the groups let it allocate before they throttle or kill it; the largest number if there is no limit.
uint64_t GroupMemoryRoom(const std::string& root = "");

// The CPUs' worth of time that the tightest quota allows.
std::optional<double> CpuQuota(const std::string& root = "");
void WarnOfCpuQuota(uint64_t threads, const std::string& root = "");

// Warns at its end if a quota has stopped this process's groups since its start.
class ThrottleWatch {
 public:
  explicit ThrottleWatch(std::string root = "");
  ThrottleWatch(const ThrottleWatch&) = delete;
  ThrottleWatch& operator=(const ThrottleWatch&) = delete;
  ~ThrottleWatch();

 private:
  std::string root_;
  uint64_t periods_;
};

}  // namespace lb
