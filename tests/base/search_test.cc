#include "base/search.h"

#include <doctest/doctest.h>

namespace lb {

TEST_CASE("the search finds the least that is enough, or stays within its slack") {
  for (uint64_t needed = 0; needed <= 200; ++needed) {
    const auto enough = [&](uint64_t size) { return size >= needed; };
    CHECK(LeastEnough(10, 200, needed % 7, 0, enough) == std::max<uint64_t>(needed, 10));
    CHECK(LeastEnough(0, 200, 32, 3, enough).value_or(UINT64_MAX) - needed <= 3);
  }
  CHECK_FALSE(LeastEnough(10, 200, 1, 0, [](uint64_t size) { return size > 200; }));
}

}  // namespace lb
