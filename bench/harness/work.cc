#include "bench/harness/work.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/progress.h"
#include "bench/harness/byte_keys.h"
#include "bench/survey/machine.h"
#include "filters/spelling.h"
#include "measure/design_keys.h"

namespace lb {
namespace {

// Of its budget. Some peers and engines round their size down to a power of two.
constexpr double kLeastUsed = 0.8;

// 0 where a plug-in keeps its memory to itself.
uint64_t PageSize(const Filter& filter, Pages asked) {
  const Region largest = std::ranges::max(filter.Memory(), {}, &Region::bytes);
  if (largest.data == nullptr) return 0;
  const uint64_t page = PageSizeOf(largest.data, largest.bytes);
  if (asked == Pages::kHuge && page == static_cast<uint64_t>(sysconf(_SC_PAGESIZE))) {
    Warn("the system did not give huge pages to every filter; page_size shows what each got");
  }
  return page;
}

std::string Abilities(const Design& design) {
  std::vector<std::string_view> abilities = {design.takes_inserts ? "inserts" : "static"};
  if (design.takes_deletes) abilities.emplace_back("deletes");
  if (design.answers_ranges) abilities.emplace_back("ranges");
  return fmt::to_string(fmt::join(abilities, " "));
}

}  // namespace

std::vector<const Filter*> BuiltDesign::Filters() const {
  std::vector<const Filter*> filters(parts.size());
  std::ranges::transform(parts, filters.begin(), &std::unique_ptr<Filter>::get);
  return filters;
}

bool JobInputs::AsBytes(const FilterSpec& spec) const { return TakesBytes(source, *spec.design); }

Keys JobInputs::Stored(bool as_bytes) const {
  std::optional<KeyList>& list = (*stored)[as_bytes];
  if (!list) list = source.Stored(scale.keys, as_bytes);
  return list->View().Slice(0, scale.keys);
}

uint64_t JobInputs::Budget(const FilterSpec& spec) const {
  const auto own = plan.budgets.find(spec.label);
  return own != plan.budgets.end() ? own->second : scale.bytes;
}

std::vector<Calls> JobInputs::CallStyles(size_t batch, bool chains) const {
  std::vector<Calls> styles;
  for (const Mode mode : plan.modes) {
    if ((mode == Mode::kLatency || mode == Mode::kInline) && !chains) {
      Warn(fmt::format("--mode {} does not apply to {}", ModeName(mode), job->Flag()));
    } else if (mode != Mode::kBatch || plan.batches.empty()) {
      styles.push_back({mode, mode == Mode::kBatch ? batch : 1, nullptr, plan.pins});
    } else {
      for (const uint64_t length : plan.batches) styles.push_back({mode, length, nullptr, plan.pins});
    }
  }
  for (size_t i = 0, count = styles.size(); i < count && !plan.rival_kernel.empty(); ++i)
    styles.emplace_back(Calls(styles[i])).pins.kernel = plan.rival_kernel;
  return styles;
}

std::vector<double> JobInputs::HitRates(const std::vector<double>& fallback) const {
  if (source.HasQueryFile()) return {source.FileHitRate()};
  return plan.hit_rates.empty() ? fallback : plan.hit_rates;
}

TimingRow JobInputs::BlankRow(const std::string& filter) const {
  return {.filter = filter,
          .op = job->kind->op,
          .hash = std::string(HashName(source.HashUsed())),
          .keys = scale.keys,
          .workload = job->label,
          .seed = source.Seed(),
          .level = std::string(LevelOf(scale.bytes)),
          .budget_bytes = scale.bytes,
          .key_bytes = source.KeyBytes()};
}

TimingRow JobInputs::NoFilterRow() const {
  TimingRow row = BlankRow("none");
  row.bits_per_key = 0;
  row.tests_keys = false;
  return row;
}

std::string SpellingAsBuilt(FilterSpec spec, std::span<const std::unique_ptr<Filter>> filters) {
  for (const auto& [name, value] : filters.front()->Chosen()) {
    const auto agrees = [choice = std::pair(name, value)](const auto& filter) {
      return filter->Chosen()[choice.first] == choice.second;
    };
    if (spec.settings.Has(name) && std::ranges::all_of(filters, agrees)) spec.settings.Set(name, value);
  }
  return FullSpelling(spec);
}

std::vector<Part> BuildParts(const JobInputs& inputs, const Work& work, BuiltDesign& built) {
  const FilterSpec& spec = *built.spec;
  std::vector<Part> parts =
      work.divide ? work.divide(spec)
                  : std::vector<Part>{{inputs.Stored(inputs.AsBytes(spec)), inputs.Budget(spec)}};
  // With its pages present: an untouched page would be the kernel's shared zeros, and always in cache.
  Allocator allocator(inputs.plan.pages);
  if (!HidesMemory(built.Filters())) allocator.Reserve(inputs.Budget(spec));
  std::vector<std::unique_ptr<Filter>> filters;
  filters.reserve(parts.size());
  for (const Part& part : parts) filters.push_back(spec.Build({part.keys, part.bytes, allocator}));
  built.parts = std::move(filters);
  return parts;
}

void Examine(const JobInputs& inputs, BuiltDesign& built, std::span<const Part> parts,
             std::span<const Isa> isas, const AbsentQueries& absent, bool with_rate) {
  const FilterSpec& spec = *built.spec;
  const Filter& first = *built.parts.front();
  const size_t effort = std::max<size_t>(16384 / parts.size(), 32);
  // The workload may have hashed the keys itself.
  const auto in_form = [&, form = parts.front().keys.form](const KeyList& list) {
    return form == KeyForm::kHashed && list.form != form ? HashedAsDesign(spec.design, list.View()) : list;
  };
  const bool as_bytes = parts.front().keys.form == KeyForm::kBytes;
  const KeyList others = in_form(inputs.source.Absent(effort, 0, as_bytes));
  TimingRow& row = built.row = inputs.BlankRow(spec.label);
  row.tests_keys = spec.design->tests_keys;
  double held = 0;
  double predicted = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    CheckAnswers(spec.label, *built.parts[i], isas, row.tests_keys ? parts[i].keys : Keys(), others.View(),
                 effort);
    row.bytes += built.parts[i]->Bytes();
    held += static_cast<double>(parts[i].keys.size());
    predicted += built.parts[i]->PredictedRate().value_or(NAN);
  }
  if (inputs.AsBytes(spec)) row.hash = "own";
  if (spec.design->hash && (inputs.AsBytes(spec) || !inputs.source.HasBytes()))
    row.hash = spec.design->hash_name;
  row.bits_per_key = 8 * static_cast<double>(row.bytes) / held;
  if (const double allowed = 8.0 * inputs.Budget(spec) / inputs.scale.keys;
      (spec.design->own_isa || spec.design->for_study) && row.bytes < kLeastUsed * inputs.Budget(spec))
    Warn(fmt::format("{} uses only {:.1f} of the {:.1f} bits per key that it was allowed", spec.label,
                     8.0 * row.bytes / inputs.scale.keys, allowed));
  row.page_size = PageSize(first, inputs.plan.pages);
  row.k = first.K();
  row.parts = parts.size();
  row.parameters = SpellingAsBuilt(spec, built.parts);
  row.abilities = Abilities(*spec.design);
  row.lines_model = first.ModelLines().value_or(NAN);
  if (!with_rate || !row.tests_keys) return;

  const AbsentQueries absent_keys = [&](uint64_t count, uint64_t from) {
    return in_form(AbsentKeysOf(inputs.source, as_bytes)(count, from));
  };
  const AbsentQueries generated = [&](uint64_t count, uint64_t from) {
    return in_form(inputs.source.Absent(inputs.plan.generates_absent ? count : 0, from, as_bytes));
  };
  const auto [rate, queries] = MeasureRate(built.parts, inputs.plan.isas.back(),
                                           absent ? absent : absent_keys, inputs.plan.rate_spread, generated);
  row.fpr = rate;
  row.fpr_queries = queries;
  row.fpr_model = predicted / static_cast<double>(parts.size());
  if (queries == 0) {
    Warn("every query in the query file finds a stored key, so there is no false-positive rate");
  } else if (!(rate.Spread() <= kStableSpread)) {
    Warn("some false-positive rates are not known to within 5%, for too few were seen; see their intervals");
  }
}

}  // namespace lb
