#include "base/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/units.h"

namespace lb {
namespace {

constexpr double kZ = 1.959964;

// The place, from either end, of the samples that bound the median, counted from 1; or 0 if even the ends
// miss it too often. The count below the median is binomial.
size_t BoundingPlace(size_t count, double chance) {
  const auto n = static_cast<double>(count);
  double tail = 0;
  for (size_t below = 0;; ++below) {
    const auto k = static_cast<double>(below);
    tail += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * std::log(2.0));
    if (tail > chance / 2) return below;
  }
}

// The chance that |T| <= sqrt(degrees) x tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4.
double StudentWithin(double angle, size_t degrees) {
  const bool odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double sum = 0;
  double term = odd ? cosine : 1;
  for (size_t power = odd; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return odd ? (angle + sum) * 2 / std::numbers::pi : sum;
}

// Times and ratios are positive, and on logarithms so is their interval.
Estimate StudentInterval(std::vector<double> sorted, double median, double chance) {
  const Estimate range = {median, sorted.front(), sorted.back()};
  const bool logs = range.low > 0;
  for (double& x : sorted) x = logs ? std::log(x) : x;
  const Estimate mean = MeanOfRounds(sorted, chance);
  // Two samples can make it absurdly wide; a million-fold says as much.
  const auto back = [&](double x) { return logs ? std::clamp(std::exp(x), median / 1e6, median * 1e6) : x; };
  return {median, std::min(range.low, back(mean.low)), std::max(range.high, back(mean.high))};
}

}  // namespace

Estimate Median(std::span<const double> samples, double chance) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::erase_if(sorted, [](double x) { return std::isnan(x); });
  std::ranges::sort(sorted);
  const size_t n = sorted.size();
  if (n == 0) return {};
  const double median = std::midpoint(sorted[(n - 1) / 2], sorted[n / 2]);
  if (n == 1) return {median};
  const size_t place = BoundingPlace(n, chance);
  if (place == 0) return StudentInterval(std::move(sorted), median, chance);
  return {median, sorted[place - 1], sorted[n - place]};
}

double StudentT(size_t degrees_of_freedom, double chance) {
  // Beyond this many, t is within 0.2% of its limit.
  const size_t degrees = std::clamp<size_t>(degrees_of_freedom, 1, 1000);
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = std::midpoint(low, high);
    (StudentWithin(middle, degrees) < 1 - chance ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(high);
}

Estimate MeanOfRounds(std::span<const double> rounds, double chance) {
  const double count = rounds.size();
  const double mean = std::accumulate(rounds.begin(), rounds.end(), 0.0) / count;
  if (count < 2) return {mean};
  double squares = 0;
  for (const double x : rounds) squares += (x - mean) * (x - mean);
  const double arm = StudentT(rounds.size() - 1, chance) * std::sqrt(squares / (count - 1) / count);
  return {mean, mean - arm, mean + arm};
}

std::string IntervalText(const Estimate& estimate, int decimals) {
  const auto [value, low, high] = estimate;
  if (std::isnan(value) || (decimals < 0 && !(low < high))) return Digits(value, low == high ? 4 : 3);
  if (std::isnan(low)) return fmt::format("{:.{}f}", value, decimals);
  if (decimals < 0) {
    const int for_width = std::min(DecimalsFor(high - low, 1), DecimalsFor(value, 6));
    decimals = std::max(for_width, DecimalsFor(std::max(std::abs(low), std::abs(high)), 3));
  }
  return fmt::format("{0:.{3}f} [{1:.{3}f}, {2:.{3}f}]", value, low, high, decimals);
}

std::vector<double> Quotients(std::span<const double> a, std::span<const double> b) {
  std::vector<double> quotients(std::min(a.size(), b.size()));
  for (size_t i = 0; i < quotients.size(); ++i) quotients[i] = a[i] / b[i];
  return quotients;
}

// The errors add in quadrature, each arm on its own (Zou and Donner's method), on logarithms.
Estimate IndependentRatio(const Estimate& a, const Estimate& b) {
  const auto reach = [&](double end_a, double end_b) {
    return std::exp(std::hypot(std::log(end_a / a.value), std::log(end_b / b.value)));
  };
  const double ratio = a.value / b.value;
  return {ratio, ratio / reach(a.low, b.high), ratio * reach(a.high, b.low)};
}

Estimate Rate(uint64_t hits, uint64_t trials) {
  if (trials == 0) return {};
  const auto n = static_cast<double>(trials);
  const double p = static_cast<double>(hits) / n;
  const double scale = 1 + kZ * kZ / n;
  const double centre = (p + kZ * kZ / (2 * n)) / scale;
  const double arm = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n)) / scale;
  return {p, hits == 0 ? 0 : centre - arm, hits == trials ? 1 : centre + arm};
}

}  // namespace lb
