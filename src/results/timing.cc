#include "results/timing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace lb {
namespace {

// "lsm:files=300,zipf=1" and "lsm:zipf=1,files=300" are one workload.
std::string WithSortedParameters(const std::string& label) {
  size_t end = label.find(':');
  const std::string name = label.substr(0, end);
  std::set<std::string> parameters;
  while (end != std::string::npos) {
    const size_t start = end + 1;
    end = label.find(',', start);
    parameters.insert(label.substr(start, end - start));
  }
  return fmt::format("{}:{}", name, fmt::join(parameters, ","));
}

}  // namespace

ReaderRow ReaderOf(const TimingRow& row) {
  ReaderRow reader;
#define LB_COPY(Type, name, ...) reader.name = row.name;
  LB_TIMING_IDENTITY(LB_COPY)
#undef LB_COPY
  std::tie(reader.budget_bytes, reader.key_bytes, reader.load) =
      std::tie(row.budget_bytes, row.key_bytes, row.load);
  return reader;
}

// As text, since NaN equals nothing. A run may time both hashes of integers, in rounds of their own, while a
// plug-in with a hash of its own shares the others' rounds.
std::string SettingKey(const TimingRow& row) {
  return fmt::format("{}\n{}\n{}\n{} {} {} {} {} {} {} {}", row.op, WithSortedParameters(row.workload),
                     row.mode, row.hit_rate, row.batch, row.threads, row.load, row.keys, row.budget_bytes,
                     row.hash == "fold", row.key_bytes);
}

std::string RowKey(const TimingRow& row) {
  return fmt::format("{}\n{}\n{}\n{}", WithSortedParameters(row.filter), row.isa, row.hash, SettingKey(row));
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
