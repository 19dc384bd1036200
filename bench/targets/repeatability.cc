#include "bench/targets/repeatability.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "measure/caches.h"
#include "report/compare/compare.h"
#include "report/timings.h"
#include "results/study.h"

namespace lb {
namespace {

constexpr const char* kRepeatTopic = "trials";
constexpr const char* kRepeatedFilters[] = {"split-block",     "sectored",        "blocked:block=64",
                                            "threshold-plain", "threshold-carry", "cuckoo"};
constexpr uint64_t kMostRepeatedBytes = 128 << 20;

// A count over a fixed set of runs, which the target is about.
TargetRow Share(const std::string& what, size_t count, size_t of, Bound bound) {
  return JudgeTarget(kRepeatTopic, fmt::format("% of {} {}", of, what), Exact(100.0 * count / of), bound);
}

// Files are named through this process, so that no user's path enters a shell's command.
std::string OwnPath(const char* name) { return fmt::format("/proc/{}/{}", getpid(), name); }

struct Rerun {
  Results results;
  int status = 0;
};

Rerun RunAgain(const std::string& flags) {
  FILE* pipe = popen(fmt::format("{} run --format json {} 2>/dev/null", OwnPath("exe"), flags).c_str(), "r");
  if (pipe == nullptr) throw Failure("cannot start another run");
  try {
    Results results = ReadResults(fmt::format("/dev/fd/{}", fileno(pipe)));
    return {std::move(results), WEXITSTATUS(pclose(pipe))};
  } catch (const BadInput&) {
    pclose(pipe);
    throw Failure("this gave no result: linebench run " + flags);
  }
}

Records GateTargets(int verdicts, const std::string& flags, Progress& progress) {
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "bench";
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(std::fopen(folder.c_str(), "r"), std::fclose);
  if (!opened) {
    Warn("the gate is tried only by the linebench of a build directory, which has the plug-ins for it");
    return {};
  }
  const std::string plugins = fmt::format("{}/{}", OwnPath("fd"), fileno(opened.get()));
  const std::vector<uint64_t> sizes = LevelSizes();
  double longest = 0;
  const auto failures = [&](const char* plugin) {
    size_t failed = 0;
    for (int i = 0; i < verdicts; ++i) {
      const auto start = std::chrono::steady_clock::now();
      failed += RunAgain(fmt::format("--plugin old={0}/steady.so --plugin new={0}/{1}.so --filter new/gated "
                                     "--baseline old/gated --size {2},{3} --fail-slower 5{4}",
                                     plugins, plugin, sizes.front(), sizes[sizes.size() > 1], flags))
                    .status == 1;
      longest =
          std::max(longest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      progress.Advance(0.05);
    }
    return failed;
  };
  return {Share("runs in which 10% more work fails a 5% gate", failures("slowed"), verdicts, AtLeast(95)),
          Share("runs in which the same build passes a 5% gate", verdicts - failures("steady"), verdicts,
                AtLeast(95)),
          JudgeTarget(kRepeatTopic, "seconds of the longest run of the gate", Exact(longest), AtMost(20))};
}

}  // namespace

Records AgreementTargets(const std::vector<Results>& runs) {
  Timings ratios;
  for (const Results& run : runs) std::ranges::move(All<TimingRow>(run.records), std::back_inserter(ratios));
  Records records;
  for (const Timings& at_size : Group(ratios, Budget)) {
    size_t held = 0;
    std::vector<double> reaches;
    for (const Timings& alike :
         Group(at_size, [](const TimingRow& row) { return std::pair(row.filter, row.isa); })) {
      for (const auto ratio : {&TimingRow::speedup, &TimingRow::over_baseline}) {
        if (std::isnan((alike[0].*ratio).value) ||
            (ratio == &TimingRow::over_baseline && alike[0].filter == alike[0].baseline))
          continue;
        std::vector<double> values;
        for (const TimingRow& row : alike) values.push_back((row.*ratio).value);
        for (const TimingRow& row : alike) {
          held += (row.*ratio).low <= Median(values).value && Median(values).value <= (row.*ratio).high;
          reaches.push_back(100 * (row.*ratio).Spread());
        }
      }
    }
    const std::string size = SizeText(at_size[0]);
    records.push_back(
        Share(fmt::format("ratios at {} whose interval holds the median of {} runs", size, runs.size()), held,
              reaches.size(), AtLeast(90)));
    const Estimate reach = Exact(Median(reaches).value);
    if (at_size[0].level == "L1" || at_size[0].level == "L2") {
      records.push_back(JudgeTarget(
          kRepeatTopic, "median half-width of the ratios' intervals at " + size + ", %", reach, AtMost(3)));
    } else {
      records.push_back(
          Finding{kRepeatTopic, fmt::format("At {} the median half-width of the ratios' intervals is {}%.",
                                            size, Digits(reach.value, 2))});
    }
  }
  Comparisons all;
  for (size_t a = 0; a < runs.size(); ++a) {
    for (size_t b = 0; b < a; ++b) std::ranges::move(Compare({runs[a]}, {runs[b]}), std::back_inserter(all));
  }
  records.push_back(Share("rows, over all pairs of runs, that compare calls slower or faster",
                          std::ranges::count_if(all, &Comparison::Differs), all.size(), AtMost(2)));
  return records;
}

Records RepeatabilityTargets(int runs, const std::string& flags) {
  std::vector<uint64_t> sizes = LevelSizes();
  sizes.back() = std::min(sizes.back(), kMostRepeatedBytes);
  const int verdicts = 5 * runs / 2;
  Progress progress(runs + 0.1 * verdicts);
  progress.Show("separate runs of one command");
  std::vector<Results> results;
  for (; std::ssize(results) < runs; progress.Advance()) {
    results.push_back(
        RunAgain(fmt::format("--filter {} --baseline sectored --size {}{}",
                             fmt::join(kRepeatedFilters, " --filter "), fmt::join(sizes, ","), flags))
            .results);
  }
  Records records = AgreementTargets(results);
  progress.Show("the gate");
  std::ranges::move(GateTargets(verdicts, flags, progress), std::back_inserter(records));
  return records;
}

}  // namespace lb
