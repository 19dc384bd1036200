// On x86 a raw code is umask << 8 | event, with AMD's event bits 8-11 moved to bits 32-35. Models and
// codes follow Linux's tools/perf/pmu-events. Cycles, instructions and branch misses are the kernel's
// generic events everywhere, and so are not listed.
#include "measure/counters/events.h"

#include <algorithm>

namespace lb {
namespace {

enum class Intel { kSkylake, kIceLake, kGoldenCove };

std::vector<Metric> IntelMetrics(Intel core) {
  const bool cove = core == Intel::kGoldenCove;
  std::vector<Metric> metrics = {
      {"l1_fills", {{"L1D:REPLACEMENT", 0x151}}},
      {"l2_fills", {{"L2_LINES_IN:ALL", cove ? 0x1f25U : 0x1ff1U}}},
      {"llc_misses", {{"LONGEST_LAT_CACHE:MISS", 0x412e}}},
      {"l1_misses", {{"MEM_LOAD_RETIRED:L1_MISS", 0x8d1}}},
      {"l2_misses", {{"L2_RQSTS:DEMAND_DATA_RD_MISS", 0x2124}}},
      {"dtlb_misses", {{"DTLB_LOAD_MISSES:WALK_COMPLETED", cove ? 0xe12U : 0xe08U}}},
  };
  if (core == Intel::kSkylake) metrics.push_back({"l2_prefetches", {{"L2_RQSTS:ALL_PF", 0xf824}}});
  if (cove) {
    metrics.push_back({"l2_prefetches", {{"", 0xf024}}});                     // L2_RQSTS.ALL_HWPF
    metrics.insert(metrics.begin() + 1, {"fills_hardware", {{"", 0x2051}}});  // L1D.HWPF_MISS
  }
  if (core != Intel::kSkylake) {
    metrics.push_back({"fills_software", {{"L2_RQSTS:SWPF_HIT", 0xc824}, {"L2_RQSTS:SWPF_MISS", 0x2824}}});
  }
  return metrics;
}

// Its first level is a 48 KiB "L0", which 0x151 counts; Intel calls the 192 KiB behind it L1.
std::vector<Metric> LionCoveMetrics() {
  return {
      {"l1_fills", {{"L1D:L1_REPLACEMENT", 0x451}}},
      {"l2_fills", {{"L2_LINES_IN:ALL", 0x1f25}}},
      {"llc_misses", {{"LONGEST_LAT_CACHE:MISS", 0x412e}}},
      {"l1_misses", {{"MEM_LOAD_RETIRED:L1_MISS", 0x8d1}}},
      {"l2_misses", {{"L2_RQSTS:DEMAND_DATA_RD_MISS", 0x2124}}},
      {"dtlb_misses", {{"DTLB_LOAD_MISSES:WALK_COMPLETED", 0xe12}}},
  };
}

// Intel's efficiency cores have no event for L1's fills. Crestmont moved the masks, and its successors keep
// them.
std::vector<Metric> EfficiencyMetrics(bool gracemont) {
  return {
      {"llc_misses", {{"LONGEST_LAT_CACHE:MISS", 0x412e}}},
      {"l1_misses", {{"MEM_LOAD_UOPS_RETIRED:L1_MISS", gracemont ? 0x08d1U : 0x40d1U}}},
      {"l2_misses", {{"MEM_LOAD_UOPS_RETIRED:L2_MISS", gracemont ? 0x10d1U : 0x80d1U}}},
      {"dtlb_misses", {{"DTLB_LOAD_MISSES:WALK_COMPLETED", 0xe08}}},
  };
}

// On AMD one event counts L1's fills of one cause, and its mask picks their sources.
struct Mask {
  std::string names;
  uint64_t bits = 0;
};

struct Zen {
  Mask all, l2, beyond_l2, l3, memory;
  Mask l2_prefetchers;
  Mask all_prefetchers;  // with those of L1, which also fetch into L2
  std::string demand = "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM";
  bool counts_any_cause = true;
};

Event Masked(const std::string& event, uint64_t code, const Mask& mask) {
  return {event + ":" + mask.names, mask.bits << 8 | code};
}

std::vector<Metric> ZenMetrics(const Zen& zen) {
  const auto demand = [&](const Mask& mask) { return Masked(zen.demand, 0x43, mask); };
  const auto software = [](const Mask& mask) {
    return Masked("SOFTWARE_PREFETCH_DATA_CACHE_FILLS", 0x59, mask);
  };
  const auto hardware = [](const Mask& mask) {
    return Masked("HARDWARE_PREFETCH_DATA_CACHE_FILLS", 0x5a, mask);
  };
  const auto fills = [&](const Mask& mask) -> std::vector<Event> {
    if (zen.counts_any_cause) return {Masked("ANY_DATA_CACHE_FILLS_FROM_SYSTEM", 0x44, mask)};
    return {demand(mask), software(mask), hardware(mask)};
  };
  // Of loads and of L1's prefetches alike.
  const Event l2_requests_missed = {"CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C", 0x864};
  const auto from_l3 = [](const Mask& mask) { return Masked("L2_PREFETCH_HIT_L3", 0x71, mask); };
  const auto from_beyond = [](const Mask& mask) { return Masked("L2_PREFETCH_MISS_L3", 0x72, mask); };
  const Mask walks = {
      "TLB_RELOAD_4K_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_1G_L2_MISS",
      0xf0};
  // Lines that the L2 prefetcher takes from memory need never reach L1.
  std::vector<Event> past_l3 = fills(zen.memory);
  past_l3.push_back(from_beyond(zen.all_prefetchers));
  return {
      {"l1_fills", fills(zen.all)},
      {"fills_hardware", {hardware(zen.all)}},  // next, so that calibration sees both in one window
      {"l1_misses", {demand(zen.all)}},
      {"fills_software", {software(zen.all)}},
      {"l2_fills", {l2_requests_missed, from_l3(zen.all_prefetchers), from_beyond(zen.all_prefetchers)}},
      {"l2_misses", {demand(zen.beyond_l2)}},
      {"l2_prefetches", {from_l3(zen.l2_prefetchers), from_beyond(zen.l2_prefetchers)}},
      {"llc_misses", past_l3},
      {"fills_from_l2", fills(zen.l2)},
      {"fills_from_l3", fills(zen.l3)},
      {"fills_from_memory", fills(zen.memory)},
      {"dtlb_misses", {Masked("L1_DTLB_MISS", 0x45, walks)}},
  };
}

// `others` are the sources that have no column of their own.
Zen ZenOf(const std::string& l2, const std::string& l3, const std::string& memory, const Mask& others,
          const std::string& l2_prefetchers, const std::string& l1_prefetchers = "") {
  const Mask beyond_l2 = {l3 + ":" + memory + ":" + others.names, 0x4a | others.bits};
  const Mask all = {l2 + ":" + beyond_l2.names, 0x01 | beyond_l2.bits};
  return {all,
          {l2, 0x01},
          beyond_l2,
          {l3, 0x02},
          {memory, 0x48},
          {l2_prefetchers, 0x1f},
          l1_prefetchers.empty() ? Mask{l2_prefetchers, 0x1f}
                                 : Mask{l2_prefetchers + ":" + l1_prefetchers, 0xff}};
}

std::vector<EventSet> ZenSets() {
  Zen zen2 = ZenOf("MABRESP_LCL_L2", "LS_MABRESP_LCL_CACHE", "LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM",
                   {"LS_MABRESP_RMT_CACHE", 0x10}, "ANY");
  zen2.demand = "DATA_CACHE_REFILLS_FROM_SYSTEM";
  zen2.counts_any_cause = false;
  const Zen zen3 = ZenOf("LCL_L2", "INT_CACHE", "MEM_IO_LCL:MEM_IO_RMT",
                         {"EXT_CACHE_LCL:EXT_CACHE_RMT", 0x14}, "L2_HW_PREFETCHER", "L1_HW_PREFETCHER");
  const Zen zen4 =
      ZenOf("LCL_L2", "LOCAL_CCX", "DRAM_IO_NEAR:DRAM_IO_FAR",
            {"NEAR_CACHE_NEAR_FAR:FAR_CACHE_NEAR_FAR:ALT_MEM_NEAR_FAR", 0x94},
            "L2_STREAM:L2_NEXT_LINE:L2_UP_DOWN:L2_BURST:L2_STRIDE", "L1_STREAM:L1_STRIDE:L1_REGION");
  std::vector<Metric> zen5 = ZenMetrics(zen4);
  std::ranges::find(zen5, "l2_fills", &Metric::column)->events = {{"", 0x10000de65}};  // l2_fill_rsp_src.all
  // Its dram_io_near and dram_io_far, which also see a software prefetch into L2.
  std::ranges::find(zen5, "llc_misses", &Metric::column)->events = {{"", 0x100004865}};
  return {
      {"Zen 2", Vendor::kAmd, 0x17, {{0x30, 0xff}}, {"amd64_fam17h_zen2"}, ZenMetrics(zen2)},
      {"Zen 3",
       Vendor::kAmd,
       0x19,
       {{0x00, 0x0f}, {0x20, 0x2f}, {0x40, 0x5f}},
       {"amd64_fam19h_zen3"},
       ZenMetrics(zen3)},
      {"Zen 4",
       Vendor::kAmd,
       0x19,
       {{0x10, 0x1f}, {0x30, 0x3f}, {0x60, 0xff}},
       {"amd64_fam19h_zen4"},
       ZenMetrics(zen4)},
      // Zen 5 keeps Zen 4's codes. It goes without libpfm4, whose first tables for it swap two events.
      {"Zen 5", Vendor::kAmd, 0x1a, {{0x00, 0x2f}, {0x40, 0x4f}, {0x60, 0x7f}}, {}, zen5},
  };
}

// L1D_CACHE_REFILL leaves out prefetches. Some cores have an event for one kind of them, which is added.
std::vector<Metric> NeoverseMetrics(uint64_t prefetch_refills = 0) {
  std::vector<Event> fills = {{"L1D_CACHE_REFILL", 0x03}};
  if (prefetch_refills != 0) fills.push_back({"", prefetch_refills});
  return {
      {"l1_fills", fills},
      {"l2_fills", {{"L2D_CACHE_REFILL", 0x17}}},
      {"llc_misses", {{"LL_CACHE_MISS_RD", 0x37}}},
      {"l1_misses", {{"L1D_CACHE_REFILL_RD", 0x42}}},
      {"l2_misses", {{"L2D_CACHE_REFILL_RD", 0x52}}},
      {"dtlb_misses", {{"DTLB_WALK", 0x34}}},
  };
}

std::vector<std::pair<unsigned, unsigned>> Each(std::initializer_list<unsigned> models) {
  std::vector<std::pair<unsigned, unsigned>> ranges;
  for (const unsigned model : models) ranges.emplace_back(model, model);
  return ranges;
}

}  // namespace

const std::vector<EventSet>& EventSets() {
  static const std::vector<EventSet> sets = [] {
    std::vector<EventSet> all = ZenSets();
    // Prefetchers: L2 stream, L2 adjacent line, L1 next line, L1 stride, and on Golden Cove L2 AMP in bit 5.
    const auto intel = [&](const char* name, std::initializer_list<unsigned> models,
                           std::vector<std::string> pmus, Intel core) {
      all.push_back({name, Vendor::kIntel, 6, Each(models), std::move(pmus), IntelMetrics(core),
                     core == Intel::kGoldenCove ? 0x2fU : 0xfU});
    };
    intel("Skylake", {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, 0x55}, {"skl", "skx", "clx"}, Intel::kSkylake);
    intel("Ice Lake", {0x7d, 0x7e, 0x6a, 0x6c, 0x8c, 0x8d, 0xa7}, {"icl", "icx"}, Intel::kIceLake);
    intel("Sapphire Rapids", {0x8f}, {"spr"}, Intel::kGoldenCove);
    intel("Emerald Rapids", {0xcf}, {"emr"}, Intel::kGoldenCove);
    intel("Granite Rapids", {0xad, 0xae}, {"gnr"}, Intel::kGoldenCove);
    intel("Alder Lake P-core", {0x97, 0x9a, 0xb7, 0xba, 0xbf}, {"adl_glc"}, Intel::kGoldenCove);
    intel("Meteor Lake P-core", {0xaa, 0xac, 0xb5}, {}, Intel::kGoldenCove);
    all.push_back({"Lion Cove",
                   Vendor::kIntel,
                   6,
                   Each({0xc5, 0xc6, 0xbd, 0xcc, 0xd5, 0xe5}),
                   {},
                   LionCoveMetrics(),
                   0xf});
    all.push_back(
        {"Sierra Forest", Vendor::kIntel, 6, Each({0xaf, 0xb6, 0xdd}), {}, EfficiencyMetrics(false)});
    all.push_back({"Gracemont", Vendor::kIntel, 6, Each({0xbe}), {}, EfficiencyMetrics(true)});
    all.push_back({"Neoverse",
                   Vendor::kArm,
                   0x41,
                   Each({0xd0c, 0xd40, 0xd49, 0xd4f}),
                   {"arm_n1", "arm_v1", "arm_n2", "arm_v2"},
                   NeoverseMetrics()});
    all.push_back({"Neoverse N3", Vendor::kArm, 0x41, Each({0xd8e}), {}, NeoverseMetrics(0x81bc)});
    all.push_back({"Neoverse V3", Vendor::kArm, 0x41, Each({0xd83, 0xd84}), {}, NeoverseMetrics(0x8146)});
    all.push_back({"Cobalt 100", Vendor::kArm, 0x6d, Each({0xd49}), {"arm_n2"}, NeoverseMetrics()});
    all.push_back({"AmpereOne", Vendor::kArm, 0xc0, Each({0xac3, 0xac4}), {}, NeoverseMetrics()});
    std::erase_if(all.back().metrics, [](const Metric& metric) { return metric.column == "llc_misses"; });
    return all;
  }();
  return sets;
}

const EventSet* EventSetOf(const CpuModel& cpu, bool efficiency_core) {
  // Alder and Raptor Lake have Gracemont beside their performance cores, and later ones Crestmont's events.
  if (const EventSet* own = efficiency_core ? EventSetOf(cpu) : nullptr)
    return EventSetOf(
        {Vendor::kIntel, 6, own->name == std::string_view("Alder Lake P-core") ? 0xbeU : 0xafU});
  for (const EventSet& set : EventSets()) {
    if (set.vendor != cpu.vendor || set.family != cpu.family) continue;
    for (const auto& [first, last] : set.models) {
      if (first <= cpu.model && cpu.model <= last) return &set;
    }
  }
  return nullptr;
}

}  // namespace lb
