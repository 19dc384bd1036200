#include "bench/harness/measure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "bench/harness/byte_keys.h"
#include "bench/harness/running_work.h"
#include "measure/system_memory.h"

namespace lb {
namespace {

void WarnOfFewQueries(const KeySource& source) {
  constexpr size_t kFewQueries = 65536;
  const size_t count = source.HasQueryFile() ? source.FileQueries().View().size() : kFewQueries;
  if (count >= kFewQueries) return;
  Warn(
      fmt::format("the query file's {} queries are asked over and over, so caches and the branch predictor "
                  "may learn them",
                  count));
}

// The work that has begun, in the plan's order.
class Rotation {
 public:
  Rotation(double room, std::function<void(Records)> draft) : room_(room), draft_(std::move(draft)) {}

  // Runs trials until so many more bytes fit, or nothing is held.
  void MakeRoom(double bytes) {
    while (Held() > 0 && Held() + bytes > room_) RunTrials();
  }

  void Add(std::unique_ptr<RunningWork> work, double bytes) {
    slots_.push_back({std::move(work), bytes});
    RunTrials();
  }

  Records Results() const {
    Records all;
    for (const Slot& slot : slots_)
      std::ranges::copy(slot.work ? slot.work->Results() : slot.results, std::back_inserter(all));
    return all;
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Slot {
    std::unique_ptr<RunningWork> work;  // until it has finished
    double bytes;
    Records results;
  };

  double Held() const {
    double bytes = 0;
    for (const Slot& slot : slots_) bytes += slot.work ? slot.bytes : 0;
    return bytes;
  }

  void RunTrials() {
    for (Slot& slot : slots_) {
      if (!slot.work) continue;
      slot.work->RunTrials([this] {
        if (Clock::now() >= next_draft_) Draft();
      });
      if (!slot.work->Finished()) continue;
      slot.results = slot.work->Results();
      slot.work.reset();
    }
    Draft();
  }

  void Draft() {
    draft_(Results());
    next_draft_ = Clock::now() + std::chrono::seconds(5);
  }

  double room_;
  std::function<void(Records)> draft_;
  std::vector<Slot> slots_;
  Clock::time_point next_draft_;
};

}  // namespace

Measured Measure(Plan plan, const KeySource& source, const Counters& counters, Progress& progress,
                 const std::function<void(Records)>& draft) {
  Exclusions exclusions;
  Rotation rotation(std::min(plan.memory_limit, 0.9 * static_cast<double>(AvailableMemory())),
                    [&](Records records) {
                      if (records.empty()) return;
                      // Said with the first rows, so that a plan that yields none leaves only its error.
                      for (const std::string& note : counters.Notes()) Warn(note);
                      WarnOfFewQueries(source);
                      if (draft) draft(std::move(records));
                    });
  for (FilterSpec& spec : plan.filters)
    spec = source.HasBytes() ? HashingBytes(spec, source.HashUsed()) : spec;
  std::map<uint64_t, std::weak_ptr<StoredKeys>> stored;  // by their number
  for (const PlanStep& step : StepsOf(plan)) {
    if (step.plan.filters.empty()) continue;
    const double bytes = MemoryNeeded(step, source);
    std::shared_ptr<StoredKeys> keys = stored[step.scale.keys].lock();
    if (!keys) stored[step.scale.keys] = keys = std::make_shared<StoredKeys>();
    rotation.MakeRoom(bytes);
    const auto inputs = std::make_shared<const JobInputs>(JobInputs{step, source, keys});
    std::vector<Work> works = step.job->kind->prepare(*inputs);
    for (Work& work : works) {
      rotation.MakeRoom(bytes);
      rotation.Add(
          std::make_unique<RunningWork>(inputs, std::move(work), 1.0 / static_cast<double>(works.size()),
                                        counters, exclusions, progress),
          bytes);
    }
  }
  rotation.MakeRoom(INFINITY);
  return {rotation.Results(), exclusions.status};
}

void WarnOfNotInlined(const Plan& plan, const Records& records) {
  if (std::ranges::count(plan.modes, Mode::kInline) == 0) return;
  std::vector<TimingRow> rows = All<TimingRow>(records);
  std::erase_if(rows, [](const TimingRow& row) { return row.mode != ModeName(Mode::kInline); });
  std::vector<std::string> absent;
  for (const FilterSpec& spec : plan.filters) {
    if (std::ranges::count(rows, spec.label, &TimingRow::filter) == 0) absent.push_back(spec.label);
  }
  if (absent.empty()) return;
  const std::string said = fmt::format(
      "--mode inline is for one split-block, sectored or blocked:block=64 filter of integers, or a "
      "plug-in's own loop, so it leaves out {}",
      fmt::join(absent, ", "));
  if (records.empty()) throw BadInput(said);
  Warn(said);
}

}  // namespace lb
