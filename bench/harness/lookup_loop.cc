#include "bench/harness/lookup_loop.h"

#include <algorithm>
#include <cstring>

#include "filters/tune.h"

namespace lb {
namespace {

// Query i's answer goes to answers[i & keep].
struct Stretch {
  size_t first;
  size_t end;
  uint8_t* answers;
  size_t keep;
};

// A short batch pays for every instruction here, so the loop reads nothing again that a call could have
// changed.
void Batches(const LookupLoop& loop, const Stretch stretch) {
  const std::span targets(loop.targets);
  const size_t step = loop.step;
  const size_t width = loop.queries.Width();
  auto target = targets.begin() + static_cast<ptrdiff_t>(stretch.first / step % targets.size());
  // Changed in place. g++ copies a new one with loads wider than its stores, which then wait for all the last
  // call's answers to be written.
  Batch batch = {loop.queries, nullptr, loop.prefetch};
  const uint64_t* values = loop.queries.values.data() + stretch.first * width;
  for (size_t at = stretch.first, count = step - at % step; at < stretch.end; at += count, count = step) {
    batch.keys.values = {values, std::min(count, stretch.end - at) * width};
    batch.answers = stretch.answers + (at & stretch.keep);
    values += batch.keys.values.size();
    target->batch(target->view, batch);
    if (++target == targets.end()) target = targets.begin();
  }
}

void NarrowBatches(const LookupLoop& loop, const Stretch stretch) {
  for (size_t at = stretch.first, count = loop.step - at % loop.step; at < stretch.end;
       at += count, count = loop.step) {
    const LookupLoop::Target& target =
        loop.targets[loop.targets.size() == 1 ? 0 : at / loop.step % loop.targets.size()];
    LookUp32(target.batch, target.view, {loop.narrow + at, std::min(count, stretch.end - at)},
             loop.queries.form, stretch.answers + (at & stretch.keep), loop.prefetch);
  }
}

template <bool kChained, bool kMany>
void Singles(const LookupLoop& loop, const Stretch stretch) {
  const uint64_t* const keys = loop.queries.values.data();
  const std::span targets(loop.targets);
  size_t part = stretch.first % targets.size();
  LookupLoop::Target target = targets[part];
  // The CPU cannot know that this is zero, so a chained key waits for the last answer, yet is unchanged.
  uint64_t zero = 0;
  asm("" : "+r"(zero));
  uint64_t last = 0;
  for (size_t i = stretch.first; i < stretch.end; ++i) {
    last = target.one(target.view, kChained ? keys[i] + (last & zero) : keys[i]);
    stretch.answers[i & stretch.keep] = last;
    if constexpr (kMany) target = targets[part = part + 1 == targets.size() ? 0 : part + 1];
  }
}

void Ask(const LookupLoop& loop, Stretch stretch) {
  if (loop.mode == Mode::kInline) return Batches(loop, stretch);
  if (loop.mode == Mode::kBatch)
    return loop.narrow != nullptr ? NarrowBatches(loop, stretch) : Batches(loop, stretch);
  constexpr void (*kSingles[2][2])(const LookupLoop&, Stretch) = {
      {Singles<false, false>, Singles<false, true>}, {Singles<true, false>, Singles<true, true>}};
  kSingles[loop.mode == Mode::kLatency][loop.targets.size() > 1](loop, stretch);
}

void DryBatch(const void* /*view*/, const Batch& batch) {
  uint64_t sum = 0;
  for (size_t i = 0; i < batch.keys.values.size(); i += kLineBytes / sizeof(uint64_t))
    sum += batch.keys.values[i];
  std::memset(batch.answers, static_cast<int>(sum & 1), batch.keys.size());
}

bool DryOne(const void* /*view*/, uint64_t key) { return (key & 1) != 0; }

}  // namespace

void LookupLoop::Run(size_t first, size_t count, uint8_t* scratch) const {
  for (first %= queries.size(); count > 0; first = 0) {
    const size_t end = std::min(first + count, queries.size());
    Ask(*this, {first, end, scratch, 0});
    count -= end - first;
  }
}

std::vector<uint8_t> LookupLoop::Answers() const {
  // Neither yes nor no, so that an answer that was never written shows.
  std::vector<uint8_t> answers(queries.size(), 2);
  Ask(*this, {0, queries.size(), answers.data(), SIZE_MAX});
  return answers;
}

LookupLoop::Target DryTarget() { return {nullptr, DryBatch, DryOne}; }

}  // namespace lb
