// Work that is ready to be timed.
#pragma once

#include <functional>
#include <vector>

#include "bench/harness/thread_group.h"
#include "filters/memory.h"
#include "kernels/kernel.h"
#include "results/timing.h"

namespace lb {

// A repetition is `prepare`, one or more of `pass`, and `finish`; only the passes are timed and counted, and
// unless it is `once`, some come first that are not.
struct Workload {
  TimingRow row;                  // the columns that are known beforehand
  double ops = 1;                 // in one pass, over all threads
  std::function<void()> prepare;  // optional: warms the caches, or resets what a pass changes
  std::function<void()> pass;
  // Throws Failure if the answers are wrong. It follows the first repetition's passes, before `finish`.
  std::function<void()> check;
  std::function<void()> finish;              // optional
  std::function<void(TimingRow&)> describe;  // optional: adds the columns that are known after the check
  bool once = false;                         // a repetition is exactly one pass, as a build needs
  Prefetch::Into prefetch = Prefetch::kOff;  // in software, which some counters cannot see
  ThreadGroup* threads = nullptr;            // that a pass runs on, if not the calling thread alone
  bool starts_threads = false;               // of its own, which the counters cannot follow
  ByteSpans memory;  // that it keeps between repetitions; each trial moves it to new pages
};

// Ways to do one piece of work, which their rows' `kernel` and `prefetch` tell apart.
using Variants = std::vector<Workload>;

}  // namespace lb
