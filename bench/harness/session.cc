#include "bench/harness/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/units.h"
#include "bench/harness/reference.h"
#include "filters/spelling.h"
#include "measure/design_keys.h"
#include "measure/machine.h"

namespace lb {
namespace {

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

std::string SpellingAsBuilt(FilterSpec spec, const Filter& filter) {
  for (const auto& [name, value] : filter.Chosen()) {
    if (spec.settings.Has(name)) spec.settings.Set(name, value);
  }
  return FullSpelling(spec);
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

void AddSpeedups(std::vector<Measurement>& rows) {
  for (Measurement& row : rows) {
    const auto is_avx2 = [&](const Measurement& other) {
      return other.filter == row.filter && other.isa == "avx2";
    };
    auto base = row.isa.starts_with("avx512") ? std::ranges::find_if(rows, is_avx2) : rows.end();
    if (base == rows.end()) base = std::ranges::find(rows, row.filter, &Measurement::filter);
    if (&*base == &row) continue;
    row.speedup = TimeRatio(*base, row);
    row.speedup_over = base->isa;
  }
}

bool Session::AsBytes(const FilterSpec& spec) const { return TakesBytes(source, *spec.design); }

Keys Session::Stored(bool as_bytes) {
  std::optional<KeyList>& list = campaign_.stored[as_bytes];
  if (!list) list = source.Stored(scale.keys, as_bytes);
  return list->View().Slice(0, scale.keys);
}

uint64_t Session::Budget(const FilterSpec& spec) const {
  const auto own = plan.budgets.find(spec.label);
  return own != plan.budgets.end() ? own->second : scale.bytes;
}

std::vector<Calls> Session::CallStyles(size_t batch, bool chains) const {
  std::vector<Calls> styles;
  for (const Mode mode : plan.modes) {
    if (mode == Mode::kLatency && !chains) {
      Warn("--mode latency does not apply to " + job_.Flag());
    } else if (mode != Mode::kBatch || plan.batches.empty()) {
      styles.push_back({mode, mode == Mode::kBatch ? batch : 1});
    } else {
      for (const uint64_t length : plan.batches) styles.push_back({mode, length});
    }
  }
  return styles;
}

std::vector<BuiltDesign> Session::BuildAll(const Divide& divide, const AbsentQueries& absent) {
  const auto build = [&](const FilterSpec& spec, bool is_twin) {
    Show("building and checking " + spec.label);
    BuiltDesign built{&spec};
    const bool sound = Attempt(spec, [&] {
      const std::vector<Part> parts =
          divide ? divide(spec) : std::vector<Part>{{Stored(AsBytes(spec)), Budget(spec)}};
      // With its pages present: an untouched page would be the kernel's shared zeros, and always in cache.
      Allocator allocator(plan.pages);
      allocator.Reserve(Budget(spec));
      for (const Part& part : parts) built.parts.push_back(spec.Build({part.keys, part.bytes, allocator}));
      Examine(built, parts, Isas(spec), absent, !is_twin);
    });
    campaign_.progress.Advance(BuildCost(spec, scale));
    return sound ? std::move(built) : BuiltDesign();
  };
  std::vector<BuiltDesign> all(plan.filters.size());
  for (const FilterSpec* spec : BuildOrder(plan)) all[spec - plan.filters.data()] = build(*spec, false);
  std::erase_if(all, [](const BuiltDesign& built) { return built.parts.empty(); });
  if (all.empty()) return {};
  const auto original = std::ranges::find(all, &Twin(plan), &BuiltDesign::spec);
  all.push_back(build(original != all.end() ? *original->spec : *all.front().spec, true));
  return all;
}

TimingRow Session::BlankRow(const std::string& filter) const {
  return {.filter = filter,
          .op = job_.kind->op,
          .hash = std::string(HashName(source.HashUsed())),
          .keys = scale.keys,
          .workload = job_.label,
          .seed = source.Seed(),
          .hash_ns = campaign_.hash_ns,
          .level = std::string(LevelOf(scale.bytes)),
          .budget_bytes = scale.bytes};
}

TimingRow Session::NoFilterRow() const {
  TimingRow row = BlankRow("none");
  row.bits_per_key = 0;
  row.tests_keys = false;
  return row;
}

void Session::Examine(BuiltDesign& built, std::span<const Part> parts, std::span<const Isa> isas,
                      const AbsentQueries& absent, bool with_rate) {
  const FilterSpec& spec = *built.spec;
  const Filter& first = *built.parts.front();
  const size_t effort = std::max<size_t>(16384 / parts.size(), 32);
  // Where the workload has hashed the keys itself, generated absent ones serve as hashes.
  const auto in_form = [form = parts.front().keys.form](KeyList list) {
    list.form = form;
    return list;
  };
  const KeyList others = in_form(source.Absent(effort, 0, AsBytes(spec)));
  TimingRow& row = built.row = BlankRow(spec.label);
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
  if (AsBytes(spec)) {
    row.hash = "own";
    row.hash_ns = NAN;
  }
  row.bits_per_key = 8 * static_cast<double>(row.bytes) / held;
  row.page_size = PageSize(first, plan.pages);
  row.k = first.K();
  row.parts = parts.size();
  row.parameters = SpellingAsBuilt(spec, first);
  row.abilities = Abilities(*spec.design);
  row.lines_model = first.ModelLines().value_or(NAN);
  if (!with_rate || !row.tests_keys) return;

  const AbsentQueries absent_keys = [&](uint64_t count, uint64_t from) {
    return in_form(AbsentKeysOf(source, AsBytes(spec))(count, from));
  };
  const auto [rate, queries] =
      MeasureRate(built.parts, plan.isas.back(), absent ? absent : absent_keys, plan.rate_spread);
  row.fpr = rate;
  row.fpr_queries = queries;
  row.fpr_model = predicted / static_cast<double>(parts.size());
  if (queries == 0) {
    Warn("every query in the query file finds a stored key, so there is no false-positive rate");
  } else if (!(rate.Spread() <= kStableSpread)) {
    Warn("some false-positive rates are not known to within 5%, for too few were seen; see their intervals");
  }
}

CandidateSet Session::Candidates(const std::vector<BuiltDesign>& built,
                                 const std::function<Candidate(const BuiltDesign&, Isa)>& make) {
  Show("tuning");
  CandidateSet set;
  for (const BuiltDesign& design : built) {
    if (design.spec == nullptr) continue;
    const bool is_twin = &design == &built.back();
    Attempt(*design.spec, [&] {
      if (is_twin) return void(set.twin = make(design, plan.isas.back()));
      for (const Isa isa : Isas(*design.spec)) set.candidates.push_back(make(design, isa));
      if (design.spec == built.back().spec) set.twin_of = set.candidates.size() - 1;
    });
  }
  return set;
}

CandidateSet Session::Candidates(const std::function<Candidate(const FilterSpec&, Isa)>& make) {
  std::vector<BuiltDesign> unbuilt;
  unbuilt.reserve(plan.filters.size() + 1);
  for (const FilterSpec& spec : plan.filters) unbuilt.push_back({&spec});
  unbuilt.push_back({&Twin(plan)});
  CandidateSet set =
      Candidates(unbuilt, [&](const BuiltDesign& design, Isa isa) { return make(*design.spec, isa); });
  // If the usual twin has no candidate here, another stands in.
  const auto other =
      std::ranges::find_if(set.candidates, [](const Candidate& c) { return !c.variants.empty(); });
  if (set.twin.variants.empty() && other != set.candidates.end()) {
    const FilterSpec& spec =
        *std::ranges::find(plan.filters, other->variants.front().row.filter, &FilterSpec::label);
    set.twin_of = other - set.candidates.begin();
    Attempt(spec, [&] { set.twin = make(spec, Isas(spec).front()); });
  }
  return set;
}

std::vector<std::vector<Measurement>> Session::Time(std::span<const CandidateSet> sets, double share,
                                                    const std::optional<Rounds>& own_rounds) {
  Show("timing " + job_.kind->op);
  Rounds rounds = own_rounds.value_or(RoundsOf(plan, job_, scale));
  double cost = share * TimingCost(plan, job_, scale);
  rounds.seed = source.Seed();
  rounds.after_each = [&, a_round = cost / std::max(rounds.least, rounds.most)] {
    campaign_.progress.Advance(std::min(a_round, cost));
    cost -= std::min(a_round, cost);
  };
  rounds.on_failure = [&](const TimingRow& row, const std::runtime_error& error) {
    Exclude(row.filter, error);
  };
  std::vector<CandidateSet> all = {ReferenceLoops(scale.bytes, plan.pages)};
  all.insert(all.begin(), sets.begin(), sets.end());
  std::vector<std::vector<Measurement>> results = TimeSets(all, campaign_.counters, rounds);
  const std::vector<Measurement> references = std::move(results.back());
  results.pop_back();
  campaign_.progress.Advance(cost);
  for (std::vector<Measurement>& rows : results) {
    std::erase_if(
        rows, [&](const Measurement& row) { return row.Failed() || campaign_.failed.contains(row.filter); });
    AddSpeedups(rows);
    for (Measurement& row : rows) AddReferences(references, row);
  }
  return results;
}

void Session::Report(const std::vector<Measurement>& rows, Records more) {
  Records records(rows.begin(), rows.end());
  for (const Measurement& row : rows) records.insert(records.end(), row.readers.begin(), row.readers.end());
  std::ranges::move(more, std::back_inserter(records));
  if (!rows.empty()) campaign_.sink(std::move(records));
}

std::span<const Isa> Session::Isas(const FilterSpec& spec) const {
  const std::span isas(plan.isas);
  return spec.design->own_isa ? isas.last(1) : isas;
}

bool Session::Attempt(const FilterSpec& spec, const std::function<void()>& work) {
  if (campaign_.failed.contains(spec.label)) return false;
  try {
    work();
    return true;
  } catch (const std::runtime_error& error) {
    Exclude(spec.label, error);
    return false;
  }
}

void Session::Exclude(const std::string& label, const std::runtime_error& error) {
  const std::string_view cause = error.what();
  Warn(fmt::format("{}{}", cause.starts_with(label.substr(0, label.find(':'))) ? "" : label + ": ", cause));
  if (dynamic_cast<const BadInput*>(&error) == nullptr) {
    campaign_.failed.insert(label);
    campaign_.status = 1;
  } else if (dynamic_cast<const OverBudget*>(&error) == nullptr && campaign_.status == 0) {
    campaign_.status = 2;
  }
}

void Session::Show(std::string_view what) {
  campaign_.progress.Show(fmt::format("{}: {}", BytesText(static_cast<double>(scale.bytes)), what));
}

}  // namespace lb
