#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "tests/measure/fake_machine.h"
#include "tests/support/skip.h"

namespace lb {
namespace {

// Before libpfm4 starts: it then encodes for every CPU that it has tables for.
const int kEncodesInactive = setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);

bool LibpfmHas(const std::string& pmu) {
  return LibpfmEncoding(pmu + "::INSTRUCTION_RETIRED") || LibpfmEncoding(pmu + "::RETIRED_INSTRUCTIONS") ||
         LibpfmEncoding(pmu + "::INST_RETIRED");
}

void CheckEncodings(const EventSet& set, const std::string& pmu) {
  for (const Metric& metric : set.metrics) {
    for (const Event& event : metric.events) {
      if (event.name.empty()) continue;
      const std::string name = pmu + "::" + event.name;
      CAPTURE(name);
      CHECK(LibpfmEncoding(name).value_or(EventCode()).config == event.raw);
    }
  }
}

TEST_CASE("events: libpfm4 encodes every name to its raw code, for CPUs that this is not") {
  REQUIRE(kEncodesInactive == 0);
  size_t checked = 0;
  for (const EventSet& set : EventSets()) {
    // The sets that are newer than libpfm4 4.13 share their codes with these.
    std::vector<std::string> pmus = set.pmus;
    if (set.name.ends_with("Rapids") || set.name.ends_with("P-core")) pmus = {"spr"};
    if (set.name == "Zen 5") pmus = {"amd64_fam19h_zen4"};
    for (const std::string& pmu : pmus) {
      if (!LibpfmHas(pmu)) continue;
      CheckEncodings(set, pmu);
      ++checked;
    }
  }
  CHECK(checked >= 4);
}

TEST_CASE("events: CPUs are matched to their sets, and others to none") {
  const auto x86 = [](unsigned vendor, unsigned family, unsigned model) {
    FakeRoot root;
    root.X86(vendor, family, model);
    const EventSet* set = PmuOf(0, root.Path()).Set();
    return set != nullptr ? set->name : "";
  };
  CHECK(x86(0, 6, 0x55) == "Skylake");
  CHECK(x86(0, 6, 0x6a) == "Ice Lake");
  CHECK(x86(0, 6, 0xad) == "Granite Rapids");
  CHECK(x86(0, 6, 0xaa) == "Meteor Lake P-core");
  CHECK(x86(0, 6, 0xc6) == "Lion Cove");
  CHECK(x86(0, 6, 0xaf) == "Sierra Forest");
  CHECK(x86(0, 6, 0xdd) == "Sierra Forest");
  CHECK(x86(0, 6, 0xbe) == "Gracemont");
  CHECK(x86(0, 6, 0xd5) == "Lion Cove");
  CHECK(x86(2, 0x17, 0x01) == "");  // Zen
  CHECK(x86(2, 0x17, 0x31) == "Zen 2");
  CHECK(x86(2, 0x19, 0x01) == "Zen 3");
  CHECK(x86(2, 0x19, 0x50) == "Zen 3");
  CHECK(x86(2, 0x19, 0x11) == "Zen 4");
  CHECK(x86(2, 0x19, 0xa0) == "Zen 4");
  CHECK(x86(2, 0x1a, 0x02) == "Zen 5");
  CHECK(x86(2, 0x1a, 0x50) == "");  // Zen 6
  CHECK(x86(9, 0x17, 0x31) == "");  // another vendor

  FakeRoot arm;
  CHECK(PmuOf(3, arm.Path()).Set() == nullptr);
  arm.Write("sys/devices/system/cpu/cpu3/regs/identification/midr_el1", "0x00000000410fd4f1");
  const Pmu v2 = PmuOf(3, arm.Path());
  REQUIRE(v2.Set() != nullptr);
  CHECK(v2.Encode(v2.Set()->metrics.front().events.front()) == EventCode{PERF_TYPE_RAW, 0x03});
  for (const auto& [midr, name] : std::map<std::string, std::string>{{"0x410fd841", "Neoverse V3"},
                                                                     {"0x6d0fd490", "Cobalt 100"},
                                                                     {"0xc00fac30", "AmpereOne"},
                                                                     {"0x480fd490", ""}}) {
    arm.Write("sys/devices/system/cpu/cpu3/regs/identification/midr_el1", midr);
    const EventSet* set = PmuOf(3, arm.Path()).Set();
    CHECK((set != nullptr ? set->name : "") == name);
  }
}

TEST_CASE("events: AMD's L2 misses are demand fills from beyond L2") {
  for (const auto& [cpu, due] : {std::pair{CpuModel{Vendor::kAmd, 0x17, 0x31}, 0x5a43},
                                 {{Vendor::kAmd, 0x19, 0x01}, 0x5e43},
                                 {{Vendor::kAmd, 0x19, 0x11}, 0xde43},
                                 {{Vendor::kAmd, 0x1a, 0x02}, 0xde43}}) {
    CHECK(std::ranges::find(EventSetOf(cpu)->metrics, "l2_misses", &Metric::column)->events.at(0).raw == due);
  }
}

TEST_CASE("events: an off-core event keeps its second register, and kernel-only counts are refused") {
  if (!LibpfmHas("skx")) return Skip("this libpfm4 has no x86 tables");
  CHECK(LibpfmEncoding("skx::OFFCORE_RESPONSE_0:ANY_REQUEST").value().config1 != 0);
  std::string why;
  CHECK(!LibpfmEncoding("skx::L1D:REPLACEMENT:k", &why));
  CHECK(why == "only user mode is counted");
}

}  // namespace
}  // namespace lb
