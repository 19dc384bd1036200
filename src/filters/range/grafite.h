// Grafite: a range filter whose rate does not depend on where the ranges lie. kernels/grafite.h has its
// format.
#pragma once

#include "filters/range/range_filter.h"

namespace lb {

// Evenly spaced keys that share a span collide with another span's all together or not at all. With the
// paper's wide spans its rate is then only a mean, so narrow ones hold a few keys' worth of codes each.
enum class GrafiteSpan { kWide, kNarrow, kBest };

// Uses at most `bytes`, directory included. Null if those are too few: it needs over one bit per key.
std::unique_ptr<RangeFilter> BuildGrafite(Keys keys, size_t bytes, Allocator& allocator,
                                          GrafiteSpan span = GrafiteSpan::kWide);

}  // namespace lb
