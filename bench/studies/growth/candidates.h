// The ways to grow as candidates for advice, in the study and in `advise`. Pin the thread first.
#pragma once

#include "bench/studies/growth/setting.h"
#include "bench/studies/growth/timing.h"
#include "keys/source.h"
#include "results/advice.h"

namespace lb::growth {

inline constexpr double kMostGrowth = 100'000;

struct TimedGrowth {
  History history;
  Measurement lookup;
  InsertTimes insert;
};

std::vector<TimedGrowth> TimeGrowths(std::vector<History> histories, Keys queries, double read_ns);

// Ranks those that reached the last key. `scale` is the keys asked about over the keys tried.
Records RankGrowths(std::span<const TimedGrowth> growths, const Question& question, double hit_rate,
                    double scale = 1);

// Grows, times and ranks every design that can keep the rate, or those of them that `only` names. A key
// file's keys arrive first, and generated ones after them. Of `setting` it takes the instruction set and the
// pages. Throws BadInput, naming the constraint that fails.
Records AdviseGrowth(const Question& question, const KeySource& source, double hit_rate = 0,
                     const std::vector<std::string>& only = {}, Setting setting = {});

}  // namespace lb::growth
