#include "bench/harness/sample_rate.h"

#include "bench/harness/checks.h"

namespace lb {

double SampleRate(const FilterSpec& spec, const KeySource& source, Keys sample, double bits_per_key,
                  size_t filters) try {
  const size_t keys = sample.size() / filters;
  const size_t bytes = std::max<size_t>(keys * bits_per_key / 8 + 1e-6, kLineBytes);
  Allocator allocator(Pages::kBySize);
  std::vector<std::unique_ptr<Filter>> built;
  double modelled = 0;
  for (size_t i = 0; i < filters; ++i) {
    built.push_back(spec.Build({sample.Slice(i * keys, keys), bytes, allocator}));
    modelled += built.back()->PredictedRate().value_or(NAN) / filters;
  }
  if (!std::isnan(modelled)) return modelled;
  const auto absent = [&](uint64_t count, uint64_t first) {
    return source.Absent(count, first, sample.form == KeyForm::kBytes);
  };
  return MeasureRate(built, BestIsa(), absent).rate.value;
} catch (const BadInput&) {
  return NAN;
}

}  // namespace lb
