// Fuse and Ribbon filters solve equations, which now and then fails. They try again with other hashes.
#pragma once

#include "kernels/hash.h"

namespace lb {

// One more round of Mix. `seed` is even, so different hashes stay different.
constexpr uint64_t Reseed(uint64_t hash, uint32_t seed) { return hash ^ (Low32(hash) * seed); }

}  // namespace lb
