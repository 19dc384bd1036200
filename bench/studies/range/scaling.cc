// How the time and memory of a fit grow with the keys.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/random.h"
#include "bench/studies/range/own_store.h"
#include "bench/studies/range/study.h"
#include "measure/system_memory.h"

namespace lb {
namespace {

// Nanosecond timestamps in bursts of a thousand, which arrive in order, and the fit of their store.
class TimedFit {
 public:
  TimedFit(size_t keys, size_t buffer_keys, uint64_t seed)
      : own_{.shape = {buffer_keys}, .layout = RangeLayout::kCacheLine, .seed = seed} {
    Random random(seed);
    for (uint64_t now = 1'700'000'000'000'000'000; own_.keys.size() < keys;) {
      own_.keys.push_back(now += 1 + random.Below(own_.keys.size() % 1000 == 0 ? 1'000'000'000 : 100'000));
    }
  }

  Workload Work() {
    const auto pass = [this] {
      split_ = fit_.emplace(FitOwnStore(own_)).Fitted(own_.bits_per_key);
      peaks.push_back(watch_->PeakGain().value_or(NAN));
    };
    return {.prepare = [this] { watch_.emplace(); },
            .pass = pass,
            .check = [this] { fit_->CheckAgainstStore(split_); },
            .finish = [this] { fit_.reset(); },
            .once = true};
  }

  StudyTiming Row(const Measurement& time) const {
    StudyTiming row = {time, kRangeTopic, "scaling", fmt::to_string(fmt::join(BitsByLevel(split_), ", "))};
    std::tie(row.filter, row.keys, row.bytes) =
        std::tuple("range-prefix", own_.keys.size(), std::fmax(Median(peaks).value, 0));
    return row;
  }

  std::vector<double> peaks;  // bytes, in each round

 private:
  OwnStore own_;
  std::optional<MemoryWatch> watch_;
  std::optional<StoreFit> fit_;
  Split split_;
};

}  // namespace

Records ScalingRecords(size_t keys, const RangeTimer& timer) {
  const auto with = [&](size_t millions) {
    return TimedFit(millions * 1'000'000 * keys / kPublishedKeys, keys / 256, timer.schedule.seed);
  };
  TimedFit small = with(1);
  TimedFit large = with(10);
  TimedFit twin = with(1);
  const Measurements times = Time({{small.Work(), large.Work()}, twin.Work()}, timer.counters,
                                  {.trials = std::min(timer.schedule.trials, 6), .rounds = 1});
  return {small.Row(times[0]), large.Row(times[1]),
          JudgeTarget(kRangeTopic, "the fit's time for 10 times the keys", TimeRatio(times[1], times[0]),
                      AtMost(12), times[0].noise),
          JudgeTarget(kRangeTopic, "its memory for 10 times the keys", PairedRatio(large.peaks, small.peaks),
                      AtMost(12))};
}

}  // namespace lb
