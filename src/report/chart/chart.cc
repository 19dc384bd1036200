#include "report/chart/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

std::vector<Chart> Panels(const Chart& chart,
                          const std::function<std::string(const ChartSeries&, const ChartPoint&)>& panel_of) {
  Chart blank = chart;
  blank.series.clear();
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points)
      blank.reach.insert(blank.reach.end(), {point.y.value, point.y.low, point.y.high});
  }
  std::vector<Chart> panels;
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      blank.panel = panel_of(series, point);
      auto panel = std::ranges::find(panels, blank.panel, &Chart::panel);
      if (panel == panels.end()) panel = panels.insert(panel, blank);
      panel->Add(series.name, point);
    }
  }
  if (panels.size() == 1) return {chart};
  for (Chart& panel : panels) {
    panel.title = fmt::format("{} ({})", panel.title, panel.panel);
    if (&panel != &panels.back()) panel.note.clear();
  }
  return panels;
}

std::vector<Chart> FittingAPage(const Chart& chart) {
  constexpr size_t kMostBars = 36;
  if (chart.kind != Chart::kBars) return std::vector<Chart>(chart.series.empty() ? 0 : 1, chart);
  std::map<std::string, size_t> places;
  size_t bars = 0;
  for (const ChartSeries& series : chart.series) {
    bars += series.points.size();
    for (const ChartPoint& point : series.points) places.emplace(point.label, places.size());
  }
  const size_t parts = std::min((bars + kMostBars - 1) / kMostBars, places.size());
  return Panels(chart, [&](const ChartSeries& /*series*/, const ChartPoint& point) {
    return fmt::format("part {} of {}", 1 + places.at(point.label) * parts / places.size(), parts);
  });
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
