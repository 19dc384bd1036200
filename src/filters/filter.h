// The one contract for every built filter, ours or a plug-in's. Commands ask what a filter can do and
// never test its name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "filters/memory.h"
#include "kernels/hash.h"

namespace lb {

struct Region {
  std::string name;  // "blocks", "table", "overflow", ...
  uint8_t* data = nullptr;
  size_t bytes = 0;
  // The model's lines per lookup in this region, for absent keys; empty if the design has no model.
  std::optional<double> lines;
};

class Filter {
 public:
  Filter() = default;
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  virtual ~Filter() = default;

  // The first argument of this filter's kernels. Its address holds for the filter's life.
  virtual const void* View() const = 0;
  // At least one variant, all with the same answers. `isa` must be supported.
  virtual LookupKernels Kernels(Isa isa) const = 0;
  virtual std::vector<Region> Regions() const = 0;
  // The same regions, perhaps without `lines`. It is quick and reads none of their bytes, so a filter whose
  // model is slow or reads them must override it.
  virtual std::vector<Region> Memory() const { return Regions(); }

  // What Reference takes for a key.
  virtual uint64_t Hash(uint64_t key, KeyForm form) const { return HashOf(key, form); }
  // The plain lookup that every kernel must agree with.
  virtual std::optional<bool> Reference(uint64_t /*hash*/) const { return std::nullopt; }
  // The false-positive rate that the design's model gives for this build.
  virtual std::optional<double> PredictedRate() const { return std::nullopt; }
  // The rate that a sample of its bytes suggests, for a design whose model counts a repeated key each time.
  virtual std::optional<double> RateByContents() const { return std::nullopt; }
  // Bits set a key, where that means something.
  virtual std::optional<int> K() const { return std::nullopt; }
  virtual std::optional<double> TableBitsPerBlock() const { return std::nullopt; }

  // Only if the design `takes_inserts`. Throws Failure when full; keys held before stay held.
  virtual void Insert(Keys /*keys*/) { throw Failure("this filter takes no keys after its build"); }

  // Only if the design `inserts_concurrently`: several threads may call it at once, and nothing else
  // meanwhile.
  virtual void InsertConcurrently(Keys /*keys*/) {
    throw Failure("this filter takes inserts from one thread only");
  }

  // Only if the design `takes_deletes`. Each key must be held; one that was inserted twice stays held once.
  virtual void Delete(Keys /*keys*/) { throw Failure("this filter takes no deletes"); }
  // The keys held at a load of 1: its slots, for a design that has slots.
  virtual std::optional<uint64_t> Slots() const { return std::nullopt; }

  // Only if the design `merges`: adds the keys of another filter of the same design and settings. Throws
  // BadInput if their sizes do not match, and Failure as Insert does.
  virtual void Merge(const Filter& /*other*/) { throw Failure("this filter has no union"); }
  // Only if the design `counts_by_fill`: the number of distinct keys that the share of set bits suggests.
  virtual std::optional<double> KeysByFill() const { return std::nullopt; }

  // Only if the design `answers_ranges`. These kernels take KeyForm::kRanges; Kernels take a key as the range
  // of that key alone.
  virtual LookupKernels RangeLookups(Isa /*isa*/) const { return {}; }
  virtual std::optional<bool> RangeReference(uint64_t /*low*/, uint64_t /*high*/) const {
    return std::nullopt;
  }

  // The value of each parameter that can be left to the build ("best"), as a user would write it. A saved
  // filter is refused if its settings name another.
  virtual std::map<std::string, std::string> Chosen() const {
    if (const std::optional<int> k = K()) return {{"k", std::to_string(*k)}};
    return {};
  }

  // The numbers from which Design::restore makes an empty filter with the same regions. Saved files
  // hold them, so their order and meaning never change.
  virtual std::vector<uint64_t> Shape() const { return {}; }

  // A restored filter's bytes are untrusted. Throws BadInput, in linear time, unless with these bytes every
  // call ends and stays inside the regions. A layout that is safe with any bytes needs no check.
  virtual void CheckBody() const {}

  size_t Bytes() const {
    size_t bytes = 0;
    for (const Region& region : Memory()) bytes += region.bytes;
    return bytes;
  }

  // The model's lines per lookup, for absent keys.
  virtual std::optional<double> ModelLines() const {
    double lines = 0;
    for (const Region& region : Regions()) {
      if (!region.lines) return std::nullopt;
      lines += *region.lines;
    }
    return lines;
  }
};

// For CheckBody.
inline void RequireBody(bool sound) {
  if (!sound) throw BadInput("its contents are not those of any filter of its design");
}

}  // namespace lb
