// Loops whose counts are known. An event that opens may still count nothing, or something else.
#pragma once

#include <array>

#include "base/counts.h"
#include "kernels/kernel.h"
#include "measure/counters/perf.h"

namespace lb {

class Counters;

// What a step of each does. The first eight run over lines that were just evicted from every cache.
enum class Loop {
  kResident,       // reads one of a few lines
  kOneLine,        // reads a random line
  kTwoLines,       // reads two
  kPrefetched,     // prefetches a random line into L1, and reads one prefetched earlier
  kPair,           // reads both lines of an aligned pair
  kSweep,          // reads the next line
  kPrefetchedL2,   // prefetches into L2
  kPrefetchedNta,  // prefetches with the non-temporal hint
  kInL2,           // reads a random line that is in L2 and seldom in L1
  kInL3,           // reads one that is in L3 and seldom in L2
  kPages,          // reads a random one of 16,384 small pages
  kNops,           // 100 instructions that do nothing
  kBranches,       // a branch on a random bit
};
inline constexpr std::array<std::string_view, 13> kLoopNames = {
    "resident",       "one_line", "two_lines", "prefetched", "pair", "sweep",   "prefetched_l2",
    "prefetched_nta", "in_l2",    "in_l3",     "pages",      "nops", "branches"};
inline constexpr uint32_t kLoopSteps = 2048;

// One window of one group, as the kernel gave it.
struct RawWindow {
  std::vector<size_t> events;  // places in Counters::Events()
  Window window;
};

struct Readings {
  // A step. A loop that needs a cache of unknown size is not run, and has no status.
  std::array<Counts, kLoopNames.size()> by_loop;
  std::array<std::vector<RawWindow>, kLoopNames.size()> windows;

  Counts& operator[](Loop loop) { return by_loop[static_cast<size_t>(loop)]; }
  const Counts& operator[](Loop loop) const { return by_loop[static_cast<size_t>(loop)]; }
};

// Each count is the median of `rounds` windows.
Readings RunKnownLoops(const Counters& counters, int rounds);

// Why the readings rule a column out; empty if they do not.
std::string CalibrationFault(std::string_view column, const Readings& readings);
// Whether a column that should count prefetched lines leaves out those of this hint.
bool MissesPrefetches(std::string_view column, Prefetch::Into into, const Readings& readings);
// The loop that tells a column from those most like it.
Loop OwnLoop(std::string_view column);

}  // namespace lb
