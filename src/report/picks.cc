#include "report/picks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/text.h"

namespace lb {
namespace {

constexpr size_t kMostPickRows = 6;
constexpr size_t kMostPickRates = 3;

std::string Named(const TimingRow& row) { return row.tests_keys ? row.filter : "no filter"; }
bool IsStatic(const TimingRow& row) { return row.abilities.starts_with("static"); }

Sentences NamesOf(const Timings& rows) {
  Sentences names;
  for (const TimingRow& row : rows) names.push_back(Named(row));
  return names;
}

// Builds last, since a filter is chosen for what it does once built.
std::vector<Timings> SetsWithFilters(const Timings& timed) {
  std::vector<Timings> sets = TimedTogether(timed);
  std::erase_if(sets, [](const Timings& rows) { return std::ranges::none_of(rows, &TimingRow::tests_keys); });
  std::stable_partition(sets.begin(), sets.end(), [](const Timings& rows) { return rows[0].op != "build"; });
  return sets;
}

std::string OneSizeText(const Timings& together) {
  const Timings leaders = Leaders(together);
  const TimingRow& first = leaders[0];
  if (leaders.size() > 1)
    return fmt::format("{} are too close to call, at about {} on {}",
                       Listed(NamesOf(leaders), leaders.size()), TimeText(first.ns.value), first.isa);
  std::string text = fmt::format("{} on {}", TimeText(first.ns.value), first.isa);
  if (first.tests_keys && !std::isnan(first.fpr.value))
    text += ", with a false-positive rate of " + RateText(first.fpr);
  if (IsStatic(first)) text += ", and takes no inserts";
  Timings others = BestOfEachFilter(RealFilters(together));
  std::erase_if(others, [&](const TimingRow& row) { return row.filter == first.filter; });
  if (others.empty()) return fmt::format("{}, the only filter timed, takes {}", Named(first), text);
  return fmt::format("{} is fastest, at {}; {} takes {} as long", Named(first), text, others[0].filter,
                     RatioText(WithinRun(others[0], first)));
}

// Of the filter that leads most often.
std::string SizesText(const std::vector<Timings>& sets) {
  std::map<std::string, std::pair<size_t, size_t>> leads;  // in all, and alone
  for (const Timings& rows : sets) {
    const Timings leaders = Leaders(rows);
    for (const TimingRow& row : leaders) {
      ++leads[Named(row)].first;
      leads[Named(row)].second += leaders.size() == 1;
    }
  }
  const auto& [name, counts] =
      *std::ranges::max_element(leads, {}, [](const auto& lead) { return lead.second; });
  const auto [all, alone] = counts;
  if (alone == 0)
    return "the fastest filter is too close to call at " +
           std::string(all == sets.size() ? "every size" : "some sizes");
  const auto leader = std::ranges::find(sets.back(), name, &TimingRow::filter);
  const std::string rate = leader != sets.back().end() && leader->fpr.value >= 0
                               ? ", whose false-positive rate is " + RateText(leader->fpr) + ","
                               : "";
  return fmt::format("{}{} is fastest at {} of {} sizes{}", name, rate, alone, sets.size(),
                     all == alone ? "" : fmt::format(", and too close to call at {}", all - alone));
}

std::string LowerRateSentence(const Timings& together) {
  const TimingRow first = Leaders(together)[0];
  Timings lower = BestOfEachFilter(RealFilters(together));
  std::erase_if(
      lower, [&](const TimingRow& row) { return Judge(row.fpr, AtLeast(first.fpr.low)) != Verdict::kFails; });
  if (lower.empty() || !first.tests_keys || !(first.fpr.low > 0)) return "";
  const TimingRow least = std::ranges::min(lower, {}, [](const TimingRow& row) { return row.fpr.value; });
  return fmt::format("At {}, {} cuts {}'s false-positive rate from {} to {}, and takes {} as long{}.",
                     BytesText(Budget(first)), least.filter, first.filter, RateText(first.fpr),
                     RateText(least.fpr), RatioText(WithinRun(least, first)),
                     IsStatic(least) ? "; it takes no inserts" : "");
}

// Any rate, and then the powers of ten that change some size's leader.
std::vector<double> TellingRates(const std::vector<Timings>& sets) {
  std::vector<double> rates = {1};
  for (const double rate : {1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
    const auto changes = [&](const Timings& rows) {
      const Timings before = Leaders(rows, rates.back());
      const Timings after = Leaders(rows, rate);
      return !after.empty() && std::isnan(before[0].gain.value) && before[0].tests_keys &&
             after[0].filter != before[0].filter;
    };
    if (std::ranges::any_of(sets, changes)) rates.push_back(rate);
  }
  return rates;
}

// What tells a set from the others: its size, and the parts of its scenario that are not everyone's.
std::string CaseText(const TimingRow& row, const std::set<std::string>& scenarios, bool bits_differ) {
  std::string text = SizeText(row) + (bits_differ ? ", " + Digits(BitsAllowed(row)) + " bits per key" : "");
  const std::string scenario = ScenarioText(row) + ", ";
  for (size_t at = 0, end = 0; (end = scenario.find(", ", at)) != std::string::npos; at = end + 2) {
    const std::string part = ", " + scenario.substr(at, end - at);
    const auto has = [&](const std::string& other) {
      return (", " + other + ", ").find(part + ", ") != std::string::npos;
    };
    if (!std::ranges::all_of(scenarios, has)) text += part;
  }
  return text;
}

Table SmallPickTable(std::vector<Timings> sets) {
  const size_t all = sets.size();
  const std::string op = sets[0][0].op;
  std::erase_if(sets, [&](const Timings& rows) { return rows[0].op != op; });
  sets.resize(std::min(sets.size(), kMostPickRows));
  std::vector<double> rates = TellingRates(sets);
  rates.resize(std::min(rates.size(), kMostPickRates));
  std::set<std::string> scenarios;
  for (const Timings& rows : sets) scenarios.insert(ScenarioText(rows[0]));
  const bool bits_differ = Group(sets, [](const Timings& rows) { return BitsAllowed(rows[0]); }).size() > 1;
  Table table = {"", "The fastest filter" + std::string(rates.size() > 1 ? ", by false-positive rate" : "") +
                         (bits_differ ? "" : ", in " + Digits(BitsAllowed(sets[0][0])) + " bits per key")};
  std::set<std::string> fixed;
  bool ties = false;
  for (const Timings& rows : sets) {
    Record& line = table.rows.emplace_back().Set("filter size", CaseText(rows[0], scenarios, bits_differ));
    for (const double rate : rates) {
      const Timings leaders = Leaders(rows, rate);
      line.Set(rate == 1 ? "any false-positive rate" : "at most " + Percent(rate), LeadersText(leaders));
      ties |= leaders.size() > 1;
      for (const TimingRow& leader : leaders) {
        if (IsStatic(leader)) fixed.insert(leader.filter);
      }
    }
  }
  if (ties) table.note += "Filters that are joined by \"or\" are too close to call. ";
  if (!fixed.empty())
    table.note += fmt::format("These take no inserts after their build: {}. ", fmt::join(fixed, ", "));
  if (all > sets.size()) table.note += fmt::format("The report's section on time has all {} cases.", all);
  return table;
}

}  // namespace

Timings Leaders(const Timings& together, double most_rate) {
  const bool gains = std::ranges::any_of(together, [](const TimingRow& row) { return row.gain.value > 0; });
  Timings rows = BestOfEachFilter(together);
  std::erase_if(rows, [&](const TimingRow& row) {
    if (!row.tests_keys) return !(gains && row.filter == "none" && most_rate == 1);
    return most_rate < 1 && Judge(row.fpr, AtMost(most_rate)) != Verdict::kHolds;
  });
  if (rows.empty()) return rows;
  const TimingRow first = rows[0];
  std::erase_if(rows, [&](const TimingRow& row) {
    return row.filter != first.filter && AboveOne(WithinRun(row, first));
  });
  return rows;
}

std::string LeadersText(const Timings& leaders) {
  if (leaders.empty()) return "none is known to meet it";
  const TimingRow& first = leaders[0];
  std::string text = fmt::format("{}: {} on {}", Listed(NamesOf(leaders), leaders.size(), "or"),
                                 TimeText(first.ns.value), first.isa);
  if (first.tests_keys && first.gain.value > 0) text += ", gain " + RatioText(first.gain);
  if (!std::isnan(first.wasted_reads.value))
    text += ", " + Digits(first.wasted_reads.value, 2) + " wasted reads";
  return text;
}

Sentences SpeedSentences(const Timings& timed) {
  std::vector<Timings> sets = SetsWithFilters(timed);
  if (sets.empty()) return {};
  const std::string scenario = ScenarioText(sets[0][0]);
  std::erase_if(sets, [&](const Timings& rows) { return ScenarioText(rows[0]) != scenario; });
  const bool one = sets.size() == 1 || BestOfEachFilter(RealFilters(timed)).size() == 1;
  const Timings& last = sets.back();
  return {one ? fmt::format("For {}, at {}: {}.", scenario, SizeText(last[0]), OneSizeText(last))
              : fmt::format("For {}: {}.", scenario, SizesText(sets)),
          LowerRateSentence(last)};
}

std::string TablesSentence(const Timings& timed, const std::vector<LinesRow>& lines) {
  std::vector<Timings> sets;
  for (const Timings& together : SetsWithFilters(timed)) {
    Timings tables = BestOfEachFilter(together);
    std::erase_if(tables, [&](const TimingRow& row) {
      return std::ranges::none_of(lines, [&](const LinesRow& own) {
        return own.filter == row.filter && own.table_bits_per_block > 0;
      });
    });
    if (tables.size() > 1 && (sets.empty() || tables[0].level == "L2")) sets = {tables};
  }
  if (sets.empty()) return "";
  const Timings& tables = sets[0];
  const TimingRow least = std::ranges::min(tables, {}, [](const TimingRow& row) { return row.fpr.value; });
  return fmt::format(
      "Of the threshold filters, {} is fastest at {}, with a false-positive rate of {}; the "
      "slowest, {}, takes {} as long, and the lowest rate is {}. `linebench study threshold` says which to "
      "take.",
      tables[0].filter, SizeText(tables[0]), RateText(tables[0].fpr), tables.back().filter,
      RatioText(WithinRun(tables.back(), tables[0])), RateText(least.fpr));
}

std::vector<Table> PickTables(const Timings& timed) {
  const std::vector<Timings> sets = SetsWithFilters(timed);
  if (sets.empty() ||
      BestOfEachFilter(RealFilters(timed)).size() + std::ranges::any_of(timed, [](const TimingRow& row) {
        return row.gain.value > 0;
      }) < 2)
    return {};
  Table whole = {"timing", "The fastest filter in every case, and those too close to call", {}, "", true};
  const std::vector<double> rates = TellingRates(sets);
  for (const Timings& rows : sets) {
    for (const double rate : rates) {
      const Timings leaders = Leaders(rows, rate);
      if (leaders.empty()) continue;
      const Sentences names = NamesOf(leaders);
      whole.rows.push_back(Record{}
                               .Set("size", Budget(rows[0]))
                               .Set("false-positive rate at most", rate == 1 ? "any" : Percent(rate))
                               .Set("fastest", names[0])
                               .Set("isa", leaders[0].isa)
                               .Set("ns", leaders[0].ns)
                               .Set("fpr", leaders[0].fpr)
                               .Set("ties with", fmt::to_string(fmt::join(std::span(names).subspan(1), ", ")))
                               .Set("scenario", ScenarioText(rows[0])));
    }
  }
  return {SmallPickTable(sets), whole};
}

}  // namespace lb
