#include "measure/counters/calibration.h"

#include <fmt/core.h>

namespace lb {
namespace {

constexpr std::array<std::string_view, kLoops> kLoopNames = {
    "resident", "one_line", "two_lines", "prefetched", "pair",    "sweep",
    "in_l2",    "in_l3",    "pages",     "nops",       "branches"};

// The counts a step that a loop may give.
struct Due {
  Loop loop;
  double low;
  double high;
};

std::vector<Due> Lines(double low, double high) {
  return {{Loop::kResident, 0, 0.1}, {Loop::kOneLine, low, high}, {Loop::kTwoLines, 2 * low, 2 * high}};
}

std::vector<Due> DueOf(std::string_view column) {
  if (column == "cycles") return {{Loop::kNops, 4, 400}};
  if (column == "instructions") return {{Loop::kNops, 100, 110}};
  if (column == "branch_misses") return {{Loop::kNops, 0, 0.05}, {Loop::kBranches, 0.4, 0.65}};
  if (column == "dtlb_misses") return {{Loop::kResident, 0, 0.1}, {Loop::kPages, 0.5, 2.2}};
  if (column == "l1_fills") return Lines(0.9, 1.1);
  // The L2 prefetchers' lines belong in these, and may well outnumber those asked for.
  if (column == "l2_fills" || column == "llc_misses") return Lines(0.8, 4);
  if (column == "fills_from_l2") return {{Loop::kResident, 0, 0.1}, {Loop::kInL2, 0.4, 1.1}};
  if (column == "fills_from_l3") return {{Loop::kResident, 0, 0.1}, {Loop::kInL3, 0.2, 1.1}};
  if (column == "fills_software") return {{Loop::kOneLine, 0, 0.1}, {Loop::kPrefetched, 0.5, 1.1}};
  // Prefetchers that are switched off cannot be told from an event that counts nothing.
  if (column == "fills_hardware" || column == "l2_prefetches") {
    return {{Loop::kResident, 0, 0.1}, {Loop::kSweep, 0.02, 8}};
  }
  // A prefetcher can get to a few of the lines first, and so spare a miss.
  return Lines(0.8, 1.1);
}

// Lines that the L1 prefetchers were seen to add excuse a high count of what passes through L1. They vary
// from window to window, hence the margin.
double Excused(std::string_view column, const Counts& counts) {
  const bool through_l1 = column == "l1_fills" || column == "l2_misses" || column.starts_with("fills_from_");
  return through_l1 ? 1.5 * counts["fills_hardware"].value_or(0) : 0;
}

}  // namespace

std::string CalibrationFault(std::string_view column, const Readings& readings) {
  for (const auto& [loop, low, high] : DueOf(column)) {
    const std::optional<double> count = readings[loop][column];
    const std::string_view name = kLoopNames[static_cast<size_t>(loop)];
    if (!count) return fmt::format("no whole window in the {} loop", name);
    if (*count == 0 && low > 0) return "it counts nothing";
    if (*count < low || *count - Excused(column, readings[loop]) > high) {
      return fmt::format("{:.2f} a step in the {} loop, not {} to {}", *count, name, low, high);
    }
  }
  return "";
}

bool MissesPrefetches(std::string_view column, const Readings& readings) {
  const std::optional<double> plain = readings[Loop::kOneLine][column];
  const std::optional<double> prefetched = readings[Loop::kPrefetched][column];
  return IncludesPrefetches(column) && plain > 0.8 && !(prefetched > 0.75);
}

Record CalibrationRecord(std::string_view column, const Readings& readings) {
  Record record = {"calibration"};
  record.Set("counter", column);
  for (size_t loop = 0; loop <= static_cast<size_t>(Loop::kSweep); ++loop) {
    record.Set(kLoopNames[loop], readings.by_loop[loop][column]);
  }
  // Some columns are judged on a loop that is there for them alone.
  const Loop own = DueOf(column).back().loop;
  record.Set("own_loop", own > Loop::kSweep ? readings[own][column] : std::nullopt);
  return record;
}

}  // namespace lb
