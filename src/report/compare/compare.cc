#include "report/compare/compare.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/compare/time_change.h"
#include "report/timings.h"

namespace lb {
namespace {

Change ChangeOf(const Estimate& ratio, double within) {
  if (AboveOne(ratio)) return Change::kMore;
  if (BelowOne(ratio)) return Change::kLess;
  return Judge(ratio, {1 / (1 + within), 1 + within}) == Verdict::kHolds ? Change::kSame
                                                                         : Change::kInconclusive;
}

// Over the results of one side; NaN if none has the figure.
template <class Figure>
double MedianOver(const std::vector<ComparedRow>& runs, Figure figure) {
  std::vector<double> figures;
  figures.reserve(runs.size());
  for (const ComparedRow& run : runs) figures.push_back(std::invoke(figure, run));
  return Median(figures).value;
}

// A rate with no interval is a model's.
Estimate RateOver(const std::vector<ComparedRow>& runs) {
  return {MedianOver(runs, [](const TimingRow& row) { return row.fpr.value; }),
          MedianOver(runs, [](const TimingRow& row) { return std::fmin(row.fpr.low, row.fpr.value); }),
          MedianOver(runs, [](const TimingRow& row) { return std::fmax(row.fpr.high, row.fpr.value); })};
}

void AddRates(const Match& match, double within, Comparison& row) {
  const Estimate a = RateOver(match.a);
  const Estimate b = RateOver(match.b);
  row.fpr_a = a.value;
  row.fpr_b = b.value;
  if (std::isnan(a.value + b.value)) return;
  // The same seed asks the same queries, so unchanged code counts the very same rate.
  row.fpr_ratio = a.value == b.value ? Exact(1) : Estimate{b.value / a.value, b.low / a.high, b.high / a.low};
  row.fpr_verdict = ChangeOf(row.fpr_ratio, within);
}

void AddLineCounts(const Match& match, Comparison& row) {
  for (const auto& [lines, by] :
       {std::pair<double ComparedRow::*, const char*>(&ComparedRow::lines_model, "model"),
        {&ComparedRow::lines_traced, "traced"}}) {
    const double a = MedianOver(match.a, lines);
    const double b = MedianOver(match.b, lines);
    if (!std::isnan(a + b)) std::tie(row.lines_a, row.lines_b, row.lines_by) = std::tuple(a, b, by);
  }
}

void AddTimes(const Match& match, const TimeChange& time, double within, Comparison& row) {
  const auto ns = [](const TimingRow& run) { return run.ns.value; };
  row.ns_a = MedianOver(match.a, ns);
  row.ns_b = MedianOver(match.b, ns);
  const double ratio = row.ratio.value = row.ns_b / row.ns_a;
  if (!match.Paired()) {
    row.verdict = match.b.empty() ? Change::kOnlyInA : Change::kOnlyInB;
  } else if (std::isnan(time.change.low)) {
    row.verdict = std::isnan(ratio) ? Change::kNotTimed : Change::kNoInterval;
  } else {
    const auto [change, low, high] = row.change = time.change;
    row.ratio = {ratio, std::min(low, ratio * low / change), std::max(high, ratio * high / change)};
    row.noise = row.change.Spread();
    row.drift = time.drift;
    row.basis = time.basis;
    row.verdict = ChangeOf(row.change, within);
  }
}

std::string SettingText(const ComparedRow& row) {
  if (row.advised)
    return fmt::format("advice for {} keys", row.keys != 0 ? std::to_string(row.keys) : "growing");
  if (std::isnan(row.ns.value)) return fmt::format("lines, {} keys", row.keys);
  return fmt::format("{}, {} bits per key, {}", SizeText(row), Digits(BitsAllowed(row)), ScenarioText(row));
}

Comparison Identified(const Match& match) {
  const ComparedRow& row = match.Either();
  const auto bytes = [](const std::vector<ComparedRow>& runs) -> uint64_t {
    return runs.empty() ? 0 : std::ranges::max_element(runs, {}, &ComparedRow::bytes)->bytes;
  };
  return {{.filter = row.filter,
           .isa = match.b.empty() ? row.isa : match.b[0].isa,
           .op = row.op,
           .workload = row.workload,
           .mode = row.mode,
           .hash = row.hash,
           .hit_rate = row.hit_rate,
           .batch = row.batch,
           .threads = row.threads,
           .keys = row.keys,
           .budget_bytes = row.budget_bytes,
           .load = row.load,
           .policy = row.policy,
           .results_a = match.a.size(),
           .results_b = match.b.size(),
           .bytes_a = bytes(match.a),
           .bytes_b = bytes(match.b)},
          SettingText(row)};
}

Comparison Judged(const Match& match, const TimeChange& time, double time_within, double rate_within) {
  Comparison row = Identified(match);
  AddTimes(match, time, std::max(time_within, kSameWithin), row);
  AddRates(match, std::max(rate_within, kSameWithin), row);
  AddLineCounts(match, row);
  return row;
}

}  // namespace

std::string Comparison::Name() const {
  return filter + (policy.empty() ? "" : " (" + policy + ")") + (isa.empty() ? "" : " on " + isa);
}

Comparisons Compare(const Side& a, const Side& b, double time_within, double rate_within) {
  Comparisons comparisons;
  for (const std::vector<Match>& group : MatchRows(a, b)) {
    for (const Match& match : group) {
      const bool timed = match.Paired() && match.a[0].ns.value > 0 && match.b[0].ns.value > 0;
      comparisons.push_back(
          Judged(match, timed ? ChangeBetweenRuns(match) : TimeChange(), time_within, rate_within));
    }
  }
  return comparisons;
}

Comparisons CompareWithBaseline(const std::vector<TimingRow>& rows, const std::string& baseline,
                                const std::vector<std::string>& filters) {
  Comparisons comparisons;
  for (const Timings& together : TimedTogether(rows)) {
    const auto add = [&](const std::string& filter, const TimingRow* base, const TimingRow* row) {
      Match match;
      if (base != nullptr) match.a.push_back({{*base}});
      if (row != nullptr) match.b.push_back({{*row}});
      const TimeChange time = {row != nullptr ? row->over_baseline : Estimate(), {}, "trials"};
      comparisons.emplace_back(Judged(match, time, 0, 0)).filter = filter;
    };
    for (const std::string& filter : filters) {
      if (filter == baseline) continue;
      const size_t before = comparisons.size();
      for (const TimingRow& row : together) {
        if (row.filter == filter) add(filter, BaselineOf(row, together, baseline), &row);
      }
      const TimingRow* base = BaselineOf({}, together, baseline);
      if (comparisons.size() == before && base != nullptr) add(filter, base, nullptr);
    }
  }
  return comparisons;
}

}  // namespace lb
