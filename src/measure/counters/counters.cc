#include "measure/counters/counters.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sched.h>

#include <algorithm>
#include <map>

#include "measure/cache_control.h"

namespace lb {
namespace {

// Most of Intel's cache events fit only four counters, AMD has six in all, and the NMI watchdog may hold
// one. So a group is cycles, instructions and at most this many others.
constexpr size_t kOthersInGroup = 3;
constexpr size_t kCycles = 0;
constexpr size_t kInstructions = 1;

double Middle(std::vector<double> samples) {
  if (samples.empty()) return NAN;
  std::ranges::sort(samples);
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

}  // namespace

Counters::Counters(const std::vector<std::string>& extra_events, const Platform& platform)
    : calls_(platform.calls), pmu_(PmuOf(sched_getcpu(), platform.root)) {
  Add("cycles", {pmu_.Generic(PERF_COUNT_HW_CPU_CYCLES)});
  Add("instructions", {pmu_.Generic(PERF_COUNT_HW_INSTRUCTIONS)});
  missing_ = Try({kCycles});
  if (missing_.reason == ObstacleOfErrno(ENOENT).reason) missing_.reason = "no PMU";
  Add("branch_misses", {pmu_.Generic(PERF_COUNT_HW_BRANCH_MISSES)});
  for (const Metric& metric : pmu_.Set() != nullptr ? pmu_.Set()->metrics : std::vector<Metric>()) {
    std::vector<EventCode> codes;
    for (const Event& event : metric.events) codes.push_back(pmu_.Encode(event));
    Add(metric.column, codes);
  }
  for (Column& column : columns_) column.fault = missing_.reason;
  // The prefix keeps a name such as `cycles` apart from the columns of results.
  for (const std::string& name : extra_events) Add("event:" + name, {pmu_.EncodeName(name)});
  FormGroups();
  if (missing_) return;
  Calibrate(platform.calibrate(*this));
  if (std::ranges::none_of(kCounterColumns, [&](std::string_view column) { return Usable(column); })) {
    missing_ = {"the counters fail calibration", "ask for a virtual PMU without an event filter"};
  }
  FormGroups();
}

void Counters::Add(std::string_view name, const std::vector<EventCode>& codes) {
  Column& column = columns_.emplace_back(Column{std::string(name)});
  for (const EventCode& code : codes) {
    column.events.push_back(std::ranges::find(events_, code) - events_.begin());
    if (column.events.back() == events_.size()) events_.push_back(code);
  }
}

std::vector<EventCode> Counters::Codes(const std::vector<size_t>& group) const {
  std::vector<EventCode> codes(group.size());
  std::ranges::transform(group, codes.begin(), [&](size_t event) { return events_[event]; });
  return codes;
}

// A group that opens may still never be scheduled, so only a window shows that it fits.
Obstacle Counters::Try(const std::vector<size_t>& group) const {
  EventGroup open(*calls_, Codes(group));
  Obstacle obstacle;
  for (int attempt = 0; attempt < 3; ++attempt) {
    open.Start();
    AwaitPrefetches();
    obstacle = open.Stop().obstacle;
    if (!obstacle) break;
  }
  return obstacle;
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

void Counters::Calibrate(const Readings& readings) {
  for (Column& column : columns_) {
    if (std::ranges::count(kCounterColumns, column.name) == 0) continue;
    if (column.fault.empty()) column.fault = CalibrationFault(column.name, readings);
    const bool blind = column.fault.empty() && MissesPrefetches(column.name, readings);
    if (blind) blind_.push_back(column.name);
    const std::string verdict = !column.fault.empty() ? "unusable: " + column.fault
                                : blind               ? "usable without software prefetch"
                                                      : "usable";
    calibration_.push_back(CalibrationRecord(column.name, readings).Set("verdict", verdict));
  }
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
    notes.emplace_back("an efficiency core has no cache events here; choose a performance core with --cpu");
  } else if (pmu_.Set() == nullptr) {
    notes.emplace_back("no cache events are known for this CPU; --events can add some");
  }
  for (const Column& column : columns_) {
    if (column.fault.empty() || (missing_ && std::ranges::count(kCounterColumns, column.name) != 0)) continue;
    notes.push_back(fmt::format("{} is empty: {}", column.name, column.fault));
  }
  if (!blind_.empty()) {
    notes.push_back(fmt::format("{}: blind to software prefetches, so empty for kernels that use them",
                                fmt::join(blind_, ", ")));
  }
  return notes;
}

Counts Counters::Count(const std::function<void()>& work, double operations, int rounds,
                       const std::function<void()>& prepare) const {
  Meter meter(*this);
  for (size_t pass = 0; pass < rounds * Passes(); ++pass) {
    meter.Open();  // first, since it disturbs the caches
    if (prepare) prepare();
    meter.Start();
    work();
    meter.Stop(operations);
  }
  return meter.Read();
}

void Meter::Open() {
  if (open_ || counters_->Passes() == 0) return;
  const std::vector<size_t>& group = counters_->groups_[passes_ % counters_->Passes()];
  open_ = std::make_unique<EventGroup>(*counters_->calls_, counters_->Codes(group));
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
  const std::vector<size_t>& group = counters_->groups_[passes_++ % counters_->Passes()];
  if (window.obstacle) obstacle_ = window.obstacle;
  if (window.obstacle || operations <= 0) return;
  for (size_t i = 0; i < group.size(); ++i) samples_[group[i]].push_back(window.counts[i] / operations);
  // The kernel's time includes switching the counters, which is slow in a VM; ours includes other tasks.
  const double ns = std::min<double>(window.running_ns, elapsed.count());
  if (group.front() == kCycles && ns > 0) ghz_.push_back(window.counts.front() / ns);
}

Counts Meter::Read(bool work_prefetches) const {
  Counts counts = {counters_->Status()};
  for (const std::string_view column : kCounterColumns) counts.values.Set(column, std::nullopt);
  bool any = false;
  for (const Counters::Column& column : counters_->columns_) {
    double sum = 0;
    for (const size_t event : column.events) sum += Middle(samples_[event]);
    const bool blind = work_prefetches && std::ranges::count(counters_->blind_, column.name) != 0;
    counts.values.Set(column.name, column.fault.empty() && !blind ? sum : NAN);
    any = any || counts[column.name];
  }
  if (counts["cycles"]) counts.values.Set("ghz", Middle(ghz_));
  if (!any && !counters_->Missing()) counts.status = obstacle_ ? obstacle_.reason : "not counted";
  return counts;
}

}  // namespace lb
