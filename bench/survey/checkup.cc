#include "bench/survey/checkup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/units.h"
#include "bench/survey/machine.h"
#include "measure/cpus.h"
#include "measure/lines/observe.h"
#include "measure/system_files.h"
#include "measure/system_memory.h"
#include "measure/walks.h"
#include "results/tables.h"

namespace lb {
namespace {

struct Diagnosis {
  const char* state;
  std::string found;
  std::string mend;
};

std::string CpuSetting(const Symptoms& symptoms, const std::string& name) {
  return SystemSetting(fmt::format("{}/sys/devices/system/cpu/{}", symptoms.root, name));
}

Diagnosis OfCounters(const Counters& counters) {
  if (counters.Missing()) return {"warn", counters.Missing().reason, counters.Missing().remedy};
  const std::vector<std::string> notes = counters.Notes();
  const size_t usable =
      std::ranges::count_if(kCounterColumns, [&](auto column) { return counters.Usable(column); });
  const EventSet* set = counters.Unit().Set();
  const std::string found =
      fmt::format("{} calibrated, {} events", usable, set != nullptr ? set->name : "generic");
  return {notes.empty() ? "ok" : "warn", found, fmt::to_string(fmt::join(notes, "; "))};
}

Diagnosis OfPermission(const Symptoms& symptoms, const Counters& counters) {
  const std::string level = SystemSetting(symptoms.root + "/proc/sys/kernel/perf_event_paranoid");
  if (level.empty()) return {"n/a", "no perf_event_paranoid"};
  const Obstacle refusal = ObstacleOfErrno(EACCES);
  const bool refused = counters.Missing().reason == refusal.reason;
  return {refused ? "warn" : "ok", "perf_event_paranoid is " + level, refused ? refusal.remedy : ""};
}

Diagnosis OfProbe(const Observation& probe) {
  if (probe.by.empty())
    return {"warn", "cannot tell hits from misses", "quieten the machine, or use counters"};
  return {"ok", fmt::format("sees {:.1f} lines arrive for 1 read", probe.lines.value)};
}

Diagnosis OfCaches(const Machine& machine) {
  const std::string sizes =
      fmt::format("L1d {}, L2 {}", BytesText(machine.l1d_bytes), BytesText(machine.l2_bytes));
  if (machine.l1d_bytes == 0 || machine.l2_bytes == 0)
    return {"warn", "their sizes are unknown", "give --size yourself"};
  if (machine.l3_bytes == 0) return {"warn", sizes + ", and no L3 is reported", "give --size yourself"};
  return {"ok", sizes + ", L3 " + BytesText(machine.l3_bytes)};
}

Diagnosis OfHypervisor(const Machine& machine) {
  if (!machine.is_virtual) return {"n/a", "this CPU does not say"};
  if (machine.is_virtual == 0) return {"ok", "none"};
  return {"warn", "guests share L3 and memory", "use bare metal, or raise --trials"};
}

Diagnosis OfGovernor(const Machine& machine) {
  const std::string& governor = machine.governor;
  if (governor.empty()) return {"n/a", "no control of frequency here"};
  if (governor == "performance") return {"ok", governor};
  return {"warn", governor, "sudo cpupower frequency-set -g performance"};
}

Diagnosis OfTurbo(const Symptoms& symptoms) {
  for (const auto& [file, off] : {std::pair{"intel_pstate/no_turbo", "1"}, {"cpufreq/boost", "0"}}) {
    const std::string setting = CpuSetting(symptoms, file);
    if (setting == off) return {"ok", "off"};
    if (setting.empty()) continue;
    return {"warn", "on: the clock follows heat",
            fmt::format("echo {} | sudo tee /sys/devices/system/cpu/{}", off, file)};
  }
  return {"n/a", "no control of turbo here"};
}

Diagnosis OfSmt(const Symptoms& symptoms) {
  const std::string threads =
      CpuSetting(symptoms, fmt::format("cpu{}/topology/thread_siblings_list", symptoms.cpu));
  if (threads.find_first_of(",-") != std::string::npos) {
    return {"warn", fmt::format("CPUs {} share a core", threads),
            "echo off | sudo tee /sys/devices/system/cpu/smt/control"};
  }
  if (threads.empty() || symptoms.machine.is_virtual == 1) return {"n/a", "none shown; a host may hide it"};
  return {"ok", "one thread a core"};
}

Diagnosis OfHugePages(const Symptoms& symptoms) {
  const std::string& policy = symptoms.machine.huge_pages;
  if (symptoms.got_huge_pages) return {"ok", fmt::format("obtained ({})", policy)};
  return {"warn", fmt::format("not obtained ({})", policy),
          policy == "never" ? "echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled"
                            : "sudo sysctl vm.compact_memory=1"};
}

// The kernel's wordings are in its Documentation/admin-guide/hw-vuln/gather_data_sampling.rst.
Diagnosis OfGathers(const Machine& machine) {
  const std::string& status = machine.gather_data_sampling;
  if (status.empty()) return {"n/a", "this kernel does not say"};
  if (status.starts_with("Unknown"))
    return {"warn", "the host may slow gathers", "compare the kernel column of run's CSV"};
  if (!status.starts_with("Mitigation")) return {"ok", "does not slow gathers"};
  if (status.find("locked") != std::string::npos)
    return {"warn", "slows gathers, and is locked", "unlock it in the firmware"};
  return {"warn", "slows gathers", "boot with gather_data_sampling=off (reopens a security hole)"};
}

}  // namespace

Symptoms Examine(const Counters& counters) {
  const WalkBuffer buffer(16 << 20, Pages::kHuge);
  const TracedSet one_line(buffer.Lookups({}));
  const uint64_t page = PageSizeOf(one_line.set.regions.front().data, buffer.Bytes());
  return {.machine = DescribeMachine(),
          .cpu = CurrentCpu(),
          .probe = ObserveTogether({&one_line, 1}, counters, {.effort = 0.5, .probe = true}).front(),
          .got_huge_pages = page > static_cast<uint64_t>(sysconf(_SC_PAGESIZE))};
}

std::vector<Record> Diagnose(const Symptoms& symptoms, const Counters& counters) {
  const std::pair<const char*, Diagnosis> checks[] = {
      {"counters", OfCounters(counters)},
      {"permission", OfPermission(symptoms, counters)},
      {"probe", OfProbe(symptoms.probe)},
      {"hypervisor", OfHypervisor(symptoms.machine)},
      {"governor", OfGovernor(symptoms.machine)},
      {"turbo", OfTurbo(symptoms)},
      {"SMT", OfSmt(symptoms)},
      {"huge pages", OfHugePages(symptoms)},
      {"microcode", OfGathers(symptoms.machine)},
      {"caches", OfCaches(symptoms.machine)},
  };
  std::vector<Record> rows;
  for (const auto& [check, diagnosis] : checks) {
    rows.push_back(Check{.table = "What this machine can measure, and what will disturb it",
                         .check = check,
                         .state = diagnosis.state,
                         .found = diagnosis.found,
                         .mend = diagnosis.mend});
  }
  return rows;
}

}  // namespace lb
