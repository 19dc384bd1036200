// A chart as data. Nothing in this folder knows of timings.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/statistics.h"

namespace lb {

struct ChartPoint {
  double x = 0;
  Estimate y;
  std::string label;  // in a bar chart, the category
  bool published = false;
};

struct ChartSeries {
  std::string name;  // gives it its colour and mark
  std::vector<ChartPoint> points;
  std::string remark;      // follows the name in the legend
  bool reference = false;  // a dashed line that was not measured, such as a limit
};

struct ChartAxis {
  std::string label;
  bool log = false;
  bool bytes = false;
};

struct Chart {
  enum Kind : uint8_t { kLines, kPoints, kBars };

  std::string name;  // of its file
  std::string topic;
  std::string title;
  std::string note;
  Kind kind = kLines;
  ChartAxis x;
  ChartAxis y;  // bars lie on their side, so theirs runs left to right
  std::vector<ChartSeries> series;
  std::vector<std::pair<double, std::string>> marks;  // named vertical lines, such as the caches' sizes
  double baseline = NAN;                              // a y to rule across, such as a ratio of 1
  bool frontier = false;                              // rings the points that no other beats on both axes
  bool detail = false;                                // the page folds it away
  std::string panel;                                  // names it among several that are drawn on one scale
  std::vector<double> reach;  // values that its y axis must cover, as that scale's ends

  // Leaves out a point that an axis cannot show, and says so.
  bool Add(const std::string& series_name, ChartPoint point);
};

// The points that no other is at or below on both axes, by rising x.
std::vector<ChartPoint> Frontier(const Chart& chart);

// The chart as small multiples on one scale, one for each name that `panel_of` gives a point.
std::vector<Chart> Panels(const Chart& chart,
                          const std::function<std::string(const ChartSeries&, const ChartPoint&)>& panel_of);

// Nothing for an empty chart, and several for bars that would be too tall for a printed page.
std::vector<Chart> FittingAPage(const Chart& chart);

}  // namespace lb
