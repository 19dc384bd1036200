// Lays a threshold table out: how many blocks per line serves, how wide its fields are, and where each value
// goes.
#pragma once

#include <functional>
#include <vector>

#include "kernels/threshold_table.h"

namespace lb {

struct TableOptions {
  uint32_t plain_bits = 0;
  Spill spill = Spill::kNone;  // a split table without one makes room for its fullest line
  double z = 0;
  bool published_offset = false;
  uint32_t group_lines = 1;
  uint32_t cap = 0;
};

// Which blocks are closed: all that a layout depends on.
class ClosedBits {
 public:
  ClosedBits(std::span<const uint8_t> thresholds, uint32_t levels);
  // Each closed with this chance, independently.
  ClosedBits(uint64_t blocks, double share);

  uint64_t Blocks() const { return blocks_; }
  uint64_t Closed() const { return Before(blocks_); }
  uint32_t InLine(uint64_t line, uint32_t per_line) const {
    return Before(std::min((line + 1) * per_line, blocks_)) - Before(line * per_line);
  }

 private:
  void Index();
  uint64_t Before(uint64_t block) const {
    return before_[block / 64] + std::popcount(words_[block / 64] & ((uint64_t{1} << (block % 64)) - 1));
  }

  uint64_t blocks_;
  std::vector<uint64_t> words_;
  std::vector<uint32_t> before_;
};

// The table's own books. Reads are summed over one lookup of each block.
struct TableAccounts {
  uint64_t closed = 0;
  uint64_t spilling_lines = 0;
  uint64_t moved = 0;
  uint64_t carried = 0;
  uint64_t longest_queue = 0;
  uint64_t walked_lines = 0;
  uint64_t reserve_values = 0;
  uint64_t overflow_values = 0;
  uint64_t group_reads = 0;
  double count_variance = 0;  // of a whole line's closed count
};

struct TablePlan {
  TableView table;  // without its memory
  uint64_t blocks = 0;
  uint32_t cap = 0;
  TableAccounts accounts;

  uint64_t Groups() const;
  // Of the lines, the reserve, the overflow and the groups, each in whole lines.
  std::array<size_t, 4> RegionBytes() const;
  size_t Bytes() const;
  double BitsOutsideLines() const;
  // As the published figures count them: padding to whole lines is not charged.
  double BitsPerBlock() const {
    return static_cast<double>(kLineBits) / table.per_line + BitsOutsideLines() / blocks;
  }
};

// A plan with its line's geometry and nothing routed.
TablePlan BarePlan(const TableOptions& options, uint64_t blocks, uint32_t per_line, uint32_t room);

TablePlan PlanTable(const TableOptions& options, const ClosedBits& closed);

// What becomes of a line's surplus, in this order, and of its free room.
struct LineRoute {
  std::array<uint64_t, 3> fields = {};
  uint32_t to_queue = 0;
  uint32_t to_reserve = 0;
  uint32_t to_overflow = 0;
  uint32_t from_queue = 0;
};

// The one pass that both sizes a table and fills it.
TableAccounts RouteLines(const TablePlan& plan, const ClosedBits& closed,
                         const std::function<void(uint64_t line, const LineRoute&)>& visit);

}  // namespace lb
