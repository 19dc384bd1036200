// Threshold filters: a key lives in its first block if its level is below that block's threshold, and
// else in its second.
#pragma once

#include "kernels/threshold_table.h"

namespace lb {

struct ThresholdView {
  BlocksView blocks;
  TableView table;
};

LookupKernels ThresholdKernels(Isa isa, const ThresholdView& view);

}  // namespace lb
