#include "report/timings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "kernels/isa.h"
#include "report/table.h"

namespace lb {

std::string RatioText(const Estimate& ratio) { return FigureText(ratio, "ratio"); }

Estimate WithinRun(const TimingRow& a, const TimingRow& b) {
  return a.samples.empty() || b.samples.empty() ? IndependentRatio(a.ns, b.ns) : TimeRatio(a, b);
}

std::vector<Timings> TimedTogether(const Timings& rows) { return Group(rows, SettingKey); }

Timings BestOfEachFilter(const Timings& together) {
  const auto time = [](const TimingRow& row) { return row.ns.value; };
  Timings best;
  for (const Timings& rows : Group(together, &TimingRow::filter)) {
    best.push_back(*std::ranges::min_element(rows, {}, time));
  }
  std::ranges::stable_sort(best, {}, time);
  return best;
}

Timings RealFilters(Timings rows) {
  std::erase_if(rows, [](const TimingRow& row) { return !row.tests_keys; });
  return rows;
}

bool IsAvx512(const TimingRow& row) { return row.isa.starts_with("avx512"); }

int IsaRank(const TimingRow& row) { return std::ranges::find(kIsaNames, row.isa) - kIsaNames.begin(); }

const TimingRow* IsaBaseline(const TimingRow& row, const Timings& together) {
  const TimingRow* baseline = nullptr;
  for (const TimingRow& other : together) {
    if (other.filter != row.filter || IsaRank(other) >= IsaRank(row)) continue;
    if (IsAvx512(row) && other.isa == "avx2") return &other;
    if (baseline == nullptr || IsaRank(other) < IsaRank(*baseline)) baseline = &other;
  }
  return baseline;
}

uint64_t Budget(const TimingRow& row) { return row.budget_bytes != 0 ? row.budget_bytes : row.bytes; }

double BitsAllowed(const TimingRow& row) {
  return std::round(80.0 * Budget(row) / std::max<uint64_t>(row.keys, 1)) / 10;
}

std::string SizeText(const TimingRow& row) {
  return BytesText(Budget(row)) + (row.level.empty() ? "" : " (" + row.level + ")");
}

std::string WorkloadText(std::string workload) {
  for (const auto& [flag, words] :
       {std::pair<std::string_view, std::string>{"split=even", "equal bits per key on every level"},
        {"split=monkey", "bits divided by level"}}) {
    if (!workload.ends_with(flag)) continue;
    workload.resize(workload.size() - flag.size());
    return workload + (workload.empty() ? "" : " ") + words;
  }
  return workload;
}

std::string ScenarioText(const TimingRow& row) {
  std::string text = row.op == "range" ? "range queries" : row.op + "s";
  if (row.mode == "single") text = "single " + text;
  if (row.mode == "inline") text = "inlined single " + text;
  if (row.mode == "latency") text = "dependent " + text;
  if (row.mode == "batch" && row.batch != 0) text += fmt::format(" in batches of {}", row.batch);
  if (!std::isnan(row.hit_rate)) text += fmt::format(", {}% hits", Digits(100 * row.hit_rate, 6));
  if (!row.workload.empty() && row.workload != "uniform") text += ", " + WorkloadText(row.workload);
  // One run may time both hashes of integers, in rounds of their own.
  if (row.hash == "fold") text += ", with fold";
  if (row.threads > 1) text += fmt::format(", {} threads", row.threads);
  return std::isnan(row.load) ? text : fmt::format("{}, {} full", text, Percent(row.load));
}

std::string ScenarioApartFrom(const TimingRow& row, double TimingRow::*swept) {
  TimingRow rest = row;
  rest.*swept = NAN;
  return ScenarioText(rest);
}

std::string RateText(const Estimate& fpr) {
  return fpr.value == 0 ? "under " + Percent(fpr.high) : FigureText(fpr, "fraction");
}

std::string NoiseText(double noise) { return std::isnan(noise) ? "unknown" : Digits(100 * noise, 2) + "%"; }

double GreatestNoise(const Timings& rows) {
  double noise = NAN;
  for (const TimingRow& row : rows) noise = std::fmax(noise, row.noise);
  return noise;
}

std::vector<Timings> Speedups(Timings rows) {
  std::erase_if(rows, [](const TimingRow& row) { return std::isnan(row.speedup.value); });
  std::ranges::stable_sort(rows, std::greater(), IsaRank);
  return Group(rows,
               [](const TimingRow& row) { return std::tuple(ScenarioText(row), row.isa, row.speedup_over); });
}

std::vector<Timings> SpaceSweeps(Timings rows) {
  std::erase_if(rows, [](const TimingRow& row) {
    return !row.tests_keys || std::isnan(row.fpr.value) || row.load > 0;
  });
  std::ranges::stable_sort(rows, {}, BitsAllowed);
  std::vector<Timings> sweeps;
  for (const Timings& alike : Group(rows, SweptText)) {
    if (BitsAllowed(alike.back()) <= 1.02 * BitsAllowed(alike[0])) continue;
    sweeps.emplace_back();
    for (const Timings& sizes :
         Group(alike, [](const TimingRow& row) { return std::pair(row.filter, BitsAllowed(row)); })) {
      // At the largest size, rounding to whole lines matters least.
      sweeps.back().push_back(std::ranges::max(sizes, {}, &TimingRow::keys));
    }
  }
  return sweeps;
}

std::string SweptText(const TimingRow& row) {
  return row.op == "range" || !std::isnan(row.wasted_reads.value) ? row.workload : kPointQueries;
}

std::string LinesText(const Timings& rows) {
  double least = NAN;
  double most = NAN;
  for (const TimingRow& row : rows) {
    least = std::fmin(least, row.lines_model);
    most = std::fmax(most, row.lines_model);
  }
  const auto text = [](double lines) { return Digits(std::round(10 * lines) / 10); };
  return std::isnan(least) ? "" : text(least) + (text(least) == text(most) ? "" : " to " + text(most));
}

}  // namespace lb
