#include "measure/counters/counters.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sched.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "measure/cache_control.h"

#include "base/statistics.h"

namespace lb {
namespace {

// Most of Intel's cache events fit only four counters, AMD has six in all, and the NMI watchdog may hold
// one. So a group is cycles, instructions and at most this many others.
constexpr size_t kOthersInGroup = 3;
constexpr size_t kCycles = 0;
constexpr size_t kInstructions = 1;

bool IsOurs(const Counters::Column& column) { return !column.name.starts_with("event:"); }

}  // namespace

Counters::Counters(const std::vector<std::string>& extra_events, const Platform& platform)
    : calls_(platform.calls), pmu_(PmuOf(sched_getcpu(), platform.root)) {
  const auto generic = [&](const char* name, uint64_t id) { Add(name, {{name, pmu_.Generic(id)}}); };
  generic("cycles", PERF_COUNT_HW_CPU_CYCLES);
  generic("instructions", PERF_COUNT_HW_INSTRUCTIONS);
  missing_ = Try({kCycles});
  if (missing_.reason == ObstacleOfErrno(ENOENT).reason) missing_.reason = "no PMU";
  if (!missing_) kept_open_ = Open({kCycles});
  generic("branch_misses", PERF_COUNT_HW_BRANCH_MISSES);
  for (const Metric& metric : pmu_.Set() != nullptr ? pmu_.Set()->metrics : std::vector<Metric>()) {
    std::vector<NamedEvent> events;
    for (const Event& event : metric.events) events.push_back({event.name, pmu_.Encode(event)});
    Add(metric.column, events);
  }
  for (Column& column : columns_) column.fault = missing_.reason;
  // The prefix keeps a name such as `cycles` apart from the columns of results.
  for (const std::string& name : extra_events) Add("event:" + name, {{name, pmu_.EncodeName(name)}});
  FormGroups();
  if (missing_) return;
  readings_ = platform.calibrate(*this);
  for (Column& column : columns_) {
    if (column.fault.empty() && IsOurs(column)) column.fault = CalibrationFault(column.name, readings_);
  }
  if (std::ranges::none_of(kCounterColumns, [&](std::string_view column) { return Usable(column); })) {
    missing_ = {"the counters fail calibration", "ask for a virtual PMU without an event filter"};
  }
  FormGroups();
}

void Counters::Add(std::string_view name, const std::vector<NamedEvent>& events) {
  Column& column = columns_.emplace_back(Column{std::string(name)});
  for (const NamedEvent& event : events) {
    column.events.push_back(std::ranges::find(events_, event.code, &NamedEvent::code) - events_.begin());
    if (column.events.back() == events_.size()) events_.push_back(event);
  }
}

std::unique_ptr<EventGroup> Counters::Open(const std::vector<size_t>& group) const {
  std::vector<EventCode> codes(group.size());
  std::ranges::transform(group, codes.begin(), [&](size_t event) { return events_[event].code; });
  return std::make_unique<EventGroup>(*calls_, codes);
}

// A group that opens may still never be scheduled, so only a window shows that it fits.
Obstacle Counters::Try(const std::vector<size_t>& group) {
  const std::unique_ptr<EventGroup> open = Open(group);
  Window window;
  for (int attempt = 0; attempt == 0 || (attempt < 3 && window.obstacle); ++attempt) {
    open->Start();
    AwaitPrefetches();
    window = open->Stop();
  }
  trials_.push_back({group, window});
  return window.obstacle;
}

void Counters::FormGroups() {
  groups_.clear();
  std::vector<size_t> shared;  // at the head of every group
  std::map<size_t, Obstacle> placed;
  const auto joined = [](std::vector<size_t> group, size_t event) {
    group.push_back(event);
    return group;
  };
  const auto place = [&](size_t event) -> Obstacle {
    if (event <= kInstructions && groups_.empty() && !Try(joined(shared, event))) {
      shared.push_back(event);
    } else if (!groups_.empty() && groups_.back().size() < shared.size() + kOthersInGroup &&
               !Try(joined(groups_.back(), event))) {
      groups_.back().push_back(event);
    } else if (!Try(joined(shared, event))) {
      groups_.push_back(joined(shared, event));
    } else if (Obstacle alone = Try({event})) {
      return alone;
    } else {
      groups_.push_back({event});
    }
    return {};
  };
  for (Column& column : columns_) {
    for (const size_t event : column.events) {
      if (!column.fault.empty()) break;
      if (!placed.contains(event)) placed[event] = place(event);
      column.fault = placed[event].reason;
    }
  }
  const auto leads = [&](const std::vector<size_t>& group) { return group.front() == shared.front(); };
  if (!shared.empty() && std::ranges::none_of(groups_, leads)) groups_.push_back(shared);
}

bool Counters::Sees(std::string_view column, Prefetch::Into into) const {
  return !Usable(column) || !MissesPrefetches(column, into, readings_);
}

std::string Counters::BlindTo(std::string_view column) const {
  if (!Sees(column, Prefetch::kL1)) return "software prefetch";
  if (!Sees(column, Prefetch::kL2)) return "software prefetch into L2";
  return Sees(column, Prefetch::kNonTemporal) ? "" : "non-temporal prefetch";
}

std::vector<std::pair<std::string, std::string>> Counters::Verdicts() const {
  std::vector<std::pair<std::string, std::string>> verdicts;
  for (const Column& column : columns_) {
    if (!kept_open_ || !IsOurs(column)) continue;
    const std::string blind = BlindTo(column.name);
    const std::string verdict = !column.fault.empty() ? "unusable: " + column.fault
                                : blind.empty()       ? "usable"
                                                      : "usable without " + blind;
    verdicts.emplace_back(column.name, verdict);
  }
  return verdicts;
}

bool Counters::Usable(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column, &Column::name);
  return found != columns_.end() && found->fault.empty();
}

