#include <doctest/doctest.h>

#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {

TEST_CASE("floors keep the contract and read as many lines as they say") {
  const auto queries = AbsentKeys(1, 4096);
  for (const int lines : {1, 2}) {
    const std::string spec = "floor:lines=" + std::to_string(lines);
    CheckContract(spec, 20000, 16);
    const auto floor = BuildFilter(spec, {}, 1 << 20);
    CHECK(TracedLines(*floor, {queries}) == lines);
    CHECK(floor->ModelLines().value() == lines);
  }
}

}  // namespace lb
