#include "report/chart/scale.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace lb {
namespace {

constexpr double kMostTicks = 8;
constexpr double kMargin = 0.04;

// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> EvenTicks(double least, double most) {
  const double rough = (most - least) / kMostTicks;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= 2 * power ? 2 : (rough <= 5 * power ? 5 : 10));
  std::vector<double> ticks;
  for (auto i = static_cast<int64_t>(std::ceil(least / step)); i * step <= most; ++i)
    ticks.push_back(i * step);
  return ticks;
}

// Powers of `base`, each times every one of `factors`; over a wide range, only some of the powers.
std::vector<double> PowerTicks(double least, double most, double base, const std::vector<double>& factors) {
  const int first = static_cast<int>(std::floor(std::log(least) / std::log(base)));
  const int last = static_cast<int>(std::ceil(std::log(most) / std::log(base)));
  const int stride = std::max(1, static_cast<int>(std::ceil((last - first - 1) / kMostTicks)));
  std::vector<double> ticks;
  for (int exponent = first; exponent <= last; ++exponent) {
    for (const double factor : factors) {
      const double tick = factor * std::pow(base, exponent);
      if (exponent % stride == 0 && tick >= least && tick <= most) ticks.push_back(tick);
    }
  }
  return ticks;
}

std::vector<double> TickValues(const ChartAxis& axis, double least, double most) {
  if (axis.log && axis.bytes && most > 4 * least) return PowerTicks(least, most, 2, {1});
  if (!axis.log || most < 8 * least) return EvenTicks(least, most);
  return most < 1000 * least ? PowerTicks(least, most, 10, {1, 2, 5}) : PowerTicks(least, most, 10, {1});
}

std::string TickLabel(const ChartAxis& axis, double value) {
  constexpr std::array<const char*, 5> kBinary = {" B", " KiB", " MiB", " GiB", " TiB"};
  constexpr std::array<const char*, 5> kDecimal = {"", "k", "M", "G", "T"};
  const double base = axis.bytes ? 1024 : 1000;
  size_t unit = 0;
  if (axis.bytes || std::abs(value) >= 1e4) {
    for (; std::abs(value) >= base && unit + 1 < kBinary.size(); ++unit) value /= base;
  }
  return fmt::format("{:.5g}{}", value, axis.bytes ? kBinary[unit] : kDecimal[unit]);
}

}  // namespace

AxisScale::AxisScale(const ChartAxis& axis, std::span<const double> values, double from, double to)
    : log_(axis.log), from_(from), to_(to) {
  const auto [least, most] = std::ranges::minmax(values);
  double margin = (Position(most) - Position(least)) * kMargin;
  // One value, or values too close for five digits to tell their ticks apart.
  if (most - least <= 1e-3 * std::abs(most) + 1e-200) margin = log_ || most == 0 ? 1 : std::abs(most) / 10;
  least_ = least == 0 ? 0 : Position(least) - margin;
  most_ = Position(most) + margin;
  const auto value_at = [&](double position) { return log_ ? std::exp(position) : position; };
  for (const double value : TickValues(axis, value_at(least_), value_at(most_))) {
    ticks_.push_back({value, TickLabel(axis, value)});
  }
}

double AxisScale::Position(double value) const { return log_ ? std::log(value) : value; }

double AxisScale::Pixel(double value) const {
  return from_ + (to_ - from_) * (Position(value) - least_) / (most_ - least_);
}

}  // namespace lb
