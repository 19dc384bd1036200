// Invented runs for the tests of `compare`. Their figures mean nothing.
#pragma once

#include <algorithm>

#include "report/compare/gate.h"
#include "results/machine.h"

namespace lb {

using Rows = std::vector<TimingRow>;

// A row from before trials. Its rounds lie evenly within `spread`.
inline TimingRow OldRow(const std::string& filter, double ns, double spread = 0.005) {
  TimingRow row = {.filter = filter,
                   .isa = "avx2",
                   .op = "lookup",
                   .mode = "batch",
                   .keys = 262144,
                   .bytes = 500000,
                   .bits_per_key = 16,
                   .batch = 4096,
                   .page_size = 4096,
                   .workload = "uniform",
                   .fpr = Rate(4400, 1000000),
                   .noise = 0.005,
                   .harness_ns = 0.2,
                   .budget_bytes = 524288};
  for (int i = -10; i <= 10; ++i) row.samples.push_back(ns * (1 + spread * i / 10));
  row.ns = Median(row.samples);
  return row;
}

inline TimingRow NewRow(const std::string& filter, double ns, double spread = 0.005) {
  TimingRow row = OldRow(filter, ns, spread);
  row.trials = row.samples.size();
  row.trial_ns = row.samples;
  row.trial_reference_ns.assign(3 * row.trials, 1);
  return row;
}

template <class Row>
Results RunOf(const std::vector<Row>& rows) {
  return {Machine{.cpu = "Invented CPU"}, {rows.begin(), rows.end()}};
}
inline Results RunOf(const TimingRow& row) { return RunOf(Rows{row}); }

template <class A, class B>
Comparisons Compared(const A& a, const B& b) {
  return Compare({RunOf(a)}, {RunOf(b)});
}

inline size_t Called(const Comparisons& rows, const std::string& verdict) {
  return std::ranges::count(rows, verdict, [](const Comparison& row) { return Word(row.verdict); });
}

inline size_t Failing(const Gate& gate, const Comparisons& rows) {
  return ApplyGate(gate, rows).failures.size();
}

}  // namespace lb
