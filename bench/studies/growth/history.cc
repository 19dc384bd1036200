#include "bench/studies/growth/history.h"

#include <fmt/format.h>

#include "bench/harness/checks.h"

namespace lb::growth {
namespace {

// Of the oldest keys and of the newest, at a checkpoint; at the end all are asked for.
constexpr size_t kHeldSample = 1024;

size_t CountYes(const GrowingFilter& filter, Keys queries) {
  return std::ranges::count(Answers(filter.Answering(), filter.Plan().isa, queries), 1);
}

void AddOneByOne(GrowingFilter& filter, uint64_t until, EveryKey& every) {
  for (uint64_t held = filter.Store().Held() + 1; held <= until; ++held) {
    filter.Add(1);
    if (held < filter.Plan().forecast) continue;
    const double bits = 1.0 * filter.ModelBits() / held;
    every.least_bits = std::fmin(every.least_bits, bits);
    every.most_bits = std::fmax(every.most_bits, bits);
    every.mean_bits += (bits - every.mean_bits) / (held - filter.Plan().forecast + 1);
    if (const QuotientTable* table = filter.Table())
      every.peak_rate = std::fmax(every.peak_rate, table->Rate());
  }
}

Checkpoint TakeCheckpoint(const GrowingFilter& filter, Keys held, Keys absent) {
  const size_t sample = std::min(held.size(), kHeldSample);
  RequireHeld(filter, held.Slice(0, sample));
  RequireHeld(filter, held.Slice(held.size() - sample, sample));
  return {.keys = held.size(),
          .bits = 1.0 * filter.ModelBits() / held.size(),
          .reads = 1.0 * filter.Store().Reads() / held.size(),
          .allocated_bits = 8.0 * filter.Memory().Held() / held.size(),
          .model_rate = filter.Answering().PredictedRate().value_or(NAN),
          .counted = Rate(CountYes(filter, absent), absent.size())};
}

}  // namespace

double History::Mean(Quantity quantity, size_t first, size_t end) const {
  if (end > checkpoints.size()) return NAN;
  double sum = 0;
  for (size_t i = first; i < end; ++i) sum += checkpoints[i].*quantity;
  return sum / (end - first);
}

void RequireHeld(const GrowingFilter& filter, Keys held) {
  if (CountYes(filter, held) == held.size()) return;
  throw Failure(fmt::format("{}: a held key got a no at {} keys", filter.Plan().name, filter.Store().Held()));
}

History Grow(const GrowthPlan& plan, Keys keys, Keys absent, Detail detail) {
  History history{StartGrowth(plan, keys)};
  GrowingFilter& filter = *history.filter;
  for (double i = 0; history.held.size() < keys.size() && history.stopped.empty(); ++i) {
    const uint64_t until =
        std::min<uint64_t>(std::llround(plan.forecast * std::exp2(i / kCheckpointsADoubling)), keys.size());
    try {
      detail == Detail::kEveryKey ? AddOneByOne(filter, until, history.every_key)
                                  : filter.Add(until - history.held.size());
    } catch (const Failure& failure) {
      history.stopped = failure.what();
    }
    history.held = keys.Slice(0, filter.Store().Held());
    history.checkpoints.push_back(TakeCheckpoint(filter, history.held, absent));
    if (filter.Table() != nullptr && filter.Rebuilds().empty())
      history.first_doublings = filter.Table()->Doublings();
  }
  RequireHeld(filter, history.held);
  return history;
}

}  // namespace lb::growth
