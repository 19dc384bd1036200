// Users' files of unsigned 64-bit integers. Text is decimal or 0x hex, under an optional title and header.
// A fault is BadInput with its line number.
#pragma once

#include <optional>
#include <vector>

#include "kernels/range.h"
#include "keys/key_file.h"

namespace lb {

// Value `i` as a key for `mix` or `fold`, which may be negative; nothing if its row is blank.
std::optional<uint64_t> IntegerToHash(const KeyFile& file, size_t i);

// In the file's order. Fills `summary`, if there is one.
std::vector<uint64_t> ReadIntegers(const KeyFileSpec& spec, FileSummary* summary = nullptr);

// Low and high: on each line, split by commas, semicolons, tabs or spaces; in two columns; or in an array's
// pairs.
std::vector<Range> ReadRanges(KeyFileSpec spec, FileSummary* summary = nullptr);

// What IntegerToHash gives for a text, or nothing where it would refuse it.
std::optional<uint64_t> IntegerSpelledBy(std::string_view text);

}  // namespace lb
