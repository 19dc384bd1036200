// Made-up results, for cases that no one machine can measure. Their figures mean nothing.
#pragma once

#include <algorithm>

#include "report/report.h"
#include "report/timings.h"
#include "results/machine.h"

namespace lb {

// A batch lookup at 512 KiB whose nine samples lie evenly within `spread` of `ns`, in an order of their own.
inline TimingRow MadeUpRow(const std::string& filter, double ns, double fpr = 0.001, double spread = 0) {
  TimingRow row = {.filter = filter,
                   .isa = "avx2",
                   .op = "lookup",
                   .mode = "batch",
                   .keys = 262144,
                   .bytes = 524288,
                   .bits_per_key = 16,
                   .hit_rate = 0,
                   .batch = 4096,
                   .fpr = {fpr, fpr * 0.98, fpr * 1.02},
                   .unstable = spread > 0.05,
                   .noise = 0.02,
                   .level = "L2",
                   .budget_bytes = 524288};
  for (size_t i = 0; i < 9; ++i)
    row.samples.push_back(ns * (1 + spread * ((i + filter.size()) % 9 - 4.0) / 4));
  row.ns = Median(row.samples);
  row.trials = row.samples.size();
  row.trial_ns = row.samples;
  row.trial_reference_ns.assign(3 * row.trials, 1);
  return row;
}

inline TimingRow OnAvx512(TimingRow row, const TimingRow& avx2) {
  row.isa = "avx512";
  row.speedup = TimeRatio(avx2, row);
  row.speedup_over = avx2.isa;
  return row;
}

inline Results MadeUp(Records records, const std::string& cpu = "Made-up CPU") {
  return {Machine{.cpu = cpu,
                  .l1d_bytes = 32768,
                  .l2_bytes = 1 << 20,
                  .l3_bytes = 32 << 20,
                  .isas = "scalar avx2 avx512",
                  .is_virtual = 0,
                  .command = "linebench run",
                  .date = "2000-01-01T00:00:00Z"},
          std::move(records)};
}

inline bool Has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// An empty chart if there is none.
inline Chart ChartNamed(const Results& results, const std::string& name) {
  for (const Section& section : ReportPage({&results, 1}).sections) {
    const auto found = std::ranges::find(section.charts, name, &Chart::name);
    if (found != section.charts.end()) return *found;
  }
  return {};
}

}  // namespace lb
