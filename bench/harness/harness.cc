#include "bench/harness/harness.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/progress.h"
#include "base/units.h"
#include "bench/harness/repeater.h"
#include "measure/cache_control.h"
#include "results/verdict.h"

namespace lb {
namespace {

// After the scheduled trials, after twice as many, and after four times.
constexpr int kLooks = 3;
// Twins that surely differ by more than this show something that the trials do not vary.
constexpr double kTwinTolerance = 0.01;

template <class Figure>
std::vector<double> Column(const std::vector<Repetition>& repetitions, Figure figure) {
  std::vector<double> column(repetitions.size());
  std::ranges::transform(repetitions, column.begin(),
                         [&](const Repetition& each) { return std::invoke(figure, each); });
  return column;
}

}  // namespace

// One candidate, and what has been measured of it.
class TimedCase::Entry {
 public:
  Entry(const Candidate& candidate, const TimedCase& owner)
      : candidate_(candidate), owner_(owner), failed_(!candidate.variants) {}

  // Adds a task for each variant, and the memory that they keep.
  void BeginTrial(std::vector<std::function<void()>>& tasks, ByteSpans& memory) {
    Attempt([&] {
      for (Workload& work : candidate_.variants()) {
        const auto known = known_.try_emplace({work.row.kernel, work.row.prefetch}, work, owner_).first;
        memory.insert(memory.end(), work.memory.begin(), work.memory.end());
        running_.push_back({std::move(work), &known->second});
      }
      failed_ = running_.empty();
    });
    for (Running& variant : running_) {
      tasks.emplace_back([this, &variant] { Attempt([&] { Repeat(variant); }); });
    }
  }

  void EndTrial() {
    if (!failed_) {
      const Running& fastest = *std::ranges::min_element(running_, {}, [](const Running& variant) {
        return Median(Column(variant.repetitions, &Repetition::ns)).value;
      });
      ++fastest.known->wins;
      repetitions_.insert(repetitions_.end(), fastest.repetitions.begin(), fastest.repetitions.end());
    }
    running_.clear();
  }

  bool Timed() const { return !failed_ && !repetitions_.empty(); }

  Measurement Result(const Entry* dry_run = nullptr) const {
    if (!Timed()) return {};
    Measurement row{Winner().Described()};
    row.trials = owner_.trials_;
    row.looks = owner_.case_.unclear ? kLooks : 1;
    row.samples = Column(repetitions_, &Repetition::ns);
    row.cpu_samples = Column(repetitions_, &Repetition::cpu_ns);
    row.clocks = Column(repetitions_, &Repetition::clock_ghz);
    row.clock_ghz = Median(row.clocks).value;
    SummarizeSamples(row);
    std::vector<Counts> counts = Winner().ReadCounts();
    if (dry_run != nullptr && dry_run->Timed()) {
      row.harness_ns = Median(Column(dry_run->repetitions_, &Repetition::ns)).value;
      std::ranges::transform(counts, dry_run->Winner().ReadCounts(), counts.begin(), &Counts::Less);
    }
    for (size_t thread = 0; counts.size() > 1 && thread < counts.size(); ++thread) {
      ReaderRow& reader = row.readers.emplace_back(ReaderOf(row));
      reader.thread = thread;
      reader.cpu = Winner().First().threads->Cpu(thread);
      reader.ns = AcrossTrials(
          Column(repetitions_, [&](const Repetition& each) { return each.thread_ns[thread]; }), row);
      reader.counts = counts[thread];
    }
    row.counts = MeanCounts(counts);
    if (Winner().First().starts_threads) row.counts.status = "threads not counted";
    return row;
  }

 private:
  struct Known {
    Known(const Workload& work, const TimedCase& owner)
        : repeater(work, owner.counters_, owner.case_.schedule.seconds) {}
    Repeater repeater;
    int wins = 0;
  };
  struct Running {
    Workload work;
    Known* known;
    std::vector<Repetition> repetitions;
  };

  void Repeat(Running& variant) const {
    const auto& simulate = owner_.case_.simulate;
    variant.repetitions.push_back(simulate ? Repetition{simulate(variant.work)}
                                           : variant.known->repeater.Repeat(variant.work));
  }

