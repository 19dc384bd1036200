#include "results/advice.h"

#include <algorithm>

namespace lb {

std::vector<AdviceRow> AdviceAndVariants(std::span<const Record> records) {
  std::vector<AdviceRow> rows = All<AdviceRow>(records);
  std::ranges::copy(All<AdviceVariant>(records), std::back_inserter(rows));
  return rows;
}

const AdviceRow* Challenger(std::span<const AdviceRow> ranked, const Question& question) {
  const auto other =
      std::ranges::find_if(ranked, [&](const AdviceRow& row) { return row.filter != question.baseline; });
  return other != ranked.end() ? &*other : nullptr;
}

Estimate CostRatio(const AdviceRow& a, const AdviceRow& b) {
  if (a.samples.empty() || a.samples.size() != b.samples.size() || a.trials != b.trials)
    return WorstCaseRatio(a.total, b.total);
  const auto totals = [](TimingRow row, const Estimate& total, double Estimate::*end) {
    for (double& ns : row.samples) ns += total.*end - row.ns.*end;
    return row;
  };
  const auto ratio = [&](double Estimate::*of_a, double Estimate::*of_b) {
    return TimeRatio(totals(a, a.total, of_a), totals(b, b.total, of_b));
  };
  const double value = ratio(&Estimate::value, &Estimate::value).value;
  return {value, std::min(ratio(&Estimate::low, &Estimate::high).low, value),
          std::max(ratio(&Estimate::high, &Estimate::low).high, value)};
}

}  // namespace lb
