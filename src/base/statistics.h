// Estimates with 95% intervals.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lb {

// NaN, which a Record stores as "not measured", stands for what the samples cannot give.
struct Estimate {
  double value = NAN;
  double low = NAN;
  double high = NAN;

  // The interval's longer arm, as a share of the value.
  double Spread() const { return std::fmax(high - value, value - low) / value; }
  bool Excludes(double x) const { return low > x || high < x; }
};

// The chance that an interval misses the truth.
inline constexpr double kMissChance = 0.05;

// A figure with no sampling error.
constexpr Estimate Exact(double value) { return {value, value, value}; }

// By a positive factor.
constexpr Estimate Scaled(const Estimate& x, double by) { return {x.value * by, x.low * by, x.high * by}; }

// "0.62 [0.60, 0.65]", or the value alone if it has no interval. By default it has the decimals that the
// interval's width deserves.
std::string IntervalText(const Estimate& estimate, int decimals = -1);

// The t that Student's distribution exceeds, in either direction, with this chance.
double StudentT(size_t degrees_of_freedom, double chance = kMissChance);

// A time or a rate whose interval is wider than this is marked.
inline constexpr double kStableSpread = 0.05;

// From six samples on the interval is two order statistics, and assumes no distribution. With two to
// five it is their range, widened to Student's interval for the mean. One sample has none.
Estimate Median(std::span<const double> samples, double chance = kMissChance);

// The mean of independent rounds, with Student's interval.
Estimate MeanOfRounds(std::span<const double> rounds, double chance = kMissChance);

// a[i] / b[i]. Samples taken together share their noise, which so cancels.
std::vector<double> Quotients(std::span<const double> a, std::span<const double> b);
inline Estimate PairedRatio(std::span<const double> a, std::span<const double> b) {
  return Median(Quotients(a, b));
}

// a / b, for positive figures whose errors are independent.
Estimate IndependentRatio(const Estimate& a, const Estimate& b);

// Wilson's score interval, which also holds for no hits at all.
Estimate Rate(uint64_t hits, uint64_t trials);

}  // namespace lb
