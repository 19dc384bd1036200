// Users' files of unsigned 64-bit integers, in decimal or 0x hex. A fault is BadInput with its line number.
#pragma once

#include <string>
#include <vector>

#include "kernels/range.h"

namespace lb {

// One a line, in the file's order.
std::vector<uint64_t> ReadIntegers(const std::string& path);

// Low and high on each line, split by commas, semicolons, tabs or spaces, under an optional header row.
std::vector<Range> ReadRanges(const std::string& path);

}  // namespace lb
