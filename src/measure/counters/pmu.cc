#include "measure/counters/pmu.h"

#include <fmt/format.h>
#include <hwloc.h>
#include <perfmon/pfmlib_perf_event.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/error.h"
#include "measure/system_files.h"

namespace lb {
namespace {

// In the kernel's numbering of vendors.
constexpr unsigned kIntel = 0;
constexpr unsigned kAmd = 2;

CpuModel ModelOf(int cpu, const std::string& root) {
  const std::string cpus = root + "/sys/devices/system/cpu";
  unsigned vendor = 0, family = 0, model = 0;
  if (std::sscanf(SystemSetting(cpus + "/modalias").c_str(), "cpu:type:x86,ven%4xfam%4xmod%4x", &vendor,
                  &family, &model) == 3) {
    return {vendor == kIntel ? Vendor::kIntel
            : vendor == kAmd ? Vendor::kAmd
                             : Vendor::kOther,
            family, model};
  }
  const std::string id = SystemSetting(fmt::format("{}/cpu{}/regs/identification/midr_el1", cpus, cpu));
  const auto midr = static_cast<uint32_t>(std::strtoull(id.c_str(), nullptr, 16));
  return {midr != 0 ? Vendor::kArm : Vendor::kOther, midr >> 24, midr >> 4 & 0xfff};
}

bool ListHas(const std::string& list, int cpu) {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cpus(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  return hwloc_bitmap_list_sscanf(cpus.get(), list.c_str()) == 0 && hwloc_bitmap_isset(cpus.get(), cpu) != 0;
}

// Sends a core event to this kind of core.
EventCode OnCore(EventCode code, uint32_t hybrid_type) {
  if (hybrid_type == 0) return code;
  if (code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE) {
    code.config = uint64_t{hybrid_type} << 32 | static_cast<uint32_t>(code.config);
  } else if (code.type == PERF_TYPE_RAW) {
    code.type = hybrid_type;
  }
  return code;
}

}  // namespace

int FirstPerformanceCore(std::span<const int> cpus, const std::string& root) {
  for (const int cpu : cpus) {
    if (!PmuOf(cpu, root).efficiency_core) return cpu;
  }
  return cpus.front();
}

Pmu PmuOf(int cpu, const std::string& root) {
  Pmu pmu = {ModelOf(cpu, root)};
  // Each kind of core has a PMU that lists its CPUs: cpu_core and cpu_atom, or armv8_cortex_a76 and the like.
  size_t kinds = 0;
  std::error_code none;
  for (const auto& device :
       std::filesystem::directory_iterator(root + "/sys/bus/event_source/devices", none)) {
    const std::string cpus = SystemSetting(device.path() / "cpus");
    kinds += !cpus.empty();
    if (cpus.empty() || !ListHas(cpus, cpu)) continue;
    pmu.hybrid_type = SystemNumber(device.path() / "type").value_or(0);
    pmu.efficiency_core =
        device.path().filename() == "cpu_atom" || device.path().filename() == "cpu_lowpower";
  }
  if (kinds < 2) pmu.hybrid_type = 0;
  return pmu;
}

std::optional<EventCode> LibpfmEncoding(const std::string& name, std::string* why) {
  static const int started = pfm_initialize();
  perf_event_attr attr = {};
  pfm_perf_encode_arg_t argument = {};
  argument.attr = &attr;
  argument.size = sizeof argument;
  const int result = started != PFM_SUCCESS ? started
                                            : pfm_get_os_event_encoding(name.c_str(), PFM_PLM3,
                                                                        PFM_OS_PERF_EVENT_EXT, &argument);
  if (result == PFM_SUCCESS && !attr.exclude_user) {
    // Intel's off-core and latency events keep part of their selection in config1.
    return EventCode{attr.type, attr.config, attr.config1, attr.config2};
  }
  if (why != nullptr) *why = result == PFM_SUCCESS ? "only user mode is counted" : pfm_strerror(result);
  return std::nullopt;
}

EventCode Pmu::Generic(uint64_t perf_hw_id) const {
  return OnCore({PERF_TYPE_HARDWARE, perf_hw_id}, hybrid_type);
}

EventCode Pmu::Encode(const Event& event) const {
  // The prefix matters: libpfm4 takes some CPUs that it does not know for an older one.
  for (const std::string& pmu : Set()->pmus) {
    const auto code = event.name.empty() ? std::nullopt : LibpfmEncoding(pmu + "::" + event.name);
    if (code) return OnCore({PERF_TYPE_RAW, code->config}, hybrid_type);
  }
  return OnCore({PERF_TYPE_RAW, event.raw}, hybrid_type);
}

EventCode Pmu::EncodeName(const std::string& name) const {
  std::string why;
  if (const auto code = LibpfmEncoding(name, &why)) return OnCore(*code, hybrid_type);
  throw BadInput(
      fmt::format("--events '{}': {}; use a libpfm4 name for this CPU, or a raw code like r0151", name, why));
}

}  // namespace lb