std::vector<std::string> Counters::Notes() const {
  std::vector<std::string> notes;
  if (missing_) {
    notes.push_back(fmt::format("no hardware counters ({}), so their columns are empty{}", missing_.reason,
                                missing_.remedy.empty() ? "" : "; to get them: " + missing_.remedy));
  } else if (pmu_.efficiency_core) {
    notes.emplace_back("an efficiency core has few cache events; choose a performance core with --cpu");
  } else if (pmu_.Set() == nullptr) {
    notes.emplace_back("no cache events are known for this CPU; --events can add some");
  }
  for (const Column& column : columns_) {
    if (const std::string blind = BlindTo(column.name); !blind.empty()) {
      notes.push_back(
          fmt::format("{} is blind to {}, and so empty for kernels that use it", column.name, blind));
    }
    if (column.fault.empty() || (missing_ && IsOurs(column))) continue;
    notes.push_back(fmt::format("{} is empty: {}", column.name, column.fault));
  }
  return notes;
}

Meter Counters::Run(const std::function<void()>& work, double operations, int rounds,
                    const std::function<void()>& prepare) const {
  Meter meter(*this);
  for (size_t pass = 0; pass < rounds * Passes(); ++pass) {
    meter.Open();  // first, since it disturbs the caches
    if (prepare) prepare();
    meter.Start();
    work();
    meter.Stop(operations);
  }
  return meter;
}

void Meter::Open() {
  if (!open_ && counters_->Passes() != 0) open_ = counters_->Open(NextGroup());
}

void Meter::Start() {
  Open();
  if (!open_) return;
  open_->Start();
  started_ = std::chrono::steady_clock::now();
}

void Meter::Stop(double operations) {
  if (!open_) return;
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - started_;
  const Window window = open_->Stop();
  open_.reset();
  const std::vector<size_t>& group = NextGroup();
  windows_.push_back({group, window});
  if (window.obstacle) obstacle_ = window.obstacle;
  if (window.obstacle || operations <= 0) return;
  for (size_t i = 0; i < group.size(); ++i) samples_[group[i]].push_back(window.counts[i] / operations);
  // The kernel's time includes switching the counters, which is slow in a VM; ours includes other tasks.
  const double ns = std::min<double>(window.running_ns, elapsed.count());
  if (group.front() == kCycles && ns > 0) ghz_.push_back(window.counts.front() / ns);
}

Counts Meter::Read(CountedWork work) const {
  Counts counts = {counters_->Status()};
  for (const std::string_view column : kCounterColumns) counts.values.Set(column, std::nullopt);
  bool any = false;
  for (const Counters::Column& column : counters_->columns_) {
    double sum = 0;
    for (const size_t event : column.events) sum += Median(samples_[event]).value;
    counts.values.Set(column.name,
                      column.fault.empty() && counters_->Sees(column.name, work.prefetch) ? sum : NAN);
    any = any || counts[column.name];
  }
  if (counts["cycles"]) counts.values.Set("ghz", Median(ghz_).value);
  // Intel's event counts the instructions that miss.
  if (counts["l1_misses"] && counters_->pmu_.cpu.vendor == Vendor::kIntel &&
      work.kernel.find("gather") != work.kernel.npos) {
    counts.values.Set(kGathersCountOnce, 1);
  }
  if (!any && !counters_->Missing()) counts.status = obstacle_ ? obstacle_.reason : "not counted";
  return counts;
}

ColumnMeter::ColumnMeter(const Counters& counters, std::string_view column)
    : group_(counters.Open(std::ranges::find(counters.columns_, column, &Counters::Column::name)->events)) {}

std::optional<double> ColumnMeter::Count(const std::function<void()>& work) {
  group_->Start();
  work();
  const Window window = group_->Stop();
  if (window.obstacle) return std::nullopt;
  return std::accumulate(window.counts.begin(), window.counts.end(), 0.0);
}

}  // namespace lb
