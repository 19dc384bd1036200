#include "results/timing.h"

#include <algorithm>

namespace lb {

ReaderRow ReaderOf(const TimingRow& row) {
  ReaderRow reader;
#define LB_COPY(Type, name, ...) reader.name = row.name;
  LB_TIMING_IDENTITY(LB_COPY)
#undef LB_COPY
  reader.budget_bytes = row.budget_bytes;
  return reader;
}

std::string BenchmarkName(const ReaderRow& identity) {
#define LB_NAME(Type, name, ...) #name,
  constexpr const char* kColumns[] = {LB_TIMING_IDENTITY(LB_NAME)};
#undef LB_NAME
  const Record record = identity;
  std::string name = identity.filter;
  for (const std::string column : std::span(kColumns).subspan(1)) {
    if (!record.Text(column).empty()) name += '/' + column + ':' + record.Text(column);
  }
  return name;
}

std::vector<double> ByTrial(std::span<const double> by_round, const TimingRow& row) {
  const size_t rounds = row.trials == 0 ? 1 : std::max<size_t>(by_round.size() / row.trials, 1);
  std::vector<double> medians(by_round.size() / rounds);
  for (size_t i = 0; i < medians.size(); ++i) medians[i] = Median(by_round.subspan(i * rounds, rounds)).value;
  return medians;
}

// Bonferroni's rule: however the looks decided when to stop, all their intervals hold together.
Estimate AcrossTrials(std::span<const double> by_round, const TimingRow& row) {
  return Median(ByTrial(by_round, row), kMissChance / static_cast<double>(row.looks));
}

void SummarizeSamples(TimingRow& row) {
  row.trial_ns = ByTrial(row.samples, row);
  row.ns = AcrossTrials(row.samples, row);
  row.mops = 1000 / row.ns.value;
  row.clock_cycles = row.ns.value * row.clock_ghz;
  row.unstable = !(row.ns.Spread() <= kStableSpread);
}

const TimingRow* BaselineOf(const TimingRow& row, std::span<const TimingRow> together,
                            std::string_view baseline) {
  const TimingRow* fastest = nullptr;
  for (const TimingRow& other : together) {
    if (other.filter != baseline) continue;
    if (other.isa == row.isa) return &other;
    if (fastest == nullptr || other.ns.value < fastest->ns.value) fastest = &other;
  }
  return fastest;
}

}  // namespace lb
