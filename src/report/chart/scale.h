// An axis: its range, its ticks, and where a value falls along it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/chart/chart.h"

namespace lb {

struct Tick {
  double value = 0;
  std::string label;
};

class AxisScale {
 public:
  // Covers `values`, of which there is at least one, between the pixels `from` and `to`.
  AxisScale(const ChartAxis& axis, std::span<const double> values, double from, double to);

  double Pixel(double value) const;
  bool Covers(double value) const { return Position(value) >= least_ && Position(value) <= most_; }
  const std::vector<Tick>& Ticks() const { return ticks_; }

 private:
  double Position(double value) const;

  bool log_;
  double from_;
  double to_;
  double least_ = 0;  // positions, so logarithms on a logarithmic axis
  double most_ = 0;
  std::vector<Tick> ticks_;
};

}  // namespace lb
