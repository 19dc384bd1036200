// The table of `target` records.
#pragma once

#include "report/terminal.h"

namespace lb {

// One each for batch lookups, single lookups and builds.
std::vector<Table> TargetTables(std::span<const Record> targets);

}  // namespace lb
