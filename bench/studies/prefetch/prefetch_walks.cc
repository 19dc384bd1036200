#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"
#include "base/units.h"
#include "bench/studies/prefetch/prefetch.h"
#include "measure/walks.h"

namespace lb {
namespace {

constexpr std::array<std::string_view, 3> kWalkNames = {"adjacent, first half", "adjacent, second half",
                                                        "scattered"};
constexpr size_t kWalksInPass = 256;
constexpr uint64_t kObservedBufferBytes = 16 << 20;

// By length, then by path.
std::vector<Walk> EveryWalk() {
  std::vector<Walk> walks;
  for (size_t lines = 1; lines <= kLongestWalk; ++lines) {
    for (const WalkPath path : kWalkPaths) walks.push_back({lines, path});
  }
  return walks;
}

std::string NameOf(Walk walk) { return std::string(kWalkNames[static_cast<size_t>(walk.path)]); }

struct TimedWalk {
  Walk walk;
  std::optional<size_t> distance;  // of the prefetch, if walks overlap
};

class WalkTimer {
 public:
  WalkTimer(size_t bytes, const PrefetchPlan& plan, const Counters& counters)
      : buffer_(bytes, plan.lines.pages), twin_(bytes, plan.lines.pages), plan_(plan), counters_(counters) {}

  size_t Bytes() const { return buffer_.Bytes(); }

  // The last one also runs as the twin.
  Measurements TimeWalks(const std::vector<TimedWalk>& walks) {
    CandidateSet set = {.twin = WorkOf(twin_, walks.back()), .twin_of = walks.size() - 1};
    for (const TimedWalk& walk : walks) set.candidates.emplace_back(WorkOf(buffer_, walk));
    return Time(set, counters_, plan_.schedule);
  }

  Measurements TimeEveryWalk() {
    std::vector<TimedWalk> walks;
    for (const Walk walk : EveryWalk()) walks.push_back({walk});
    return TimeWalks(walks);
  }

 private:
  // Even a large buffer keeps some lines and page tables in the last cache, and the fewer candidates read it,
  // the fewer it keeps. Two random reads for each 4 KiB give every buffer what a steady stream would.
  void Warm(const WalkBuffer& buffer) {
    if (Bytes() == plan_.cached_bytes) return buffer.Warm();
    const size_t reads = Bytes() / 2048;
    buffer.Overlapped({}, next_ + kWalksInPass, reads, 16);
    next_ += reads;
  }

  Workload WorkOf(const WalkBuffer& buffer, TimedWalk timed) {
    const auto pass = [&buffer, timed, this] {
      next_ += kWalksInPass;
      return timed.distance ? buffer.Overlapped(timed.walk, next_, kWalksInPass, *timed.distance)
                            : buffer.Chained(timed.walk, next_, kWalksInPass);
    };
    return {.row = {.filter = NameOf(timed.walk),
                    .prefetch = !timed.distance       ? ""
                                : timed.distance == 0 ? "off"
                                                      : fmt::format("+{}", *timed.distance),
                    .budget_bytes = Bytes()},
            .ops = kWalksInPass,
            .prepare = [&buffer, this] { Warm(buffer); },
            .pass = [pass, this] { sum_ = pass(); },
            .check =
                [&buffer, timed, this] {
                  if (sum_ != buffer.DueSum(timed.walk, next_, kWalksInPass))
                    throw Failure("a timed walk read other lines than its own");
                },
            .prefetch = timed.distance > 0 ? Prefetch::kL1 : Prefetch::kOff,
            .memory = {{buffer.Data(), buffer.Bytes()}}};
  }

