// The prefix filter: a fingerprint in one bin of half a line, or in the spare if it is too large for a full
// bin.
#include "kernels/prefix.h"

#include "filters/block_filter.h"
#include "filters/room.h"
#include "filters/sample.h"

namespace lb {
namespace {

constexpr uint64_t kBinsPerLine = kLineBytes / PrefixBin::kBytes;

// The paper's load, and the mean and deviation of the keys that a bin then sends to the spare.
constexpr double kPrefixLoad = 0.95;
constexpr double kSparedPerBin = 1.39;
constexpr double kSparedDeviation = 2.4;
constexpr double kSpareLoad = 0.9;

// A budget is divided for the most keys that it can hold, however few it starts with.
uint64_t PrefixSpareLines(uint64_t lines) {
  const double bins = kBinsPerLine * lines;
  const double keys = kSparedPerBin * bins + 3 * kSparedDeviation * std::sqrt(bins);
  // Each line of the spare also takes the place of two bins.
  return std::ceil(keys / (kSpareLoad * NarrowBlock::kSlots + kSparedPerBin * kBinsPerLine));
}

bool PrefixHasRoom(uint64_t lines, uint64_t keys) {
  const uint64_t bins = (lines - PrefixSpareLines(lines)) * kBinsPerLine;
  return bins != 0 && keys <= kPrefixLoad * PrefixBin::kSlots * bins;
}

uint64_t PrefixLinesFor(uint64_t keys) {
  uint64_t lines = keys / (kBinsPerLine * PrefixBin::kSlots) + 1;
  while (!PrefixHasRoom(lines, keys)) lines += 1 + lines / 1024;
  return lines;
}

// The chance that a Poisson number with this mean is `least` or more.
double PoissonTail(double mean, uint32_t least) {
  double below = 0;
  double exactly = std::exp(-mean);
  for (uint32_t n = 0; n < least; exactly *= mean / ++n) below += exactly;
  return std::max(1 - below, 0.0);
}

class PrefixFilter final : public Filter {
 public:
  PrefixFilter(uint64_t bin_lines, uint64_t spare_lines, PrefixCounts counts, Allocator& allocator, Isa isa)
      : bins_(allocator.Allocate(bin_lines * kLineBytes)),
        spare_(allocator.Allocate(spare_lines * kLineBytes)),
        view_{bins_.data(), bin_lines * kBinsPerLine, {spare_.data(), spare_lines}},
        insert_(PrefixCallsFor(isa).insert),
        counts_(counts) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return PrefixCallsFor(isa).kernels; }
  std::optional<uint64_t> Slots() const override { return SlotCount(); }
  std::vector<uint64_t> Shape() const override {
    return {view_.bins / kBinsPerLine, view_.spare.blocks, counts_.in_bins, counts_.in_spare};
  }

  std::vector<Region> Regions() const override {
    return {{"bins", bins_.data(), bins_.size(), 1},
            {"spare", spare_.data(), spare_.size(), SpareShare() * view_.spare.Lines()}};
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    const uint64_t bin = FirstBlock(hash, view_.bins);
    const uint32_t fingerprint = PrefixBin::Fingerprint(hash);
    return fingerprint > PrefixLimit(PrefixBin::LastWord(view_.Bin(bin)))
               ? view_.spare.Holds(Mix(PrefixSpareKey(bin, fingerprint)))
               : PrefixBin::Holds(view_.Bin(bin), fingerprint);
  }

  // An absent key shares its bin and fingerprint with a held one, wherever that went, or else fools the
  // spare.
  std::optional<double> PredictedRate() const override {
    return -std::expm1(-KeysPerBin() / PrefixBin::kFingerprints) +
           SpareShare() * view_.spare.Rate(counts_.in_spare);
  }

  // Only bins hold copies.
  std::optional<double> RateByContents() const override {
    constexpr double kFingerprints = PrefixBin::kFingerprints;
    const double spare_rate = view_.spare.Rate(counts_.in_spare);
    const auto passing = [&](uint64_t bin) {
      const double to_spare = kFingerprints - 1 - PrefixLimit(PrefixBin::LastWord(view_.Bin(bin)));
      return PrefixBin::Distinct(view_.Bin(bin)).size() + std::max(to_spare, 0.0) * spare_rate;
    };
    return (MeanOfFirstCells(view_.bins, passing) + 1.0 * counts_.in_spare / view_.bins) / kFingerprints;
  }

  void CheckBody() const override {
    RequireBody(PrefixBin::Held(view_.data, view_.bins) == counts_.in_bins &&
                NarrowBlock::Held(view_.spare.data, view_.spare.blocks) == counts_.in_spare);
  }

  void Insert(Keys keys) override {
    const size_t inserted = insert_(view_, keys, counts_);
    RequireInserted("prefix", counts_.in_bins + counts_.in_spare, SlotCount(), inserted, keys.size());
  }

 private:
  uint64_t SlotCount() const { return view_.bins * PrefixBin::kSlots; }
  double KeysPerBin() const { return static_cast<double>(counts_.in_bins + counts_.in_spare) / view_.bins; }

  // The share of absent keys that go to the spare. Among the n keys of a bin that has overflowed, such a key
  // is one of the smallest 25 with chance 25 / (n + 1); and P(n) / (n + 1) is P(n + 1) / mean.
  double SpareShare() const {
    const double mean = KeysPerBin();
    if (mean < 1) return 0;
    constexpr uint32_t kSlots = PrefixBin::kSlots;
    return std::max(PoissonTail(mean, kSlots + 1) - kSlots / mean * PoissonTail(mean, kSlots + 2), 0.0);
  }

  Buffer bins_;
  Buffer spare_;
  PrefixView view_;
  decltype(PrefixCalls::insert) insert_;
  PrefixCounts counts_;
};

std::unique_ptr<Filter> BuildPrefix(const Settings& /*settings*/, const BuildRequest& request) {
  const uint64_t lines = BlocksInBudget(request.budget_bytes, PrefixBin::kBytes) / kBinsPerLine;
  const uint64_t keys = request.PlannedKeys();
  if (!PrefixHasRoom(lines, keys)) throw NoRoom("prefix", request, PrefixLinesFor(keys));
  const uint64_t spare_lines = PrefixSpareLines(lines);
  auto filter = std::make_unique<PrefixFilter>(lines - spare_lines, spare_lines, PrefixCounts{},
                                               request.allocator, request.isa);
  try {
    filter->Insert(request.keys);
  } catch (const Failure&) {
    throw NoRoom("prefix", request, PrefixLinesFor(keys));
  }
  return filter;
}

std::unique_ptr<Filter> RestorePrefix(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  RequireShape(shape.size() == 4 && shape[0] - 1 < kMaxBlocks / kBinsPerLine && shape[1] - 1 < kMaxBlocks);
  return std::make_unique<PrefixFilter>(shape[0], shape[1], PrefixCounts{shape[2], shape[3]}, allocator,
                                        BestIsa());
}

}  // namespace

Design PrefixDesign() {
  return {
      .name = "prefix",
      .summary = "a fingerprint in one bin of half a line, whose largest go to a spare filter; takes inserts",
      .build = BuildPrefix,
      .restore = RestorePrefix,
      .takes_inserts = true,
  };
}

}  // namespace lb
