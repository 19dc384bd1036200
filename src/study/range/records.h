// The range study's records.
#pragma once

#include "report/record.h"
#include "study/range/fit.h"

namespace lb {

inline Record RangeLedger(std::string_view table) {
  return Record{"ledger"}.Set("topic", "range").Set("table", table);
}

inline Record RangeFinding(std::string_view text) {
  return Record{"finding"}.Set("topic", "range").Set("text", text);
}

// Appends a plate, and then its points.
class RangePlate {
 public:
  RangePlate(std::vector<Record>& records, std::string_view name, std::string_view kind,
             std::string_view title, std::string_view x_label, std::string_view y_label);

  // The plate's own record, and each point's, until the next is added.
  Record& Last() { return records_.back(); }
  Record& Point(std::string_view series, double x, double y);
  Record& Bar(std::string_view series, std::string_view label, double y);

 private:
  std::vector<Record>& records_;
  std::string name_;
};

// "16 / 16 / 1", the top level first.
std::string BitsText(const Split& split);
// "(12, 20)": the coarse and the fine length.
std::string PairText(const LevelOutcome& level, int key_bits);

// The full published store's three levels.
inline constexpr std::array<std::string_view, 3> kFullLevelNames = {"smallest", "middle", "deepest"};

}  // namespace lb