  void Attempt(const std::function<void()>& work) {
    if (failed_) return;
    try {
      work();
    } catch (const std::runtime_error& error) {
      if (!owner_.case_.on_failure) throw;
      owner_.case_.on_failure(candidate_.filter, error);
      failed_ = true;
      known_.clear();
    }
  }

  const Repeater& Winner() const {
    return std::ranges::max_element(known_, {}, [](const auto& each) { return each.second.wins; })
        ->second.repeater;
  }

  const Candidate& candidate_;
  const TimedCase& owner_;
  std::map<std::pair<std::string, std::string>, Known> known_;  // by kernel and prefetch
  std::vector<Running> running_;                                // in this trial
  std::vector<Repetition> repetitions_;                         // of each trial's fastest variant
  bool failed_;
};

TimedCase::TimedCase(Case timed, const Counters& counters)
    : case_(std::move(timed)),
      counters_(counters),
      random_(case_.schedule.seed),
      due_(case_.schedule.trials) {
  for (const CandidateSet& set : case_.sets) {
    SetEntries& entries = sets_.emplace_back(SetEntries{
        {}, std::make_unique<Entry>(set.twin, *this), std::make_unique<Entry>(set.dry_run, *this)});
    for (const Candidate& candidate : set.candidates) entries.candidates.emplace_back(candidate, *this);
  }
}

TimedCase::~TimedCase() = default;

void TimedCase::RunTrial() {
  std::vector<Entry*> entries;
  for (SetEntries& set : sets_) {
    for (Entry& entry : set.candidates) entries.push_back(&entry);
    entries.insert(entries.end(), {set.twin.get(), set.dry_run.get()});
  }
  std::vector<std::function<void()>> tasks;
  ByteSpans memory;
  for (Entry* entry : entries) entry->BeginTrial(tasks, memory);
  MoveToNewPages(memory, random_());
  // A repetition counts one group of events, and every group must have its turn.
  for (size_t round = 0; round < std::max<size_t>(case_.schedule.rounds, counters_.Passes()); ++round) {
    std::ranges::shuffle(tasks, random_);
    WithStackMoved(random_, [&] {
      for (const auto& task : tasks) task();
    });
  }
  for (Entry* entry : entries) entry->EndTrial();
  if (++trials_ < due_) return;
  const bool may_add = case_.unclear && due_ < case_.schedule.trials << (kLooks - 1);
  if (may_add && case_.unclear(Rows())) due_ *= 2;
  if (Finished()) CheckTwins();
}

std::vector<Measurements> TimedCase::Rows() const {
  std::vector<Measurements> all;
  for (size_t i = 0; i < sets_.size(); ++i) {
    Measurements& rows = all.emplace_back();
    for (const Entry& entry : sets_[i].candidates) rows.push_back(entry.Result(sets_[i].dry_run.get()));
    const double ratio =
        rows.empty() ? NAN : TimeRatio(rows.at(case_.sets[i].twin_of), sets_[i].twin->Result()).value;
    for (Measurement& row : rows) row.noise = std::max(ratio, 1 / ratio) - 1;
  }
  return all;
}

void TimedCase::CheckTwins() const {
  for (size_t i = 0; i < sets_.size(); ++i) {
    if (!sets_[i].twin->Timed()) continue;
    const Measurement original = sets_[i].candidates.at(case_.sets[i].twin_of).Result();
    const Estimate ratio = TimeRatio(sets_[i].twin->Result(), original);
    if (Judge(ratio, Within(kTwinTolerance, 1)) != Verdict::kFails) continue;
    Warn(fmt::format(
        "a second copy of {}{} took {} times as long as the first, so other ratios there may be off by as "
        "much",
        original.filter.empty() ? "one loop" : original.filter,
        original.budget_bytes != 0 ? " at " + BytesText(original.budget_bytes) : "", IntervalText(ratio)));
  }
}

Measurements Time(const CandidateSet& set, const Counters& counters, const Schedule& schedule) {
  TimedCase timed({{set}, schedule}, counters);
  while (!timed.Finished()) timed.RunTrial();
  return timed.Rows().front();
}

}  // namespace lb
