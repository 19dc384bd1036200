// The --fail flags: which rows fail a build.
#pragma once

#include "report/compare/compare.h"

namespace lb {

// Each limit is the share by which B may exceed A.
struct Gate {
  std::optional<double> slower;
  std::optional<double> rate;
  std::optional<double> larger;
  bool missing = false;       // a row of A that B lacks
  bool inconclusive = false;  // a row of which the data cannot tell

  bool Any() const { return slower || rate || larger || missing || inconclusive; }
  // Whether more trials could decide `slower` for this row.
  bool TimeUnclear(const Comparison& row) const;
};

struct GateOutcome {
  std::vector<std::string> failures;  // a line for each row and reason
  size_t in_doubt = 0;                // rows that passed a limit only because the data cannot tell
};

// A gate that can judge no row must not pass: that throws BadInput.
GateOutcome ApplyGate(const Gate& gate, const Comparisons& comparisons);

}  // namespace lb
