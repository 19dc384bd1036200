#include "bench/advice/decision.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/units.h"
#include "results/verdict.h"

namespace lb {
namespace {

// Unless a workload's time includes the reads behind the filter, only a miss cost can price "no filter".
void AddNoFilter(std::vector<AdviceRow>& rows, const Question& question) {
  const auto timed = std::ranges::find(rows, false, &AdviceRow::tests_keys);
  const double hit_rate = rows.front().hit_rate;
  const AdviceRow untimed = {{.filter = "none",
                              .bits_per_key = 0,
                              .hit_rate = hit_rate,
                              .ns = Exact(0),
                              .fpr = Exact(1),
                              .tests_keys = false}};
  AdviceRow none = timed != rows.end() ? *timed : untimed;
  none.allowed_bits = 0;
  std::erase_if(rows, [](const AdviceRow& row) { return !row.tests_keys; });
  const bool misses_timed =
      std::ranges::any_of(rows, [](const AdviceRow& row) { return row.gain.value > 0; });
  if (question.miss_ns > 0 || misses_timed || hit_rate == 1) rows.push_back(none);
}

// Where false positives have a price, memory buys them off, so only equal budgets compete.
void MarkLarger(std::vector<AdviceRow>& rows, const Question& question) {
  double budget = INFINITY;
  for (const AdviceRow& row : rows) {
    if (row.tests_keys && row.Competes()) budget = std::min(budget, row.allowed_bits);
  }
  if (std::isinf(budget))
    throw BadInput(
        fmt::format("no candidate is shown to reach --fpr {} at full size", Percent(question.rate)));
  if (question.memory_bytes != 0 || !(question.miss_ns > 0)) return;
  for (AdviceRow& row : rows) {
    if (row.Competes() && row.allowed_bits > budget) row.standing = Standing::kLarger;
  }
}

// With neither a rate nor a price for false positives, a switch must not be paid for with more of them.
void HoldToBaselinesRate(std::vector<AdviceRow>& rows, const Question& question) {
  const auto baseline = std::ranges::find(rows, question.baseline, &AdviceRow::filter);
  if (baseline == rows.end() || question.rate > 0 || question.miss_ns > 0) return;
  for (AdviceRow& row : rows) {
    if (std::isnan(row.gain.value) && row.tests_keys && row.filter != question.baseline &&
        Judge(row.wasted, AtMost(baseline->wasted.high)) == Verdict::kFails)
      row.standing = Standing::kMisses;
  }
}

}  // namespace

bool MeetsRate(const TimingRow& row, double rate) {
  if (std::isnan(rate) || !row.tests_keys) return true;
  const Verdict counted = Judge(row.fpr, AtMost(rate));
  return counted == Verdict::kHolds ||
         (counted == Verdict::kUnclear && row.fpr.Spread() > kStableSpread && row.fpr_model <= rate);
}

AdviceRow Priced(AdviceRow row, const Question& question) {
  const auto or_free = [](double cost) { return std::isnan(cost) ? 0 : cost; };
  const AdviceRow given = row;
  for (double Estimate::*end : {&Estimate::value, &Estimate::low, &Estimate::high}) {
    const double passed = (1 - row.hit_rate) * (row.tests_keys ? row.fpr.*end : 1);
    if (std::isnan(given.wasted.value))
      row.wasted.*end = std::isnan(row.wasted_reads.value) ? passed : row.wasted_reads.*end;
    row.total.*end = row.ns.*end + (question.miss_ns > 0 ? row.wasted.*end * question.miss_ns : 0);
    if (row.build.value > 0 && question.lookups_per_key > 0)
      row.total.*end +=
          (row.build.*end + or_free(row.reads_per_key * question.read_ns)) / question.lookups_per_key;
  }
  return row;
}

std::vector<AdviceRow> Ranked(std::vector<AdviceRow> rows, const Question& question) {
  AddNoFilter(rows, question);
  for (AdviceRow& row : rows) row = Priced(row, question);
  const auto order = [](const AdviceRow& row) {
    return std::tuple(row.standing == Standing::kMisses, row.standing == Standing::kLarger, row.total.value);
  };
  std::ranges::stable_sort(rows, {}, order);
  HoldToBaselinesRate(rows, question);
  MarkLarger(rows, question);
  std::ranges::stable_sort(rows, {}, order);

  // Today's filter stays unless another is surely cheaper.
  const auto baseline = std::ranges::find(rows, question.baseline, &AdviceRow::filter);
  if (baseline != rows.end() && baseline->Competes()) {
    const auto pick = std::find_if(rows.begin(), baseline,
                                   [&](const AdviceRow& row) { return AboveOne(CostRatio(*baseline, row)); });
    std::rotate(rows.begin(), pick, pick + 1);
  }
  rows.front().standing = Standing::kPick;
  for (AdviceRow& row : std::span(rows).subspan(1)) {
    row.over_pick = CostRatio(row, rows.front());
    if (row.Competes()) row.standing = AboveOne(row.over_pick) ? Standing::kDearer : Standing::kTie;
  }
  return rows;
}

bool SwitchUnclear(std::vector<AdviceRow> rows, const Question& question) {
  const auto is_baseline = [&](const AdviceRow& row) {
    return row.filter == question.baseline && row.Competes();
  };
  if (std::ranges::none_of(rows, is_baseline)) return false;
  rows = Ranked(std::move(rows), question);
  return is_baseline(rows.front()) && std::ranges::any_of(rows, [&](const AdviceRow& row) {
           return row.standing == Standing::kTie && !is_baseline(row);
         });
}

Records AdviceRecords(const std::vector<AdviceRow>& ranked, const Question& question) {
  Records records = {question};
  std::set<std::string> seen;
  for (const AdviceRow& row : ranked)
    records.push_back(seen.insert(row.Name()).second ? Record(row) : Record(AdviceVariant{row}));
  return records;
}

}  // namespace lb
