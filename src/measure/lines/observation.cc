#include "measure/lines/observation.h"

#include <numeric>

namespace lb {

Estimate MeanOfRounds(std::span<const double> rounds) {
  const double count = rounds.size();
  const double mean = std::accumulate(rounds.begin(), rounds.end(), 0.0) / count;
  if (count < 4) return {mean};
  double squares = 0;
  for (const double round : rounds) squares += (round - mean) * (round - mean);
  // Within 2% of the t distribution's 97.5th percentile from three degrees of freedom on.
  const double t = 1.96 + 2.4 / (count - 2);
  const double arm = t * std::sqrt(squares / (count - 1) / count);
  return {mean, mean - arm, mean + arm};
}

Estimate Excess(const Estimate& a, const Estimate& b) {
  const double excess = a.value - b.value;
  return {excess, excess - std::hypot(a.value - a.low, b.high - b.value),
          excess + std::hypot(a.high - a.value, b.value - b.low)};
}

}  // namespace lb
