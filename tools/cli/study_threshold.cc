// `linebench study threshold`: the essays' figures and open questions, on real tables.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "bench/studies/threshold/study.h"
#include "measure/caches.h"
#include "measure/system_memory.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace lb::threshold {
namespace {

// Progress is in builds of the large table, for all seeds.
constexpr double kCountingWork = 100;
constexpr double kWalksWork = 30;
constexpr double kWorkAByte = 100.0 / (512 << 20);

std::vector<Scale> ReadTimedScales(const Arguments& arguments) {
  const std::vector<uint64_t> levels = LevelSizes();
  const uint64_t in_cache = std::max<uint64_t>(CacheBytes()[1] / 2, 128 << 10);
  std::vector<Scale> scales = ReadScales(arguments, ReadKeySource(arguments), {in_cache, levels.back()});
  for (const Scale scale : scales) {
    if (scale.bytes < 2 * kSmall)
      throw BadInput(fmt::format("--size: the study's least is {}", BytesText(2 * kSmall)));
    RequireMemory(kTimingBytesPerByte * scale.bytes,
                  fmt::format("timing the tables at {} (see --size)", BytesText(scale.bytes)));
  }
  return scales;
}

int StudyAction(const Arguments& arguments) {
  const std::vector<std::string> parts = arguments.All("--part");
  const bool counts = std::ranges::count(parts, "counts") != 0;
  const bool times = std::ranges::count(parts, "times") != 0;
  const TimingOptions options = {ReadOneIsa(arguments), ReadPages(arguments), ReadSchedule(arguments)};
  const std::vector<Scale> scales = times ? ReadTimedScales(arguments) : std::vector<Scale>();
  const uint64_t seeds = arguments.Count("--seeds", 16, 256);
  const uint64_t keys = arguments.Count("--table-keys", kSmall, kLarge);
  if (!times)
    arguments.Unused({"--size", "--isa", "--pages", "--repetitions", "--trials", "--cpu"},
                     "without --part times");
  CheckCpu(arguments);
  Output output(arguments, counts ? "claim" : "");
  if (counts && keys != kLarge)
    Warn("--table-keys is below the published size, so the verdicts test no essay");

  double work = counts * kCountingWork + times * kWalksWork;
  for (const Scale scale : scales) work += kWorkAByte * scale.bytes;
  Progress progress(work);
  SeededBuilds builds(options.schedule.seed, seeds, keys, progress);
  if (counts) {
    progress.Show("building every table for every seed");
    for (const auto part : {CountedTables, PublishedClaims, OpenQuestions, BitsAgainstLines})
      output.Add(part(builds));
  }
  if (times) {
    PinToCpu(arguments);
    progress.Show("timing the builders and the walks");
    output.Add(BuilderTimes(builds, options));
    progress.Advance(kWalksWork);
    for (const Scale scale : scales) {
      progress.Show("timing the tables at " + BytesText(scale.bytes));
      output.Add(BitsAgainstTime(scale.bytes, options));
      progress.Advance(kWorkAByte * scale.bytes);
    }
  }
  output.Finish();
  return 0;
}

}  // namespace
}  // namespace lb::threshold

namespace lb {

Command ThresholdStudyCommand() {
  return {
      "study threshold",
      "Threshold tables: the published figures, the open questions, and their price in nanoseconds",
      Flags({"--size", "--isa=best", "--seed", "--repetitions", "--pages", "--cpu", "--format", "--out"},
            {{"--seeds", "N", "how many sets of keys each figure is measured on", "16"},
             {"--table-keys", "N", "the most keys of a counted table; fewer give a quick trial run", "512Ki"},
             {"--part", "LIST", "what to run", "counts,times", {"counts", "times"}}}),
      threshold::StudyAction,
      {"linebench study threshold --out results/threshold",
       "linebench study threshold --part times --size 1MiB,256MiB --isa avx2"}};
}

}  // namespace lb
