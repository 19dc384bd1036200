// What the filters share that tell whether a range may hold a key.
#pragma once

#include "filters/filter.h"
#include "kernels/range.h"

namespace lb {

// One kernel takes both keys and ranges. PredictedRate and the models of lines are for keys and queries drawn
// evenly from all 64-bit integers.
class RangeFilter : public Filter {
 public:
  LookupKernels Kernels(Isa isa) const final { return RangeLookups(isa); }

  std::optional<bool> Reference(uint64_t hash) const final {
    const uint64_t key = AsStored(hash, KeyForm::kHashed, Hashed());
    return RangeReference(key, key);
  }

  // One byte per range, from the best instruction set.
  std::vector<uint8_t> MayHold(std::span<const Range> ranges) const {
    std::vector<uint8_t> answers(ranges.size());
    RangeLookups(BestIsa()).front().batch(View(), {AsKeys(ranges), answers.data()});
    return answers;
  }

  // The mean lines that the layout's accounting gives for these ranges, if it has any.
  virtual std::optional<double> RangeLines(std::span<const Range> /*ranges*/) const { return std::nullopt; }

  // The model's rate for empty ranges of `length` integers that lie among the keys, however those are spaced.
  virtual double RateAmongKeys(uint64_t length) const = 0;
  // It cannot tell a key from an integer that differs only in this many low bits.
  virtual int DroppedBits() const { return 0; }

 private:
  // Whether it was built from hashes.
  virtual bool Hashed() const = 0;
};

}  // namespace lb
