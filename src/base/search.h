// The one search for a size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace lb {

// The least number from `least` to `most` for which `enough` holds, if it then holds for all above; or one
// that is at most `slack` greater. The answer is often near `least`, so the strides start there and lengthen.
template <class Enough>
std::optional<uint64_t> LeastEnough(uint64_t least, uint64_t most, uint64_t stride, uint64_t slack,
                                    const Enough& enough) {
  uint64_t tried = least;
  for (; !enough(tried); stride += stride / 4 + 1) {
    if (tried >= most) return std::nullopt;
    least = tried + 1;
    tried = std::min(least + stride, most);
  }
  while (tried - least > slack) {
    const uint64_t middle = (least + tried) / 2;
    if (enough(middle)) {
      tried = middle;
    } else {
      least = middle + 1;
    }
  }
  return tried;
}

}  // namespace lb
