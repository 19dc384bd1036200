#include "bench/survey/machine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/highway.h>

#include "base/units.h"
#include "kernels/isa.h"
#include "measure/caches.h"
#include "measure/cpus.h"
#include "measure/system_files.h"
#include "measure/topology.h"

namespace lb {
namespace {

std::string Info(hwloc_obj_t object, const char* name) {
  const char* value = object != nullptr ? hwloc_obj_get_info_by_name(object, name) : nullptr;
  const std::string text = value != nullptr ? value : "";
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// The chosen word of "always [madvise] never".
std::string HugePagePolicy() {
  const std::string choices = SystemSetting("/sys/kernel/mm/transparent_hugepage/enabled");
  const size_t first = choices.find('[') + 1;
  return choices.empty() ? "never" : choices.substr(first, choices.find(']') - first);
}

}  // namespace

Machine DescribeMachine() {
  const Topology& host = Host();
  const int cpu = CurrentCpu();
  hwloc_obj_t root = hwloc_get_root_obj(host.tree);
  hwloc_obj_t package = host.Around(cpu, HWLOC_OBJ_PACKAGE);
  const auto [l1, l2, l3] = CacheBytes();
  std::vector<std::string_view> isas;
  for (const Isa isa : SupportedIsas()) isas.push_back(IsaName(isa));

  Machine machine = {
      .cpu = Info(package, "CPUModel"),
      .vendor = Info(package, "CPUVendor"),
      .family = ParseCount(Info(package, "CPUFamilyNumber")),
      .model = ParseCount(Info(package, "CPUModelNumber")),
      .stepping = ParseCount(Info(package, "CPUStepping")),
      .microcode = SystemSetting("/proc/cpuinfo", "microcode"),
      .architecture = Info(root, "Architecture"),
      .cores = static_cast<uint64_t>(hwloc_get_nbobjs_by_type(host.tree, HWLOC_OBJ_CORE)),
      .cpus = static_cast<uint64_t>(hwloc_bitmap_weight(host.allowed)),
      .l1d_bytes = l1,
      .l2_bytes = l2,
      .l3_bytes = l3,
      .line_bytes = CacheLineBytes(),
      .memory_bytes = root->total_memory,
      .isas = fmt::to_string(fmt::join(isas, " ")),
      .governor = SystemSetting(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu)),
      .huge_pages = HugePagePolicy(),
      .gather_data_sampling = SystemSetting("/sys/devices/system/cpu/vulnerabilities/gather_data_sampling"),
      .os = fmt::format("{} {}", Info(root, "OSName"), Info(root, "OSRelease")),
      .highway = fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH),
      .core_kind = host.KindOf(cpu),
  };
  if (const std::optional<bool> is_virtual = IsVirtual()) machine.is_virtual = *is_virtual;
  if (const int node = host.NodeOf(cpu); node >= 0) machine.numa_node = node;
  return machine;
}

}  // namespace lb
