// The lines or table rows of a file or a pipe of any length, in constant memory.
#pragma once

#include <functional>
#include <span>

#include "keys/key_file.h"

namespace lb {

struct StreamedRow {
  std::string_view text;  // every byte of it, its line end too
  std::string_view key;   // as KeyFile would read it; empty if it has none
};

inline constexpr size_t kLongestRow = size_t{16} << 20;

// Calls `use` with the whole rows that have arrived, without waiting for more, until it returns false. A
// table's titles and header, and comments, are left out. Throws BadInput.
void StreamRows(const KeyFileSpec& spec, const std::function<bool(std::span<const StreamedRow>)>& use);

}  // namespace lb
