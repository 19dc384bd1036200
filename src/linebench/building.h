// Filters for the library: from keys that may repeat, or empty, and by size or by rate. Not installed.
#pragma once

#include "linebench/saved.h"

namespace lb {

// Exact, in two passes and two bytes per key.
bool HasRepeats(std::span<const uint64_t> keys);

// For ranges of `length` among a range filter's keys, and else for points. Empty if the design has no model.
std::optional<double> ModelRate(const Filter& filter, uint64_t length = 1);

// All four throw BadInput, naming the cause.
SavedFilter BuildInBytes(std::string_view design, Keys keys, size_t bytes);
SavedFilter BuildForRate(std::string_view design, Keys keys, double rate, uint64_t range_length = 1);
SavedFilter EmptyInBytes(std::string_view design, KeyForm form, uint64_t expected_keys, size_t bytes);
SavedFilter EmptyForRate(std::string_view design, KeyForm form, uint64_t expected_keys, double rate);

}  // namespace lb
