// The user's key and query files, as the flags describe them. What is read here reaches the result.
#pragma once

#include "kernels/range.h"
#include "tools/cli/command.h"

namespace lb {

// With an empty path if the flag is not given. Queries are stored as the keys are, unless their own flags
// say otherwise.
KeyFileSpec KeyFileOf(const Arguments& arguments);
KeyFileSpec QueryFileOf(const Arguments& arguments);
// From TextFlags alone; the caller sets the path.
KeyFileSpec StreamOf(const Arguments& arguments);
// --query-file as ranges, which take nothing from the keys' flags.
KeyFileSpec RangeFileOf(const Arguments& arguments);

// For range filters: --key-file's integers in their order, and --query-file's ranges, or none without it.
std::vector<uint64_t> ReadKeyIntegers(const Arguments& arguments);
std::vector<Range> ReadQueryRanges(const Arguments& arguments);

}  // namespace lb
