#include <fmt/format.h>

#include <algorithm>

#include "bench/harness/candidates.h"
#include "bench/harness/checks.h"

namespace lb {
namespace {

// The loop as the harness takes it. `filters` are those that it reads.
Workload LoopWorkload(const LookupLoop& loop, const std::vector<const Filter*>& filters, Queries& queries,
                      ThreadGroup* group) {
  const size_t threads = group != nullptr ? group->size() : 1;
  // Padded, so that no two threads write to one line.
  const size_t stride = loop.step + 4 * kLineBytes;
  const auto ask = [=, &queries,
                    scratch = std::make_shared<std::vector<uint8_t>>(stride * threads)](size_t count) {
    const size_t first = queries.Take(count * threads);
    if (threads == 1) return loop.Run(first, count, scratch->data());
    group->Run(
        [&](size_t thread) { loop.Run(first + thread * count, count, scratch->data() + thread * stride); });
  };
  // Long enough to hide a pass's own cost and the threads' meeting, and short enough to fit a repetition.
  const size_t least =
      (loop.mode == Mode::kBatch && loop.queries.Width() == 1 ? 65536 : 16384) * (threads > 1 ? 4 : 1);
  const size_t pass_keys = (least + loop.step - 1) / loop.step * loop.step;
  size_t lines = 0;
  for (const Filter* filter : filters) lines += filter->Bytes() / kLineBytes;
  // Only lookups can warm memory that linebench cannot see.
  const size_t passes = HidesMemory(filters) ? 8 : 1;
  const size_t warm_keys =
      std::clamp<size_t>(passes * lines, 16384, passes * (loop.mode == Mode::kBatch ? 131072 : 32768));
  // The last candidate has filled the caches with its own lines. Reading the filter brings back what fits,
  // and lookups then leave in each cache what they would over time.
  const auto prepare = [=] {
    const auto warm = [&](size_t /*thread*/) { Warm(filters); };
    if (filters.size() <= 1024) threads == 1 ? warm(0) : group->Run(warm);
    ask(warm_keys);
  };
  ByteSpans memory = MemoryOf(filters);
  memory.emplace_back(reinterpret_cast<const uint8_t*>(loop.queries.values.data()),
                      loop.queries.values.size_bytes());
  return {.ops = static_cast<double>(pass_keys * threads),
          .prepare = prepare,
          .pass = [=] { ask(pass_keys); },
          .prefetch = loop.prefetch.into,
          .threads = group,
          .memory = std::move(memory)};
}

// The keys of one run of an inlined loop.
size_t StepOf(const Calls& calls) { return calls.mode == Mode::kInline ? 4096 : calls.batch; }

LookupLoop LoopOf(const std::vector<const Filter*>& filters, Isa isa, size_t variant, Keys queries,
                  const Calls& calls) {
  LookupLoop loop = {{}, queries, calls.mode, StepOf(calls)};
  for (const Filter* filter : filters) {
    const LookupKernels kernels = KernelsFor(*filter, isa, queries.form);
    const LookupKernel& kernel = kernels[std::min(variant, kernels.size() - 1)];
    loop.targets.push_back({filter->View(), calls.mode == Mode::kInline ? kernel.inlined : kernel.batch,
                            kernel.OneFor(queries.form)});
  }
  return loop;
}

}  // namespace

Queries::Queries(Keys keys, std::shared_ptr<const void> bytes)
    : buffer_(Allocator().Allocate(keys.values.size_bytes())),
      keys_{{buffer_.As<uint64_t>(), keys.values.size()}, keys.form},
      bytes_(std::move(bytes)) {
  std::ranges::copy(keys.values, buffer_.As<uint64_t>());
}

void Queries::Narrow() {
  narrow_ = Allocator().Allocate(keys_.size() * sizeof(uint32_t));
  std::ranges::copy(keys_.values, narrow_.As<uint32_t>());
}

ByteSpans MemoryOf(const std::vector<const Filter*>& filters) {
  ByteSpans memory;
  for (const Filter* filter : filters) {
    for (const Region& region : filter->Memory()) {
      if (region.data != nullptr) memory.emplace_back(region.data, region.bytes);
    }
  }
  return memory;
}

bool HidesMemory(const std::vector<const Filter*>& filters) {
  return !filters.empty() && std::ranges::max(filters.front()->Memory(), {}, &Region::bytes).data == nullptr;
}

Variants TunedLookups(TimingRow row, const std::vector<const Filter*>& filters, Isa isa, Queries& queries,
                      const Calls& calls) {
  constexpr size_t kTuningKeys = 16384;
  const Keys all = queries.All();
  const LookupKernels kernels = KernelsFor(*filters.front(), isa, all.form);
  if (calls.mode == Mode::kInline && (kernels.front().inlined == nullptr || filters.size() != 1)) return {};
  std::vector<LookupLoop> loops;
  while (loops.size() < kernels.size())
    loops.emplace_back(LoopOf(filters, isa, loops.size(), all, calls)).narrow = queries.Narrowed();

  LookupLoop plain =
      LoopOf(filters, BestIsa(), 0, all, {.batch = filters.size() == 1 ? all.size() : calls.batch});
  plain.prefetch = {Prefetch::kL1, 64};
  row.isa = IsaName(kernels.front().isa);
  row.mode = ModeName(calls.mode);
  row.batch = calls.batch;
  row.threads = calls.threads != nullptr ? calls.threads->size() : 1;
  row.queries = all.size();

  std::vector<Tuned> finalists = {{kernels.front()}};
  if (calls.mode == Mode::kBatch) {
    std::vector<uint8_t> scratch(calls.batch);
    Warm(*filters.front());
    finalists = Finalists(
        kernels, filters.front()->Bytes(), calls.batch,
        [&](const Tuned& tuned) {
          loops[tuned.variant].prefetch = tuned.prefetch;
          loops[tuned.variant].Run(queries.Take(kTuningKeys), kTuningKeys, scratch.data());
        },
        calls.pins);
  }
  Variants variants;
  for (const Tuned& tuned : finalists) {
    LookupLoop loop = loops[tuned.variant];
    loop.prefetch = tuned.prefetch;
    Workload& work = variants.emplace_back(LoopWorkload(loop, filters, queries, calls.threads));
    work.row = row;
    if (calls.mode == Mode::kBatch) {
      work.row.kernel = tuned.kernel.name;
      if (tuned.kernel.prefetches) work.row.prefetch = PrefetchName(tuned.prefetch);
    }
    const auto positives = std::make_shared<uint64_t>();
    work.check = [=] {
      const std::vector<uint8_t> answers = loop.Answers();
      *positives = std::ranges::count(answers, 1);
      if (answers == plain.Answers()) return;
      throw Failure(fmt::format("{}: the timed {} lookup changes its answers, so it gets no time", row.filter,
                                row.isa));
    };
    if (row.tests_keys) work.describe = [=](TimingRow& described) { described.positives = *positives; };
  }
  return variants;
}

Workload DryLookups(Queries& queries, const Calls& calls) {
  const LookupLoop loop = {{DryTarget()}, queries.All(), calls.mode, StepOf(calls), {}, queries.Narrowed()};
  Workload work = LoopWorkload(loop, {}, queries, calls.threads);
  work.check = [loop] {
    if (std::ranges::max(loop.Answers()) > 1) throw Failure("the dry run leaves answers unwritten");
  };
  return work;
}

Measurements TimeLookups(std::span<const BuiltFilter> filters, const BuiltFilter& twin, Keys queries,
                         const Counters& counters, const Schedule& schedule) {
  Queries shared(queries);
  const auto candidate = [&](const BuiltFilter& built) {
    CheckAnswers(built.name, *built.filter, std::array{built.isa, BestIsa()}, built.held, queries);
    return Candidate(built.name, [&] {
      TimingRow row = {.filter = built.name};
      row.op = "lookup";
      return TunedLookups(row, {built.filter}, built.isa, shared, {});
    });
  };
  CandidateSet set = {.twin = candidate(twin), .dry_run = DryLookups(shared, {})};
  std::ranges::transform(filters, std::back_inserter(set.candidates), candidate);
  return Time(set, counters, schedule);
}

}  // namespace lb
