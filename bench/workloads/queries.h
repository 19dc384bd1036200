// Generated queries.
#pragma once

#include "base/random.h"
#include "bench/harness/work.h"

namespace lb {

// A number below `bound`, where r + 1 comes in proportion to (r + 1)^-exponent: Zipf's law in its continuous
// form. With exponent 0 all are equally likely.
size_t ZipfBelow(Random& random, size_t bound, double exponent);

// `count` queries, of which exactly `hit_rate` are held keys, at random places. Query i is for the filter
// i / run % parts.size(). With a query file, its queries instead.
KeyList MakeQueries(const KeySource& source, std::span<const Part> parts, size_t count, double hit_rate,
                    double zipf = 0, size_t run = 1);

}  // namespace lb
