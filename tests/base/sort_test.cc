#include "base/sort.h"

#include <doctest/doctest.h>

#include <cstddef>
#include <set>

#include "base/random.h"

namespace lb {

TEST_CASE("SortedDistinct gives what a set does") {
  Random random(1);
  for (const size_t count : {0, 1, 33, 1000, 20000}) {
    for (const uint64_t mask : {uint64_t{0}, uint64_t{7}, uint64_t{0x8000'00FF'0000'0FFF}, ~uint64_t{0}}) {
      std::vector<uint64_t> values(count);
      for (uint64_t& value : values) value = random() & mask;
      const std::set distinct(values.begin(), values.end());
      CHECK(SortedDistinct(values) == std::vector(distinct.begin(), distinct.end()));
    }
  }
}

}  // namespace lb
