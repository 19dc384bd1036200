// What the counters said about some work, for each operation.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lb {

// Every counter column, in the order of results. docs/counters.md says what each counts.
inline constexpr std::array<std::string_view, 16> kCounterColumns = {
    "cycles",        "ghz",           "instructions",      "branch_misses",  "l1_fills",
    "l1_misses",     "l2_fills",      "l2_misses",         "llc_misses",     "dtlb_misses",
    "fills_from_l2", "fills_from_l3", "fills_from_memory", "fills_software", "fills_hardware",
    "l2_prefetches"};

// 1 where a kernel gathers and its l1_misses count each gather once, however many lines it misses.
inline constexpr std::string_view kGathersCountOnce = "gathers_count_once";

// One of those; "event:" and the name of a user's own event; or "dry_" and either, for the dry run's count.
bool IsCounterColumn(std::string_view column);

// By column, in order. What was not counted has no value.
struct CountValues {
  std::vector<std::pair<std::string, std::optional<double>>> fields;

  // Replaces the column's value, or appends it. One that is not finite was not counted.
  CountValues& Set(std::string_view column, std::optional<double> count);
  std::optional<double> Number(std::string_view column) const;
};

struct Counts {
  std::string status;  // "pmu", or why there are no counts
  // Every counter column, then the user's own events.
  CountValues values;

  // Throws std::logic_error for a name that is no counter column, so that a typo is not "not measured".
  std::optional<double> operator[](std::string_view column) const;

  // Adds the dry run's counts beside these, and takes away its L1 fills. No other count subtracts soundly:
  // cycles overlap, and the queries' own misses in L2, L3 and the TLB change with the filter.
  Counts Less(const Counts& dry_run) const;
};

// Over threads. A column that any of them lacks is not measured.
Counts MeanCounts(std::span<const Counts> threads);

}  // namespace lb
