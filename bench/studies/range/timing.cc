#include "bench/studies/range/timing.h"

#include <fmt/format.h>

#include <deque>

#include "bench/harness/candidates.h"
#include "filters/registry.h"
#include "measure/cache_control.h"

namespace lb {
namespace {

// A level's filter is small, so a long batch would warm it. Out of cache, each short batch therefore goes to
// a copy of its own, which was evicted before the clock started.
constexpr size_t kColdBatch = 64;
constexpr size_t kColdCopies = 64;
constexpr size_t kWarmBatch = 4096;

// One level's filter in memory of its own, once or many times, and the answers that it owes.
class LevelCopies {
 public:
  LevelCopies(const TimedLevel& level, bool cold)
      : spec_(ParseFilter(level.setting.Spelling())), cold_(cold) {
    const std::unique_ptr<RangeFilter> original = RangeFilterBuilder(level.keys).Build(level.setting);
    const std::vector<Region> from = original->Memory();
    Allocator allocator;
    while (copies_.size() < (cold ? kColdCopies : 1)) {
      copies_.push_back(spec_.design->restore(spec_.settings, original->Shape(), allocator));
      for (size_t i = 0; const Region& to : copies_.back()->Memory())
        std::copy_n(from[i++].data, to.bytes, to.data);
    }
    const auto ranges =
        level.ranges.first(std::min(level.ranges.size(), cold ? kColdCopies * kColdBatch : 1 << 14));
    queries_ = AsKeys(ranges);
    for (const Range range : ranges)
      expected_.push_back(original->RangeReference(range.low, range.high).value());
  }

  Candidate On(Isa isa) {
    std::vector<const Filter*> filters(copies_.size());
    std::ranges::transform(copies_, filters.begin(), &std::unique_ptr<Filter>::get);
    Variants variants;
    for (const LookupKernel& kernel : copies_.front()->RangeLookups(isa)) {
      for (const Prefetch::Into into : {Prefetch::kOff, Prefetch::kL1}) {
        LookupLoop loop = {{}, queries_, Mode::kBatch, cold_ ? kColdBatch : kWarmBatch, {into}};
        for (const auto& copy : copies_) loop.targets.push_back({copy->View(), kernel.batch});
        const auto pass = [this, loop] { loop.Run(0, queries_.size(), scratch_.data()); };
        const auto prepare = [this, pass] {
          pass();  // the queries and the code are to be in cache
          for (size_t i = 0; cold_ && i < copies_.size(); ++i) {
            for (const Region& region : copies_[i]->Memory()) EvictBytes(region.data, region.bytes);
          }
        };
        const auto check = [this, loop, isa] {
          if (loop.Answers() == expected_) return;
          throw Failure(
              fmt::format("{} disagrees with the reference lookup on {}", spec_.label, IsaName(isa)));
        };
        variants.push_back({.row = {.filter = spec_.label,
                                    .isa = std::string(IsaName(isa)),
                                    .kernel = kernel.name,
                                    .prefetch = PrefetchName(loop.prefetch)},
                            .ops = static_cast<double>(queries_.size()),
                            .prepare = prepare,
                            .pass = pass,
                            .check = check,
                            .once = cold_,
                            .prefetch = into,
                            .memory = MemoryOf(filters)});
      }
    }
    return {spec_.label, [variants] { return variants; }};
  }

 private:
  FilterSpec spec_;
  bool cold_;
  std::vector<std::unique_ptr<Filter>> copies_;
  Keys queries_;
  std::vector<uint8_t> expected_;
  std::array<uint8_t, kWarmBatch> scratch_ = {};
};

}  // namespace

RangeTimes RangeTimer::Lookups(std::span<const TimedLevel> levels, bool cold) const {
  if (levels.empty()) return {};
  std::deque<LevelCopies> copies;
  CandidateSet set;
  for (const TimedLevel& level : levels) {
    copies.emplace_back(level, cold);
    for (const Isa isa : isas) set.candidates.push_back(copies.back().On(isa));
  }
  set.twin = copies.emplace_back(levels.back(), cold).On(isas.back());
  set.twin_of = set.candidates.size() - 1;
  Schedule own = schedule;
  if (cold) own.rounds = (own.rounds + 2) / 3;  // evicting takes far longer than the lookups
  RangeTimes rows(levels.size());
  for (size_t i = 0; Measurement & row : Time(set, counters, own))
    rows[i++ / isas.size()].push_back(std::move(row));
  return rows;
}

}  // namespace lb
