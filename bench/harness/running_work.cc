#include "bench/harness/running_work.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "bench/harness/cost.h"
#include "bench/harness/fixed_loops.h"

namespace lb {

void Exclusions::Add(const std::string& label, const std::runtime_error& error) {
  const std::string_view cause = error.what();
  Warn(fmt::format("{}{}", cause.starts_with(label.substr(0, label.find(':'))) ? "" : label + ": ", cause));
  if (dynamic_cast<const BadInput*>(&error) == nullptr) {
    wrong.insert(label);
    status = 1;
  } else if (dynamic_cast<const OverBudget*>(&error) == nullptr && status == 0) {
    status = 2;
  }
}

void AddRatios(Measurements& rows, const std::string& baseline) {
  const std::vector<TimingRow> together(rows.begin(), rows.end());
  for (Measurement& row : rows) {
    if (const TimingRow* base = BaselineOf(row, together, baseline)) {
      row.over_baseline = TimeRatio(row, *base);
      row.baseline = baseline;
    }
    const auto is_avx2 = [&](const Measurement& other) {
      return other.filter == row.filter && other.isa == "avx2";
    };
    auto base = row.isa.starts_with("avx512") ? std::ranges::find_if(rows, is_avx2) : rows.end();
    if (base == rows.end()) base = std::ranges::find(rows, row.filter, &Measurement::filter);
    if (&*base == &row) continue;
    row.speedup = TimeRatio(*base, row);
    row.speedup_over = base->isa;
    const std::vector<double> clocks = Quotients(row.clocks, base->clocks);
    row.clock_speedup = AcrossTrials(clocks, row);
    row.cycle_speedup = AcrossTrials(Quotients(Quotients(base->samples, row.samples), clocks), row);
  }
}

RunningWork::RunningWork(std::shared_ptr<const JobInputs> inputs, Work work, double share,
                         const Counters& counters, Exclusions& exclusions, Progress& progress)
    : inputs_(std::move(inputs)),
      work_(std::move(work)),
      share_(share),
      exclusions_(exclusions),
      progress_(progress) {
  BuildAll();
  if (built_.empty()) return;
  const Plan& plan = inputs_->plan;
  const CandidateSet loops = FixedLoops(inputs_->scale.bytes, plan.pages);
  for (const WorkCase& each : work_.cases) {
    Case timed = {.schedule = ScheduleOf(*inputs_, each.builds),
                  .on_failure = std::bind_front(&Exclusions::Add, &exclusions_)};
    timed.schedule.seed = inputs_->source.Seed();
    for (const Scenario& scenario : each.scenarios) timed.sets.push_back(Candidates(scenario));
    for (const Scenario& scenario : each.scenarios) {
      if (!inputs_->source.HasBytes()) break;
      const auto alone = [&scenario](const BuiltDesign& design, Isa isa) {
        return scenario.kernel_alone && design.spec->design->hash ? scenario.kernel_alone(design, isa)
                                                                  : Variants();
      };
      timed.sets.push_back(Candidates(kernels_alone_.emplace_back(Scenario{alone})));
      timed.sets.back().twin = {};
    }
    timed.sets.push_back(loops);
    if (plan.unclear && !plan.trials) {
      timed.unclear = [this](const std::vector<Measurements>& sets) {
        std::vector<TimingRow> all;
        for (const Measurements& rows : Complete(sets)) all.insert(all.end(), rows.begin(), rows.end());
        return inputs_->plan.unclear(all);
      };
    }
    cases_.emplace_back(std::move(timed), counters);
  }
}

bool RunningWork::Finished() const { return std::ranges::all_of(cases_, &TimedCase::Finished); }

void RunningWork::RunTrials(const std::function<void()>& after_each) {
  for (size_t i = 0; i < cases_.size(); ++i) {
    if (cases_[i].Finished()) continue;
    Show(fmt::format("timing {}, trial {}", inputs_->job->kind->op, cases_[i].Trials() + 1));
    for (BuiltDesign& built : built_) {
      if (cases_[i].Trials() == 0 || work_.cases[i].builds || !HidesMemory(built.Filters())) continue;
      Attempt(*built.spec, [&] { BuildParts(*inputs_, work_, built); });
    }
    cases_[i].RunTrial();
    if (const int planned = ScheduleOf(*inputs_, work_.cases[i].builds).trials; cases_[i].Trials() <= planned)
      progress_.Advance(share_ * TimingCost(*inputs_) / static_cast<double>(planned * cases_.size()));
    after_each();
  }
}

Records RunningWork::Results() const {
  std::vector<Measurements> sets;
  for (const TimedCase& timed : cases_) std::ranges::move(Complete(timed.Rows()), std::back_inserter(sets));
  if (std::ranges::all_of(sets, [](const Measurements& rows) { return rows.empty(); })) return {};
  const Records more = work_.conclude ? work_.conclude(sets) : Records();
  Records records;
  for (const Measurements& rows : sets) {
    records.insert(records.end(), rows.begin(), rows.end());
    for (const Measurement& row : rows) records.insert(records.end(), row.readers.begin(), row.readers.end());
  }
  records.insert(records.end(), more.begin(), more.end());
  return records;
}

std::span<const Isa> RunningWork::Isas(const FilterSpec& spec) const {
  const std::span isas(inputs_->plan.isas);
  return spec.design->own_isa ? isas.last(1) : isas;
}

// Those that fail are left out.
void RunningWork::BuildAll() {
  const Plan& plan = inputs_->plan;
  const auto build = [&](const FilterSpec& spec, bool with_rate) {
    if (std::ranges::all_of(work_.cases, &WorkCase::builds)) return BuiltDesign{&spec};
    Show("building and checking " + spec.label);
    BuiltDesign sound;
    Attempt(spec, [&] {
      BuiltDesign built{&spec};
      Examine(*inputs_, built, BuildParts(*inputs_, work_, built), Isas(spec), work_.absent, with_rate);
      sound = std::move(built);
    });
    progress_.Advance(share_ * BuildCost(spec, inputs_->scale));
    return sound;
  };
  built_.resize(plan.filters.size());
  for (const FilterSpec* spec : BuildOrder(plan)) built_[spec - plan.filters.data()] = build(*spec, true);
  std::erase_if(built_, [](const BuiltDesign& built) { return built.spec == nullptr; });
  if (built_.empty()) return;
  const auto original = std::ranges::find(built_, &Twin(plan), &BuiltDesign::spec);
  built_.push_back(build(original != built_.end() ? *original->spec : *built_.front().spec, false));
}

void RunningWork::Attempt(const FilterSpec& spec, const std::function<void()>& work) const {
  if (exclusions_.wrong.contains(spec.label)) return;
  try {
    work();
  } catch (const std::runtime_error& error) {
    exclusions_.Add(spec.label, error);
  }
}

CandidateSet RunningWork::Candidates(const Scenario& scenario) const {
  const auto candidate = [&](const BuiltDesign& built, Isa isa) {
    return Candidate(built.spec->label, [this, &scenario, &built, isa] {
      return exclusions_.wrong.contains(built.spec->label) ? Variants() : scenario.variants(built, isa);
    });
  };
  CandidateSet set = {.dry_run = scenario.dry_run};
  const BuiltDesign& twin = built_.back();
  for (const BuiltDesign& built : std::span(built_).first(built_.size() - 1)) {
    for (const Isa isa : Isas(*built.spec)) set.candidates.push_back(candidate(built, isa));
    if (built.spec != twin.spec) continue;
    set.twin = candidate(twin, inputs_->plan.isas.back());
    set.twin_of = set.candidates.size() - 1;
  }
  set.candidates.push_back(scenario.no_filter);
  return set;
}

// The last of a case's sets is the fixed loops'.
std::vector<Measurements> RunningWork::Complete(std::vector<Measurements> sets) const {
  const Measurements loops = std::move(sets.back());
  sets.pop_back();
  // With byte keys, the second half of the sets are the first half's kernels alone.
  const size_t count = sets.size() / (inputs_->source.HasBytes() ? 2 : 1);
  for (size_t set = count; set < sets.size(); ++set) {
    for (size_t i = 0; i < sets[set].size(); ++i) {
      Measurement& row = sets[set - count][i];
      row.kernel_ns = sets[set][i].ns;
      if (row.ns.value > row.kernel_ns.value) row.hash_ns = row.ns.value - row.kernel_ns.value;
    }
  }
  sets.resize(count);
  for (Measurements& rows : sets) {
    std::erase_if(
        rows, [&](const Measurement& row) { return row.Failed() || exclusions_.wrong.contains(row.filter); });
    AddRatios(rows, inputs_->plan.baseline);
    for (Measurement& row : rows) AddFixedLoopTimes(loops, row);
  }
  return sets;
}

void RunningWork::Show(std::string_view what) const {
  progress_.Show(fmt::format("{}: {}", BytesText(static_cast<double>(inputs_->scale.bytes)), what));
}

}  // namespace lb
