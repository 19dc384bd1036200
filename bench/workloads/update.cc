// Inserts and deletes at a stated load. Every repetition fills a new filter, since one that has just lost
// some keys has room exactly where they would go again.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/progress.h"
#include "base/units.h"
#include "bench/harness/work.h"
#include "filters/tune.h"
#include "measure/cpus.h"

namespace lb {
namespace {

// The timed keys take the load over this share of the capacity: up to the stated load, or down from it.
constexpr double kTimedShare = 0.02;

class Updates {
 public:
  Updates(const JobInputs& inputs, const FilterSpec& spec, Isa isa, bool deletes, double load,
          const Calls& calls)
      : inputs_(inputs), spec_(spec), isa_(isa), deletes_(deletes), load_(load), calls_(calls) {
    const auto capacity = static_cast<double>(Empty()->Slots().value_or(inputs.scale.keys));
    held_ = std::max<size_t>(std::llround(load * capacity), 1);
    timed_ = std::clamp<size_t>(std::llround(kTimedShare * capacity), 1, held_);
    // A short pass would time the clock, so small filters come in several copies.
    copies_ = std::clamp<size_t>(4096 / timed_, 1, 32);
    Finish();
  }

  double Ops() const { return static_cast<double>(copies_ * timed_); }
  const TimingRow& Row() const { return row_; }

  void Prepare() {
    // The slots may outnumber the keys that the filter was sized for; the rest are never used as queries.
    const Keys stored = inputs_.Stored(inputs_.AsBytes(spec_));
    keys_ = inputs_.source.Absent(held_ - std::min(held_, stored.size()), uint64_t{1} << 40,
                                  inputs_.AsBytes(spec_));
    keys_.values.insert(keys_.values.begin(), stored.values.begin(),
                        stored.values.begin() + std::min(held_, stored.size()));
    while (filters_.size() < copies_) {
      Filter& filter = *filters_.emplace_back(Empty());
      bytes_ = filter.Bytes();
      Insert(filter, keys_.View().Slice(0, deletes_ ? held_ : held_ - timed_));
    }
    for (const auto& filter : filters_) Warm(*filter);
  }

  void Pass() {
    const size_t threads = calls_.threads->size();
    calls_.threads->Run([&](size_t thread) {
      const size_t end = held_ - timed_ * thread / threads;
      for (const auto& filter : filters_) {
        for (size_t first = held_ - timed_ * (thread + 1) / threads; first < end; first += calls_.batch) {
          const Keys some = keys_.View().Slice(first, std::min(calls_.batch, end - first));
          deletes_      ? filter->Delete(some)
          : threads > 1 ? filter->InsertConcurrently(some)
                        : Insert(*filter, some);
        }
      }
    });
  }

  void Check() {
    if (filters_.front()->Bytes() != bytes_) throw NoRow("it grows first");
    BuiltDesign built{&spec_};
    built.parts.push_back(std::move(filters_.front()));
    const Part left = {keys_.View().Slice(0, deletes_ ? held_ - timed_ : held_)};
    Examine(inputs_, built, {&left, 1}, {&isa_, 1});
    if (deletes_) {
      const std::vector<uint8_t> answers =
          Answers(*built.parts.front(), isa_, keys_.View().Slice(held_ - timed_, timed_));
      // A deleted key is an absent one. Halfway to "always yes" is far beyond chance.
      if (Rate(std::ranges::count(answers, 1), timed_).low > std::midpoint(built.row.fpr.high, 1.0)) {
        throw Failure(spec_.label + ": deleted keys are still held, so it gets no time");
      }
    }
    row_ = built.row;
    row_.isa = IsaName(built.parts.front()->Kernels(isa_).front().isa);
    row_.workload = "uniform";
    row_.mode = ModeName(calls_.mode);
    row_.batch = calls_.batch;
    row_.load = load_;
    row_.threads = calls_.threads->size();
  }

  void Finish() {
    filters_.clear();
    keys_ = {};
    allocator_ = Allocator(inputs_.plan.pages);
  }

