// The memory system's own cost: hash, load, and test nothing.
#pragma once

#include "kernels/kernel.h"

namespace lb {

// With a table, a key first reads a word of one table line, and that word is mixed into the choice of
// its filter line. The answer is the filter line's first byte, which is 0 or 1.
struct FloorView {
  const uint8_t* lines = nullptr;
  uint64_t line_count = 0;
  const uint8_t* table = nullptr;
  uint64_t table_lines = 0;
};

LookupKernels FloorKernels(Isa isa, bool with_table);

}  // namespace lb
