// Building a filter from all its keys: time and working memory per key.
#include "bench/workloads/build.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"

namespace lb {
namespace {

Variants BuildVariants(const JobInputs& inputs, size_t threads, const BuiltDesign& design, Isa isa) {
  const FilterSpec& spec = *design.spec;
  if (threads > 1 && !spec.design->builds_in_parallel) {
    Warn(fmt::format("--threads {} does not apply to the build of {}, which has one thread", threads,
                     spec.label));
    if (std::ranges::count(inputs.plan.threads, 1) != 0) return {};
  }
  const Part all = {inputs.Stored(inputs.AsBytes(spec)), inputs.Budget(spec)};
  const auto examine = [&inputs, &spec, all, isa](std::unique_ptr<Filter> filter, TimingRow& row) {
    BuiltDesign built{&spec};
    built.parts.push_back(std::move(filter));
    Examine(inputs, built, {&all, 1}, {&isa, 1});
    row = built.row;
    row.workload = "uniform";
  };
  return {BuildWorkload({spec, all.keys, all.bytes, isa, inputs.plan.pages,
                         spec.design->builds_in_parallel ? threads : 1, examine})};
}

}  // namespace

std::vector<WorkCase> BuildCases(const JobInputs& inputs) {
  std::vector<WorkCase> cases;
  cases.reserve(inputs.plan.threads.size());
  for (const uint64_t threads : inputs.plan.threads)
    cases.push_back({{{std::bind_front(BuildVariants, std::cref(inputs), threads)}}, true});
  return cases;
}

WorkloadKind BuildOperation() {
  return {.op = "build",
          .name = "build",
          .summary = "time and working memory per key, on pages that are already present",
          .uses = WorkloadKind::kThreads,
          .needs = &Design::tests_keys,
          .needs_text = "holds no keys, so it has no build to time",
          .builds_every_round = true,
          .prepare = [](const JobInputs& inputs) { return std::vector{Work{BuildCases(inputs)}}; }};
}

}  // namespace lb
