#include "measure/counters/calibration.h"

#include <fmt/format.h>

namespace lb {
namespace {

// The counts a step that a loop may give.
struct Due {
  Loop loop;
  double low;
  double high;
};

// Misses of cache `level`, 1 to 3: about none where that cache serves the loop, and some where the next does.
std::vector<Due> Misses(int level, double low, double high) {
  return {{Loop::kResident, 0, 0.1},
          {Loop::kOneLine, low, high},
          level == 1 ? Due{Loop::kInL2, 0.5, 4} : Due{Loop::kInL2, 0, 0.2},
          level <= 2 ? Due{Loop::kInL3, 0.5, 4} : Due{Loop::kInL3, 0, 0.4},
          {Loop::kTwoLines, 2 * low, 2 * high}};
}

std::vector<Due> DueOf(std::string_view column) {
  if (column == "cycles") return {{Loop::kNops, 4, 400}};
  if (column == "instructions") return {{Loop::kNops, 100, 110}};
  if (column == "branch_misses") return {{Loop::kNops, 0, 0.05}, {Loop::kBranches, 0.4, 0.65}};
  if (column == "dtlb_misses") return {{Loop::kResident, 0, 0.1}, {Loop::kPages, 0.5, 2.2}};
  if (column == "l1_fills") {
    std::vector<Due> dues = Misses(1, 0.9, 1.1);
    // Prefetchers fetch nearly all of a sweep, and an event that leaves their lines out counts too few.
    dues.push_back({Loop::kSweep, 0.8, 4});
    return dues;
  }
  // The L2 prefetchers' lines belong in these, and may well outnumber those asked for.
  if (column == "l2_fills") return Misses(2, 0.8, 4);
  if (column == "llc_misses") return Misses(3, 0.8, 4);
  if (column == "fills_from_l2")
    return {{Loop::kResident, 0, 0.1}, {Loop::kOneLine, 0, 0.3}, {Loop::kInL2, 0.4, 1.1}};
  if (column == "fills_from_l3")
    return {{Loop::kInL2, 0, 0.2}, {Loop::kOneLine, 0, 0.3}, {Loop::kInL3, 0.2, 1.1}};
  if (column == "fills_software") return {{Loop::kOneLine, 0, 0.1}, {Loop::kPrefetched, 0.5, 1.1}};
  // Prefetchers that are switched off cannot be told from an event that counts nothing.
  if (column == "fills_hardware" || column == "l2_prefetches") {
    return {{Loop::kResident, 0, 0.1}, {Loop::kSweep, 0.02, 8}};
  }
  // A prefetcher can get to a few of the lines first, and so spare a miss.
  return Misses(column == "l1_misses" ? 1 : column == "l2_misses" ? 2 : 3, 0.8, 1.1);
}

bool CountsL1Fills(std::string_view column) {
  return column == "l1_fills" || column.starts_with("fills_from_");
}

// Lines that the L1 prefetchers were seen to add excuse a high count of L1's fills. They vary from window to
// window, hence the margin.
double Excused(std::string_view column, const Counts& counts) {
  return CountsL1Fills(column) ? 1.5 * counts["fills_hardware"].value_or(0) : 0;
}

}  // namespace

std::string CalibrationFault(std::string_view column, const Readings& readings) {
  bool counted = false;
  for (const auto& [loop, low, high] : DueOf(column)) {
    if (readings[loop].status.empty()) continue;
    const std::optional<double> count = readings[loop][column];
    const std::string_view name = kLoopNames[static_cast<size_t>(loop)];
    if (!count) return fmt::format("no whole window in the {} loop", name);
    if (*count == 0 && low > 0 && !counted) return "it counts nothing";
    if (*count < low || *count - Excused(column, readings[loop]) > high) {
      return fmt::format("{:.2f} a step in the {} loop, not {} to {}", *count, name, low, high);
    }
    counted |= low > 0;
  }
  if (counted && column == "llc_misses" && readings[Loop::kInL3].status.empty())
    return "no loop can tell it from L2's misses, since L3 is unknown or under four times L2";
  return counted ? "" : "no loop can test it, since the caches' sizes are not known";
}

bool MissesPrefetches(std::string_view column, Prefetch::Into into, const Readings& readings) {
  // A line that was prefetched into L2 does reach L1 from there, whatever its first source.
  const bool due = column.ends_with("_fills") || column == "llc_misses" ||
                   (column == "fills_from_memory" && into != Prefetch::kL2);
  const Loop loop = into == Prefetch::kL1   ? Loop::kPrefetched
                    : into == Prefetch::kL2 ? Loop::kPrefetchedL2
                                            : Loop::kPrefetchedNta;
  return due && into != Prefetch::kOff && readings[Loop::kOneLine][column] > 0.8 &&
         !(readings[loop][column] > 0.75);
}

Loop OwnLoop(std::string_view column) { return DueOf(column).back().loop; }

}  // namespace lb
