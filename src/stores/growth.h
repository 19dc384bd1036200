// The ways in which a filter keeps up with a store that outgrows its forecast. docs/growth.md has them.
#pragma once

#include "filters/growing/bloom_stack.h"
#include "filters/growing/quotient_table.h"
#include "stores/key_store.h"

namespace lb {

enum class GrowthPolicy : uint8_t {
  kReserve,    // only ever doubles
  kRebuild,    // reads all keys into a new table when the rate would pass the ceiling, or the table dies
  kDualWrite,  // from the target rate on, copies old keys to a second table, which takes new keys too
  kCatchUp,    // the same, but new keys, too, reach the second table through the store
  kStack,
  kAged,  // only ever doubles, and gives new keys whole fingerprints
};

struct GrowthPlan {
  std::string name;
  GrowthPolicy policy = GrowthPolicy::kReserve;
  uint64_t forecast = 0;
  double rate = 0;  // the target

  // A table sized for n keys has ceil(log2(n / rate)) fingerprint bits, and these more.
  int reserved_bits = 0;
  int aged_bits = 0;   // of an aged table's entries
  double ceiling = 1;  // of n / 2^p
  QuotientBlock block = QuotientBlock::kLine;
  Doubling doubling = Doubling::kAtOnce;
  uint64_t copies = 0;    // keys read for the second table on each insert
  bool presized = false;  // the second table starts at its size for the switch, not at one slot
  StackLayers layers = StackLayers::kClassic;

  Isa isa = BestIsa();
  Pages pages = Pages::kHuge;

  bool Incremental() const { return policy == GrowthPolicy::kDualWrite || policy == GrowthPolicy::kCatchUp; }
};

// The keys held when a new table was begun, and when it took over.
struct Rebuild {
  uint64_t began = 0;
  uint64_t ended = 0;
};

class GrowingFilter {
 public:
  GrowingFilter(GrowthPlan plan, Keys arrivals)
      : plan_(std::move(plan)), store_(arrivals), memory_(plan_.pages) {}
  GrowingFilter(const GrowingFilter&) = delete;
  GrowingFilter& operator=(const GrowingFilter&) = delete;
  virtual ~GrowingFilter() = default;

  // Lets the next keys into the store and the filter. Throws Failure, saying why, when the policy cannot
  // go on; the filter then still holds every key of the store.
  virtual void Add(uint64_t count) = 0;

  // What answers lookups, until the next Add.
  virtual const Filter& Answering() const = 0;
  // The same, if it is a quotient table.
  virtual const QuotientTable* Table() const { return nullptr; }
  // A table is charged 2^q x (r + 3), and one that is being filled on the side is charged too.
  virtual uint64_t ModelBits() const = 0;
  // The store reads that the rebuild under way, or else the next, takes; empty if there will be none.
  virtual std::optional<uint64_t> NextRebuildReads() const { return std::nullopt; }

  const GrowthPlan& Plan() const { return plan_; }
  const KeyStore& Store() const { return store_; }
  const GrowingMemory& Memory() const { return memory_; }
  // Those that have finished.
  const std::vector<Rebuild>& Rebuilds() const { return rebuilds_; }

 protected:
  GrowthPlan plan_;
  KeyStore store_;
  GrowingMemory memory_;
  std::vector<Rebuild> rebuilds_;
};

// Throws BadInput for a plan that cannot work.
void CheckGrowthPlan(const GrowthPlan& plan);
// Checks the plan first.
std::unique_ptr<GrowingFilter> StartGrowth(const GrowthPlan& plan, Keys arrivals);

}  // namespace lb
