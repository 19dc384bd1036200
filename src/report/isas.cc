#include "report/isas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "report/text.h"

namespace lb {
namespace {

// A smaller difference is no reason to ship other code.
constexpr double kWorthShipping = 1.03;
// Within this of the floor's time, little is left for any instruction set to gain.
constexpr double kNearFloor = 1.15;
constexpr size_t kMostFilters = 20;

bool Gains(const Estimate& ratio) { return Judge(ratio, AtLeast(kWorthShipping)) == Verdict::kHolds; }
bool Loses(const Estimate& ratio) { return Judge(ratio, AtMost(1 / kWorthShipping)) == Verdict::kHolds; }

// The filters' rows for the widest pair of instruction sets.
Timings WidestPair(const Timings& timed) {
  Timings rows;
  for (const Timings& alike : Speedups(RealFilters(timed))) {
    if (rows.empty() || (alike[0].isa == rows[0].isa && alike[0].speedup_over == rows[0].speedup_over))
      rows.insert(rows.end(), alike.begin(), alike.end());
  }
  return rows;
}

// Whether the lesser instruction set is already near the floor that reads as many lines.
bool BoundByMemory(const TimingRow& row, const Timings& timed) {
  const TimingRow* lesser = nullptr;
  const TimingRow* floor = nullptr;
  for (const TimingRow& other : timed) {
    if (SettingKey(other) != SettingKey(row)) continue;
    if (other.filter == row.filter && other.isa == row.speedup_over) lesser = &other;
    if (!other.tests_keys && other.lines_model == std::round(row.lines_model) &&
        (floor == nullptr || other.ns.value < floor->ns.value))
      floor = &other;
  }
  return row.level != "L1" && row.level != "L2" && lesser != nullptr && floor != nullptr &&
         Judge(WithinRun(*lesser, *floor), AtMost(kNearFloor)) == Verdict::kHolds;
}

Table HeatTable(const Timings& rows, const Timings& timed) {
  Table table = {"speedup", fmt::format("The speed of {} over {}: {}", rows[0].isa, rows[0].speedup_over,
                                        ScenarioText(rows[0]))};
  table.heat = true;
  const bool sizes_repeat = Group(rows, SizeText).size() != TimedTogether(rows).size();
  std::map<std::string, Sentences> bound;
  for (const Timings& sizes : Group(rows, &TimingRow::filter)) {
    Record& line = table.rows.emplace_back().Set("filter", sizes[0].filter);
    for (const TimingRow& row : sizes) {
      const std::string size = SizeText(row) + (sizes_repeat ? fmt::format(", {} keys", row.keys) : "");
      line.Set(size, row.speedup);
      table.units[size] = "ratio";
      if (row.tests_keys && BoundByMemory(row, timed)) bound[size].push_back(row.filter);
    }
  }
  for (const auto& [size, filters] : bound) {
    table.note +=
        fmt::format("Bound by memory at {}, since {} already takes at most {}× the floor's time: {}.\n", size,
                    rows[0].speedup_over, kNearFloor, Listed(filters, kMostFilters));
  }
  return table;
}

}  // namespace

std::string IsaSentence(const Timings& timed, const Machine& machine) {
  const Timings rows = WidestPair(timed);
  std::string lack;
  if (rows.empty() || !IsAvx512(rows[0]) || rows[0].speedup_over != "avx2") {
    lack = machine.isas.find("avx512") == std::string::npos
               ? "This CPU has no AVX-512."
               : "AVX-512 was not timed beside AVX2; add --isa avx2,best.";
  }
  if (rows.empty()) return lack;
  // By whether a filter gains anywhere, and whether it loses anywhere.
  Timings kinds[2][2];
  for (const Timings& own : Group(rows, &TimingRow::filter)) {
    Timings& kind = kinds[std::ranges::any_of(own, Gains, &TimingRow::speedup)]
                         [std::ranges::any_of(own, Loses, &TimingRow::speedup)];
    kind.insert(kind.end(), own.begin(), own.end());
  }
  Sentences parts;
  const auto add = [&](const Timings& kind, const std::string& advice, const char* figures) {
    if (kind.empty()) return;
    Sentences names;
    for (const Timings& own : Group(kind, &TimingRow::filter)) names.push_back(own[0].filter);
    const auto [least, most] =
        std::ranges::minmax(kind, {}, [](const TimingRow& row) { return row.speedup.value; });
    const auto where = [](const TimingRow& row) {
      return fmt::format("for {} at {}", ScenarioText(row), SizeText(row));
    };
    parts.push_back(advice +
                    (kind.size() == rows.size() && names.size() > 3
                         ? fmt::format("all {} filters", names.size())
                         : Listed(names, kMostFilters)) +
                    fmt::format(fmt::runtime(figures), Digits(least.speedup.value),
                                Digits(most.speedup.value), where(least), where(most)));
  };
  add(kinds[1][0], "ship " + rows[0].isa + " for ", " (up to {1}× as fast, {3})");
  add(kinds[0][1], "keep " + rows[0].speedup_over + " for ", " (down to {0}× as fast, {2})");
  add(kinds[1][1], "it depends on the call for ", " (from {0}× to {1}× as fast; the worst is {2})");
  add(kinds[0][0],
      fmt::format("between {} and {} there is no clear difference for ", rows[0].isa, rows[0].speedup_over),
      "");
  parts[0][0] = static_cast<char>(std::toupper(parts[0][0]));
  return fmt::format("{}{}{}.", lack, lack.empty() ? "" : " ", fmt::join(parts, "; "));
}

std::string ClockSentence(const Timings& timed) {
  Timings rows = WidestPair(timed);
  std::erase_if(rows, [](const TimingRow& row) { return std::isnan(row.clock_speedup.low); });
  if (rows.empty()) return "";
  const TimingRow worst =
      std::ranges::min(rows, {}, [](const TimingRow& row) { return row.clock_speedup.high; });
  const auto slowed = std::ranges::count_if(rows, Loses, &TimingRow::clock_speedup);
  return slowed == 0 ? fmt::format(
                           "A scalar loop just after a kernel on {} is not shown to be slower than after {}, "
                           "in any of {} cases.",
                           worst.isa, worst.speedup_over, rows.size())
                     : fmt::format(
                           "{} lowers the clock in {} of {} cases, and that outlasts the kernel: just after "
                           "{}, a scalar loop runs at {} of its speed after {}.",
                           worst.isa, slowed, rows.size(), worst.filter, RatioText(worst.clock_speedup),
                           worst.speedup_over);
}

std::vector<Table> IsaTables(const Timings& timed) {
  std::vector<Table> tables;
  Table parts = {"speedup",
                 "Each gain or loss, as cycles and clock",
                 {},
                 "The speed-up is the product of the two. The clock is that of a scalar loop just after the "
                 "kernel, so the code around it runs that much faster or slower too.",
                 true,
                 {{"speed-up", "ratio"}, {"from cycles", "ratio"}, {"from the clock", "ratio"}}};
  for (const Timings& rows : Speedups(timed)) {
    tables.push_back(HeatTable(rows, timed));
    for (const TimingRow& row : rows) {
      if (std::isnan(row.clock_speedup.value)) continue;
      Record& line =
          parts.rows.emplace_back().Set("filter", row.filter).Set("size", Budget(row)).Set("isa", row.isa);
      line.Set("speed-up", row.speedup)
          .Set("from cycles", row.cycle_speedup)
          .Set("from the clock", row.clock_speedup);
      line.Set("scenario",
               ScenarioText(row) + (row.tests_keys && BoundByMemory(row, timed) ? "; bound by memory" : ""));
    }
  }
  tables.push_back(parts);
  return tables;
}

}  // namespace lb
