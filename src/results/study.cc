#include "results/study.h"

#include <fmt/format.h>

namespace lb {

TableRow& TableRow::AddEvidence(const TimingRow& timing) {
  cells.Set("noise", timing.noise);
  for (const auto& [column, count] : timing.counts.values.fields) {
    if (count) cells.Set(column, count);
  }
  return *this;
}

StudyTarget JudgeTarget(const std::string& study, const std::string& what, const Estimate& measured,
                        Bound bound, double noise) {
  const bool at_most = std::isfinite(bound.most);
  return {.topic = study,
          .table = fmt::format("Targets: {}", study),
          .target = what,
          .bound = fmt::format("{} {:.4g}", at_most ? "<=" : ">=", at_most ? bound.most : bound.least),
          .measured = measured,
          .verdict = std::isnan(measured.value) ? "n/a" : TargetWord(Judge(measured, bound)),
          .noise = noise == 0 ? NAN : noise};
}

std::vector<StudyTarget> StudyTargets(std::span<const Record> records) {
  std::vector<StudyTarget> targets;
  for (const TableRow& row : All<TableRow>(records)) {
    if (row.role == kTargetRole) targets.push_back(Decode<StudyTarget>(row));
  }
  return targets;
}

}  // namespace lb
