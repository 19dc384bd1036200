#include "report/chart/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "base/units.h"
#include "report/chart/canvas.h"
#include "report/chart/scale.h"
#include "results/results.h"

namespace lb {
namespace {

constexpr double kEdge = 8;
constexpr double kPlotHeight = 330;
constexpr double kPanelHeight = 220;
constexpr double kBarPitch = 16;
// With more, the markers would hide the line.
constexpr size_t kMostMarkers = 24;
constexpr size_t kMostNamedLines = 8;

std::string Tip(const std::string& series, const ChartPoint& point) {
  return fmt::format("{}: {}{}{}", series,
                     point.label.empty() || point.label == series ? "" : point.label + ", ",
                     IntervalText(point.y), point.published ? ", published" : "");
}

std::string AxisLabel(const ChartAxis& axis) { return axis.label + (axis.log ? " (log scale)" : ""); }

// Draws from the top down: title, plot, legend.
class Drawing {
 public:
  Drawing(const Chart& chart, const Palette& palette, double width)
      : chart_(chart), palette_(palette), canvas_(width), width_(width) {
    for (const ChartSeries& series : chart.series) {
      for (const ChartPoint& point : series.points) {
        xs_.push_back(point.x);
        ys_.insert(ys_.end(), {point.y.value, point.y.low, point.y.high});
        published_ |= point.published;
      }
    }
    ys_.push_back(chart.baseline);
    ys_.insert(ys_.end(), chart.reach.begin(), chart.reach.end());
    std::erase_if(ys_, [](double y) { return std::isnan(y); });
  }

  std::string Draw() {
    for (const std::string& line : Canvas::Wrap(chart_.title, (width_ - 2 * kEdge) * 0.72)) {
      canvas_.Text({kEdge, (top_ += 20) - 8}, line, Canvas::kStart, kInk, true);
    }
    top_ += 4;
    chart_.kind == Chart::kBars ? DrawBars() : DrawPlot();
    DrawLegend();
    return canvas_.Finish(chart_.title, top_ + kEdge);
  }

 private:
  // Whole lines, below what has been drawn.
  void DrawText(const std::string& text, Canvas::Anchor anchor, const char* colour = kSoftInk) {
    for (const std::string& line : Canvas::Wrap(text, width_ - 2 * kEdge)) {
      canvas_.Text({anchor == Canvas::kStart ? kEdge : width_ / 2, top_ + 9}, line, anchor, colour);
      top_ += Canvas::kLineHeight;
    }
  }

  double Across(const AxisScale& scale, double value) const {
    return std::lerp(left_, right_, scale.Share(value));
  }

  // The ticks and the label, under a plot that ends at top_.
  void DrawBottomAxis(const AxisScale& scale, const ChartAxis& axis) {
    double widest = 0;
    for (const auto& [value, label] : scale.ticks) widest = std::max(widest, Canvas::TextWidth(label) + 8);
    const auto stride = static_cast<size_t>(1 + widest * scale.ticks.size() / (right_ - left_));
    for (size_t i = 0; i < scale.ticks.size(); i += stride) {
      const double x = Across(scale, scale.ticks[i].first);
      if (canvas_.TextIfClear({x, top_ + 17}, scale.ticks[i].second, Canvas::kMiddle)) {
        canvas_.Line({{x, top_}, {x, top_ + 5}}, kSoftInk, Canvas::kThin);
      }
    }
    canvas_.Line({{left_, top_}, {right_, top_}}, kSoftInk, Canvas::kThin);
    top_ += 27;
    DrawText(AxisLabel(axis), Canvas::kMiddle);
  }

