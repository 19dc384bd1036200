#include "bench/survey/evidence.h"

#include <fmt/format.h>

#include "results/lines.h"
#include "results/study.h"

namespace lb {
namespace {

TableRow EvidenceRow(const char* table) { return {.topic = "doctor", .table = table, .role = kDetailRole}; }

void AddWindows(Records& records, std::string_view loop, uint64_t steps,
                const std::vector<RawWindow>& windows) {
  for (const auto& [events, window] : windows) {
    records.push_back(EvidenceRow("Windows, with a raw count for each event of the group")
                          .Add("loop", loop)
                          .Add("steps", steps)
                          .Add("events", std::vector<double>(events.begin(), events.end()))
                          .Add("counts", std::vector<double>(window.counts.begin(), window.counts.end()))
                          .Add("enabled_ns", window.enabled_ns)
                          .Add("running_ns", window.running_ns)
                          .Add("refused", window.obstacle.reason));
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
  Records records = {EvidenceRow("The CPU, as the event sets know it")
                         .Add("family_or_implementer", fmt::format("{:#x}", pmu.cpu.family))
                         .Add("model_or_part", fmt::format("{:#x}", pmu.cpu.model))
                         .Add("pmu_type", pmu.hybrid_type)
                         .Add("event_set", pmu.Set() != nullptr ? pmu.Set()->name : "generic")};
  for (size_t i = 0; i < counters.Events().size(); ++i) {
    const auto& [name, code] = counters.Events()[i];
    records.push_back(EvidenceRow("Events, as given to perf_event_open")
                          .Add("event", i)
                          .Add("attr_type", code.type)
                          .Add("config", fmt::format("{:#x}", code.config))
                          .Add("name", name));
  }
  for (const Counters::Column& column : counters.Columns()) {
    records.push_back(EvidenceRow("Columns, each the sum of its events")
                          .Add("column", column.name)
                          .Add("events", std::vector<double>(column.events.begin(), column.events.end()))
                          .Add("rejected", column.fault));
  }
  AddWindows(records, "forming groups", 0, counters.Trials());
  for (size_t loop = 0; loop < kLoopNames.size(); ++loop) {
    AddWindows(records, kLoopNames[loop], kLoopSteps, counters.KnownLoops().windows[loop]);
  }
  return records;
}

}  // namespace lb
