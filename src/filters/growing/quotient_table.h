// A quotient filter that doubles from its own contents, giving a remainder bit to the quotient each time.
// In an aged table only the old entries give one up.
#pragma once

#include "filters/filter.h"
#include "filters/growing/memory.h"
#include "kernels/quotient.h"

namespace lb {

enum class Doubling : uint8_t {
  kAtOnce,
  kSpread,  // about 64 slots per insert, while the old array goes on taking and answering everything
};

struct QuotientShape {
  QuotientBlock block = QuotientBlock::kLine;
  uint32_t remainder_bits = 0;
  uint64_t slots = 0;
  double load = 0.75;  // past which the slots double
  bool aged = false;

  uint64_t Capacity() const { return static_cast<uint64_t>(load * static_cast<double>(slots)); }
  QuotientView ViewOf(uint8_t* data) const;
  size_t Bytes() const { return ViewOf(nullptr).Bytes(); }
};

// What an aged table must count beside its keys.
struct AgedTally {
  uint64_t copies = 0;  // slots taken by the further copies of entries with no bit left
  uint64_t weight = 0;  // the sum over its slots of 2^age, to which the rate is proportional
};

class QuotientTable final : public Filter {
 public:
  // `first` is the first array: shape.Bytes() that hold `keys` keys, or are zero.
  QuotientTable(const QuotientShape& shape, Buffer first, GrowingMemory memory, Isa isa,
                Doubling doubling = Doubling::kAtOnce, uint64_t keys = 0, int doublings = 0,
                AgedTally tally = {});

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return QuotientKernels(isa); }
  std::vector<Region> Regions() const override;
  std::vector<Region> Memory() const override;
  std::optional<bool> Reference(uint64_t hash) const override;
  std::optional<double> PredictedRate() const override;
  std::optional<double> RateByContents() const override;
  std::vector<uint64_t> Shape() const override;
  std::map<std::string, std::string> Chosen() const override;
  std::optional<uint64_t> Slots() const override { return shape_.slots; }
  void CheckBody() const override;
  // Equal fingerprints each take a slot.
  void Insert(Keys keys) override;
  void Delete(Keys keys) override;
  // The other table may have doubled more often, or less.
  void Merge(const Filter& other) override;
  // Starts to fetch the lines that Insert will need.
  void Expect(Keys keys) const;

  uint64_t Count() const { return count_; }
  // How many there can be, 2^p, which doubling does not change.
  double Fingerprints() const;
  // n / 2^p: a little above the false-positive rate, since some held fingerprints are equal.
  double Rate() const {
    return static_cast<double>(shape_.aged ? 2 * tally_.weight : count_) / Fingerprints();
  }
  // The most keys that it can ever hold.
  uint64_t LastCapacity() const;
  // The store reads that its next rebuild will take: one for each key held when the rate would pass
  // `ceiling`, or when the table can double no more.
  uint64_t RebuildReads(double ceiling) const;

  // A doubling counts in these from its start.
  const QuotientShape& CurrentShape() const { return shape_; }
  int Doublings() const { return doublings_; }
  bool IsDoubling() const { return next_.data() != nullptr; }

 private:
  void Put(const QuotientView& view, Keys keys, uint64_t& count);
  void StartDoubling();
  void DoubleAged();
  void MoveBlocks(uint64_t count);

  QuotientShape shape_;
  Buffer array_;
  QuotientView view_;
  GrowingMemory memory_;
  QuotientEditor editor_;
  Doubling doubling_;
  uint64_t count_;
  int doublings_;
  AgedTally tally_;

  Buffer next_;  // holds the runs of the blocks before the cursor
  QuotientView next_view_;
  uint64_t cursor_ = 0;
};

}  // namespace lb
