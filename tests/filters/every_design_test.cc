#include <doctest/doctest.h>

#include "tests/support/filter_checks.h"

namespace lb {

TEST_CASE("every design keeps the contract with its defaults" * doctest::test_suite("kernels")) {
  for (const Design& design : Designs()) {
    // Other tests add plug-ins, some of them faulty on purpose.
    if (design.own_isa) continue;
    SUBCASE(design.name.c_str()) { CheckContract(design.name, 3000, 24); }
  }
}

}  // namespace lb
