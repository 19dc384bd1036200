// A threshold table in memory.
#pragma once

#include "filters/filter.h"
#include "filters/threshold/table_plan.h"

namespace lb {

class ThresholdTable {
 public:
  ThresholdTable(const TablePlan& plan, Allocator& allocator);

  // Once, with the thresholds that the plan was made for.
  void Fill(std::span<const uint8_t> thresholds, const ClosedBits& closed);

  // The plain reading of a block's threshold.
  uint32_t Threshold(uint64_t block) const;

  // Throws BadInput unless every value that has moved from its line lies inside the table's memory.
  void Check() const;

  const TableView& View() const { return plan_.table; }
  const TablePlan& Plan() const { return plan_; }
  std::vector<Region> Regions() const;

 private:
  void FillSplit(std::span<const uint8_t> thresholds, const ClosedBits& closed);

  TablePlan plan_;
  std::array<Buffer, 4> memory_;
};

}  // namespace lb
