#include "bench/harness/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/units.h"
#include "bench/survey/machine.h"
#include "measure/control_group.h"

namespace lb {
namespace {

// The plan with only the filters that the job serves.
Plan Served(Plan plan, const Job& job) {
  std::erase_if(plan.filters, [&](const FilterSpec& spec) { return !job.kind->Serves(*spec.design); });
  return plan;
}

}  // namespace

std::vector<double> Job::Numbers(const std::string& name) const {
  std::vector<double> numbers;
  for (const std::string& value : values.at(name)) numbers.push_back(ParseReal(value).value_or(NAN));
  return numbers;
}

uint64_t BytesAtBits(uint64_t keys, double bits_per_key) {
  return static_cast<uint64_t>(std::ceil(static_cast<double>(keys) * bits_per_key / kLineBits)) * kLineBytes;
}

size_t QueryCount(uint64_t filter_bytes) {
  return std::clamp<size_t>(std::bit_ceil(filter_bytes / kLineBytes), 1 << 20, 1 << 23);
}

const FilterSpec& Twin(const Plan& plan) {
  const auto real =
      std::ranges::find_if(plan.filters, [](const FilterSpec& f) { return f.design->tests_keys; });
  return real != plan.filters.end() ? *real : plan.filters.front();
}

std::vector<const FilterSpec*> BuildOrder(const Plan& plan) {
  std::vector<const FilterSpec*> order;
  order.reserve(plan.filters.size());
  for (const FilterSpec& spec : plan.filters) order.push_back(&spec);
  std::ranges::stable_sort(order, std::greater(),
                           [](const FilterSpec* f) { return f->design->build_bytes_per_key; });
  return order;
}

std::vector<PlanStep> StepsOf(const Plan& plan) {
  std::vector<PlanStep> steps;
  for (const Scale scale : plan.scales) {
    for (const Job& job : plan.jobs) {
      if (!job.kind->filter_keys) steps.push_back({Served(plan, job), &job, scale});
    }
  }
  for (const Job& job : plan.jobs) {
    if (!job.kind->filter_keys) continue;
    const std::vector<uint64_t> each = job.kind->filter_keys(job);
    const uint64_t keys = std::accumulate(each.begin(), each.end(), uint64_t{0});
    const std::optional<double> own = job.kind->bits_per_key ? job.kind->bits_per_key(job) : std::nullopt;
    for (const double bits : own ? std::vector{*own} : plan.bits_per_key)
      steps.push_back({Served(plan, job), &job, {keys, BytesAtBits(keys, bits)}});
  }
  return steps;
}

double MemoryNeeded(const PlanStep& step, const KeySource& source) {
  constexpr double kMappingSlack = 4 << 20;
  if (step.plan.filters.empty()) return 0;
  const WorkloadKind& kind = *step.job->kind;
  const auto keys = static_cast<double>(step.scale.keys);
  const double each = static_cast<double>(step.scale.bytes) + kMappingSlack;
  std::vector<const FilterSpec*> order = BuildOrder(step.plan);
  order.push_back(&Twin(step.plan));
  double held = 0;
  double peak = 0;
  for (const FilterSpec* spec : order) {
    held = kind.builds_every_round ? each : held + each;
    peak = std::max(peak, held + keys * spec->design->build_bytes_per_key);
  }
  // A list of queries for each hit rate, and two more while one is made.
  const size_t query_lists = 2 + std::max<size_t>(step.plan.hit_rates.size(), 1);
  const double lists = 8 * (keys + static_cast<double>(query_lists * QueryCount(step.scale.bytes)));
  // A byte key also has its hash, its address and length, and its bytes in a string that may be half empty.
  return peak + lists * (source.HasBytes() ? 5 + source.KeyBytes() / 4.0 : 1) + keys * kind.bytes_per_key;
}

double MemoryNeeded(const Plan& plan, const KeySource& source, Scale scale) {
  double most = 0;
  for (const Job& job : plan.jobs)
    most = std::max(most, MemoryNeeded({Served(plan, job), &job, scale}, source));
  return most;
}

void CheckPlan(const Plan& plan, const KeySource& source) {
  const uint64_t threads = std::ranges::max(plan.threads);
  if (const size_t cpus = CpusFrom(0).size(); threads > cpus) {
    throw BadInput(
        fmt::format("--threads {}: each needs a CPU of its own, and this process has {}", threads, cpus));
  }
  WarnOfCpuQuota(threads);
  for (const FilterSpec& spec : plan.filters) {
    if (threads > 1 && !spec.design->thread_safe) {
      throw BadInput(fmt::format("--threads {}: {} does not declare thread-safe reads", threads, spec.label));
    }
  }
  for (const auto& [served, job, scale] : StepsOf(plan)) {
    const std::string flag = job->Flag();
    if (served.filters.empty()) {
      throw BadInput(fmt::format("{}: {} {}", flag, plan.filters.front().label, job->kind->needs_text));
    }
    if (source.HasQueryFile() && job->kind->op == "lookup" && !job->kind->Uses(WorkloadKind::kQueryFile)) {
      throw BadInput(flag + " generates its queries, so it cannot go with --query-file");
    }
    if (source.FileKeys().value_or(scale.keys) < scale.keys) {
      throw BadInput(
          fmt::format("{} needs {} keys, and the key file has {}", flag, scale.keys, *source.FileKeys()));
    }
    RequireMemory(MemoryNeeded(plan, source, scale),
                  fmt::format("timing {} at {}, with {} keys and the A/A copy,",
                              plan.filters.size() == 1 ? plan.filters.front().label
                                                       : fmt::format("{} filters", plan.filters.size()),
                              BytesText(static_cast<double>(scale.bytes)), scale.keys));
  }
}

}  // namespace lb
