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
  Workload WorkOf(const WalkBuffer& buffer, TimedWalk timed) {
    const auto pass = [&buffer, timed, this] {
      next_ += kWalksInPass;
      return timed.distance ? buffer.Overlapped(timed.walk, next_, kWalksInPass, *timed.distance)
                            : buffer.Chained(timed.walk, next_, kWalksInPass);
    };
    return {.ops = kWalksInPass,
            .prepare =
                [&buffer, cached = Bytes() == plan_.cached_bytes] {
                  if (cached) buffer.Warm();
                },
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

// One row a length and one column a path; `cell` takes a place in EveryWalk.
template <class Cell>
std::vector<TableRow> WalkTable(const std::string& title, Cell cell) {
  std::vector<TableRow> rows;
  for (size_t lines = 1; lines <= kLongestWalk; ++lines) {
    TableRow& row = rows.emplace_back(TableRow{kPrefetchTopic, title}).Add("lines", lines);
    for (size_t path = 0; path < kWalkPaths.size(); ++path) {
      row.Add(kWalkNames[path], cell((lines - 1) * kWalkPaths.size() + path));
    }
  }
  return rows;
}

template <class Point>
void AddWalkChart(Records& records, const std::string& name, const std::string& title, const char* y_label,
                  Point point) {
  records.push_back(StoredChart{name, kPrefetchTopic, title, "lines", "lines in the walk", y_label});
  const std::vector<Walk> walks = EveryWalk();
  for (size_t i = 0; i < walks.size(); ++i) {
    const std::string series(kWalkNames[i % kWalkPaths.size()]);
    records.push_back(StoredPoint{name, series, static_cast<double>(walks[i].lines), point(i)});
  }
}

void AddWalkTimes(Records& records, const Measurements& times, const std::string& where, size_t bytes) {
  const std::string place = fmt::format("{} ({})", where, BytesText(bytes));
  const auto time = [&](size_t walk) { return times[walk].ns; };
  const std::vector<Estimate> ratios = AdjacentRatios(times);
  std::vector<TableRow> rows = WalkTable("Nanoseconds a walk in " + place, time);
  for (size_t i = 0; i < rows.size(); ++i) {
    records.push_back(rows[i].Add("adjacent / scattered", ratios[i]).Add("noise", times.front().noise));
  }
  AddWalkChart(records, "walks-in-" + where, "Time of a walk in " + place, "ns a walk", time);
  for (const char* column : {"l1_fills", "l2_fills"}) {
    if (!times.front().counts[column]) continue;
    const auto count = [&](size_t walk) { return times[walk].counts[column]; };
    std::ranges::copy(WalkTable(fmt::format("{} a walk in {} (pmu)", column, place), count),
                      std::back_inserter(records));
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
    const std::string title =
        fmt::format("Lines fetched into {} for a walk over cold lines ({})", how.cache, how.by);
    const auto lines = [&](size_t walk) { return observed[walk].lines; };
    std::ranges::copy(WalkTable(title, lines), std::back_inserter(records));
    AddWalkChart(records, &observed == &ways.back() ? "walk-lines" : "walk-lines-" + how.cache, title,
                 "lines fetched", lines);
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
  for (size_t first = 0; first < walks.size(); first += kDistances.size()) {
    TableRow row = {
        kPrefetchTopic,
        "Nanoseconds a walk in memory when walks overlap, by how far ahead the first line is prefetched"};
    row.Add("lines", walks[first].walk.lines)
        .Add("path", kWalkNames[static_cast<size_t>(walks[first].walk.path)]);
    for (size_t i = 0; i < kDistances.size(); ++i) {
      row.Add(i == 0 ? "off" : fmt::format("+{}", kDistances[i]), times[first + i].ns);
    }
    records.push_back(row.Add("noise", times.front().noise));
  }
}

}  // namespace

std::string WalkAnswer(std::span<const Estimate> ratios) {
  const std::span<const Estimate> walks = ratios.subspan(1);
  const size_t cheaper = std::ranges::count_if(walks, BelowOne);
  const std::string verdict =
      cheaper == walks.size()
          ? fmt::format("is cheaper than as many scattered lines at every length from 2 to {}", ratios.size())
      : cheaper == 0 ? "is not shown to be cheaper than as many scattered lines at any length"
                     : fmt::format("is shown to be cheaper than as many scattered lines at {} of {} lengths",
                                   cheaper, walks.size());
  return fmt::format(
      "Out of cache, a walk over adjacent lines {}: it takes {} of the time at 2 lines and {} at {}.",
      verdict, IntervalText(walks.front(), 2), IntervalText(walks.back(), 2), ratios.size());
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
  AddWalkTimes(records, WalkTimer(plan.cached_bytes, plan, counters).TimeEveryWalk(), "cache",
               plan.cached_bytes);
  progress.Advance();
  progress.Show("walks in memory");
  WalkTimer memory(plan.memory_bytes, plan, counters);
  const Measurements times = memory.TimeEveryWalk();
  AddWalkTimes(records, times, "memory", plan.memory_bytes);
  progress.Advance(2);
  progress.Show("lines fetched");
  AddWalkLines(records, plan, counters);
  progress.Advance(4);
  progress.Show("software prefetch");
  AddWalkPrefetches(records, memory);
  records.push_back(AnswerOf(times));
  return records;
}

Records MeasureWalksInMemory(const PrefetchPlan& plan, const Counters& counters) {
  Records records;
  const Measurements times = WalkTimer(plan.memory_bytes, plan, counters).TimeEveryWalk();
  AddWalkTimes(records, times, "memory", plan.memory_bytes);
  AddWalkLines(records, plan, counters);
  std::erase_if(records, [](const Record& record) { return record.type == TableRow::kType; });
  records.push_back(AnswerOf(times));
  return records;
}

}  // namespace lb
