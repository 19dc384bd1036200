// Hardware counters that have proved themselves on this machine.
//
//   const Counters counters(extra_events);     once, on the pinned thread
//   Meter meter(counters);                     one for each piece of work and thread
//   meter.Start(); work(); meter.Stop(ops);    counters.Passes() times or more
//   meter.Read().Less(dry.Read()).AddTo(record);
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
  std::function<Readings(const Counters&)> calibrate = RunKnownLoops;
};

class Counters {
 public:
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
  // False where fills leave out what software prefetches bring, as Arm documents.
  bool SeesPrefetches() const { return blind_.empty(); }
  const Pmu& Unit() const { return pmu_; }

  // The windows that it takes to count every column once; 0 if there is nothing to count.
  size_t Passes() const { return groups_.size(); }
  // One `calibration` record for each column that this CPU has events for.
  const std::vector<Record>& Calibration() const { return calibration_; }

  // Counts `work`, which does `operations`, in `rounds` times Passes() calls, each after `prepare`.
  Counts Count(const std::function<void()>& work, double operations, int rounds = 1,
               const std::function<void()>& prepare = {}) const;

 private:
  friend class Meter;

  struct Column {
    std::string name;
    std::vector<size_t> events;  // places in `events_`
    std::string fault;           // why it is unusable
  };

  void Add(std::string_view name, const std::vector<EventCode>& codes);
  void FormGroups();
  Obstacle Try(const std::vector<size_t>& group) const;
  std::vector<EventCode> Codes(const std::vector<size_t>& group) const;
  void Calibrate(const Readings& readings);

  PerfCalls* calls_;
  Pmu pmu_;
  Obstacle missing_;
  std::vector<EventCode> events_;
  std::vector<Column> columns_;
  std::vector<std::vector<size_t>> groups_;
  std::vector<std::string> blind_;  // columns that miss software prefetches
  std::vector<Record> calibration_;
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

  // Each event's median over its whole windows. If the work prefetches, columns that cannot see that
  // are withheld.
  Counts Read(bool work_prefetches = false) const;

 private:
  const Counters* counters_;
  size_t passes_ = 0;
  std::unique_ptr<EventGroup> open_;
  std::chrono::steady_clock::time_point started_;
  std::vector<std::vector<double>> samples_;  // by event
  std::vector<double> ghz_;
  Obstacle obstacle_;
};

}  // namespace lb
