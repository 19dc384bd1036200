#include <doctest/doctest.h>

#include "base/random.h"
#include "report/chart/scale.h"
#include "report/chart/svg.h"
#include "results/version1.h"
#include "tests/report/made_up_results.h"

namespace lb {
namespace {

std::string SvgOf(const Chart& chart, double width = kChartWidth) {
  return DrawSvg(chart, PaletteOf({&chart, 1}, {}), width);
}

TEST_CASE("misses are charted where they were counted, and never drawn as zero where they were not") {
  TimingRow row = MadeUpRow("a", 3);
  CHECK(ChartNamed(MadeUp({row}), "misses").series.empty());
  row.counts = {"pmu", CountValues{}.Set("l1_fills", 1.9)};
  row.l1_expected = 1.75;
  const Chart chart = ChartNamed(MadeUp({row}), "misses");
  REQUIRE(chart.series.size() == 1);
  CHECK(chart.series[0].points.at(0).y.value == 1.9);
  CHECK(Has(ToTerminal(MadeUp({row})), "1.90 (1.75)"));
}

TEST_CASE("rate against space needs a sweep, and has the limit and the lines per lookup") {
  CHECK(ChartNamed(MadeUp({MadeUpRow("a", 1), MadeUpRow("b", 2)}), "rate-space").series.empty());
  TimingRow small = MadeUpRow("a", 1, 0.02);
  small.budget_bytes /= 2;
  small.bits_per_key = 8;
  small.lines_model = 2.004;
  const Chart chart = ChartNamed(MadeUp({MadeUpRow("a", 1), small}), "rate-space");
  REQUIRE(chart.series.size() == 2);
  CHECK(chart.series[0].remark == " (2 lines)");
  CHECK(chart.series[1].points.at(0).y.value == 100.0 / 256);
  CHECK(chart.series[1].points.at(1).y.value == doctest::Approx(0.1));
  CHECK(Has(SvgOf(chart), "false-positive rate, % (log scale)"));
}

TEST_CASE("bars have a baseline only if the chart has one") {
  Chart chart = {.kind = Chart::kBars};
  chart.Add("a", {0, {2}, "a"});
  const size_t without = SvgOf(chart).size();
  chart.baseline = 1;
  CHECK(SvgOf(chart).size() > without + 40);
}

TEST_CASE("the frontier is the points that none beats on both axes") {
  Random random(1);
  Chart chart;
  for (int i = 0; i < 60; ++i) chart.Add("s", {1.0 * random.Below(30), {1.0 * random.Below(30)}});
  const std::vector<ChartPoint> frontier = Frontier(chart);
  for (const ChartPoint& p : chart.series[0].points) {
    const auto same = [&](const ChartPoint& q) { return q.x == p.x && q.y.value == p.y.value; };
    const auto beats = [&](const ChartPoint& q) { return q.x <= p.x && q.y.value <= p.y.value && !same(q); };
    CHECK(std::ranges::any_of(frontier, same) == std::ranges::none_of(chart.series[0].points, beats));
  }
}

TEST_CASE("no label is dropped, however many share a place") {
  Chart chart = {.kind = Chart::kPoints};
  for (int i = 0; i < 80; ++i) chart.Add("s", {1, {1}, "label-" + std::to_string(i)});
  const std::string svg = SvgOf(chart, kPhoneChartWidth);
  // One that finds no room goes under the plot, with its point's place.
  for (const ChartPoint& point : chart.series[0].points)
    CHECK((Has(svg, point.label + "</text>") || Has(svg, point.label + " at 1, 1</text>")));
}

TEST_CASE("an axis covers any values, with a few distinct ticks") {
  Random random(2);
  for (int trial = 0; trial < 3000; ++trial) {
    const ChartAxis axis = {"", trial % 2 == 0};
    const double sign = axis.log ? 1 : static_cast<double>(random.Below(3)) - 1;
    const double first = sign * std::pow(10, 18 * random.Fraction() - 6);
    const std::vector values = {
        first, trial % 5 == 0 ? first : first * (1 + std::pow(10, 20 * random.Fraction() - 8))};
    CAPTURE(trial);
    const AxisScale scale(axis, values);
    for (const double value : values) CHECK((scale.Share(value) >= 0 && scale.Share(value) <= 1));
    CHECK((scale.ticks.size() >= 2 && scale.ticks.size() <= 12));
    CHECK(Group(scale.ticks, [](const auto& tick) { return tick.second; }).size() == scale.ticks.size());
  }
}

TEST_CASE("any figures that a result may hold are drawn, at finite places") {
  constexpr double kFigures[] = {0, 5e-324,    -5e-324, 1e-300, 1e-100, 2e-100, 1e-19,
                                 1, 1 + 1e-15, 1024,    1e19,   -1e19,  NAN};
  Random random(3);
  const auto any = [&] { return kFigures[random.Below(std::size(kFigures))]; };
  for (int trial = 0; trial < 1200; ++trial) {
    Chart chart = {.kind = static_cast<Chart::Kind>(trial % 3),
                   .x = {"", random.Below(2) == 0, random.Below(2) == 0},
                   .y = {"", random.Below(2) == 0},
                   .frontier = true};
    for (int i = 0; i < 3; ++i) chart.Add("s", {any(), {any(), any(), any()}, "l"});
    if (chart.series.empty()) continue;
    const std::string svg = SvgOf(chart, kPhoneChartWidth);
    CAPTURE(trial);
    CHECK((!Has(svg, "nan") && !Has(svg, "inf")));
  }
}

TEST_CASE("series that share a chart differ in colour, and past 24 in colour or mark") {
  for (const size_t count : {24, 60}) {
    Chart chart;
    for (size_t i = 0; i < count; ++i) chart.Add(std::to_string(i), {1, {1}});
    std::set<std::pair<std::string, std::string>> looks;
    for (const auto& [name, look] : PaletteOf({&chart, 1}, {"3", "17"}))
      looks.emplace(look.colour, count > 24 ? look.marker : "");
    CHECK(looks.size() == count);
  }
}

TEST_CASE("a filter has the same colour and mark in another report") {
  const auto looks = [](const Records& records) { return ReportPage(std::vector{MadeUp(records)}).palette; };
  const Palette one = looks({MadeUpRow("fuse", 1), MadeUpRow("a-plug-in", 2)});
  const Palette other = looks({MadeUpRow("a-plug-in", 2), MadeUpRow("sectored", 3), MadeUpRow("fuse", 4)});
  CHECK(one.at("fuse") == other.at("fuse"));
  CHECK(one.at("a-plug-in") == other.at("a-plug-in"));
}

TEST_CASE("a stored chart leaves out what its axes cannot show, and draws published points hollow") {
  const auto point = [](double y, bool published) { return StoredPoint{"p", "s", 1, {y}, "", published}; };
  const Chart chart = ChartNamed(MadeUp({StoredChart{.name = "p", .y_log = true}, point(0, false),
                                         point(NAN, false), point(2, false), point(3, true)}),
                                 "p");
  CHECK(chart.series.at(0).points.size() == 2);
  CHECK(Has(SvgOf(chart), "fill=\"none\"><title>s: 3, published"));
}

}  // namespace
}  // namespace lb
