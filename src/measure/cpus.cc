#include "measure/cpus.h"

#include <fmt/format.h>
#include <sched.h>

#include "base/error.h"
#include "measure/system_files.h"
#include "measure/topology.h"

namespace lb {

std::vector<int> CpusFrom(int first) { return Host().PlacesFrom(first); }

int CurrentCpu() { return sched_getcpu(); }

std::optional<bool> IsVirtual() {
  const std::string flags = SystemSetting("/proc/cpuinfo", "flags");
  return flags.empty() ? std::nullopt : std::optional(flags.find(" hypervisor") != std::string::npos);
}

void PinThread(int cpu) {
  hwloc_obj_t unit = Host().Around(cpu, HWLOC_OBJ_PU);
  if (unit != nullptr && hwloc_bitmap_isset(Host().allowed, cpu) != 0 &&
      hwloc_set_cpubind(Host().tree, unit->cpuset, HWLOC_CPUBIND_THREAD) == 0) {
    return;
  }
  char allowed[128];
  hwloc_bitmap_list_snprintf(allowed, sizeof allowed, Host().allowed);
  throw BadInput(fmt::format("--cpu {}: cannot run on that CPU; this process may use {}", cpu, allowed));
}

}  // namespace lb
