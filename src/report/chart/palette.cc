#include "report/chart/palette.h"

#include <algorithm>
#include <array>

namespace lb {
namespace {

// Petroff's sequence for colour-blind readers (arXiv:2107.02270), its purple lightened for dark pages.
constexpr std::array kColours = {"#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#9440c8",
                                 "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"};

constexpr std::array kMarkers = {
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",                                   // circle
    "M-3.5-3.5h7v7h-7z",                                                    // square
    "M0-4.8l4.6 8.2h-9.2z",                                                 // triangle
    "M0-5l5 5l-5 5l-5-5z",                                                  // diamond
    "M0 4.8l4.6-8.2h-9.2z",                                                 // triangle, down
    "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",                                // cross
    "M4.8 0l-8.2 4.6v-9.2z",                                                // triangle, right
    "M-4-4h8l-8 8h8z",                                                      // hourglass
    "M-4.8 0l8.2 4.6v-9.2z",                                                // triangle, left
    "M0-5.5l1.7 3.8l3.8 1.7l-3.8 1.7l-1.7 3.8l-1.7-3.8l-3.8-1.7l3.8-1.7z",  // star
};

// Past the last colour, the colours come round again with other markers.
constexpr size_t kLooks = kColours.size() * kMarkers.size();

}  // namespace

Palette::Palette(std::span<const Chart> charts) {
  const auto first_free_look = [&](const std::string& name) {
    std::array<int, kLooks> uses = {};
    for (const Chart& chart : charts) {
      if (std::ranges::count(chart.series, name, &ChartSeries::name) == 0) continue;
      for (const ChartSeries& rival : chart.series) {
        if (looks_.contains(rival.name)) ++uses[looks_.at(rival.name)];
      }
    }
    return static_cast<size_t>(std::ranges::min_element(uses) - uses.begin());
  };
  for (const Chart& chart : charts) {
    for (const ChartSeries& series : chart.series) {
      if (!looks_.contains(series.name)) looks_.emplace(series.name, first_free_look(series.name));
    }
  }
}

Look Palette::Of(const std::string& series) const {
  const size_t look = looks_.at(series);
  return {kColours[look % kColours.size()], kMarkers[(look + look / kColours.size()) % kMarkers.size()]};
}

}  // namespace lb
