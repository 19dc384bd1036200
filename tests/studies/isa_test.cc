#include <doctest/doctest.h>

#include "kernels/isa.h"
#include "report/timings.h"
#include "tests/support/command.h"

namespace lb {

TEST_CASE("study isa times each way of calling and the build, and splits each gain into cycles and clock") {
  const TempDir dir;
  const Outcome outcome = Linebench(
      "study isa --filter sectored --isa scalar,best --size 16KiB --repetitions 1 --trials 3 --out " +
      dir.Path("out"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const std::vector<Timings> ways =
      Speedups(RealFilters(All<TimingRow>(ReadResults(dir.Path("out")).records)));
  REQUIRE(ways.size() == 4);
  for (const Timings& rows : ways) {
    // Each is a median of its own, so only their intervals need agree.
    const TimingRow& row = rows.at(0);
    CHECK(row.cycle_speedup.low * row.clock_speedup.low <= 1.0001 * row.speedup.high);
    CHECK(row.cycle_speedup.high * row.clock_speedup.high >= 0.9999 * row.speedup.low);
  }
  const std::string page = dir.Read("out/report.md");
  CHECK(page.find("for sectored") < page.find("Contents"));
  CHECK(page.find("scalar loop") < page.find("Contents"));
  CheckRefused("study isa --isa best", "two instruction sets");
}

}  // namespace lb
