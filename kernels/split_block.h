// Parquet's split-block filter, whose format is in linebench/formats.h.
#pragma once

#include "kernels/blocked.h"

namespace lb {

LookupKernels SplitBlockKernels(Isa isa);
void SplitBlockInsert(Isa isa, const BlocksView& view, Keys keys);

}  // namespace lb
