// `linebench study isa`: whether the wider of two instruction sets is worth shipping, filter by filter.
#include <algorithm>

#include "bench/harness/cost.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "measure/counters/counters.h"
#include "tools/cli/flags.h"
#include "tools/cli/run.h"

namespace lb {
namespace {

// Each trial builds again, which past this size would take most of the study's time.
constexpr uint64_t kMostTimedBuild = 16 << 20;

int IsaStudyAction(const Arguments& arguments) {
  Plan lookups = ReadPlan(arguments);
  if (lookups.isas.size() != 2) throw BadInput("--isa: name two instruction sets, such as avx2,best");
  // They show where memory sets the time.
  for (const char* floor : {"floor", "floor:lines=2"}) {
    const bool served = lookups.jobs.front().kind->Serves(*ParseFilter(floor).design);
    if (served && std::ranges::count(lookups.filters, floor, &FilterSpec::label) == 0)
      lookups.filters.push_back(ParseFilter(floor));
  }
  lookups.modes = {Mode::kBatch, Mode::kSingle};
  lookups.batches = arguments.Counts("--batch", 1, 1 << 20);
  PinToCpu(arguments);
  const KeySource source = ReadKeySource(arguments);
  lookups.scales = ReadRunScales(arguments, lookups, source, true);
  Plan builds = lookups;
  builds.jobs = ParseJobs("--op", "build");
  std::erase_if(builds.filters, [](const FilterSpec& spec) { return !spec.design->tests_keys; });
  std::erase_if(builds.scales, [&](Scale scale) {
    return scale.bytes > kMostTimedBuild && scale != lookups.scales.front();
  });
  for (const Plan* plan : {&lookups, &builds}) CheckPlan(*plan, source);
  const Counters counters;
  Output output(arguments, "timing");
  int status = 0;
  {
    Progress progress(PlanCost(lookups) + PlanCost(builds));
    for (const Plan* plan : {&lookups, &builds})
      status = std::max(status, AddTimings(*plan, source, counters, progress, output));
  }
  output.Finish(status == 0);
  return status;
}

}  // namespace

Command IsaStudyCommand() {
  return {"study isa",
          "Which filters gain from AVX-512, or from any wider instruction set, and why",
          Flags({"--filter", "--isa", "--size", "--keys", "--bits-per-key", "--key-file", "--query-file",
                 "--hash", "--pages", "--cpu", "--seed", "--repetitions", "--format", "--out"},
                {WorkloadFlag(),
                 {"--batch", "LIST", "keys per call, beside single calls", "4096,32"},
                 {"--hit-rate", "LIST", "shares of the queries that are stored keys; by default 0"}}),
          IsaStudyAction,
          {"linebench study isa --out results/isa",
           "linebench study isa --filter sectored --isa avx2,avx512 --key-file urls.txt"}};
}

}  // namespace lb
