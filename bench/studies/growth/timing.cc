#include "bench/studies/growth/timing.h"

#include <chrono>

#include "bench/harness/candidates.h"

namespace lb::growth {
namespace {

class ClockedGrowth {
 public:
  ClockedGrowth(const InsertRun& run, const InsertClock& clock) : run_(run), clock_(clock) {}

  Workload Work() {
    return {.row = {.filter = run_.plan.name},
            .ops = static_cast<double>(run_.keys.size()),
            .prepare =
                [this] {
                  filter_ = StartGrowth(run_.plan, run_.keys);
                  rounds_.emplace_back((run_.keys.size() + clock_.group - 1) / clock_.group);
                },
            .pass = [this] { InsertAll(); },
            .check = [this] { RequireHeld(*filter_, run_.keys); },
            .finish = [this] { Finish(); },
            .once = true};
  }

  InsertTimes Result(const Measurement& time) const {
    InsertTimes result = {time, p999_};
    for (size_t round = 0; round < rounds_.size(); ++round) {
      double& pause = result.pauses.emplace_back();
      double& charged = result.charged_pauses.emplace_back();
      for (size_t i = 0; const Group& group : rounds_[round]) {
        const double ns = std::min(group.ns, rounds_[(round + 1) % rounds_.size()][i++].ns);
        pause = std::max(pause, ns);
        charged = std::max(charged, ns + clock_.read_ns * group.most_reads);
        result.longest_seen = std::max<double>(result.longest_seen, group.ns);
      }
    }
    return result;
  }

 private:
  struct Group {
    float ns = 0;
    uint32_t most_reads = 0;  // of one insert
  };

  void InsertAll() {
    const KeyStore& store = filter_->Store();
    auto before = std::chrono::steady_clock::now();
    for (Group& group : rounds_.back()) {
      for (size_t left = std::min(clock_.group, run_.keys.size() - store.Held()); left != 0; --left) {
        const uint64_t reads = store.Reads();
        filter_->Add(1);
        group.most_reads = std::max<uint32_t>(group.most_reads, store.Reads() - reads);
      }
      const auto after = std::chrono::steady_clock::now();
      group.ns = std::chrono::duration<float, std::nano>(after - std::exchange(before, after)).count();
    }
  }

  void Finish() {
    filter_.reset();
    std::vector<Group> groups = rounds_.back();
    // Every insert's time, for every design and round, would outweigh the filters.
    if (clock_.group == 1) rounds_.clear();
    const auto p999 = groups.end() - 1 - static_cast<ptrdiff_t>(groups.size() / 1000);
    std::ranges::nth_element(groups, p999, {}, &Group::ns);
    p999_.push_back(p999->ns);
  }

  const InsertRun& run_;
  const InsertClock& clock_;
  std::unique_ptr<GrowingFilter> filter_;
  std::vector<std::vector<Group>> rounds_;
  std::vector<double> p999_;
};

}  // namespace

std::vector<InsertTimes> TimeInserts(std::span<const InsertRun> runs, const InsertClock& clock) {
  std::vector<ClockedGrowth> growths;
  for (const InsertRun& run : runs) growths.emplace_back(run, clock);
  ClockedGrowth twin(runs.front(), clock);
  CandidateSet set = {.twin = twin.Work()};
  for (ClockedGrowth& growth : growths) set.candidates.emplace_back(growth.Work());
  std::vector<InsertTimes> results;
  for (const Measurement& time : Time(set, Counters(), {.trials = clock.trials, .rounds = 1}))
    results.push_back(growths[results.size()].Result(time));
  return results;
}

Measurements TimeGrownLookups(std::span<const History> histories, Keys queries) {
  const auto built = [](const History& history) {
    return BuiltFilter{history.Name(), &history.filter->Answering(), history.Plan().isa, history.held};
  };
  std::vector<BuiltFilter> filters;
  std::ranges::transform(histories, std::back_inserter(filters), built);
  const History twin = Grow(histories.front().Plan(), histories.front().held, {});
  return TimeLookups(filters, built(twin), queries, Counters());
}

}  // namespace lb::growth
