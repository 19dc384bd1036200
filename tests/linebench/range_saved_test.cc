#include <doctest/doctest.h>

#include <algorithm>

#include "linebench/filter.h"
#include "tests/support/command.h"

namespace linebench {

// Each was built from the keys below at 16 bits per key, which gives Grafite with wide spans all three kinds
// of chunk. They are never written again.
TEST_CASE("saved range filters still answer as they did") {
  std::vector<Range> held;
  std::vector<Range> beside;
  for (uint64_t i = 0; i < 9000; ++i) {
    const uint64_t key = i < 5000 ? 100 * i : i < 7000 ? 2000 * i : i * i * i * i;
    held.push_back({key - std::min<uint64_t>(key, i % 7), key + i % 5});
    beside.push_back({key + 1, key + 30});
  }
  for (const auto& [name, passed] : {std::pair{"range-prefix_classic", 153},
                                     {"range-prefix_cache-line", 323},
                                     {"grafite", 16},
                                     {"grafite_span_narrow", 11}}) {
    const std::string path = lb::SourceDir() + "/tests/fixtures/range/" + name + ".filter";
    INFO(path);
    const Filter filter = Filter::Load(path);
    std::vector<uint8_t> answers(held.size());
    filter.MayOverlap(held, answers);
    CHECK(std::ranges::count(answers, 0) == 0);
    filter.MayOverlap(beside, answers);
    const int due = passed;
    CHECK(std::ranges::count(answers, 1) == due);
  }
}

}  // namespace linebench
