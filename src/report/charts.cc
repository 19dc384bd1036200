#include "report/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.h"

namespace lb {
namespace {

using Charts = std::vector<Chart>;
using Across = double (*)(const TimingRow&);

constexpr const char* kWhiskers = "Whiskers are 95% intervals.";
constexpr const char* kFastestIsa =
    "Each filter is on its fastest instruction set. Whiskers are 95% intervals.";

double SizeOf(const TimingRow& row) { return Budget(row); }

Timings Where(Timings rows, auto keep) {
  std::erase_if(rows, std::not_fn(keep));
  return rows;
}

// Each filter's fastest row of each set.
Timings FastestRows(const Timings& timed) {
  Timings fastest;
  for (const Timings& rows : TimedTogether(timed))
    std::ranges::move(BestOfEachFilter(rows), std::back_inserter(fastest));
  return fastest;
}

// A line for each filter, or, if every row has the same x, a bar for each row.
Chart ByFilter(Chart chart, const Timings& rows, Across x, Estimate TimingRow::*y) {
  if (Group(rows, x).size() == 1) chart.kind = Chart::kBars;
  const bool isas_differ = Group(rows, &TimingRow::isa).size() > 1;
  for (const TimingRow& row : rows) {
    if (chart.kind == Chart::kBars) chart.y.log = false;
    const std::string label = row.filter + (isas_differ ? ", " + row.isa : "");
    chart.Add(row.filter, {x(row), row.*y, chart.kind == Chart::kBars ? label : ""});
  }
  return chart;
}

// Sets of rows in which a filter has one time for each size and instruction set.
std::vector<Timings> SizeSweeps(const Timings& timed) {
  const bool keys_differ = Group(timed, &TimingRow::keys).size() > 1;
  return Group(timed, [&](const TimingRow& row) {
    return std::pair(ScenarioText(row), keys_differ ? BitsAllowed(row) : 0);
  });
}

std::string SweepTitle(const std::string& what, const Timings& sweep) {
  const bool one_size = Group(sweep, SizeOf).size() == 1;
  const bool one_budget = Group(sweep, BitsAllowed).size() == 1;
  return fmt::format("{} {}: {}{}", what, one_size ? "at " + SizeText(sweep[0]) : "against size",
                     ScenarioText(sweep[0]),
                     one_budget ? ", " + Digits(BitsAllowed(sweep[0])) + " bits per key" : "");
}

// By what a row says of itself, so that a new filter needs no entry anywhere.
std::string FamilyOf(const TimingRow& row) {
  if (!row.tests_keys) return "floors";
  if (row.filter.starts_with("threshold-")) return "threshold filters";
  return row.k ? "Bloom filters" : "other filters";
}

// More lines than this hide each other.
constexpr size_t kMostLines = 7;

std::vector<Chart> ByFamily(const Chart& chart, const Timings& rows) {
  if (chart.kind != Chart::kLines || chart.series.size() <= kMostLines) return {chart};
  std::map<std::string, std::string> panels;
  for (const Timings& family : Group(rows, FamilyOf)) {
    const std::vector<Timings> filters = Group(family, &TimingRow::filter);
    const size_t parts = (filters.size() + kMostLines - 1) / kMostLines;
    for (size_t i = 0; i < filters.size(); ++i)
      panels[filters[i][0].filter] =
          FamilyOf(family[0]) + (parts > 1 ? fmt::format(", part {}", 1 + i * parts / filters.size()) : "");
  }
  return Panels(chart,
                [&](const ChartSeries& series, const ChartPoint& /*point*/) { return panels[series.name]; });
}

void AddSizeCharts(Timings timed, const Machine& machine, Charts& charts) {
  Chart chart = {.topic = "timing", .x = {"filter size", true, true}};
  for (const auto& [bytes, name] :
       {std::pair{machine.l1d_bytes, "L1"}, {machine.l2_bytes, "L2"}, {machine.l3_bytes, "L3"}}) {
    if (bytes != 0) chart.marks.emplace_back(bytes, name);
  }
  std::ranges::stable_sort(timed, std::greater(), IsaRank);
  for (const Timings& sweep : SizeSweeps(timed)) {
    chart.y = {TimeLabel(sweep[0]), true};
    for (const Timings& rows : Group(sweep, &TimingRow::isa)) {
      chart.name = "time-" + rows[0].isa;
      chart.title = SweepTitle("Time on " + rows[0].isa, rows);
      chart.note = kWhiskers +
                   std::string(Group(rows, SizeOf).size() > 1 ? " Dashed lines are the caches' sizes." : "");
      std::ranges::move(ByFamily(ByFilter(chart, rows, SizeOf, &TimingRow::ns), rows),
                        std::back_inserter(charts));
    }
  }
}

// Against the load or the hit rate: a chart for each size and each scenario that differs in more than that.
void AddShareCharts(Chart chart, const Timings& rows, double TimingRow::*share, Across x,
                    Estimate TimingRow::*y, Charts& charts) {
  const std::string what = chart.title;
  const auto title = [&](const TimingRow& row) {
    return fmt::format("{} at {}, {} keys: {}", what, SizeText(row), row.keys, ScenarioApartFrom(row, share));
  };
  for (const Timings& sweep : Group(rows, title)) {
    chart.title = title(sweep[0]);
    if (y == &TimingRow::ns) chart.y.label = TimeLabel(sweep[0]);
    std::ranges::move(ByFamily(ByFilter(chart, sweep, x, y), sweep), std::back_inserter(charts));
  }
}

void AddWorkloadCharts(const Timings& fastest, Charts& charts) {
  AddShareCharts(
      {"time-load",
       "timing",
       "Time against load",
       kFastestIsa,
       Chart::kLines,
       {"load, % of capacity"},
       {"", true}},
      Where(fastest, [](const TimingRow& row) { return row.load >= 0; }), &TimingRow::load,
      [](const TimingRow& row) { return 100 * row.load; }, &TimingRow::ns, charts);
  for (const auto& [name, what, gain] :
       {std::tuple{"gain", "Gain against hit rate", &TimingRow::gain},
        {"gain-with-build", "Gain with the build's cost", &TimingRow::gain_with_build}}) {
    Chart chart = {name,
                   "gain",
                   what,
                   "A filter pays above 1. " + std::string(kFastestIsa),
                   Chart::kLines,
                   {"hit rate (selectivity), %"},
                   {"time with no filter, over time with this one"}};
    chart.baseline = 1;
    AddShareCharts(
        chart, Where(RealFilters(fastest), [](const TimingRow& row) { return row.hit_rate >= 0; }),
        &TimingRow::hit_rate, [](const TimingRow& row) { return 100 * row.hit_rate; }, gain, charts);
  }
}

// Workloads that differ only in their last parameter, such as two splits of one budget, share a chart.
void AddWastedReadCharts(const Timings& fastest, Charts& charts) {
  const auto last = [](const TimingRow& row) {
    return WorkloadText(row.workload.substr(row.workload.rfind(',') + 1));
  };
  const auto shared = [](TimingRow row) {
    row.workload = row.workload.substr(0, row.workload.rfind(','));
    return ScenarioText(row);
  };
  for (const Timings& rows : Group(RealFilters(fastest), shared)) {
    const bool alike = Group(rows, last).size() == 1;
    Chart chart = {"wasted-reads",
                   "wasted",
                   "Wasted reads against memory: " + (alike ? ScenarioText(rows[0]) : shared(rows[0])),
                   "Counted. A filter that wasted none is not drawn. " + std::string(kWhiskers),
                   Chart::kLines,
                   {"memory of all the filters", false, true},
                   {"wasted reads for each read", true}};
    const bool one_budget = Group(rows, Budget).size() == 1;
    if (one_budget) chart.kind = Chart::kPoints;
    for (const TimingRow& row : rows) {
      const std::string series = row.filter + (alike || last(row) == last(rows[0]) ? "" : ", " + last(row));
      chart.Add(series, {1.0 * row.bytes, row.wasted_reads, one_budget ? series : ""});
    }
    if (!alike) chart.note += " Unless its name says otherwise, a filter has " + last(rows[0]) + ".";
    charts.push_back(std::move(chart));
  }
}

void AddRateCharts(const Timings& timed, Charts& charts) {
  const ChartAxis rate = {"false-positive rate, %", true};
  for (const Timings& sweep : SpaceSweeps(timed)) {
    Chart chart = {"rate-space",
                   "rates",
                   "False-positive rate against space: " + SweptText(sweep[0]),
                   "Rates are counted, and one of 0 is not drawn. " + std::string(kWhiskers),
                   Chart::kLines,
                   {"bits per key"},
                   rate};
    for (const Timings& rows : Group(sweep, &TimingRow::filter)) {
      bool drawn = false;
      for (const TimingRow& row : rows)
        drawn |= chart.Add(row.filter, {row.bits_per_key, Scaled(row.fpr, 100)});
      const std::string lines = LinesText(rows);
      if (drawn && !lines.empty())
        chart.series.back().remark = fmt::format(" ({} line{})", lines, lines == "1" ? "" : "s");
    }
    if (!LinesText(sweep).empty()) chart.note += " In brackets, lines per lookup by the design's model.";
    if (const std::vector<ChartPoint> best = Frontier(chart);
        !best.empty() && SweptText(sweep[0]) == kPointQueries) {
      // From the least space drawn, down to the least rate drawn.
      ChartSeries& limit =
          chart.series.emplace_back(ChartSeries{.name = "the limit, 2^-bits", .reference = true});
      for (const double bits : {std::min(best[0].x, 64.0), std::log2(100 / best.back().y.value)}) {
        limit.points.push_back({bits, {100 * std::exp2(-bits)}});
      }
    }
    charts.push_back(std::move(chart));
  }
  for (const Timings& rows : TimedTogether(RealFilters(timed))) {
    const Timings best = BestOfEachFilter(rows);
    if (best.size() < 2 || rows[0].op == "build" || rows[0].load >= 0) continue;
    Chart& chart = charts.emplace_back(Chart{"rate-time",
                                             "rates",
                                             SweepTitle("False-positive rate against time", rows),
                                             kFastestIsa,
                                             Chart::kPoints,
                                             {TimeLabel(rows[0]), true},
                                             rate});
    chart.frontier = true;
    for (const TimingRow& row : best) chart.Add(row.filter, {row.ns.value, Scaled(row.fpr, 100), row.filter});
  }
}

void AddLinesCharts(std::vector<LinesRow> lines, Charts& charts) {
  std::ranges::stable_sort(lines, std::greater(),
                           [](const LinesRow& row) { return IsaRank({.isa = row.isa}); });
  for (const auto& rows : Group(lines, [](const LinesRow& row) { return std::pair(row.isa, row.keys); })) {
    Chart& chart = charts.emplace_back(
        Chart{"lines-" + rows[0].isa,
              "lines",
              fmt::format("Cache lines per lookup on {}, {} keys", rows[0].isa, rows[0].keys),
              "The model is the design's own accounting. Confirmed: traced lines that the hardware was seen "
              "to deliver. "
              "Observed: all that it moved for a cold lookup, with what its prefetchers added.",
              Chart::kBars,
              {},
              {"lines"}});
    for (const LinesRow& row : rows) {
      for (const auto& [witness, count] : {std::pair{"model", Estimate{row.lines_model}},
                                           {"traced", row.lines_traced},
                                           {"confirmed", row.lines_confirmed},
                                           {"observed", row.lines_observed},
                                           {"control", row.lines_control}}) {
        chart.Add(witness, {0, count, row.filter});
      }
    }
  }
}

void AddMissCharts(const Timings& fastest, Charts& charts) {
  for (const Timings& rows : TimedTogether(fastest)) {
    Chart& chart = charts.emplace_back(Chart{"misses",
                                             "misses",
                                             SweepTitle("Misses by cache level", rows),
                                             "From the PMU, on each filter's fastest instruction set.",
                                             Chart::kBars,
                                             {},
                                             {"events per operation"}});
    for (const TimingRow& row : rows) {
      for (const auto& [column, name] : {std::pair{"l1_fills", "L1 fills"},
                                         {"l2_fills", "L2 fills"},
                                         {"l2_misses", "L2 misses"},
                                         {"llc_misses", "last-level misses"},
                                         {"dtlb_misses", "dTLB misses"}}) {
        chart.Add(name, {0, {row.counts[column].value_or(NAN)}, row.filter});
      }
    }
  }
}

}  // namespace

std::string TimeLabel(const TimingRow& row) {
  return row.op == "lookup" ? "ns per lookup" : row.op == "range" ? "ns per query" : "ns per key";
}

std::vector<Chart> MeasuredCharts(const Timings& timed, const std::vector<LinesRow>& lines,
                                  const Machine& machine) {
  const Timings fastest = FastestRows(timed);
  Charts charts;
  AddSizeCharts(Where(timed, [](const TimingRow& row) { return std::isnan(row.load); }), machine, charts);
  AddWorkloadCharts(fastest, charts);
  AddWastedReadCharts(fastest, charts);
  AddRateCharts(timed, charts);
  AddLinesCharts(lines, charts);
  AddMissCharts(fastest, charts);
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  std::set<std::tuple<std::string, std::string, std::string, std::string>> kinds;
  for (Chart& chart : charts)
    chart.detail = !kinds.emplace(chart.topic, chart.x.label, chart.y.label, chart.panel).second;
  return charts;
}

}  // namespace lb
