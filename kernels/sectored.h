// The sectored filter, whose format is in linebench/formats.h.
#pragma once

#include "kernels/blocked.h"

namespace lb {

LookupKernels SectoredKernels(Isa isa);
void SectoredInsert(Isa isa, const BlocksView& view, Keys keys);

}  // namespace lb
