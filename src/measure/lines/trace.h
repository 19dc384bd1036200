// The lines that a kernel's own source loads, gathers or prefetches.
#pragma once

#include <span>

#include "base/statistics.h"
#include "measure/cache_control.h"
#include "measure/lines/lookup_set.h"

namespace lb {

// The distinct lines of each lookup of one call.
class LineLog final : public LoadSink {
 public:
  // Replaces what was logged with lookups `first` to `first + count - 1`.
  void Record(const LookupSet& set, size_t first, size_t count);
  void Touch(size_t key, const void* address, size_t bytes) override;

  // In the order of their first loads. `lookup` counts from the call's first.
  std::span<const Line> Of(size_t lookup) const { return lines_[lookup]; }
  // Of all calls, with repeats.
  uint64_t Loads() const { return loads_; }

 private:
  std::vector<std::vector<Line>> lines_;
  uint64_t loads_ = 0;
};

// The lines that hold a region's bytes, from `first` up to, but without, `end`. None if its address is
// not known.
struct LineRange {
  Line first = 0;
  Line end = 0;

  size_t size() const { return end - first; }
  bool Holds(Line line) const { return first <= line && line < end; }
};
std::vector<LineRange> LinesOf(const std::vector<Region>& regions);
// The place of the range that holds the line, or else their number.
size_t RangeOf(Line line, const std::vector<LineRange>& ranges);

// Lines within this many of a traced line are its neighbours, where prefetchers work; the rest are far.
inline constexpr size_t kNeighbours = 16;
inline size_t Apart(Line a, Line b) { return a > b ? a - b : b - a; }

// Evicts lines and their neighbours, as far as they lie in the ranges, and waits.
void EvictAround(std::vector<Line> lines, const std::vector<LineRange>& ranges);

// A plain lookup reads no more lines than the design's shortest does; a walker reads more.
enum LookupClass : uint8_t { kPlainLookups, kWalkers };

// A lookup's lines: as many as the shortest lookup has, and its walk.
struct SplitLines {
  std::vector<Line> own;
  std::vector<Line> walk;
};

struct Trace {
  Estimate mean;                               // lines per lookup
  Estimate walk;                               // those beyond `shortest`
  size_t shortest = 0;                         // but for the 1% of lookups whose lines may coincide
  std::array<std::vector<size_t>, 2> classes;  // the lookups of each LookupClass
  std::vector<double> shares;                  // shares[n] of the lookups read n lines
  std::vector<double> by_region;               // lines per lookup
  double loads = 0;                            // a lookup, with repeats
  uint64_t strays = 0;                         // lines outside every region
  std::vector<LineRange> ranges;               // of the regions
  std::vector<size_t> own_by_region;           // the lines of a shortest lookup

  size_t Lookups() const { return classes[kPlainLookups].size() + classes[kWalkers].size(); }
  double WalkerShare() const { return static_cast<double>(classes[kWalkers].size()) / Lookups(); }
  size_t Longest() const { return shares.size() - 1; }

  // In each region the walk is what follows the lines that a shortest lookup reads there.
  SplitLines Split(std::span<const Line> lines) const;
  // Where a walker's line would lie for a plain lookup: as far from its own line, or, if it neighbours none,
  // the same line. Empty if that lookup reads it anyway, or if it is outside the regions.
  std::optional<Line> Counterpart(Line line, const SplitLines& walker, std::span<const Line> plain) const;
};

// Traces every lookup, in full batches. The set must have `traced` and a lookup at least.
Trace TraceLines(const LookupSet& set);

}  // namespace lb
