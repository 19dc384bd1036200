// `linebench study threshold`: the essays' figures and open questions, on real tables.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "bench/studies/threshold/study.h"
#include "measure/caches.h"
#include "measure/system_memory.h"
#include "tools/cli/costs.h"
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
  std::ranges::sort(scales, {}, &Scale::bytes);
  return scales;
}

int StudyAction(const Arguments& arguments) {
  const std::vector<std::string> parts = arguments.All("--part");
  const bool counts = std::ranges::count(parts, "counts") != 0;
  const bool times = std::ranges::count(parts, "times") != 0;
  std::vector<std::string> wide = {"best"};
  for (const Isa isa : {Isa::kAvx2, Isa::kAvx512}) {
    if (IsSupported(isa)) wide.emplace_back(IsaName(isa));
  }
  const TimingOptions options = {ReadIsas(arguments, wide), ReadPages(arguments), ReadSchedule(arguments),
                                 ReadNanoseconds(arguments, "--miss-cost")};
  const std::vector<Scale> scales = times ? ReadTimedScales(arguments) : std::vector<Scale>();
  const uint64_t seeds = arguments.Count("--seeds", 16, 256);
  const uint64_t keys = arguments.Count("--table-keys", kSmall, kLarge);
  if (!times)
    arguments.Unused({"--size", "--isa", "--pages", "--repetitions", "--trials", "--cpu", "--miss-cost"},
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
    // Before the thread is pinned, so that the seeds are counted side by side.
    for (const char* filter : kCompared) builds.Rates(filter);
    PinToCpu(arguments);
    std::vector<StudyTiming> rows;
    for (const Scale scale : scales) {
      progress.Show("timing the tables at " + BytesText(scale.bytes));
      std::ranges::move(TimeTables(scale.bytes, options), std::back_inserter(rows));
      progress.Advance(kWorkAByte * scale.bytes);
    }
    output.Add(Records(rows.begin(), rows.end()));
    progress.Show("lines, walks and builders");
    output.Add(TableAnswer(builds, rows, options));
    output.Add(BuilderTimes(builds, options));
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
      "Which threshold table to take on this CPU; and the published figures and open questions",
      Flags({"--size", "--isa", "--seed", "--repetitions", "--pages", "--cpu", "--format", "--out"},
            {{"--seeds", "N", "how many sets of keys each figure is measured on", "16"},
             {"--table-keys", "N", "the most keys of a counted table; fewer give a quick trial run", "512Ki"},
             {"--miss-cost", "TIME",
              "what a false positive costs, by which the answer weighs bits against time", "80us"},
             {"--part", "LIST", "what to run", "counts,times", {"counts", "times"}}}),
      threshold::StudyAction,
      {"linebench study threshold --out results/threshold",
       "linebench study threshold --part times --size 1MiB,256MiB --isa avx2"}};
}

}  // namespace lb
