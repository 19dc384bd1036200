#include "report/chart/chart.h"

#include <algorithm>

namespace lb {

bool Chart::Add(const std::string& series_name, ChartPoint point) {
  // Far beyond any measurement, and far enough from a double's limits that an axis can be padded.
  const auto shows = [](const ChartAxis& axis, double v) {
    return std::abs(v) < 1e100 && (!axis.log || v > 1e-100);
  };
  if (!shows(y, point.y.value) || (kind != kBars && !shows(x, point.x))) return false;
  if (!shows(y, point.y.low) || !shows(y, point.y.high)) point.y = {point.y.value};
  auto found = std::ranges::find(series, series_name, &ChartSeries::name);
  if (found == series.end()) found = series.insert(found, {series_name});
  std::vector<ChartPoint>& points = found->points;
  const auto after =
      kind == kBars ? points.end() : std::ranges::upper_bound(points, point.x, {}, &ChartPoint::x);
  points.insert(after, std::move(point));
  return true;
}

std::vector<ChartPoint> Frontier(const Chart& chart) {
  std::vector<ChartPoint> all;
  for (const ChartSeries& series : chart.series)
    all.insert(all.end(), series.points.begin(), series.points.end());
  std::ranges::sort(all, {}, [](const ChartPoint& point) { return std::pair(point.x, point.y.value); });
  std::vector<ChartPoint> frontier;
  for (const ChartPoint& point : all) {
    if (frontier.empty() || point.y.value < frontier.back().y.value) frontier.push_back(point);
  }
  return frontier;
}

}  // namespace lb
