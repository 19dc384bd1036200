// The integer hash on its own, for code that is not a kernel.
#pragma once

#include "kernels/kernel.h"

namespace lb {

// Writes HashOf each key to `hashes`.
void HashKeys(Keys keys, uint64_t* hashes, Isa isa);

}  // namespace lb
