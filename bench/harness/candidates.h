// A filter's lookups, and its build, made ready for the harness.
#pragma once

#include "bench/harness/harness.h"
#include "bench/harness/lookup_loop.h"
#include "filters/design.h"
#include "filters/tune.h"
#include "keys/source.h"

namespace lb {

// Absent keys whose lines no cache holds from one turn to the next, unless it holds the filter.
inline constexpr uint64_t kTimedQueries = 1 << 21;

// The queries that all candidates share. They lie on huge pages whatever the filters get, so that reading
// them costs every candidate the same little.
class Queries {
 public:
  explicit Queries(Keys keys, std::shared_ptr<const void> bytes = nullptr);
  explicit Queries(const KeyList& list) : Queries(list.View(), list.bytes) {}

  Keys All() const { return keys_; }
  // Batches of them are then of 32-bit keys.
  void Narrow();
  const uint32_t* Narrowed() const { return narrow_.As<uint32_t>(); }
  // Where the next `count` queries start. There is one cursor, since two candidates may share a filter, and
  // the second would find the first's lines in cache.
  size_t Take(size_t count) { return std::exchange(cursor_, (cursor_ + count) % keys_.size()); }

 private:
  Buffer buffer_;
  Buffer narrow_;
  Keys keys_;
  std::shared_ptr<const void> bytes_;
  size_t cursor_ = 0;
};

struct Calls {
  Mode mode = Mode::kBatch;
  size_t batch = 1024;             // 1 unless the mode is kBatch
  ThreadGroup* threads = nullptr;  // each reads the same filters, with queries of its own
  Pins pins;
};

// All that the filters hold.
ByteSpans MemoryOf(const std::vector<const Filter*>& filters);
// A plug-in may keep memory that the harness cannot move to new pages.
bool HidesMemory(const std::vector<const Filter*>& filters);

// Tunes lookups of keys or ranges, each call going to the next of `filters`, and gives the finalists. The
// very loop that is timed must answer as the best instruction set's first kernel does, so check that one with
// CheckAnswers. `row` names the filter. What the arguments point to must outlive the timing.
Variants TunedLookups(TimingRow row, const std::vector<const Filter*>& filters, Isa isa, Queries& queries,
                      const Calls& calls);

// The same loop with no filter: it reads the queries and writes answers.
Workload DryLookups(Queries& queries, const Calls& calls);

struct BuiltFilter {
  std::string name;
  const Filter* filter = nullptr;
  Isa isa = BestIsa();
  Keys held;  // queries that it must say yes to
};

// Checks and times batch lookups. `twin` is the first filter, built again.
Measurements TimeLookups(std::span<const BuiltFilter> filters, const BuiltFilter& twin, Keys queries,
                         const Counters& counters, const Schedule& schedule = {});

struct BuildJob {
  FilterSpec spec;
  Keys keys;
  size_t bytes = 0;
  Isa isa = BestIsa();
  Pages pages = Pages::kHuge;
  size_t threads = 1;
  // Optional: is given the first filter built and its row, to check and describe in place of CheckAnswers.
  std::function<void(std::unique_ptr<Filter>, TimingRow&)> examine;
};

// Time and working memory per key, on pages that are already present.
Workload BuildWorkload(const BuildJob& job);

}  // namespace lb
