#include "bench/survey/checkup.h"

#include <doctest/doctest.h>

#include "tests/measure/fake_machine.h"

namespace lb {
namespace {

TEST_CASE("doctor: a quiet server is ok throughout, and each disturbance comes with its command") {
  FakeMachine machine;
  const std::string cpus = "sys/devices/system/cpu/";
  Symptoms symptoms = {
      .cpu = 1, .root = machine.root.Path(), .probe = {.by = "probe", .lines = {1}}, .got_huge_pages = true};
  symptoms.machine = {.l1d_bytes = 1 << 15,
                      .l2_bytes = 1 << 20,
                      .l3_bytes = 1 << 25,
                      .is_virtual = 0,
                      .governor = "performance",
                      .gather_data_sampling = "Not affected"};
  machine.root.Write("proc/sys/kernel/perf_event_paranoid", "2");
  machine.root.Write(cpus + "cpufreq/boost", "0");
  machine.root.Write(cpus + "cpu1/topology/thread_siblings_list", "1");
  for (const Record& row : Diagnose(symptoms, machine.Open())) CHECK(row.Text("state") == "ok");

  machine.perf.error = EACCES;
  machine.root.Write(cpus + "intel_pstate/no_turbo", "0");
  machine.root.Write(cpus + "cpu1/topology/thread_siblings_list", "1,33");
  symptoms.machine = {.is_virtual = 1,
                      .governor = "powersave",
                      .huge_pages = "never",
                      .gather_data_sampling = "Mitigation: Microcode"};
  symptoms.probe = {};
  symptoms.got_huge_pages = false;
  const std::map<std::string, std::string> due = {
      {"counters", "perf_event_paranoid=2"},
      {"permission", "perf_event_paranoid=2"},
      {"probe", "quieten"},
      {"hypervisor", "bare metal"},
      {"governor", "-g performance"},
      {"turbo", "echo 1 | sudo tee /sys/devices/system/cpu/intel_pstate"},
      {"SMT", "smt/control"},
      {"caches", "--size"},
      {"huge pages", "echo madvise"},
      {"microcode", "gather_data_sampling=off"}};
  const std::vector<Record> rows = Diagnose(symptoms, machine.Open());
  CHECK(rows.size() == due.size());
  for (const Record& row : rows) {
    CHECK(row.Text("state") == "warn");
    CHECK(row.Text("mend").find(due.at(row.Text("check"))) != std::string::npos);
  }
}

}  // namespace
}  // namespace lb
