// What the tests of the command line share.
#pragma once

#include <string>
#include <vector>

#include "results/results.h"

namespace lb {

inline constexpr std::string_view kQuickRun =
    "run --filter split-block --isa best --repetitions 1 --trials 1";

inline bool Mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The timing rows, less all that a clock decides.
inline std::vector<std::string> Untimed(const Results& results) {
  std::vector<std::string> rows;
  for (const Record& record : OfType(results.records, "timing")) {
    std::string& row = rows.emplace_back();
    for (const char* field : {"filter", "isa", "op", "hash", "keys", "bytes", "hit_rate", "fpr"})
      row += record.Text(field) + ' ';
  }
  return rows;
}

}  // namespace lb
