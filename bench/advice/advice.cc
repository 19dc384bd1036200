#include "bench/advice/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "keys/hash.h"
#include "results/results.h"
#include "results/study.h"

namespace lb {
namespace {

using Ranking = std::vector<AdviceRow>;

double Total(const AdviceRow& row) { return row.total.value; }
bool IsAvx512Row(const TimingRow& row) { return row.isa.starts_with("avx512"); }

// Accesses behind the filter, for each operation, that find nothing.
Estimate Wasted(const TimingRow& row) {
  if (!std::isnan(row.wasted_reads.value)) return row.wasted_reads;
  const double absent = 1 - row.hit_rate;
  if (!row.tests_keys || absent == 0) return Exact(absent);
  return {absent * row.fpr.value, absent * row.fpr.low, absent * row.fpr.high};
}

AdviceRow Priced(const TimingRow& row, const std::vector<TimingRow>& timed, const Costs& costs) {
  AdviceRow advice{row};
  Estimate build = Exact(0);
  for (const TimingRow& other : timed) {
    if (other.op != "build" || other.filter != row.filter || other.isa != row.isa || other.hash != row.hash)
      continue;
    advice.build_ns = other.ns.value;
    if (std::isfinite(costs.lookups_per_key)) build = other.ns;
  }
  const auto total = [&](double Estimate::*part) {
    const double misses = costs.miss_ns > 0 ? Wasted(row).*part * costs.miss_ns : 0;
    return row.ns.*part + misses + build.*part / costs.lookups_per_key;
  };
  advice.total = {total(&Estimate::value), total(&Estimate::low), total(&Estimate::high)};
  return advice;
}

// Each filter's cheapest row, the cheapest first.
Ranking Ranked(const Ranking& rows) {
  Ranking ranked;
  for (const Ranking& own : Group(rows, &AdviceRow::filter))
    ranked.push_back(std::ranges::min(own, {}, Total));
  std::ranges::stable_sort(ranked, {}, Total);
  return ranked;
}

bool Folds(const TimingRow& row) { return row.hash == HashName(Hash::kFold); }

// Where the totals are times alone, of the same rounds, they share each round's noise. Otherwise the noise
// bears on the part of the total that is time.
bool SurelyDearer(const AdviceRow& row, const AdviceRow& pick) {
  const bool same_rounds = Folds(row) == Folds(pick);
  if (same_rounds && Total(row) == row.ns.value && Total(pick) == pick.ns.value && !row.samples.empty() &&
      !pick.samples.empty()) {
    return AboveOne(TimeRatio(row, pick));
  }
  const Estimate ratio = {Total(row) / Total(pick), row.total.low / pick.total.high,
                          row.total.high / pick.total.low};
  return AboveOne(ratio);
}

// What tells apart the workloads of one question, such as an LSM tree's two splits.
std::string LastSetting(const TimingRow& row) { return row.workload.substr(row.workload.rfind(',') + 1); }

std::string NameOf(const TimingRow& row) { return row.tests_keys ? row.filter : "no filter"; }

std::string Described(const AdviceRow& row) {
  if (!row.tests_keys) return fmt::format("no filter, {} in all", TimeText(Total(row)));
  const std::string rate = row.fpr.value == 0 ? "under " + Percent(row.fpr.high) : Percent(row.fpr.value);
  return fmt::format("{} at {:.1f} bits a key ({} bytes), on {}{}: {} a lookup and a rate of {}, {} in all",
                     row.parameters, row.bits_per_key, row.bytes, row.isa,
                     Folds(row) ? " with --hash fold" : "", TimeText(row.ns.value), rate,
                     TimeText(Total(row)));
}

std::string PickText(const AdviceRow& pick) {
  const auto lacks = [&](const char* ability) {
    return pick.tests_keys && pick.abilities.find(ability) == std::string::npos;
  };
  const char* limit = lacks("inserts")   ? " It takes no inserts or deletes after its build."
                      : lacks("deletes") ? " It takes no deletes."
                                         : "";
  return fmt::format("Pick: {}.{}", Described(pick), limit);
}

std::string DoubtText(const Ranking& ranked) {
  std::vector<std::string> ties = {NameOf(ranked[0])};
  double noise = NAN;
  for (const AdviceRow& row : ranked) {
    noise = std::fmax(noise, row.noise);
    if (&row != ranked.data() && !SurelyDearer(row, ranked[0])) ties.push_back(NameOf(row));
  }
  const std::string doubt =
      fmt::format("The A/A noise is {}, and {} of {} times are unstable.", Percent(noise),
                  std::ranges::count(ranked, true, &AdviceRow::unstable), ranked.size());
  if (ties.size() > 1)
    return fmt::format("Too close to call: {} tie, so choose by memory and abilities. {}",
                       fmt::join(ties, ", "), doubt);
  if (ranked.size() == 1) return "There is no runner-up: no other candidate meets the request. " + doubt;
  return fmt::format("Runner-up: {}, {} in all. {}", NameOf(ranked[1]), TimeText(Total(ranked[1])), doubt);
}

// Totals are straight lines in the miss cost. Finds the first rival's to cross the pick's, as that cost rises
// or falls, among the rivals that surely waste another amount.
std::string FlipText(const Ranking& ranked, const Costs& costs, bool rising) {
  const AdviceRow* rival = nullptr;
  double nearest = rising ? INFINITY : 0;
  for (const AdviceRow& row : ranked) {
    const AdviceRow& lower = rising ? row : ranked[0];
    const AdviceRow& higher = rising ? ranked[0] : row;
    if (!(Wasted(lower).high < Wasted(higher).low)) continue;
    const double cost =
        costs.miss_ns + (Total(lower) - Total(higher)) / (Wasted(higher).value - Wasted(lower).value);
    if (rising ? cost < nearest : cost > nearest) std::tie(rival, nearest) = std::pair(&row, cost);
  }
  if (rival == nullptr) return "";
  return fmt::format("The choice flips to {} if a false positive costs {} than about {}.", NameOf(*rival),
                     rising ? "more" : "less", TimeText(nearest));
}

// The miss cost below which asking any filter first costs more than it saves.
std::string BreakEvenText(const Ranking& ranked, const AdviceRow& none, const Costs& costs) {
  double least = INFINITY;
  for (const AdviceRow& row : ranked) {
    const double saved = Wasted(none).value - Wasted(row).value;
    if (row.tests_keys && saved > 0)
      least = std::min(least, costs.miss_ns + (Total(row) - Total(none)) / saved);
  }
  if (std::isinf(least)) return "No filter pays at any miss cost, since none would turn a lookup away.";
  return least > 0
             ? fmt::format("No filter pays if a false positive costs less than about {}.", TimeText(least))
             : "";
}

std::string Avx512Text(const Ranking& all, const AdviceRow& pick, const Machine& machine) {
  const AdviceRow* widest = nullptr;
  const AdviceRow* avx2 = nullptr;
  for (const AdviceRow& row : all) {
    if (row.filter != pick.filter || row.workload != pick.workload || row.hash != pick.hash) continue;
    if (IsAvx512Row(row)) widest = &row;
    if (row.isa == "avx2") avx2 = &row;
  }
  if (widest == nullptr || avx2 == nullptr) {
    const bool has = machine.isas.find("avx512") != std::string::npos;
    std::string text =
        has ? "AVX-512 was not timed beside AVX2 for the pick." : "This CPU has no AVX-512 to time.";
    if (Total(pick) == pick.ns.value || IsAvx512Row(pick)) return text;
    return text +
           fmt::format(" The lookup itself is {} of the pick's cost, so no instruction set could save more.",
                       Percent(pick.ns.value / Total(pick)));
  }
  const Estimate gain = TimeRatio(*avx2, *widest);
  const std::string speed =
      fmt::format("{} runs the pick at {} times the speed of avx2", widest->isa, IntervalText(gain));
  if (!AboveOne(gain)) {
    return fmt::format("AVX-512 buys nothing {}here: {}.", BelowOne(gain) ? "" : "measurable ", speed);
  }
  const double saved = avx2->ns.value - widest->ns.value;
  return fmt::format("AVX-512 saves {} a lookup, {} of the total cost: {}.", TimeText(saved),
                     Percent(saved / Total(*avx2)), speed);
}

// Whether the pick would change on CPUs that have no more than one of the other instruction sets.
std::string FleetText(const Ranking& all, const AdviceRow& pick) {
  std::string text;
  for (Ranking rows : Group(all, &AdviceRow::isa)) {
    const std::string isa = rows[0].isa;
    std::ranges::stable_sort(rows, {}, Total);
    const auto of_pick = std::ranges::find(rows, pick.filter, &AdviceRow::filter);
    if (isa == pick.isa || isa.empty() || (pick.tests_keys && of_pick == rows.end())) continue;
    const AdviceRow own = pick.tests_keys ? *of_pick : pick;
    std::ranges::copy_if(all, std::back_inserter(rows), [](const AdviceRow& row) { return !row.tests_keys; });
    const AdviceRow best = Ranked(rows).front();
    text += best.filter == pick.filter ? fmt::format(" On {} the pick is the same.", isa)
            : SurelyDearer(own, best)  ? fmt::format(" On {} the pick changes to {}.", isa, NameOf(best))
                                       : fmt::format(" On {} it ties with {}.", isa, NameOf(best));
  }
  return text.empty() ? text : text.substr(1);
}

void AddBars(const char* name, const char* title, const Ranking& rows, Estimate AdviceRow::*height,
             Records& records) {
  records.push_back(StoredChart{.name = name,
                                .topic = "advice",
                                .title = title,
                                .kind = "bars",
                                .y_label = "ns a lookup",
                                .note = "Whiskers are 95% intervals."});
  for (const AdviceRow& row : rows) {
    if (!row.tests_keys) continue;
    const bool workloads_differ = std::ranges::any_of(
        rows, [&](const AdviceRow& other) { return other.tests_keys && other.workload != row.workload; });
    records.push_back(StoredPoint{.chart = name,
                                  .series = row.filter,
                                  .y = row.*height,
                                  .label = row.filter + ", " + row.isa + (Folds(row) ? ", fold" : "") +
                                           (workloads_differ ? ", " + LastSetting(row) : "")});
  }
}

}  // namespace

Records WeighCandidates(const std::vector<TimingRow>& timed, const Costs& costs, const Machine& machine) {
  Ranking all;
  for (const TimingRow& row : timed) {
    if (row.op == "lookup") all.push_back(Priced(row, timed, costs));
  }
  // A workload may have timed "no filter" itself. Unless it also shows what that costs, only a miss cost can.
  const auto timed_none = std::ranges::find(all, false, &AdviceRow::tests_keys);
  const TimingRow untimed = {.filter = "none",
                             .bits_per_key = 0,
                             .hit_rate = all[0].hit_rate,
                             .ns = Exact(0),
                             .fpr = Exact(1),
                             .tests_keys = false};
  const AdviceRow none = timed_none != all.end() ? *timed_none : Priced(untimed, {}, costs);
  const bool misses_timed = std::ranges::any_of(all, [](const AdviceRow& row) { return row.gain.value > 0; });
  std::erase_if(all, [](const AdviceRow& row) { return !row.tests_keys; });
  if (costs.miss_ns > 0 || misses_timed || none.hit_rate == 1) all.push_back(none);
  const Ranking ranked = Ranked(all);

  Records records(ranked.begin(), ranked.end());
  const bool workloads_differ = Group(all, &AdviceRow::workload).size() > 1 && !none.workload.empty();
  for (const AdviceRow& row : ranked) {
    TableRow line =
        TableRow{"advice", "Candidates, the cheapest first"}.Add("filter", row.filter).Add("isa", row.isa);
    if (Group(all, &AdviceRow::hash).size() > 1) line.Add("hash", row.hash);
    line.Add("bits/key", row.bits_per_key)
        .Add("bytes", row.bytes)
        .Add("fpr", row.fpr.value)
        .Add("lookup ns", row.ns.value);
    if (!std::isnan(none.wasted_reads.value)) line.Add("wasted_reads", row.wasted_reads.value);
    if (std::isfinite(costs.lookups_per_key)) line.Add("build ns", row.build_ns);
    line.Add("total ns", row.total);
    if (workloads_differ) line.Add("workload", LastSetting(row));
    records.push_back(line);
  }
  if (costs.miss_ns > 0)
    AddBars("advice-total", "Total cost a lookup, false positives included", ranked, &AdviceRow::total,
            records);
  AddBars("advice-time", "The lookup alone, on each instruction set", all, &AdviceRow::ns, records);

  const auto say = [&](const std::string& text, const char* role = "") {
    if (!text.empty()) records.push_back(Finding{"advice", text, role});
  };
  const AdviceRow& pick = ranked[0];
  say(PickText(pick) + (workloads_differ && pick.tests_keys ? " That is with " + pick.workload + "." : ""),
      kAnswerRole);
  say(DoubtText(ranked), kAnswerRole);
  if (pick.tests_keys) say(Avx512Text(all, pick, machine), kAnswerRole);
  say(FleetText(all, pick), kAnswerRole);
  if (misses_timed) return records;
  say(FlipText(ranked, costs, false));
  say(FlipText(ranked, costs, true));
  say(BreakEvenText(ranked, none, costs));
  if (costs.miss_ns == 0) say("With no --miss-cost, false positives are free in this ranking.");
  return records;
}

}  // namespace lb
