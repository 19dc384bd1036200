#include "bench/studies/prefetch/prefetch.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "base/units.h"
#include "bench/survey/evidence.h"
#include "measure/caches.h"
#include "measure/prefetchers.h"
#include "measure/system_memory.h"
#include "results/machine.h"
#include "tools/cli/flags.h"
#include "tools/cli/lines.h"
#include "tools/cli/output.h"

namespace lb {
namespace {

PrefetchPlan ReadPrefetchPlan(const Arguments& arguments) {
  const uint64_t l2 = CacheBytes()[1];
  const Schedule schedule = ReadSchedule(arguments);
  PrefetchPlan plan = {.cached_bytes = l2 != 0 ? l2 / 2 : 128 << 10,
                       .memory_bytes = LevelSizes().back(),
                       .schedule = schedule,
                       .lines = {.seed = ReadSeed(arguments),
                                 .effort = std::min(schedule.trials * schedule.rounds / 216.0, 2.0),
                                 .isa = ReadOneIsa(arguments),
                                 .pages = ReadPages(arguments),
                                 .probe = arguments.Given("--probe")}};
  RequireMemory(2.0 * plan.memory_bytes,
                fmt::format("walking in two buffers of {}", BytesText(plan.memory_bytes)));
  return plan;
}

int PrefetchAction(const Arguments& arguments) {
  const std::vector<FilterSpec> specs = ReadFilters(arguments, {"threshold-carry", "threshold-overflow"});
  const int cpu = PinToCpu(arguments);
  const PrefetchPlan plan = ReadPrefetchPlan(arguments);
  const std::vector<Scale> scales = ReadScales(arguments, ReadKeySource(arguments), {16 << 20});
  if (scales.size() != 1) throw BadInput("prefetch takes one size, and one number of bits per key");
  // With the prefetchers still on, so that their events can show that they count.
  const Counters counters;
  std::optional<PrefetchersOff> off;
  if (arguments.Given("--prefetchers-off")) {
    off.emplace(fmt::format("/dev/cpu/{}/msr", cpu), PrefetcherRegisterOf(PrefetcherHostOf(cpu)));
  }
  Output output(arguments);
  const std::vector<NamedFilter> filters = BuildWithTwin(specs, scales.front(), plan.lines);
  for (const std::string& note : counters.Notes()) Note(note);
  if (LevelOf(plan.memory_bytes) != "memory") {
    Warn(fmt::format("by this machine's caches, the level of the walks called \"in memory\" is: {}",
                     LevelOf(plan.memory_bytes)));
  }
  output.Describe([&](Machine& machine) { machine.prefetchers = off ? "switched off" : "as found"; });
  output.Add(CalibrationRows(counters));
  if (off) {
    output.Add(Finding{kPrefetchTopic,
                       "The prefetchers' register was set to off; the lines fetched show whether all are."});
  }

  Records walks = MeasureWalks(plan, counters);
  const Record answer = walks.back();
  walks.pop_back();
  output.Add(std::move(walks));
  output.Add(MeasureKernelPrefetches(plan, filters, counters));
  output.Add(MeasureMovedLookups(plan, filters, counters));
  output.Add(answer);
  output.Finish();
  return 0;
}

}  // namespace

Command PrefetchCommand() {
  return {"prefetch",
          "Find what adjacent lines and the prefetchers cost or save",
          Flags({"--filter", "--isa=best", "--size", "--keys", "--bits-per-key", "--repetitions", "--seed",
                 "--pages", "--cpu", "--format", "--out"},
                {{"--prefetchers-off", "",
                  "switch this core's hardware prefetchers off meanwhile (root, bare metal)"},
                 ProbeFlag()}),
          PrefetchAction,
          {"linebench prefetch",
           "linebench prefetch --filter threshold-carry:z=0 --filter threshold-overflow:z=0"}};
}

}  // namespace lb
