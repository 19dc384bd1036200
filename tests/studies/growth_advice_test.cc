#include <doctest/doctest.h>

#include "base/error.h"
#include "bench/studies/growth/candidates.h"
#include "report/report.h"
#include "tests/support/command.h"

namespace lb::growth {

TEST_CASE("dear store reads rule rebuilds out, and every design advised on keeps the rate") {
  const Question question = {
      .keys = 100, .rate = 0.01, .lookups_per_key = 100, .growth = 60, .read_ns = 1e12};
  const auto options = All<AdviceRow>(AdviseGrowth(question, KeySource({}), 0, {"quotient"}));
  REQUIRE(options.size() == 3);
  CHECK(options.front().policy == "reserve 6 bits");
  CHECK(options.front().reads_per_key == 0);
  for (const AdviceRow& option : options) {
    CHECK(option.fpr_model <= 0.01);
    CHECK(std::abs(option.fpr.value / option.fpr_model - 1) < 0.3);
    CHECK(option.noise >= 0);
    CHECK(option.op == "lookup");
  }
}

TEST_CASE("advice on growth starts from a key file's keys, and says so") {
  const TempDir dir;
  std::string lines;
  for (int i = 0; i < 500; ++i) lines += "key" + std::to_string(i) + "\n";
  const KeySource source({.key_file = dir.Write("keys", lines)});
  const Records records = AdviseGrowth({.keys = 500, .rate = 0.01, .growth = 4, .file_keys = 500}, source,
                                       0.5, {"bloom-stack:layer=blocked"});
  const AdviceRow row = All<AdviceRow>(records).at(0);
  CHECK(row.timed_keys == 2000);
  CHECK(std::abs(1.0 * row.positives.value_or(0) / row.queries - 0.5) < 0.01);
  CHECK(ToTerminal({.records = records}).find("Of the 2000 keys tried, the first 500 are the file's") !=
        std::string::npos);
}

TEST_CASE("advice on growth names the constraint that fails") {
  const auto refused = [](const Question& question, const char* cause, const char* only = "quotient") {
    CHECK_THROWS_WITH_AS(AdviseGrowth(question, KeySource({}), 0, {only}), doctest::Contains(cause),
                         BadInput);
  };
  refused({.keys = 100, .rate = 0.01, .growth = 1}, "growth factor");
  refused({.keys = 100, .growth = 10}, "needs --fpr");
  refused({.keys = 1'000'000'000, .rate = 0.01, .growth = 10}, "keys in the end");
  refused({.keys = 100, .rate = 0.01, .memory_bytes = 64, .growth = 10}, "the least peak");
  refused({.keys = 100, .rate = 0.01, .growth = 10}, "filters that grow", "fuse");
}

}  // namespace lb::growth
