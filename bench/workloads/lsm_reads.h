// Reads of a log-structured store with one filter per file: their making, and the loop that serves them.
#pragma once

#include "bench/harness/work.h"
#include "bench/workloads/lsm_budget.h"

namespace lb {

// Files that divide the key space among them, so that a read asks exactly one.
struct SortedRun {
  size_t first_file = 0;
  size_t files = 0;
  uint64_t keys = 0;  // a file

  // A position is a key's place in the key space, as a 32-bit fraction.
  size_t FileAt(uint32_t position) const { return first_file + (position * files >> 32); }
};

// Each level's files, dealt evenly into as many runs as it has probes, in the order in which they are asked.
std::vector<SortedRun> SortedRuns(const std::vector<LsmLevel>& levels);

struct LsmReads {
  struct Route {
    uint32_t position;
    uint32_t holder;  // the run that holds the key; none is the number of runs
  };

  // Exactly `hit_rate` of them find their key. Each `batch` is in key order, as a multi-get sorts it.
  LsmReads(const KeySource& source, const std::vector<SortedRun>& runs, std::span<const Part> files,
           double hit_rate, double zipf, size_t batch);

  KeyList keys;
  std::vector<Route> routes;
  uint64_t hits = 0;
  uint64_t vain_probes = 0;  // of files that do not hold the key, over all reads
  double repeats = 1;        // how often a read's key comes, on average over the reads
  size_t cursor = 0;         // shared by all candidates, so that none finds another's lines in cache
};

// Serves reads from one design's filters; with none, every file passes.
class LsmReader {
 public:
  struct Tally {
    uint64_t wasted = 0;
    uint64_t found = 0;
  };

  // A call for each key; one for all the keys, each with its file; or from here on, a batch kernel for each
  // file.
  enum Way : uint8_t { kSingly, kInPairs, kByFile };

  // A read hashes its key once, as `design` does. `keys` are the reads', or their hashes.
  LsmReader(std::vector<SortedRun> runs, const Design* design, const std::vector<const Filter*>& filters,
            Isa isa, LsmReads& reads, Keys keys, size_t batch, size_t way);

  // `first` is a multiple of the batch.
  Tally Read(size_t first, size_t count);
  // The next `count` of the shared reads.
  Tally ReadNext(size_t count);

 private:
  void Ask(const SortedRun& run, size_t count);

  std::vector<SortedRun> runs_;
  std::vector<LookupLoop::Target> files_;
  std::vector<decltype(LookupKernel::pairs)> pairs_;  // of each file
  bool one_layout_ = true;                            // and so one call for all pairs, as nearly always
  const Design* design_;
  Isa isa_;
  LsmReads& reads_;
  Keys keys_;
  size_t way_;
  KeyForm form_;
  std::vector<const void*> views_;
  // Of the reads of one batch that have not found their key yet.
  std::vector<uint64_t> hashes_;
  std::vector<LsmReads::Route> routes_;
  std::vector<uint8_t> answers_;
};

}  // namespace lb
