#include "report/timing_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"

namespace lb {
namespace {

// With the interval's longer arm, which is shorter to read than its ends.
std::string SpreadText(const Estimate& figure, const std::string& value) {
  const double percent = 100 * figure.Spread();
  if (!std::isfinite(percent)) return value;
  return fmt::format("{} {:>4}", value,
                     percent > 99 ? "wide" : fmt::format("±{:.0f}%", std::max(percent, 1.0)));
}

std::string TimeCell(const TimingRow& row) {
  return SpreadText(row.ns, Digits(row.ns.value)) + (row.unstable ? "?" : " ") +
         (row.clock_cycles > 0 ? fmt::format("{:>7}", "(" + Digits(row.clock_cycles) + ")") : "");
}

// Those of a workload's own figures that the row has.
void AddWorkloadCells(const TimingRow& row, Record& line) {
  for (const auto& [name, figure] : std::initializer_list<std::pair<const char*, Estimate>>{
           {"kernel alone, ns", {row.kernel_ns.value}},
           {"wasted_reads", row.wasted_reads},
           {"p50 ns", {row.ns_p50}},
           {"p99 ns", {row.ns_p99}},
           {"clock ns", {row.clock_ns}},
           {"gain", row.gain},
           {"gain_with_build", row.gain_with_build},
           {"working bytes per key", {row.work_bytes_per_key}}}) {
    if (!std::isnan(figure.value)) line.Set(name, figure);
  }
}

std::string ConditionsNote(const Timings& rows) {
  const TimingRow& row = rows[0];
  const double noise = GreatestNoise(rows);
  std::vector<std::string> parts = {"A/A noise " + NoiseText(noise)};
  if (row.trials != 0)
    parts.insert(parts.begin(), fmt::format("{} trial{}", row.trials, row.trials == 1 ? "" : "s"));
  if (row.harness_ns > 0) parts.push_back("the loop alone takes " + TimeText(row.harness_ns));
  const auto [slowest, fastest] = std::ranges::minmax_element(rows, {}, &TimingRow::clock_ghz);
  if (ClocksDiffer(slowest->clock_ghz, fastest->clock_ghz)) {
    parts.push_back(fmt::format("the clock was {:.1f} GHz for {} on {}, and up to {:.1f} for others",
                                slowest->clock_ghz, slowest->filter, slowest->isa, fastest->clock_ghz));
  }
  if (row.page_size != 0) parts.push_back(BytesText(row.page_size) + " pages");
  if (row.hash_ns > 0 && row.key_bytes == 0)
    parts.push_back(fmt::format("{} hashing, not included, takes {}", row.hash, TimeText(row.hash_ns)));
  if (row.key_bytes > 4)
    parts.push_back(fmt::format("times include each design's hash of keys of {} bytes", row.key_bytes));
  if (row.key_bytes == 4) parts.emplace_back("keys have 32 bits");
  if (row.op == "build" && std::isnan(row.work_bytes_per_key)) {
    parts.emplace_back("working memory is measured from 65,536 keys on");
  }
  if (std::ranges::any_of(rows, &TimingRow::unstable)) parts.emplace_back("? unstable");
  if (row.ns_p50 > 0)
    parts.emplace_back("p50 and p99 are of one call on the fastest instruction set, with the clock's cost");
  if (row.gain.value > 0)
    parts.emplace_back("gain is the time with no filter over the time on the fastest instruction set");
  return fmt::format("{}.\n", fmt::join(parts, "; "));
}

Table TimesTable(const Timings& together, const std::string& title) {
  Table table = {"timing", title, {}, ConditionsNote(together)};
  for (const Timings& rows :
       Group(together, [](const TimingRow& row) { return std::pair(row.filter, ScenarioText(row)); })) {
    const TimingRow best = BestOfEachFilter(rows)[0];
    Record& line = table.rows.emplace_back().Set("filter", best.filter);
    if (!std::isnan(best.load)) line.Set("load", Percent(best.load));
    line.Set("bits/key", Digits(best.bits_per_key));
    if (best.parts > 1 || !std::isnan(best.wasted_reads.value) || best.gain.value > 0)
      line.Set("bytes", best.bytes);
    if (best.tests_keys && !std::isnan(best.fpr.value)) {
      line.Set("rate", SpreadText(best.fpr, RateText(best.fpr))).Set("model", Percent(best.fpr_model));
    }
    for (const TimingRow& row : rows)
      line.Set(row.isa + (row.clock_cycles > 0 ? " ns (cycles)" : " ns"), TimeCell(row));
    AddWorkloadCells(best, line);
  }
  return table;
}

Table ThreadsTable(const Timings& together, const std::string& title, const std::vector<ReaderRow>& readers) {
  Table table = {"timing", "Throughput at " + title};
  for (const TimingRow& row : together) {
    if (row.threads == 1) continue;
    Record& line = table.rows.emplace_back().Set("filter", row.filter).Set("isa", row.isa);
    line.Set("million a second", row.mops).Set("times one thread", row.scaling);
    std::string each;
    for (const ReaderRow& reader : readers) {
      if (RowKey(Decode<TimingRow>(reader)) == RowKey(row))
        each += (each.empty() ? "" : ", ") + Digits(reader.ns.value);
    }
    if (!each.empty()) line.Set("each thread's ns", each);
  }
  return table;
}

Table CountersTable(const Timings& together, const std::string& title) {
  Table table = {
      "misses",
      "Counters at " + title,
      {},
      "From the PMU, for each operation. In brackets, what the sizes predict. docs/counters.md says what "
      "each column counts; a dry column is the same count for the loop alone.\n"};
  for (const TimingRow& row : together) {
    if (row.counts.status != "pmu") continue;
    Record& line = table.rows.emplace_back().Set("filter", row.filter).Set("isa", row.isa);
    const std::map<std::string, double> predicted = {
        {"l1_fills", row.l1_expected}, {"l2_misses", row.l2_expected}, {"llc_misses", row.l3_expected}};
    for (const auto& [column, value] : row.counts.values.fields) {
      const std::optional<double> count = row.counts.values.Number(column);
      if (!count) continue;
      const double model = predicted.contains(column) ? predicted.at(column) : NAN;
      line.Set(column, IntervalText({*count}, *count < 10 ? 2 : 1) +
                           (std::isnan(model) ? "" : " (" + IntervalText({model}, 2) + ")"));
    }
  }
  return table;
}

std::vector<Table> BaselineTables(Timings timed) {
  std::erase_if(timed,
                [](const TimingRow& row) { return row.baseline.empty() || row.filter == row.baseline; });
  std::vector<Table> tables;
  for (const Timings& rows : Group(timed, ScenarioText)) {
    Table& table = tables.emplace_back(
        Table{"timing", fmt::format("Times as long as {}: {}", rows[0].baseline, ScenarioText(rows[0]))});
    const bool sizes_repeat = Group(rows, SizeText).size() != TimedTogether(rows).size();
    for (const Timings& sizes :
         Group(rows, [](const TimingRow& row) { return std::pair(row.filter, row.isa); })) {
      Record& line = table.rows.emplace_back().Set("filter", sizes[0].filter + " on " + sizes[0].isa);
      for (const TimingRow& row : sizes)
        line.Set(SizeText(row) + (sizes_repeat ? fmt::format(", {} keys", row.keys) : ""),
                 RatioText(row.over_baseline));
    }
  }
  return tables;
}

Table SpaceTable(const Timings& swept) {
  Table table = {"rates",
                 "Rate against space, by the bits per key allowed: " + SweptText(swept[0]),
                 {},
                 "Rates are counted; lines per lookup are by the model. In brackets, the bits per key used, "
                 "where fewer."};
  for (const Timings& rows : Group(swept, &TimingRow::filter)) {
    Record& line = table.rows.emplace_back().Set("filter", rows[0].filter);
    if (!LinesText(rows).empty()) line.Set("lines per lookup", LinesText(rows));
    for (const TimingRow& row : rows) {
      const bool fewer = row.bits_per_key < 0.97 * BitsAllowed(row);
      line.Set(Digits(BitsAllowed(row), 5),
               RateText(row.fpr) + (fewer ? " (" + Digits(row.bits_per_key) + ")" : ""));
    }
  }
  return table;
}

Table EveryRowTable(const Timings& timed) {
  Table table = {"timing", "Every timed row", {}, "", true};
  const bool scenarios_differ = Group(timed, ScenarioText).size() > 1;
  for (const TimingRow& row : timed) {
    Record& line =
        table.rows.emplace_back().Set("filter", row.filter).Set("size", Budget(row)).Set("isa", row.isa);
    line.Set("ns", row.ns);
    if (row.clock_cycles > 0) line.Set("clock cycles", row.clock_cycles);
    line.Set("rate", row.tests_keys ? row.fpr : Estimate()).Set("bits/key", Digits(row.bits_per_key));
    AddWorkloadCells(row, line);
    if (scenarios_differ) line.Set("scenario", ScenarioText(row));
    for (const auto& [name, text] : {std::pair{"kernel", row.kernel},
                                     {"prefetch", row.prefetch},
                                     {"abilities", row.abilities},
                                     {"as built", row.parameters}}) {
      if (!text.empty()) line.Set(name, text);
    }
  }
  return table;
}

}  // namespace

std::vector<Table> TimingTables(const Timings& timed, const std::vector<ReaderRow>& readers) {
  const auto title = [](const TimingRow& row) {
    return fmt::format("{}, {} keys: {}", SizeText(row), row.keys, ScenarioApartFrom(row, &TimingRow::load));
  };
  std::vector<Table> tables;
  for (const Timings& rows :
       Group(timed, [&](const TimingRow& row) { return std::pair(title(row), Budget(row)); })) {
    tables.push_back(TimesTable(rows, title(rows[0])));
    if (tables.size() == 1) {
      tables[0].note +=
          "Times are medians, for one operation, and cycles are those times the measured clock; rate is of "
          "false positives. ± is the 95% interval, which for a time is this run's alone: ratios carry over "
          "to another run.";
    }
  }
  for (const Timings& rows : TimedTogether(timed)) {
    const std::string where =
        fmt::format("{}, {} keys: {}", SizeText(rows[0]), rows[0].keys, ScenarioText(rows[0]));
    tables.insert(tables.end(), {ThreadsTable(rows, where, readers), CountersTable(rows, where)});
  }
  std::ranges::move(BaselineTables(timed), std::back_inserter(tables));
  for (const Timings& rows : SpaceSweeps(timed)) tables.push_back(SpaceTable(rows));
  tables.push_back(EveryRowTable(timed));
  return tables;
}

}  // namespace lb
