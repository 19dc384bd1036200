// The --fail flags, which `compare` and `run` share.
#pragma once

#include "report/compare/gate.h"
#include "tools/cli/command.h"

namespace lb {

std::vector<Flag> WithGateFlags(std::vector<Flag> flags);
Gate ReadGate(const Arguments& arguments);

// A line for each row and reason that fails. Rows that pass only because the data cannot tell get a warning,
// with the `remedy`.
std::vector<std::string> GateFailures(const Gate& gate, const Comparisons& comparisons,
                                      std::string_view remedy);

}  // namespace lb
