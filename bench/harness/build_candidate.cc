#include <sched.h>

#include <algorithm>

#include "bench/harness/candidates.h"
#include "bench/harness/checks.h"
#include "bench/survey/machine.h"

namespace lb {
namespace {

// With fewer keys one build is too short to time, and its memory too little for the kernel's page counts.
constexpr uint64_t kFewKeys = 65536;

// A builder's threads inherit this thread's CPUs, so meanwhile it is given one for each.
class WiderAffinity {
 public:
  explicit WiderAffinity(size_t threads) {
    sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t wider = {};
    const std::vector<int> cpus = CpusFrom(CurrentCpu());
    for (size_t i = 0; i < threads; ++i) CPU_SET(cpus.at(i), &wider);
    if (sched_setaffinity(0, sizeof wider, &wider) != 0)
      throw Failure("cannot give the build's threads their CPUs");
  }
  WiderAffinity(const WiderAffinity&) = delete;
  WiderAffinity& operator=(const WiderAffinity&) = delete;
  ~WiderAffinity() { sched_setaffinity(0, sizeof before_, &before_); }

 private:
  cpu_set_t before_ = {};
};

struct RepeatedBuild {
  const BuildJob job;
  const size_t copies = std::clamp<uint64_t>(kFewKeys / std::max(job.keys.size(), job.bytes / 16), 1, 64);
  TimingRow row = {.filter = job.spec.label};
  Allocator allocator{job.pages};
  std::vector<std::unique_ptr<Filter>> filters;
  std::optional<MemoryWatch> watch;
  std::optional<uint64_t> work_bytes;

  void Prepare() {
    allocator = Allocator(job.pages);
    allocator.Reserve(copies * (job.bytes + 1024));
    filters.reserve(copies);
    if (job.keys.size() >= kFewKeys) watch.emplace();
  }

  void Build() {
    std::optional<WiderAffinity> wider;
    if (job.threads > 1) wider.emplace(job.threads);
    while (filters.size() < copies) {
      filters.push_back(job.spec.Build({job.keys, job.bytes, allocator, job.isa, 0, job.threads}));
    }
  }

  void StopWatching() {
    if (watch) work_bytes = std::max(work_bytes, watch->PeakGain());
    watch.reset();
  }

  void Check() {
    StopWatching();
    const Isa compiled = filters.front()->Kernels(job.isa).front().isa;
    if (job.examine) {
      job.examine(std::move(filters.front()), row);
    } else {
      CheckAnswers(job.spec.label, *filters.front(), {&job.isa, 1}, job.keys, job.keys);
    }
    row.isa = IsaName(compiled);
    row.op = "build";
    row.mode = ModeName(Mode::kBatch);
    row.threads = job.threads;
  }

  void Finish() {
    StopWatching();
    filters.clear();
    allocator = Allocator();
  }
};

}  // namespace

Workload BuildWorkload(const BuildJob& job) {
  const std::shared_ptr<RepeatedBuild> build(new RepeatedBuild{job});
  const auto keys = static_cast<double>(job.keys.size());
  return {.row = build->row,
          .ops = static_cast<double>(build->copies) * keys,
          .prepare = [=] { build->Prepare(); },
          .pass = [=] { build->Build(); },
          .check = [=] { build->Check(); },
          .finish = [=] { build->Finish(); },
          .describe =
              [=](TimingRow& row) {
                row = build->row;
                if (build->work_bytes)
                  row.work_bytes_per_key = static_cast<double>(*build->work_bytes) / keys;
              },
          .once = true,
          .starts_threads = job.threads > 1};
}

}  // namespace lb
