// Hardware counters that have proved themselves on this machine.
//
//   const Counters counters(extra_events);                        once, on the pinned thread
//   Meter meter(counters);                                        one for each piece of work and thread
//   meter.Open(); warm(); meter.Start(); work(); meter.Stop(ops); counters.Passes() times or more
//   row.counts = meter.Read().Less(dry.Read());
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "measure/counters/calibration.h"
#include "measure/counters/pmu.h"

namespace lb {

// What Counters asks of the machine. Tests put fakes here.
struct Platform {
  std::string root;  // above /sys
  PerfCalls* calls = &KernelPerfCalls();
  std::function<Readings(const Counters&)> calibrate = [](const Counters& all) {
    return RunKnownLoops(all, 5);
  };
};

class Meter;

class Counters {
 public:
  struct NamedEvent {
    std::string name;
    EventCode code;
  };
  struct Column {
    std::string name;
    std::vector<size_t> events;  // places in Events()
    std::string fault;           // why it is unusable
  };

  // Opens, groups and calibrates the events of the calling thread's CPU, and adds `extra_events`, which
  // are libpfm4 names and are not calibrated. Throws BadInput for a name that libpfm4 does not know.
  explicit Counters(const std::vector<std::string>& extra_events = {}, const Platform& platform = {});

  // What stands in the way of all hardware counts, if anything does.
  const Obstacle& Missing() const { return missing_; }
  // "pmu", or why not.
  std::string Status() const { return missing_ ? missing_.reason : "pmu"; }
  // Lines for the user to read once: why there are no counts, or which columns stay empty and why.
  std::vector<std::string> Notes() const;
  bool Usable(std::string_view column) const;
  // False if a usable column leaves out what such software prefetches bring, as Arm documents of its refills.
  bool Sees(std::string_view column, Prefetch::Into into) const;
  const Pmu& Unit() const { return pmu_; }

  // The windows that it takes to count every column once; 0 if there is nothing to count.
  size_t Passes() const { return groups_.size(); }
  // Each column that this CPU has events for, and the calibration's verdict on it.
  std::vector<std::pair<std::string, std::string>> Verdicts() const;

  // Counts `work`, which does `operations`, in `rounds` times Passes() calls, each after `prepare`.
  Meter Run(const std::function<void()>& work, double operations, int rounds = 1,
            const std::function<void()>& prepare = {}) const;

  // What was tried, and what came of it.
  const std::vector<NamedEvent>& Events() const { return events_; }
  const std::vector<Column>& Columns() const { return columns_; }
  const std::vector<RawWindow>& Trials() const { return trials_; }
  const Readings& KnownLoops() const { return readings_; }

 private:
  friend class Meter;
  friend class ColumnMeter;

  void Add(std::string_view name, const std::vector<NamedEvent>& events);
  void FormGroups();
  Obstacle Try(const std::vector<size_t>& group);
  std::unique_ptr<EventGroup> Open(const std::vector<size_t>& group) const;
  // Empty if it sees them all.
  std::string BlindTo(std::string_view column) const;

  PerfCalls* calls_;
  Pmu pmu_;
  Obstacle missing_;
  std::vector<NamedEvent> events_;
  std::vector<Column> columns_;
  std::vector<std::vector<size_t>> groups_;
  std::vector<RawWindow> trials_;
  Readings readings_;
  // Never switched on. On x86, Linux sets its buffers up for the first event that opens and frees them with
  // the last, which would disturb the caches and the TLB at every pass.
  std::shared_ptr<EventGroup> kept_open_;
};

// What some counters cannot see of a piece of work.
struct CountedWork {
  Prefetch::Into prefetch = Prefetch::kOff;
  std::string_view kernel;  // the variant's name, which says whether it gathers
};

// Counts one thread over repeated passes of one piece of work, a different small group in each. It holds
// no descriptor between passes, and does nothing where there are no counters.
class Meter {
 public:
  explicit Meter(const Counters& counters) : counters_(&counters), samples_(counters.events_.size()) {}

  // All three on the thread that does the work. Start opens the next group if Open has not.
  void Open();
  void Start();
  void Stop(double operations);

  // Each event's median over its whole windows. Columns that cannot see the work's prefetches are withheld.
  Counts Read(CountedWork work = {}) const;
  const std::vector<RawWindow>& Windows() const { return windows_; }

 private:
  const std::vector<size_t>& NextGroup() const {
    return counters_->groups_[windows_.size() % counters_->Passes()];
  }

  const Counters* counters_;
  std::unique_ptr<EventGroup> open_;
  std::chrono::steady_clock::time_point started_;
  std::vector<RawWindow> windows_;
  std::vector<std::vector<double>> samples_;  // by event
  std::vector<double> ghz_;
  Obstacle obstacle_;
};

// Counts one usable column of the calling thread in many short windows, with its events open throughout.
class ColumnMeter {
 public:
  ColumnMeter(const Counters& counters, std::string_view column);

  // Empty if the window was not whole.
  std::optional<double> Count(const std::function<void()>& work);

 private:
  std::unique_ptr<EventGroup> group_;
};

}  // namespace lb