  void DrawPlot() {
    DrawText(AxisLabel(chart_.y), Canvas::kStart);
    const double top = top_ + (chart_.marks.empty() ? 12 : 24);
    const double bottom = top_ = top + (chart_.panel.empty() ? kPlotHeight : kPanelHeight);
    const double names = NamesWidth();
    right_ -= names;
    const AxisScale x(chart_.x, xs_);
    const AxisScale y(chart_.y, ys_);
    for (const auto& [value, label] : y.ticks) left_ = std::max(left_, Canvas::TextWidth(label) + kEdge + 8);
    const auto up = [&](double value) { return std::lerp(bottom, top, y.Share(value)); };
    const auto place = [&](const ChartPoint& point) { return Spot{Across(x, point.x), up(point.y.value)}; };
    for (const auto& [value, label] : y.ticks) {
      canvas_.Line({{left_, up(value)}, {right_, up(value)}}, kGridInk, Canvas::kGrid);
      canvas_.TextIfClear({left_ - 8, up(value)}, label, Canvas::kEnd);
    }
    for (const auto& [value, label] : x.ticks) {
      canvas_.Line({{Across(x, value), top}, {Across(x, value), bottom}}, kGridInk, Canvas::kGrid);
    }
    DrawBottomAxis(x, chart_.x);
    if (!std::isnan(chart_.baseline)) {
      canvas_.Line({{left_, up(chart_.baseline)}, {right_, up(chart_.baseline)}}, kInk, Canvas::kThin);
    }
    for (const auto& [value, label] : chart_.marks) {
      if (!(x.Share(value) >= 0 && x.Share(value) <= 1)) continue;
      canvas_.Line({{Across(x, value), top}, {Across(x, value), bottom}}, kSoftInk, Canvas::kDashed);
      canvas_.TextIfClear({Across(x, value), top - 12}, label, Canvas::kMiddle);
    }
    std::vector<Spot> steps;
    for (const ChartPoint& point : chart_.frontier ? Frontier(chart_) : std::vector<ChartPoint>()) {
      if (!steps.empty()) steps.push_back({place(point).x, steps.back().y});
      canvas_.Ring(steps.emplace_back(place(point)));
    }
    if (!steps.empty()) canvas_.Line(steps, kSoftInk, Canvas::kDashed);
    for (const ChartSeries& series : chart_.series) DrawSeries(series, place);
    if (names != 0) NameLines(place, top, bottom);
    std::vector<Spot> spots;
    for (const ChartSeries& series : chart_.series)
      std::ranges::transform(series.points, std::back_inserter(spots), place);
    for (const ChartSeries& series : chart_.series) {
      for (const ChartPoint& point : series.points) {
        if (point.label.empty() || DrawLabel(place(point), point.label, spots, top, bottom)) continue;
        unplaced_.emplace_back(
            series.name, fmt::format("{} at {}, {}", point.label, Digits(point.x), Digits(point.y.value)));
      }
    }
  }

  // The room for naming a few lines at their ends, in place of a legend; 0 if they are to have one.
  double NamesWidth() const {
    double widest = 0;
    for (const ChartSeries& series : chart_.series)
      widest = std::max(widest, Canvas::TextWidth(series.name + series.remark) + 30);
    return chart_.kind == Chart::kLines && chart_.series.size() <= kMostNamedLines && !published_ &&
                   widest < 0.45 * width_
               ? widest
               : 0;
  }

  // In the order of the lines' ends, and as near to them as the others allow.
  void NameLines(const auto& place, double top, double bottom) {
    std::vector<std::pair<Spot, const ChartSeries*>> ends;
    for (const ChartSeries& series : chart_.series) ends.emplace_back(place(series.points.back()), &series);
    std::ranges::sort(ends, {}, [](const auto& end) { return end.first.y; });
    double y = top - Canvas::kLineHeight;
    for (size_t below = ends.size(); const auto& [end, series] : ends) {
      y = std::min(std::max(end.y, y + Canvas::kLineHeight), bottom - 4 - --below * Canvas::kLineHeight);
      const Look look = palette_.at(series->name);
      canvas_.Line({end, {right_ + 18, y}}, series->reference ? kInk : look.colour, Canvas::kDotted);
      if (!series->reference) canvas_.Marker({right_ + 18, y}, look, false);
      canvas_.Text({right_ + 28, y}, series->name + series->remark, Canvas::kStart, kInk);
    }
    lines_named_ = true;
  }

