#include "bench/advice/advice.h"

#include <algorithm>

#include "bench/advice/decision.h"
#include "bench/advice/sizing.h"
#include "bench/harness/measure.h"
#include "bench/workloads/join.h"
#include "bench/workloads/registry.h"
#include "keys/hash.h"
#include "measure/caches.h"
#include "measure/counters/counters.h"
#include "measure/system_memory.h"
#include "results/results.h"
#include "results/verdict.h"

namespace lb {
namespace {

using AdviceRows = std::vector<AdviceRow>;

Records RecordsOf(const Plan& plan, const KeySource& source) {
  Progress progress(PlanCost(plan));
  Measured measured = Measure(plan, source, Counters(), progress);
  if (measured.status == 1)
    throw Failure("a candidate could not be built or answered wrongly; leave it out with --filter");
  return std::move(measured.records);
}

// Each row gets its filter's build, on the same instruction set if that was timed.
void AddBuilds(AdviceRows& rows, const Records& records) {
  for (const TimingRow& build : All<TimingRow>(records)) {
    for (AdviceRow& row : rows) {
      if (build.op != "build" || build.filter != row.filter) continue;
      if (build.isa == row.isa || std::isnan(row.build.value))
        std::tie(row.build, row.build_trial_ns) = std::tie(build.ns, build.trial_ns);
    }
  }
}

// The timed lookups as candidates, each with its own budget and the whole store's memory.
AdviceRows CandidatesIn(const Records& records, const ShortList& list, const Question& question) {
  const std::vector<StoreLevel> levels = All<StoreLevel>(records);
  AdviceRows rows;
  for (const TimingRow& timed : All<TimingRow>(records)) {
    if (timed.op != "lookup") continue;
    AdviceRow& row = rows.emplace_back(AdviceRow{timed});
    for (const auto& [spec, bits] : list) {
      if (spec.label == row.filter)
        std::tie(row.allowed_bits, row.budget_bytes) = std::pair(bits, BudgetAt(question.keys, bits));
    }
    // Today's filter is ruled out only where it surely misses the rate.
    if (row.filter == question.baseline ? Judge(row.fpr, AtMost(question.rate)) == Verdict::kFails
                                        : !MeetsRate(row, question.rate))
      row.standing = Standing::kMisses;
    if (row.keys == question.keys) continue;
    row.timed_keys = std::exchange(row.keys, question.keys);
    row.bytes = 0;
    for (const StoreLevel& level : levels) row.bytes += level.Of(row) ? level.bytes : 0;
    row.bits_per_key = 8.0 * row.bytes / row.keys;
  }
  AddBuilds(rows, records);
  return rows;
}

class Adviser {
 public:
  Adviser(Plan plan, const KeySource& source, const Question& question)
      : plan_(std::move(plan)),
        source_(source),
        question_(question),
        sampler_(source, FilterKeys(plan_.jobs.front(), question.keys)) {}

  Records Run(bool try_fold) {
    list_ = SizeOnSamples(plan_, question_, sampler_);
    FitToMachine(plan_, list_, source_, question_, 0.9 * AvailableMemory(), std::ranges::max(CacheBytes()));
    CheckPlan(plan_, source_);
    if (question_.memory_bytes == 0) GrowToRate(list_, plan_, source_, question_);
    AdviceRows ranked = Ranked(TimeAll(try_fold), question_);
    AdviceRow& best = *std::ranges::find(ranked, true, &AdviceRow::tests_keys);
    const KeySource source = best.hash == HashName(Hash::kFold) ? source_.Folded() : source_;
    if (const AdviceRow* rival = Challenger(ranked, question_);
        rival != nullptr && !question_.baseline.empty())
      TimeBuilds(ranked, Named({question_.baseline, rival->filter}), source);
    if (best.gain.value > 0) best.break_even = BreakEvenOf(best, source);
    const std::vector<CostPoint> curves =
        question_.miss_ns > 0 ? Curves(ranked, best.allowed_bits) : std::vector<CostPoint>();
    const Job& job = plan_.jobs.front();
    if (ranked.front().tests_keys && !(job.kind->bits_per_key && job.kind->bits_per_key(job)))
      AddTwoMoreBits(best, curves, source);
    Records records = AdviceRecords(ranked, question_);
    records.insert(records.end(), curves.begin(), curves.end());
    records.insert(records.end(), others_.begin(), others_.end());
    return records;
  }

 private:
  AdviceRows TimeAll(bool try_fold) {
    Plan plan = plan_;
    plan.baseline = question_.baseline;
    if (!plan.baseline.empty())
      plan.unclear = [&](const std::vector<TimingRow>& rows) {
        return SwitchUnclear(CandidatesIn({rows.begin(), rows.end()}, list_, question_), question_);
      };
    AdviceRows rows = Time(plan, list_, source_, &others_);
    // A plug-in or an engine's filter may hash integers its own way.
    ShortList folding = list_;
    std::erase_if(folding, [](const SizedFilter& one) {
      return one.spec.design->own_isa || one.spec.design->hash || one.spec.design->answers_ranges;
    });
    if (try_fold && !folding.empty())
      std::ranges::move(Time(plan, folding, source_.Folded(), &others_), std::back_inserter(rows));
    if (std::ranges::count(rows, true, &AdviceRow::tests_keys) == 0)
      throw BadInput("no candidate fits these keys into the memory allowed");
    if (!plan.baseline.empty() && std::ranges::count(rows, plan.baseline, &AdviceRow::filter) == 0)
      throw BadInput("--baseline " + plan.baseline + " does not fit these keys into its memory");
    return rows;
  }