  WalkBuffer buffer_;
  WalkBuffer twin_;
  const PrefetchPlan& plan_;
  const Counters& counters_;
  uint64_t next_ = 0;  // no walk is ever repeated
  uint64_t sum_ = 0;   // of the last pass
};

// For each length, the mean time of both adjacent walks over the scattered one's.
std::vector<Estimate> AdjacentRatios(const Measurements& times) {
  std::vector<Estimate> ratios;
  for (size_t first = 0; first < times.size(); first += kWalkPaths.size()) {
    std::vector<double> adjacent = times[first].samples;
    for (size_t i = 0; i < adjacent.size(); ++i)
      adjacent[i] = (adjacent[i] + times[first + 1].samples[i]) / 2;
    ratios.push_back(AcrossTrials(Quotients(adjacent, times[first + 2].samples), times[first]));
  }
  return ratios;
}

Finding AnswerOf(const Measurements& times) {
  return {kPrefetchTopic, WalkAnswer(AdjacentRatios(times)), kAnswerRole};
}

void AddWalkTimes(Records& records, const Measurements& times, const char* where) {
  for (size_t i = 0; const Walk walk : EveryWalk()) {
    StudyTiming row = {times[i], kPrefetchTopic, "walks", where};
    row.walk_lines = walk.lines;
    if (walk.path != WalkPath::kScattered)
      row.over_baseline = TimeRatio(row, times[walk.lines * kWalkPaths.size() - 1]);
    records.push_back(row);
    ++i;
  }
}

void AddWalkLines(Records& records, const PrefetchPlan& plan, const Counters& counters) {
  const WalkBuffer buffer(kObservedBufferBytes, plan.lines.pages);
  std::vector<TracedSet> sets;
  for (const Walk walk : EveryWalk()) sets.emplace_back(buffer.Lookups(walk));
  const auto ways = ObserveAtEachCache(sets, counters, plan.lines);
  for (const std::vector<Observation>& observed : ways) {
    const Observation& how = observed.front();
    if (how.by.empty()) {
      records.push_back(Finding{kPrefetchTopic, "Lines fetched are n/a: " + how.why_not + "."});
      continue;
    }
    for (size_t i = 0; const Walk walk : EveryWalk()) {
      StudyLines row = ObservedLines(NameOf(walk), plan.lines.isa, observed[i++], "fetched");
      row.length = walk.lines;
      records.push_back(row);
    }
  }
}

void AddWalkPrefetches(Records& records, WalkTimer& timer) {
  constexpr std::array<size_t, 6> kDistances = {0, 2, 4, 8, 16, 64};
  std::vector<TimedWalk> walks;
  for (const Walk walk : EveryWalk()) {
    if (walk.lines == 1 ? walk.path != WalkPath::kScattered : walk.lines != 2 && walk.lines != 4) continue;
    for (const size_t distance : kDistances) walks.push_back({walk, distance});
  }
  const Measurements times = timer.TimeWalks(walks);
  for (size_t i = 0; i < walks.size(); ++i) {
    StudyTiming row = {times[i], kPrefetchTopic, "overlapped"};
    row.walk_lines = walks[i].walk.lines;
    records.push_back(row);
  }
}

}  // namespace

std::string WalkAnswer(std::span<const Estimate> ratios) {
  const std::span<const Estimate> walks = ratios.subspan(1);
  if (std::isnan(walks.front().low))
    return "With one trial, walks over adjacent and scattered lines cannot be compared.";
  const size_t cheaper = std::ranges::count_if(walks, BelowOne);
  const std::string verdict = cheaper == walks.size()
                                  ? fmt::format("at every length from 2 to {}", ratios.size())
                                  : fmt::format("at {} of {} lengths", cheaper, walks.size());
  return fmt::format(
      "Out of cache, a walk over adjacent lines is shown to be cheaper than as many scattered lines {}: it "
      "takes {} of the time at 2 lines and {} at {}.",
      verdict, IntervalText(walks.front(), 2), IntervalText(walks.back(), 2), ratios.size());
}

StudyLines ObservedLines(const std::string& name, Isa isa, const Observation& observed, const char* table) {
  return {{.filter = name,
           .isa = std::string(IsaName(isa)),
           .lines_observed = observed.lines,
           .observed_by = observed.by,
           .observed_in = observed.cache},
          kPrefetchTopic,
          table};
}

std::vector<std::vector<Observation>> ObserveAtEachCache(std::span<const TracedSet> sets,
                                                         const Counters& counters, LinesOptions options) {
  std::vector<std::vector<Observation>> ways;
  for (options.cache = 1; options.cache <= 2; ++options.cache) {
    if (options.cache == 1 && FillColumn(counters, options).empty()) continue;
    ways.push_back(ObserveTogether(sets, counters, options));
    if (ways.back().front().by != "pmu") break;
  }
  return ways;
}

Records MeasureWalks(const PrefetchPlan& plan, const Counters& counters) {
  Records records;
  Progress progress(8);
  progress.Show("walks in cache");
  AddWalkTimes(records, WalkTimer(plan.cached_bytes, plan, counters).TimeEveryWalk(), "cache");
  progress.Advance();
  progress.Show("walks in memory");
  WalkTimer memory(plan.memory_bytes, plan, counters);
  const Measurements times = memory.TimeEveryWalk();
  AddWalkTimes(records, times, "memory");
  progress.Advance(2);
  progress.Show("lines fetched");
  AddWalkLines(records, plan, counters);
  progress.Advance(4);
  progress.Show("software prefetch");
  AddWalkPrefetches(records, memory);
  records.push_back(AnswerOf(times));
  return records;
}

}  // namespace lb