 private:
  std::unique_ptr<Filter> Empty() {
    allocator_.Reserve(inputs_.Budget(spec_));
    const Keys none = inputs_.Stored(inputs_.AsBytes(spec_)).Slice(0, 0);
    return spec_.Build({none, inputs_.Budget(spec_), allocator_, isa_, inputs_.scale.keys});
  }

  OverBudget NoRow(std::string_view why) const {
    return OverBudget(fmt::format("{} has no row at a load of {}: {}", spec_.label, Percent(load_), why));
  }

  void Insert(Filter& filter, Keys keys) const {
    try {
      filter.Insert(keys);
    } catch (const Failure& full) {
      throw NoRow(full.what());
    }
  }

  const JobInputs& inputs_;
  const FilterSpec& spec_;
  Isa isa_;
  bool deletes_;
  double load_;
  Calls calls_;
  size_t held_ = 0;
  size_t timed_ = 0;
  size_t copies_ = 1;
  size_t bytes_ = 0;
  KeyList keys_;
  Allocator allocator_;
  std::vector<std::unique_ptr<Filter>> filters_;
  TimingRow row_;
};

Variants UpdateVariants(const JobInputs& inputs, double load, const Calls& calls, const BuiltDesign& design,
                        Isa isa) {
  if (calls.threads->size() > 1 && !design.spec->design->inserts_concurrently) {
    Warn(design.spec->label + " takes inserts from one thread only");
    return {};
  }
  const auto updates =
      std::make_shared<Updates>(inputs, *design.spec, isa, inputs.job->kind->op == "delete", load, calls);
  return {{.row = {.filter = design.spec->label},
           .ops = updates->Ops(),
           .prepare = [=] { updates->Prepare(); },
           .pass = [=] { updates->Pass(); },
           .check = [=] { updates->Check(); },
           .finish = [=] { updates->Finish(); },
           .describe = [=](TimingRow& row) { row = updates->Row(); },
           .once = true,
           .prefetch = Prefetch::kL1,
           .threads = calls.threads}};
}

std::vector<Work> UpdateWork(const JobInputs& inputs) {
  std::vector<std::shared_ptr<ThreadGroup>> groups;
  for (const uint64_t threads :
       inputs.job->kind->Uses(WorkloadKind::kThreads) ? inputs.plan.threads : std::vector<uint64_t>{1}) {
    std::vector<int> cpus = CpusFrom(CurrentCpu());
    cpus.resize(threads);
    groups.push_back(std::make_shared<ThreadGroup>(cpus));
  }
  Work work;
  for (const double load : inputs.plan.loads.empty() ? std::vector{0.5, 0.75, 0.9} : inputs.plan.loads) {
    for (Calls calls : inputs.CallStyles(4096, false)) {
      for (const auto& group : groups) {
        calls.threads = group.get();
        const auto variants = [&inputs, load, calls, group](const BuiltDesign& design, Isa isa) {
          return UpdateVariants(inputs, load, calls, design, isa);
        };
        work.cases.push_back({{{variants}}, true});
      }
    }
  }
  return {work};
}

WorkloadKind UpdateOperation(const std::string& op, bool Design::*needs) {
  return {
      .op = op,
      .name = op,
      .summary = fmt::format("{}s at each --load, a share of the slots or else of the keys sized for", op),
      .uses = WorkloadKind::kModes | WorkloadKind::kBatches | WorkloadKind::kLoads |
              (op == "insert" ? WorkloadKind::kThreads : 0),
      .needs = needs,
      .needs_text = fmt::format("takes no {}s", op),
      .builds_every_round = true,
      .bytes_per_key = 16,
      .prepare = UpdateWork};
}

}  // namespace

WorkloadKind InsertOperation() { return UpdateOperation("insert", &Design::takes_inserts); }
WorkloadKind DeleteOperation() { return UpdateOperation("delete", &Design::takes_deletes); }

}  // namespace lb
