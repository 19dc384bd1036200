// The threshold filter whose blocks hold their own thresholds.
#include <fmt/format.h>

#include "filters/block_filter.h"
#include "filters/threshold/closing.h"
#include "kernels/threshold_inline.h"

namespace lb {
namespace {

// `lowest` is in these parts of a block's keys, whatever the number of levels.
constexpr uint32_t kLowestScale = 32;

class InlineFilter final : public Filter {
 public:
  InlineFilter(uint64_t blocks, uint32_t k, uint32_t levels, uint64_t turned_away, Allocator& allocator)
      : lines_(allocator.Allocate(blocks * kLineBytes)),
        view_{{lines_.data(), blocks, kInlineBits, k}, levels},
        turned_away_(turned_away) {}

  void Fill(const SortedHashes& hashes, const Thresholds& thresholds, Isa isa) {
    for (uint64_t block = 0; block < thresholds.size(); ++block) {
      SetTurnedAway(view_.blocks.Block(block), view_.levels - thresholds[block]);
      turned_away_ += view_.levels - thresholds[block];
    }
    PlaceKeys(hashes, thresholds, view_.levels, view_.blocks, isa);
  }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return InlineKernels(isa); }
  std::optional<int> K() const override { return view_.blocks.k; }
  std::optional<double> TableBitsPerBlock() const override { return kLineBits - kInlineBits; }
  std::vector<uint64_t> Shape() const override { return {view_.blocks.count, view_.blocks.k, turned_away_}; }

  std::vector<Region> Regions() const override {
    const double blocks = view_.blocks.count;
    return {{"blocks", lines_.data(), lines_.size(),
             1 + turned_away_ / blocks / view_.levels * (1 - 1 / blocks)}};
  }

  std::optional<bool> Reference(uint64_t hash) const override {
    const uint64_t first = FirstBlock(hash, view_.blocks.count);
    const bool stays = Level(hash, view_.levels) < Threshold(first);
    return BlockHolds(view_.blocks, stays ? first : SecondBlock(hash, view_.blocks.count), hash);
  }

  std::optional<double> PredictedRate() const override {
    return RateOfBlocks(view_.blocks, [this](uint64_t block) {
      return static_cast<double>(Threshold(block)) / view_.levels;
    });
  }

 private:
  uint32_t Threshold(uint64_t block) const { return view_.levels - TurnedAway(view_.blocks.Block(block)); }

  Buffer lines_;
  InlineView view_;
  uint64_t turned_away_;  // levels, summed over the blocks
};

void Check(const Settings& settings) {
  const int least = settings.Integer("levels") < 32 ? 2 : kLowestScale - kMostTurnedAway;
  if (settings.Integer("lowest") < least) {
    throw BadInput(fmt::format("threshold-inline: four bits cannot hold lowest={} with {} levels; use {}..{}",
                               settings.Text("lowest"), settings.Text("levels"), least, kLowestScale));
  }
}

std::unique_ptr<Filter> BuildInline(const Settings& settings, const BuildRequest& request) {
  const uint32_t levels = settings.Integer("levels");
  const uint32_t lowest = (settings.Integer("lowest") * levels + kLowestScale - 1) / kLowestScale;
  const ClosingRule rule = {BuilderNamed(settings.Text("builder")), levels,
                            std::max(lowest, levels - kMostTurnedAway), kInlineBits, ChosenK(settings)};
  const uint64_t blocks = BlocksInBudget(request.budget_bytes, kLineBytes);
  const int k = rule.k ? *rule.k : RunPilot(request.keys.size(), blocks, rule, request.isa).k;
  const SortedHashes hashes = rule.Sort(request.keys, request.isa);
  auto filter = std::make_unique<InlineFilter>(blocks, k, levels, 0, request.allocator);
  filter->Fill(hashes, Close(hashes, blocks, rule), request.isa);
  return filter;
}

std::unique_ptr<Filter> RestoreInline(const Settings& settings, std::span<const uint64_t> shape,
                                      Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] - 1 < kMaxBlocks && shape[1] - 1 < kMaxBlockK);
  return std::make_unique<InlineFilter>(shape[0], shape[1], settings.Integer("levels"), shape[2], allocator);
}

}  // namespace

Design ThresholdInlineDesign() {
  return {
      .name = "threshold-inline",
      .summary = "a 512-bit block holds its own threshold; only a key turned away reads a second line",
      .parameters =
          {{"lowest", "17", "the lowest threshold, in 32nds; higher reads fewer lines", {}, 2, kLowestScale},
           {"levels", "32", "a block turns away up to 15 of this many", {"16", "32", "64", "128"}},
           {"builder",
            "balanced",
            "least squared loads, least expected rate, or the published rule",
            {"balanced", "rate", "rounds"}},
           KParameter(kMaxBlockK)},
      .build = BuildInline,
      .restore = RestoreInline,
      .check = Check,
      .build_bytes_per_key = 13};
}

}  // namespace lb
