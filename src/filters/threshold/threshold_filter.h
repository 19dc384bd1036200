// Blocks and a table of their thresholds, both paid for out of one budget.
#pragma once

#include "filters/design.h"
#include "filters/threshold/closing.h"
#include "filters/threshold/table.h"
#include "kernels/threshold.h"

namespace lb {

class ThresholdFilter final : public Filter {
 public:
  // Empty, with blocks of `bits` bits.
  ThresholdFilter(const TablePlan& plan, uint32_t bits, uint32_t k, Allocator& allocator);

  static std::unique_ptr<ThresholdFilter> Build(const TableOptions& options, const ClosingRule& rule,
                                                const BuildRequest& request);
  static std::unique_ptr<ThresholdFilter> Restore(const TableOptions& options, uint32_t bits,
                                                  std::span<const uint64_t> shape, Allocator& allocator);

  const ThresholdTable& GetTable() const { return table_; }
  ThresholdTable& GetTable() { return table_; }

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return ThresholdKernels(isa, view_); }
  std::vector<Region> Regions() const override;
  std::optional<bool> Reference(uint64_t hash) const override;
  std::optional<double> PredictedRate() const override;
  std::optional<int> K() const override { return view_.blocks.k; }
  std::optional<double> TableBitsPerBlock() const override { return table_.Plan().BitsPerBlock(); }
  std::vector<uint64_t> Shape() const override;
  void CheckBody() const override { table_.Check(); }

 private:
  Buffer blocks_;
  ThresholdTable table_;
  ThresholdView view_;
};

// Of a filter that has a table.
TableOptions TableOptionsOf(const FilterSpec& spec);

}  // namespace lb
