#include "report/chart/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/chart/canvas.h"
#include "report/chart/scale.h"

namespace lb {
namespace {

constexpr double kEdge = 10;
constexpr double kTextWidth = Canvas::kWidth - 2 * kEdge;
constexpr double kPlotLeft = 66;
constexpr double kPlotRight = Canvas::kWidth - 30;
constexpr double kPlotHeight = 320;
constexpr double kBarPitch = 15;
constexpr double kWidestCategory = 280;
// With more, the markers would hide the line.
constexpr size_t kMostMarkers = 24;

std::string Tip(const ChartSeries& series, const ChartPoint& point) {
  std::string tip =
      fmt::format("{}{}{}: {:.4g}", series.name, point.label.empty() ? "" : ", ", point.label, point.y);
  if (point.low && point.high) tip += fmt::format(" ({:.4g} to {:.4g})", *point.low, *point.high);
  return point.published ? tip + ", published" : tip;
}

// Draws from the top down: title, plot, legend.
class Drawing {
 public:
  Drawing(const Chart& chart, const Palette& palette) : chart_(chart), palette_(palette) {
    for (const ChartSeries& series : chart.series) {
      for (const ChartPoint& point : series.points) {
        xs_.push_back(point.x);
        ys_.insert(ys_.end(), {point.y, point.low.value_or(point.y), point.high.value_or(point.y)});
        published_ |= point.published;
      }
    }
    if (chart.baseline) ys_.push_back(*chart.baseline);
  }

  std::string Draw() {
    for (const std::string& line : Canvas::Wrap(chart_.title, kTextWidth * 0.78)) {
      canvas_.Text({kEdge, top_ + kEdge}, line, Canvas::kStart, "title");
      top_ += Canvas::kLineHeight + 3;
    }
    chart_.kind == Chart::kBars ? DrawBars() : DrawPlot();
    DrawLegend();
    return canvas_.Finish(chart_.title, top_ + kEdge);
  }

 private:
  void DrawLines(std::string_view text, double x, Canvas::Anchor anchor) {
    for (const std::string& line : Canvas::Wrap(text, kTextWidth - kPlotLeft)) {
      canvas_.Text({x, top_ + kEdge}, line, anchor, "soft");
      top_ += Canvas::kLineHeight;
    }
  }

  // The grid of a plot that starts at top_, and the ticks and label under it.
  void DrawBottomAxis(const AxisScale& scale, const ChartAxis& axis, double height) {
    const double bottom = top_ + height;
    for (const Tick& tick : scale.Ticks()) {
      const double x = scale.Pixel(tick.value);
      canvas_.Rule({x, top_}, {x, bottom}, "grid");
      canvas_.TextIfClear({x, bottom + 16}, tick.label, Canvas::kMiddle, "soft");
    }
    top_ = bottom + 24;
    DrawLines(axis.label, (kPlotLeft + kPlotRight) / 2, Canvas::kMiddle);
  }

  void DrawPlot() {
    DrawLines(chart_.y.label, kEdge, Canvas::kStart);
    top_ += chart_.marks.empty() ? 12 : 22;
    const double top = top_;
    const double bottom = top + kPlotHeight;
    const AxisScale x(chart_.x, xs_, kPlotLeft, kPlotRight);
    const AxisScale y(chart_.y, ys_, bottom, top);
    const auto rule_across = [&](double pixel, std::string_view style) {
      canvas_.Rule({kPlotLeft, pixel}, {kPlotRight, pixel}, style);
    };
    for (const Tick& tick : y.Ticks()) {
      rule_across(y.Pixel(tick.value), "grid");
      canvas_.TextIfClear({kPlotLeft - 6, y.Pixel(tick.value)}, tick.label, Canvas::kEnd, "soft");
    }
    DrawBottomAxis(x, chart_.x, kPlotHeight);
    rule_across(bottom, "axis");
    if (chart_.baseline) rule_across(y.Pixel(*chart_.baseline), "ink");
    for (const ChartMark& mark : chart_.marks) {
      if (!x.Covers(mark.x)) continue;
      canvas_.Rule({x.Pixel(mark.x), top}, {x.Pixel(mark.x), bottom}, "mark");
      canvas_.TextIfClear({x.Pixel(mark.x), top - 9}, mark.label, Canvas::kMiddle);
    }
    if (chart_.frontier) DrawFrontier(x, y);
    for (const ChartSeries& series : chart_.series) DrawSeries(series, x, y);
    for (const ChartSeries& series : chart_.series) {
      for (const ChartPoint& point : series.points)
        DrawLabel({x.Pixel(point.x), y.Pixel(point.y)}, point.label);
    }
  }

  void DrawFrontier(const AxisScale& x, const AxisScale& y) {
    std::vector<Spot> steps;
    for (const ChartPoint& point : Frontier(chart_)) {
      const Spot at = {x.Pixel(point.x), y.Pixel(point.y)};
      if (!steps.empty()) steps.push_back({at.x, steps.back().y});
      steps.push_back(at);
      canvas_.Ring(at);
    }
    canvas_.Rule(steps, "frontier");
  }

