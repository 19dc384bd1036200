#include "bench/survey/evidence.h"

#include <fmt/format.h>

#include "results/tables.h"

namespace lb {
namespace {

void AddWindows(Records& records, std::string_view loop, uint64_t steps,
                const std::vector<RawWindow>& windows) {
  for (const auto& [events, window] : windows) {
    records.push_back(Evidence{.table = "windows",
                               .name = std::string(loop),
                               .events = {events.begin(), events.end()},
                               .counts = {window.counts.begin(), window.counts.end()},
                               .steps = steps,
                               .enabled_ns = 1.0 * window.enabled_ns,
                               .running_ns = 1.0 * window.running_ns,
                               .fault = window.obstacle.reason});
  }
}

}  // namespace

Records CalibrationRows(const Counters& counters) {
  const Readings& readings = counters.KnownLoops();
  Records rows;
  for (const auto& [column, verdict] : counters.Verdicts()) {
    CalibrationRow row = {.counter = column, .verdict = verdict};
    for (size_t loop = 0; loop <= static_cast<size_t>(Loop::kInL3); ++loop) {
      row.readings.Set(kLoopNames[loop], readings.by_loop[loop][column]);
    }
    if (const Loop own = OwnLoop(column); own > Loop::kSweep)
      row.own_loop = readings[own][column].value_or(NAN);
    rows.push_back(row);
  }
  return rows;
}

Records CounterEvidence(const Counters& counters) {
  const Pmu& pmu = counters.Unit();
  Records records = {Evidence{.table = "events",
                              .name = pmu.Set() != nullptr ? std::string(pmu.Set()->name) : "generic",
                              .code = fmt::format("family {:#x}, model {:#x}, PMU {}", pmu.cpu.family,
                                                  pmu.cpu.model, pmu.hybrid_type)}};
  for (double number = 0; const auto& [name, code] : counters.Events()) {
    records.push_back(Evidence{.table = "events",
                               .name = name,
                               .code = fmt::format("type {}, config {:#x}", code.type, code.config),
                               .events = {number++}});
  }
  for (const Counters::Column& column : counters.Columns())
    records.push_back(Evidence{.table = "events",
                               .name = column.name,
                               .events = {column.events.begin(), column.events.end()},
                               .fault = column.fault});
  AddWindows(records, "forming groups", 0, counters.Trials());
  for (size_t loop = 0; loop < kLoopNames.size(); ++loop) {
    AddWindows(records, kLoopNames[loop], kLoopSteps, counters.KnownLoops().windows[loop]);
  }
  return records;
}

}  // namespace lb
