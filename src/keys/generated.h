// Generated integer keys. For one seed, all present and absent keys are distinct.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lb {

// Numbers `first` to `first + count - 1` of the seed's keys to store, and of those never stored.
std::vector<uint64_t> PresentKeys(uint64_t seed, size_t count, uint64_t first = 0);
std::vector<uint64_t> AbsentKeys(uint64_t seed, size_t count, uint64_t first = 0);

}  // namespace lb
