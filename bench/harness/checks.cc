#include "bench/harness/checks.h"

#include <fmt/format.h>

#include <algorithm>

#include <iterator>

#include "kernels/hash.h"

namespace lb {
namespace {

constexpr Prefetch kPrefetch = {Prefetch::kL1, 64};

std::vector<uint8_t> BatchAnswers(const Filter& filter, const LookupKernel& kernel, Keys keys) {
  std::vector<uint8_t> answers(keys.size(), 2);
  if (!answers.empty()) kernel.batch(filter.View(), {keys, answers.data(), kPrefetch});
  return answers;
}

std::vector<uint8_t> SingleAnswers(const Filter& filter, const LookupKernel& kernel, Keys keys) {
  std::vector<uint8_t> answers(keys.size());
  const LookupKernel::One one = kernel.OneFor(keys.form);
  std::ranges::transform(keys.values, answers.begin(), [&](uint64_t key) { return one(filter.View(), key); });
  return answers;
}

// Empty if there is no reference lookup.
std::vector<uint8_t> ReferenceAnswers(const Filter& filter, Keys keys) {
  std::vector<uint8_t> answers;
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::span query = keys.Slice(i, 1).values;
    const std::optional<bool> answer = keys.form == KeyForm::kRanges
                                           ? filter.RangeReference(query[0], query[1])
                                           : filter.Reference(filter.Hash(query[0], keys.form));
    if (!answer) return {};
    answers.push_back(*answer);
  }
  return answers;
}

// All the keys, or `most` at even steps from the first to the last.
std::vector<uint64_t> Sample(Keys keys, size_t most) {
  const size_t count = std::min(most, keys.size());
  std::vector<uint64_t> sample;
  for (size_t i = 0; i < count; ++i) {
    const size_t place = i * (keys.size() - 1) / std::max<size_t>(count - 1, 1);
    std::ranges::copy(keys.Slice(place, 1).values, std::back_inserter(sample));
  }
  return sample;
}

// What is wrong with these answers, if anything. The first `held` are to held keys.
std::string Fault(std::span<const uint8_t> answers, std::span<const uint8_t> expected, size_t held,
                  std::string_view authority) {
  if (std::ranges::any_of(answers, [](uint8_t answer) { return answer > 1; })) {
    return "leaves an answer that is neither 0 nor 1";
  }
  if (std::ranges::count(answers.first(held), 0) != 0) return "gives a false negative";
  return std::ranges::equal(answers, expected) ? "" : fmt::format("disagrees with {}", authority);
}

}  // namespace

std::vector<uint8_t> Answers(const Filter& filter, Isa isa, Keys keys) {
  return BatchAnswers(filter, KernelsFor(filter, isa, keys.form).front(), keys);
}

void CheckAnswers(const std::string& name, const Filter& filter, std::span<const Isa> isas, Keys held,
                  Keys others, size_t effort) {
  const auto refuse = [&](const LookupKernel& kernel, std::string_view call, const std::string& fault) {
    if (fault.empty()) return;
    throw Failure(fmt::format("{}: the {} lookup ({}, {}) {}, so it gets no time", name, call,
                              IsaName(kernel.isa), kernel.name, fault));
  };
  const size_t held_count = std::min(effort, held.size());
  std::vector<uint64_t> values = Sample(held, effort);
  std::ranges::copy(Sample(others, effort), std::back_inserter(values));
  const Keys keys = {values, others.form};
  std::vector<uint8_t> expected = ReferenceAnswers(filter, keys);
  const std::string_view authority = expected.empty() ? "the filter's other lookups" : "the reference lookup";
  for (const Isa isa : isas) {
    for (const LookupKernel& kernel : KernelsFor(filter, isa, keys.form)) {
      const std::vector<uint8_t> answers = BatchAnswers(filter, kernel, keys);
      if (expected.empty()) expected = answers;
      refuse(kernel, "batch", Fault(answers, expected, held_count, authority));
      if (keys.form == KeyForm::kRanges) continue;
      refuse(kernel, "single", Fault(SingleAnswers(filter, kernel, keys), expected, held_count, authority));
    }
  }
  // A builder may lose a single key, so one kernel is asked about many more of them.
  const std::vector<uint64_t> more = Sample(held, 256 * effort);
  const LookupKernel kernel = KernelsFor(filter, isas.back(), keys.form).front();
  const std::vector<uint8_t> answers = BatchAnswers(filter, kernel, {more, keys.form});
  refuse(kernel, "batch", Fault(answers, answers, answers.size(), authority));
}

MeasuredRate MeasureRate(std::span<const std::unique_ptr<Filter>> filters, Isa isa,
                         const AbsentQueries& absent, double spread, const AbsentQueries& more) {
  constexpr uint64_t kChunk = 1 << 14;
  constexpr uint64_t kLeast = 1 << 21;
  constexpr uint64_t kMost = 1 << 26;
  constexpr uint64_t kMostRanges = 1 << 23;  // which can take a microsecond each
  uint64_t hits = 0;
  uint64_t asked = 0;
  while (asked < kLeast || (asked < kMost && !(Rate(hits, asked).Spread() <= spread))) {
    KeyList queries = absent(kChunk, asked);
    if (queries.values.empty() && more && !(Rate(hits, asked).Spread() <= spread))
      queries = more(kChunk, asked);
    if (queries.values.empty()) break;
    hits += std::ranges::count(Answers(*filters[asked / kChunk % filters.size()], isa, queries.View()), 1);
    asked += queries.View().size();
    if (queries.form == KeyForm::kRanges && asked >= kMostRanges) break;
  }
  return {Rate(hits, asked), asked};
}

AbsentQueries AbsentKeysOf(const KeySource& source, bool as_bytes) {
  return [&source, as_bytes](uint64_t count, uint64_t first) {
    if (!source.HasQueryFile()) return source.Absent(count, first, as_bytes);
    return first == 0 ? source.AbsentFileQueries(as_bytes) : KeyList();
  };
}

}  // namespace lb
