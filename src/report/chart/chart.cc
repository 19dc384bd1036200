#include "report/chart/chart.h"

#include <algorithm>
#include <cmath>

namespace lb {
namespace {

// Far beyond any measurement, and far enough from a double's limits that an axis can be padded.
constexpr double kLargest = 1e100;

bool Shows(const ChartAxis& axis, double value) {
  return std::abs(value) < kLargest && (!axis.log || value > 1 / kLargest);
}

Chart EmptyChart(const Record& plate) {
  const std::string kind = plate.Text("kind");
  return {.name = plate.Text("plate"),
          .topic = plate.Text("topic"),
          .title = plate.Text("title"),
          .note = plate.Text("note"),
          .kind = kind == "bars" ? Chart::kBars : (kind == "points" ? Chart::kPoints : Chart::kLines),
          .x = {plate.Text("x_label"), plate.Number("x_log") == 1, plate.Text("x_unit") == "bytes"},
          .y = {plate.Text("y_label"), plate.Number("y_log") == 1},
          .frontier = plate.Number("frontier") == 1};
}

}  // namespace

void Chart::Add(const std::string& series_name, ChartPoint point) {
  if (!Shows(y, point.y) || (kind != kBars && !Shows(x, point.x))) return;
  if (point.low && !Shows(y, *point.low)) point.low.reset();
  if (point.high && !Shows(y, *point.high)) point.high.reset();
  auto found = std::ranges::find(series, series_name, &ChartSeries::name);
  if (found == series.end()) found = series.insert(found, {series_name, {}});
  const auto after = kind == kBars ? found->points.end()
                                   : std::ranges::upper_bound(found->points, point.x, {}, &ChartPoint::x);
  found->points.insert(after, std::move(point));
}

std::vector<ChartPoint> Frontier(const Chart& chart) {
  std::vector<ChartPoint> all;
  for (const ChartSeries& series : chart.series) {
    all.insert(all.end(), series.points.begin(), series.points.end());
  }
  std::ranges::sort(all, {}, [](const ChartPoint& point) { return std::pair(point.x, point.y); });
  std::vector<ChartPoint> frontier;
  for (const ChartPoint& point : all) {
    if (frontier.empty() || point.y < frontier.back().y) frontier.push_back(point);
  }
  return frontier;
}

std::vector<Chart> PlateCharts(std::span<const Record> records) {
  std::vector<Chart> charts;
  for (const Record& plate : records) {
    if (plate.type != "plate") continue;
    Chart chart = EmptyChart(plate);
    for (const Record& curve : records) {
      if (curve.type != "curve" || curve.Text("plate") != chart.name) continue;
      const std::optional<double> x = curve.Number("x");
      const std::optional<double> y = curve.Number("y");
      if (!y || (!x && chart.kind != Chart::kBars)) continue;
      chart.Add(curve.Text("series"), {x.value_or(0), *y, curve.Number("low"), curve.Number("high"),
                                       curve.Text("label"), curve.Number("published") == 1});
    }
    if (!chart.series.empty()) charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace lb
