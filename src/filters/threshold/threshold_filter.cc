#include "filters/threshold/threshold_filter.h"

#include <fmt/format.h>

#include <cmath>

#include "filters/block_filter.h"

namespace lb {
namespace {

// Of the budget: what a table grows by when its lines serve one block fewer.
constexpr double kMargin = 0.0003;

// Divides a budget between blocks, in whole lines, and their table.
class Budget {
 public:
  Budget(size_t bytes, uint32_t block_bits) : bytes_(bytes), block_bytes_(block_bits / 8) {}

  uint64_t Least() const { return kLineBytes / block_bytes_; }
  size_t Used(const TablePlan& plan) const { return plan.blocks * block_bytes_ + plan.Bytes(); }
  uint64_t Blocks(double wanted) const { return std::max<uint64_t>(wanted / Least(), 1) * Least(); }
  // As many blocks as would fit if the table grew or shrank with them.
  uint64_t Scaled(const TablePlan& plan, double margin = 0) const {
    return Blocks(plan.blocks * (1 - margin) * bytes_ / Used(plan));
  }

 private:
  size_t bytes_;
  size_t block_bytes_;
};

struct Sizing {
  uint64_t blocks = 0;
  int k = 0;
};

// The block count and the table's size depend on each other, and a real build is dear. So the table is
// planned for a pilot's closed share, with enough to spare that a second build is rare.
Sizing EstimateSize(const TableOptions& options, const ClosingRule& rule, const BuildRequest& request) {
  constexpr double kUsualTableBits = 3.5;
  constexpr int kMostPilots = 4;
  const Budget budget(request.budget_bytes, rule.block_bits);
  const double without_table = BlocksInBudget(request.budget_bytes, rule.block_bits / 8);
  Sizing sizing = {budget.Blocks(without_table * rule.block_bits / (rule.block_bits + kUsualTableBits))};
  for (int i = 0; i < kMostPilots; ++i) {
    const uint64_t tried = sizing.blocks;
    const Pilot pilot = RunPilot(request.keys.size(), tried, rule, request.isa);
    const ClosedBits closed(tried, pilot.closed_share + 2 * pilot.share_error);
    sizing = {budget.Scaled(PlanTable(options, closed), kMargin), pilot.k};
    if (std::abs(static_cast<double>(sizing.blocks) / tried - 1) < 0.01) break;
  }
  return sizing;
}

}  // namespace

ThresholdFilter::ThresholdFilter(const TablePlan& plan, uint32_t bits, uint32_t k, Allocator& allocator)
    : blocks_(allocator.Allocate(plan.blocks * (bits / 8))),
      table_(plan, allocator),
      view_{{blocks_.data(), plan.blocks, bits, k}, table_.View()} {}

std::unique_ptr<ThresholdFilter> ThresholdFilter::Build(const TableOptions& options, const ClosingRule& rule,
                                                        const BuildRequest& request) {
  const Budget budget(request.budget_bytes, rule.block_bits);
  auto [blocks, k] = EstimateSize(options, rule, request);
  const SortedHashes hashes = rule.Sort(request.keys, request.isa);
  for (double margin = kMargin;; margin = std::min(2 * margin, 0.01)) {
    const Thresholds thresholds = Close(hashes, blocks, rule);
    const ClosedBits closed(thresholds, rule.levels);
    const TablePlan plan = PlanTable(options, closed);
    if (budget.Used(plan) <= request.budget_bytes) {
      auto filter = std::make_unique<ThresholdFilter>(plan, rule.block_bits, k, request.allocator);
      filter->table_.Fill(thresholds, closed);
      PlaceKeys(hashes, thresholds, rule.levels, filter->view_.blocks, request.isa);
      return filter;
    }
    if (blocks == budget.Least()) {
      throw BadInput(
          fmt::format("{} bytes do not hold a line of blocks and its threshold table; the least is {}",
                      request.budget_bytes, budget.Used(plan)));
    }
    blocks = budget.Scaled(plan, margin);
  }
}

std::vector<uint64_t> ThresholdFilter::Shape() const {
  const TableView& table = view_.table;
  const TableAccounts& books = table_.Plan().accounts;
  return {view_.blocks.count,
          view_.blocks.k,
          table.per_line,
          table.room,
          table.field_bits[kAhead],
          table.field_bits[kQueued],
          table.field_bits[kOffset],
          table.stride,
          books.overflow_values,
          books.reserve_values,
          books.walked_lines,
          books.group_reads};
}

std::unique_ptr<ThresholdFilter> ThresholdFilter::Restore(const TableOptions& options, uint32_t bits,
                                                          std::span<const uint64_t> shape,
                                                          Allocator& allocator) {
  RequireShape(shape.size() == 12 && shape[0] - 1 < kMaxBlocks && shape[1] - 1 < kMaxBlockK &&
               shape[2] - 1 < kLineBits && shape[3] < kLineBits &&
               std::max({shape[4], shape[5], shape[6]}) <= 32 &&
               shape[2] * std::max(options.plain_bits, 1U) + 4 * shape[3] + shape[4] + shape[5] + shape[6] <=
                   kLineBits &&
               shape[7] <= 2 * kLineBits * options.group_lines && shape[8] <= shape[0]);
  TablePlan plan = BarePlan(options, shape[0], shape[2], shape[3]);
  std::ranges::copy(shape.subspan(4, 3), plan.table.field_bits.begin());
  plan.table.stride = shape[7];
  plan.accounts = {.walked_lines = shape[10],
                   .reserve_values = shape[9],
                   .overflow_values = shape[8],
                   .group_reads = shape[11]};
  return std::make_unique<ThresholdFilter>(plan, bits, shape[1], allocator);
}

std::vector<Region> ThresholdFilter::Regions() const {
  std::vector<Region> regions = table_.Regions();
  regions.insert(regions.begin(), {"blocks", blocks_.data(), blocks_.size(), 1});
  return regions;
}

std::optional<bool> ThresholdFilter::Reference(uint64_t hash) const {
  const uint64_t first = FirstBlock(hash, view_.blocks.count);
  const bool stays = Level(hash, view_.table.Levels()) < table_.Threshold(first);
  return BlockHolds(view_.blocks, stays ? first : SecondBlock(hash, view_.blocks.count), hash);
}

std::optional<double> ThresholdFilter::PredictedRate() const {
  return RateOfBlocks(view_.blocks, [this](uint64_t block) {
    return static_cast<double>(table_.Threshold(block)) / view_.table.Levels();
  });
}

}  // namespace lb
