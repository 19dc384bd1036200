// Times repetitions of one variant on Google Benchmark, and reads the hardware counters around them.
#pragma once

#include "bench/harness/workload.h"
#include "measure/counters/counters.h"

namespace lb {

// Times are for one operation.
struct Repetition {
  double ns = NAN;
  double cpu_ns = NAN;
  double clock_ghz = NAN;
  std::vector<double> thread_ns;  // without waits, if there are several threads
};

// Keeps what lasts from trial to trial. Each trial brings the variant's Workload anew.
class Repeater {
 public:
  // A repetition should last about `seconds`.
  Repeater(const Workload& first, const Counters& counters, double seconds);

  Repetition Repeat(const Workload& work);

  // The variant's row, without its times.
  TimingRow Described() const;
  // For each thread, over all repetitions.
  std::vector<Counts> ReadCounts() const;
  const Workload& First() const { return first_; }

 private:
  Repetition Run(const Workload& work, bool counted);

  Workload first_;
  double seconds_;
  std::vector<Meter> meters_;
  int64_t passes_ = 0;      // in a repetition
  double clock_ghz_ = NAN;  // at the end of the last
  bool checked_ = false;
};

}  // namespace lb