  ShortList Named(const std::vector<std::string>& labels) const {
    ShortList named = list_;
    std::erase_if(named,
                  [&](const SizedFilter& one) { return std::ranges::count(labels, one.spec.label) == 0; });
    return named;
  }

  // The workload's other records go to `others`.
  AdviceRows Time(const Plan& plan, const ShortList& list, const KeySource& source,
                  Records* others = nullptr) const {
    const Records records = RecordsOf(PlanFor(plan, list, question_.keys), source);
    if (others != nullptr) WarnOfNotInlined(PlanFor(plan, list, question_.keys), records);
    AdviceRows rows = CandidatesIn(records, list, question_);
    if (question_.lookups_per_key > 0) TimeBuilds(rows, list, source);
    for (const Record& record : records) {
      if (others != nullptr && record.type != TimingRow::kType) others->push_back(record);
    }
    return rows;
  }

  // Unless they are known. A store's are those of its largest file.
  void TimeBuilds(AdviceRows& rows, const ShortList& list, const KeySource& source) const {
    if (std::ranges::any_of(rows, [](const AdviceRow& row) { return row.build.value > 0; })) return;
    Plan builds = plan_;
    builds.jobs = ParseJobs("--op", "build");
    builds.rate_spread = kStableSpread;
    const uint64_t keys = std::ranges::max(FilterKeys(plan_.jobs.front(), question_.keys));
    AddBuilds(rows, RecordsOf(PlanFor(builds, list, keys), source));
  }

  // Over the workload's own sweep of hit rates, with the question's prices.
  Estimate BreakEvenOf(const AdviceRow& best, const KeySource& source) const {
    Plan plan = PlanFor(plan_, Named({best.filter}), question_.keys);
    plan.hit_rates.clear();
    std::vector<TimingRow> sweep;
    for (const AdviceRows& rows :
         Group(CandidatesIn(RecordsOf(plan, source), list_, question_), &AdviceRow::hit_rate)) {
      const AdviceRow none = Priced(*std::ranges::find(rows, false, &AdviceRow::tests_keys), question_);
      for (const AdviceRow& row : rows) {
        if (row.tests_keys && row.isa == best.isa)
          sweep.emplace_back(row).gain = CostRatio(none, Priced(row, question_));
      }
    }
    return BreakEven(sweep, &TimingRow::gain);
  }

  std::vector<CostPoint> Curves(const AdviceRows& ranked, double budget) {
    std::vector<CostPoint> points;
    for (const auto& [spec, own_bits] : list_) {
      const auto timed = std::ranges::find(ranked, spec.label, &AdviceRow::filter);
      if (timed == ranked.end()) continue;
      // A store's counted reads fall as its files' rate does.
      const double reads = timed->wasted_reads.value >= 0
                               ? timed->wasted.value / sampler_.Rate(spec, own_bits)
                               : 1 - timed->hit_rate;
      for (const double bits : {budget - 2, budget, budget + 2, budget + 4, budget + 6, budget + 8}) {
        const double rate = bits > 0 && bits != own_bits ? sampler_.Rate(spec, bits) : NAN;
        AdviceRow row = *timed;
        row.wasted = Exact(reads * rate);
        if (std::isfinite(row.wasted.value))
          points.push_back({spec.label, bits, std::min(rate, 1.0), Priced(row, question_).total.value});
      }
    }
    return points;
  }

  // Times the pick again beside the design that promises the most for two more bits per key.
  void AddTwoMoreBits(const AdviceRow& pick, const std::vector<CostPoint>& curves, const KeySource& source) {
    CostPoint best = {pick.filter, pick.allowed_bits + 2};
    for (const CostPoint& point : curves) {
      if (point.bits_per_key == best.bits_per_key && !(point.fpr > question_.rate) &&
          !(point.total_ns >= best.total_ns))
        best = point;
    }
    SizedFilter larger = {Named({best.filter}).front().spec, best.bits_per_key};
    larger.spec.label += " with two more bits per key";
    std::map<std::string, AdviceRow> cheapest;
    for (const AdviceRow& timed : Time(plan_, {Named({pick.filter}).front(), larger}, source)) {
      const AdviceRow row = Priced(timed, question_);
      if (!(cheapest[row.filter].total.value <= row.total.value)) cheapest[row.filter] = row;
    }
    if (!cheapest.contains(larger.spec.label)) return;
    AdviceVariant row = {cheapest[larger.spec.label]};
    row.filter = best.filter;
    row.standing = Standing::kPlusTwo;
    row.over_pick = CostRatio(row, cheapest[pick.filter]);
    others_.push_back(row);
  }

  Plan plan_;
  const KeySource& source_;
  const Question& question_;
  RateSampler sampler_;
  ShortList list_;
  Records others_;
};

}  // namespace

Records Advise(Plan plan, const KeySource& source, const Question& question, bool try_fold) {
  // The rate's error is multiplied by the miss cost, and can then decide the ranking.
  plan.rate_spread = 0.01;
  plan.generates_absent = true;
  return Adviser(std::move(plan), source, question).Run(try_fold);
}

}  // namespace lb