  void DrawSeries(const ChartSeries& series, const auto& place) {
    const Look look = palette_.at(series.name);
    const bool joined = chart_.kind == Chart::kLines || series.reference;
    const size_t stride = joined ? series.points.size() / kMostMarkers + 1 : 1;
    std::vector<Spot> line;
    for (const ChartPoint& point : series.points) {
      if (point.y.low < point.y.high) {
        canvas_.Line({place({point.x, {point.y.low}}), place({point.x, {point.y.high}})}, look.colour,
                     Canvas::kThin);
      }
      if (!series.reference && (point.published || !point.label.empty() || line.size() % stride == 0)) {
        canvas_.Marker(place(point), look, point.published, Tip(series.name, point));
      }
      if (!point.published) line.push_back(place(point));
    }
    if (joined) {
      canvas_.Line(line, series.reference ? kInk : look.colour,
                   series.reference ? Canvas::kDashed : Canvas::kThick);
    }
  }

  // At the nearest clear place in the plot, with a line to its point that passes no other.
  bool DrawLabel(Spot point, const std::string& label, const std::vector<Spot>& spots, double top,
                 double bottom) {
    for (int distance = 14; distance < 90; distance += 12) {
      for (const int turn : {0, 8, 1, -1, 7, -7, 2, -2, 6, -6, 3, -3, 5, -5, 4, -4}) {
        const double angle = turn * std::numbers::pi / 8;
        const auto out = [&](double by) {
          return Spot{point.x + by * std::cos(angle), point.y - by * std::sin(angle)};
        };
        const Spot end = out(distance - 2);
        const bool leftward = std::abs(turn) > 4;
        const Spot at = {end.x + (leftward ? -3 : 3), end.y};
        const bool inside =
            at.y > top && at.y < bottom - 8 && at.x - leftward * Canvas::TextWidth(label) > left_;
        const auto misleads = [&](Spot other) {
          const double along =
              std::clamp((other.x - point.x) * std::cos(angle) - (other.y - point.y) * std::sin(angle), 0.0,
                         1.0 * distance);
          return along > 2 &&
                 std::hypot(other.x - out(along).x, other.y - out(along).y) < (along == distance ? 14 : 8);
        };
        if (!inside || canvas_.CrossesText(point, end) || std::ranges::any_of(spots, misleads)) continue;
        if (!canvas_.TextIfClear(at, label, leftward ? Canvas::kEnd : Canvas::kStart)) continue;
        canvas_.Line({out(5), end}, kSoftInk, Canvas::kThin);
        return true;
      }
    }
    return false;
  }

  // Categories stand beside their bars where there is room, and else above them.
  void DrawBars() {
    using Bar = std::pair<std::string, ChartPoint>;
    std::vector<Bar> bars;
    double beside = 0;
    double after = 0;
    for (const ChartSeries& series : chart_.series) {
      for (const ChartPoint& point : series.points) {
        bars.emplace_back(series.name, point);
        beside = std::max(beside, Canvas::TextWidth(point.label) + 2 * kEdge);
        after = std::max(after, Canvas::TextWidth(Digits(point.y.value)));
      }
    }
    const bool above = beside > 0.42 * width_;
    left_ = above ? 2 * kEdge : beside;
    right_ -= after;
    ys_.push_back(chart_.y.log ? std::ranges::min(ys_) / 2 : 0);
    const AxisScale scale(chart_.y, ys_);
    for (const auto& category : Group(bars, [](const Bar& bar) { return bar.second.label; })) {
      const std::string& label = category[0].second.label;
      top_ += 6;
      if (above) DrawText(label, Canvas::kStart, kInk);
      if (!above)
        canvas_.Text({left_ - kEdge, top_ + category.size() * kBarPitch / 2}, label, Canvas::kEnd, kInk);
      for (const auto& [series, point] : category) DrawBar(series, point, scale);
    }
    top_ += 6;
    DrawBottomAxis(scale, chart_.y);
  }

