// A key lives in either of two 512-bit blocks, and a lookup asks both. The view is a BlocksView.
#pragma once

#include "kernels/blocked.h"

namespace lb {

LookupKernels TwoChoiceKernels(Isa isa);

}  // namespace lb
