// The ways in which layouts cut a hash up. simd-inl.h has their vector twins.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "kernels/kernel.h"
#include "linebench/formats.h"

namespace lb {

using namespace linebench::formats;  // NOLINT(google-build-using-namespace): the same layer, but installed

constexpr uint64_t HashOf(uint64_t key, KeyForm form) {
  return form == KeyForm::kRaw ? Mix(key) : form == KeyForm::kFolded ? Fold(key) : key;
}

// A 32-bit fraction picks among at most this many blocks; with more, their shares would differ by over 25%.
inline constexpr uint64_t kMaxBlocks = uint64_t{1} << 30;

//   63              32 31                    0
//  [   first block    |  second block : level ]
constexpr uint64_t SecondBlock(uint64_t hash, uint64_t blocks) { return (Low32(hash) * blocks) >> 32; }
constexpr uint32_t Level(uint64_t hash, uint32_t levels) { return hash & (levels - 1); }

}  // namespace lb