  void DrawBar(const std::string& series, const ChartPoint& point, const AxisScale& scale) {
    const double middle = (top_ += kBarPitch) - kBarPitch / 2;
    const double root = chart_.y.log ? left_ : Across(scale, 0);
    const double end = Across(scale, point.y.value);
    const double high = Across(scale, std::fmax(point.y.high, point.y.value));
    canvas_.Bar({std::min(root, end), middle - 5}, {std::abs(end - root), 10}, palette_.at(series),
                point.published, Tip(series, point));
    if (point.y.low < point.y.high) {
      // On a strip of paper, since ink alone is faint against a dark bar.
      for (const auto& [colour, stroke] : {std::pair{kPaper, Canvas::kWide}, {kInk, Canvas::kThick}})
        canvas_.Line({{Across(scale, point.y.low), middle}, {high, middle}}, colour, stroke);
    }
    // std::lerp makes a number of NaN.
    const double baseline = std::isnan(chart_.baseline) ? NAN : Across(scale, chart_.baseline);
    if (!std::isnan(baseline))
      canvas_.Line({{baseline, top_ - kBarPitch}, {baseline, top_}}, kInk, Canvas::kThin);
    canvas_.Text({std::fmax(std::fmax(root, end), std::fmax(high, baseline)) + 5, middle},
                 Digits(point.y.value), Canvas::kStart);
  }

  void DrawLegend() {
    double x = width_;
    // Returns where the entry's key goes.
    const auto entry = [&](const std::string& text) {
      if (x + 22 + Canvas::TextWidth(text) > width_ - kEdge) x = kEdge, top_ += Canvas::kLineHeight + 2;
      const Spot key = {x + 8, top_ - 4};
      for (const std::string& line : Canvas::Wrap(text, width_ - 2 * kEdge - 22)) {
        if (x > key.x) top_ += Canvas::kLineHeight;
        canvas_.Text({key.x + 14, top_ - 4}, line, Canvas::kStart, kInk);
        x = key.x + 22 + Canvas::TextWidth(text);
      }
      return key;
    };
    const auto draw_key = [&](Spot key, Look look, bool hollow) {
      if (chart_.kind == Chart::kBars) return canvas_.Bar({key.x - 5, key.y - 5}, {10, 10}, look, hollow);
      canvas_.Marker(key, look, hollow);
    };
    for (const ChartSeries& series : chart_.series) {
      const auto names_it = [&](const ChartPoint& point) { return point.label.starts_with(series.name); };
      if (lines_named_ || std::ranges::all_of(series.points, names_it)) continue;
      const Spot key = entry(series.name + series.remark);
      if (series.reference) {
        canvas_.Line({{key.x - 9, key.y}, {key.x + 9, key.y}}, kInk, Canvas::kDashed);
      } else {
        draw_key(key, palette_.at(series.name), std::ranges::all_of(series.points, &ChartPoint::published));
      }
    }
    for (const auto& [series, text] : unplaced_) draw_key(entry(text), palette_.at(series), false);
    if (published_)
      draw_key(entry("hollow: published"), {kSoftInk, palette_.at(chart_.series[0].name).marker}, true);
    if (chart_.frontier) canvas_.Ring(entry("no other point is both lower and further left"));
    top_ += 6;
  }

  const Chart& chart_;
  const Palette& palette_;
  Canvas canvas_;
  double width_;
  double left_ = 2 * kEdge;  // of the plot
  double right_ = width_ - 2 * kEdge;
  double top_ = 0;  // of what is still blank
  std::vector<double> xs_;
  std::vector<double> ys_;
  bool published_ = false;
  bool lines_named_ = false;
  std::vector<std::pair<std::string, std::string>>
      unplaced_;  // the series and label of points that had no room for it
};

}  // namespace

std::string DrawSvg(const Chart& chart, const Palette& palette, double width) {
  return Drawing(chart, palette, width).Draw();
}

}  // namespace lb
