// What is checked and counted of a filter's answers.
#pragma once

#include <functional>

#include "base/statistics.h"
#include "filters/filter.h"
#include "keys/source.h"
#include "measure/design_keys.h"

namespace lb {

// The answers of the first kernel for their form.
std::vector<uint8_t> Answers(const Filter& filter, Isa isa, Keys keys);

// Every variant on these instruction sets, batched and single, must say yes to `held`, and answer `others` as
// the reference lookup does or, without one, as the first variant does. `effort` is how many of each to try.
// Throws Failure, naming the filter and the kernel.
void CheckAnswers(const std::string& name, const Filter& filter, std::span<const Isa> isas, Keys held,
                  Keys others, size_t effort = 16384);

// Distinct queries whose true answer is no: about `count` of them, after the first `first`; none at their
// end.
using AbsentQueries = std::function<KeyList(uint64_t count, uint64_t first)>;

// The query file's, or else generated ones.
AbsentQueries AbsentKeysOf(const KeySource& source, bool as_bytes);

struct MeasuredRate {
  Estimate rate;
  uint64_t queries = 0;
};

// The false-positive rate. Queries go to the filters in turn until the interval is within `spread`, or for
// 2^26 queries. They come from `more` if `absent` ends before that.
MeasuredRate MeasureRate(std::span<const std::unique_ptr<Filter>> filters, Isa isa,
                         const AbsentQueries& absent, double spread = kStableSpread,
                         const AbsentQueries& more = {});

}  // namespace lb