  void DrawSeries(const ChartSeries& series, const AxisScale& x, const AxisScale& y) {
    const Look look = palette_.Of(series.name);
    const bool joined = chart_.kind == Chart::kLines;
    const size_t stride = joined ? series.points.size() / kMostMarkers + 1 : 1;
    std::vector<Spot> line;
    for (const ChartPoint& point : series.points) {
      const Spot at = {x.Pixel(point.x), y.Pixel(point.y)};
      if (point.low || point.high) {
        const double low = y.Pixel(point.low.value_or(point.y));
        canvas_.Line(std::array{Spot{at.x, low}, Spot{at.x, y.Pixel(point.high.value_or(point.y))}}, look);
      }
      if (point.published || !point.label.empty() || line.size() % stride == 0) {
        canvas_.Marker(at, look, point.published, Tip(series, point));
      }
      if (!point.published) line.push_back(at);
    }
    if (joined) canvas_.Line(line, look);
  }

  // A label with no clear place is left to the point's tooltip.
  void DrawLabel(Spot at, const std::string& label) {
    if (label.empty()) return;
    for (const double down : {0, -14, 14}) {
      if (canvas_.TextIfClear({at.x + 10, at.y + down}, label, Canvas::kStart, "soft")) return;
      if (canvas_.TextIfClear({at.x - 10, at.y + down}, label, Canvas::kEnd, "soft")) return;
    }
  }

  void DrawBars() {
    std::vector<std::string> categories;
    double left = 0;
    for (const ChartSeries& series : chart_.series) {
      for (const ChartPoint& point : series.points) {
        if (std::ranges::count(categories, point.label) == 0) categories.push_back(point.label);
        left = std::max(left, std::min(Canvas::TextWidth(point.label), kWidestCategory) + 2 * kEdge);
      }
    }
    if (!chart_.y.log) ys_.push_back(0);
    if (chart_.y.log) ys_.push_back(std::ranges::min(ys_) / 2);
    const AxisScale scale(chart_.y, ys_, left, kPlotRight - 30);
    const double origin = chart_.y.log ? left : scale.Pixel(0);
    const double height = xs_.size() * kBarPitch + (categories.size() + 1) * kEdge;
    double row = top_ += kEdge;
    DrawBottomAxis(scale, chart_.y, height);
    canvas_.Rule({origin, row}, {origin, row + height}, "axis");
    if (chart_.baseline) {
      canvas_.Rule({scale.Pixel(*chart_.baseline), row}, {scale.Pixel(*chart_.baseline), row + height},
                   "ink");
    }
    for (const std::string& category : categories) {
      const double first = row += kEdge;
      for (const ChartSeries& series : chart_.series) {
        for (const ChartPoint& point : series.points) {
          if (point.label != category) continue;
          DrawBar(series, point, scale, {origin, row + kBarPitch / 2});
          row += kBarPitch;
        }
      }
      canvas_.Text({left - kEdge, (first + row) / 2}, Canvas::Shorten(category, kWidestCategory),
                   Canvas::kEnd);
    }
  }

  void DrawBar(const ChartSeries& series, const ChartPoint& point, const AxisScale& scale, Spot root) {
    const double end = scale.Pixel(point.y);
    const double high = scale.Pixel(point.high.value_or(point.y));
    canvas_.Bar({std::min(root.x, end), root.y - 5.5}, {std::abs(end - root.x), 11}, palette_.Of(series.name),
                point.published, Tip(series, point));
    canvas_.Rule({scale.Pixel(point.low.value_or(point.y)), root.y}, {high, root.y}, "ink");
    canvas_.Text({std::max({root.x, end, high}) + 5, root.y},
                 fmt::format(fmt::runtime(point.y >= 999.5 && point.y < 1e6 ? "{:.0f}" : "{:.3g}"), point.y),
                 Canvas::kStart, "soft");
  }

  void DrawLegend() {
    Spot at = {kEdge, top_ + 18};
    const auto entry = [&](std::string_view name) {
      const std::string text = Canvas::Shorten(name, kTextWidth - 20);
      const double width = 20 + Canvas::TextWidth(text);
      if (at.x + width > Canvas::kWidth - kEdge) at = {kEdge, at.y + Canvas::kLineHeight + 2};
      canvas_.Text({at.x + 20, at.y}, text, Canvas::kStart);
      const Spot key = {at.x + 8, at.y};
      at.x += width + 12;
      return key;
    };
    const auto draw_key = [&](Spot key, Look look, bool hollow) {
      if (chart_.kind == Chart::kBars) return canvas_.Bar({key.x - 5, key.y - 5}, {10, 10}, look, hollow);
      canvas_.Marker(key, look, hollow);
    };
    for (const ChartSeries& series : chart_.series) {
      draw_key(entry(series.name), palette_.Of(series.name),
               std::ranges::all_of(series.points, &ChartPoint::published));
    }
    if (published_)
      draw_key(entry("hollow: published"), {"gray", palette_.Of(chart_.series[0].name).marker}, true);
    if (chart_.frontier) canvas_.Ring(entry("frontier"));
    top_ = at.y + 6;
  }

  const Chart& chart_;
  const Palette& palette_;
  Canvas canvas_;
  std::vector<double> xs_;  // one a point
  std::vector<double> ys_;
  bool published_ = false;
  double top_ = kEdge / 2;  // of what is still blank
};

}  // namespace

std::string DrawSvg(const Chart& chart, const Palette& palette) { return Drawing(chart, palette).Draw(); }

}  // namespace lb
