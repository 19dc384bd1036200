#include "bench/advice/sizing.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/progress.h"
#include "base/search.h"
#include "base/units.h"
#include "bench/advice/decision.h"
#include "bench/harness/sample_rate.h"
#include "bench/harness/work.h"
#include "bench/workloads/lsm_budget.h"
#include "measure/design_keys.h"
#include "measure/system_memory.h"

namespace lb {
namespace {

// No filter is given more.
constexpr double kMostBitsPerKey = 64;
constexpr uint64_t kMostSampleKeys = 1 << 20;
// Small filters differ by luck, which this many average out.
constexpr uint64_t kMostSampleFilters = 64;

// To a tenth; infinite if no size will do.
double LeastBits(double from, uint64_t stride, const std::function<bool(double bits)>& enough) {
  const auto tenths = LeastEnough(std::llround(10 * std::min(from, kMostBitsPerKey)), 10 * kMostBitsPerKey,
                                  stride, 0, [&](uint64_t tried) { return enough(tried / 10.0); });
  return tenths ? *tenths / 10.0 : INFINITY;
}

}  // namespace

std::string Inability(const Design& design, const Question& question) {
  return !design.tests_keys                          ? "is a yardstick, not a filter"
         : question.deletes && !design.takes_deletes ? "takes no deletes (--deletes)"
         : question.inserts && !design.takes_inserts ? "takes no keys after its build (--inserts)"
                                                     : "";
}

uint64_t BudgetAt(uint64_t keys, double bits_per_key) {
  return std::max<uint64_t>(std::ceil(keys * bits_per_key / 8 - 1e-3), kLineBytes);
}

std::vector<uint64_t> FilterKeys(const Job& job, uint64_t keys) {
  return job.kind->filter_keys ? job.kind->filter_keys(job) : std::vector{keys};
}

Plan PlanFor(Plan plan, const ShortList& list, uint64_t keys) {
  const std::vector<uint64_t> each = FilterKeys(plan.jobs.front(), keys);
  Scale scale = {std::accumulate(each.begin(), each.end(), uint64_t{0})};
  plan.filters.clear();
  for (const auto& [spec, bits] : list) {
    plan.filters.push_back(spec);
    plan.budgets[spec.label] = BudgetAt(scale.keys, bits);
    scale.bytes = std::max(scale.bytes, plan.budgets[spec.label]);
  }
  plan.scales = {scale};
  plan.bits_per_key = {8.0 * scale.bytes / scale.keys};
  return plan;
}

RateSampler::RateSampler(const KeySource& source, const std::vector<uint64_t>& filter_keys)
    : source_(source),
      keys_(std::min(std::ranges::min(filter_keys), kMostSampleKeys)),
      filters_(std::min<uint64_t>({filter_keys.size(), kMostSampleKeys / keys_, kMostSampleFilters})) {}

double RateSampler::Rate(const FilterSpec& spec, double bits_per_key) {
  const bool as_bytes = TakesBytes(source_, *spec.design);
  if (!by_form_.contains(as_bytes)) by_form_[as_bytes] = source_.Stored(keys_ * filters_, as_bytes);
  return SampleRate(spec, source_, by_form_[as_bytes].View().Slice(0, keys_ * filters_), bits_per_key,
                    filters_);
}

ShortList SizeOnSamples(const Plan& plan, const Question& question, RateSampler& sampler) {
  const auto memory = [&](double bits) { return BytesText(question.keys * bits / 8); };
  const double given = question.memory_bytes != 0 ? 8.0 * question.memory_bytes / question.keys : NAN;
  // No filter of any design does with fewer bits per key.
  const double bound = -std::log2(question.rate);
  if (given < bound) {
    throw BadInput(fmt::format("{} is too little memory: no filter holds {} keys at --fpr {} in less than {}",
                               memory(given), question.keys, Percent(question.rate), memory(bound)));
  }
  if (!plan.jobs.front().values.contains(kTimedFiles))
    RequireMemory(8.0 * question.keys, fmt::format("timing filters of {} keys", question.keys));
  ShortList list;
  std::multimap<double, std::string> dropped;  // the nearest to serving first
  Progress progress(plan.filters.size());
  for (const FilterSpec& spec : plan.filters) {
    progress.Show("sizing " + spec.label);
    const bool is_baseline = spec.label == question.baseline;
    const auto meets = [&](double bits) {
      return sampler.Rate(spec, bits) <= (question.rate > 0 && !is_baseline ? question.rate : 1);
    };
    std::string fault = Inability(*spec.design, question);
    double bits = fault.empty() ? std::min(given, kMostBitsPerKey) : INFINITY;
    if (fault.empty() && (std::isnan(given) || !meets(bits))) {
      bits = LeastBits(std::fmax(bound, given), 32, meets);
      const std::string goal =
          question.rate > 0 && !is_baseline ? "reach --fpr " + Percent(question.rate) : "fit";
      if (std::isinf(bits)) {
        fault = fmt::format("does not {} within {} bits per key", goal, kMostBitsPerKey);
      } else if (given > 0) {
        fault = fmt::format("needs {} ({} bits per key) to {}, and has {}", memory(bits), bits, goal,
                            memory(given));
      }
    }
    if (!fault.empty() && is_baseline) throw BadInput(fmt::format("--baseline {} {}", spec.label, fault));
    if (fault.empty()) list.push_back({spec, bits});
    if (!fault.empty()) dropped.emplace(bits, spec.label + ' ' + fault);
    progress.Advance();
  }
  if (list.empty()) {
    throw BadInput(fmt::format("no candidate meets the request{} {}", dropped.size() > 1 ? "; at best," : ":",
                               dropped.begin()->second));
  }
  for (const auto& [bits, why] : dropped) Warn("left out: " + why);
  return list;
}

void FitToMachine(Plan& plan, ShortList& list, const KeySource& source, const Question& question, double room,
                  uint64_t cache_bytes) {
  const auto fits = [&] {
    plan = PlanFor(plan, list, question.keys);
    return MemoryNeeded(plan, source, plan.scales.front()) <= room;
  };
  if (plan.jobs.front().values.contains(kTimedFiles) && !fits()) {
    const auto too_many = [&](uint64_t files) {
      plan.jobs.front().values[kTimedFiles] = {std::to_string(files)};
      return !fits();
    };
    too_many(LeastEnough(2, kMostLsmFiles, 256, 0, too_many).value_or(2) - 1);
    if (std::ranges::any_of(
            list, [&](const SizedFilter& one) { return plan.budgets[one.spec.label] <= cache_bytes; })) {
      throw BadInput(
          fmt::format("{} is too large to time here: the files that fit would not outgrow the last cache; "
                      "name fewer candidates with --filter",
                      plan.jobs.front().Flag()));
    }
  }
  while (!fits() && list.size() > 1) {
    const auto most = std::ranges::max_element(list, {}, [&](const SizedFilter& one) {
      return one.spec.label == question.baseline
                 ? 0
                 : one.bits_per_key / 8 + one.spec.design->build_bytes_per_key;
    });
    Warn(fmt::format("left out: {} takes more memory to build and time than this machine has free",
                     most->spec.label));
    list.erase(most);
  }
}

void GrowToRate(ShortList& list, const Plan& plan, const KeySource& source, const Question& question) {
  const auto stored = std::make_shared<StoredKeys>();
  Progress progress(list.size());
  for (SizedFilter& one : list) {
    progress.Show("counting the false positives of " + one.spec.label);
    const double bits = LeastBits(one.bits_per_key, 0, [&](double tried) {
      const Plan alone = PlanFor(plan, {{one.spec, tried}}, question.keys);
      const JobInputs inputs = {StepsOf(alone).front(), source, stored};
      const Work work = inputs.job->kind->prepare(inputs).front();
      BuiltDesign built = {&one.spec};
      try {
        Examine(inputs, built, BuildParts(inputs, work, built), {&plan.isas.back(), 1}, work.absent);
      } catch (const BadInput&) {
        return false;
      }
      return MeetsRate(built.row, question.rate);
    });
    if (std::isfinite(bits)) one.bits_per_key = bits;
    progress.Advance();
  }
}

}  // namespace lb
