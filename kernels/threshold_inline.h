// The threshold filter without a table. A block is a line:
//
//   0                                508          512
//   [ filter bits                    | turned away ]
//
// The last field counts the levels, from the top, that the block turns away.
#pragma once

#include "kernels/blocked.h"

namespace lb {

inline constexpr uint32_t kMostTurnedAway = 15;

struct InlineView {
  BlocksView blocks;
  uint32_t levels = 0;
};

constexpr uint32_t TurnedAway(const uint8_t* line) { return line[kLineBytes - 1] >> 4; }
constexpr void SetTurnedAway(uint8_t* line, uint32_t levels) { line[kLineBytes - 1] |= levels << 4; }

LookupKernels InlineKernels(Isa isa);

}  // namespace lb
