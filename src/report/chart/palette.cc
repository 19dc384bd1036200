#include "report/chart/palette.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace lb {
namespace {

using Shades = std::pair<const char*, const char*>;  // on light paper, and on dark

// Each has a contrast of at least 3 with its paper. From the sixth on, each is the furthest in Oklab from
// those before it.
constexpr auto kColours = std::to_array<Shades>(
    {{"#3072d0", "#74acff"}, {"#db7213", "#feb98c"}, {"#148a53", "#5cc388"}, {"#b61537", "#f75b6b"},
     {"#7f3ab6", "#b673f3"}, {"#464512", "#787846"}, {"#0026b4", "#2d66f3"}, {"#c16cc9", "#f8aafe"},
     {"#750459", "#b0478e"}, {"#639bb4", "#9ad4ef"}, {"#825b0c", "#ba904c"}, {"#435079", "#7684b1"},
     {"#8f6584", "#c89abc"}, {"#c22398", "#fe6ccf"}, {"#8e8b0f", "#c6c458"}, {"#550f95", "#8851d1"},
     {"#781d00", "#b3543b"}, {"#d25577", "#fe9db2"}, {"#846cf0", "#bab3ff"}, {"#29706d", "#62a6a3"},
     {"#14641b", "#509a51"}, {"#be4b13", "#fd8453"}, {"#4a46dc", "#7e8bfd"}, {"#744248", "#ac757b"}});
constexpr auto kNeutrals = std::to_array<Shades>(
    {{kPaper, "#14171c"}, {kInk, "#e6e9ed"}, {kSoftInk, "#a3acb7"}, {kGridInk, "#2c323a"}});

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
    "M-5-2h10v4h-10z",                                                      // dash
};

// The series that are most often drawn together have a colour each. No filter needs to be here.
constexpr auto kUsualSeries = std::to_array<std::string_view>({"split-block",
                                                               "sectored",
                                                               "threshold-carry",
                                                               "threshold-solved",
                                                               "fuse",
                                                               "bloom",
                                                               "blocked",
                                                               "ribbon",
                                                               "cuckoo",
                                                               "threshold-inline",
                                                               "blocked:block=64",
                                                               "floor",
                                                               "floor:lines=2",
                                                               "threshold-plain",
                                                               "threshold-overflow",
                                                               "threshold-worst",
                                                               "quotient",
                                                               "prefix",
                                                               "vector-quotient",
                                                               "two-choice"});

size_t UsualPlace(const std::string& name) {
  return std::ranges::find(kUsualSeries, name) - kUsualSeries.begin();
}

// A look is a number, which gives the colour and the mark by its two remainders.
size_t FirstLook(const std::string& name, bool filter) {
  if (UsualPlace(name) < kUsualSeries.size()) return UsualPlace(name);
  uint32_t hash = 0;
  for (const unsigned char c : name) hash = hash * 31 + c;
  return filter ? hash : 0;
}

}  // namespace

std::string DarkChartStyle() {
  std::string css;
  for (const auto shades : {std::span<const Shades>(kColours), std::span<const Shades>(kNeutrals)}) {
    for (const auto& [light, dark] : shades) {
      css += fmt::format(R"([fill="{0}"]{{fill:{1}}}[stroke="{0}"]{{stroke:{1}}})", light, dark);
    }
  }
  return css;
}

Palette PaletteOf(std::span<const Chart> charts, const std::set<std::string>& filters) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<size_t>> charts_of;
  for (size_t i = 0; i < charts.size(); ++i) {
    for (const ChartSeries& series : charts[i].series) {
      if (!charts_of.contains(series.name)) names.push_back(series.name);
      charts_of[series.name].push_back(i);
    }
  }
  std::ranges::stable_sort(names, {}, UsualPlace);
  Palette palette;
  bool taken[kColours.size()][kMarkers.size()] = {};
  std::vector<std::array<int, kColours.size()>> uses(charts.size());
  for (const std::string& name : names) {
    const size_t first = FirstLook(name, filters.contains(name));
    std::array<int, kColours.size()> clashes = {};
    for (const size_t chart : charts_of[name]) {
      for (size_t step = 0; step < clashes.size(); ++step)
        clashes[step] += uses[chart][(first + step) % clashes.size()];
    }
    const auto* least = std::ranges::min_element(clashes);
    const size_t look = first + (least - clashes.begin());
    size_t mark = look;
    // Where a colour must be shared, the mark differs.
    while (*least > 0 && mark < look + kMarkers.size() &&
           taken[look % kColours.size()][mark % kMarkers.size()])
      ++mark;
    taken[look % kColours.size()][mark % kMarkers.size()] = true;
    for (const size_t chart : charts_of[name]) ++uses[chart][look % kColours.size()];
    palette[name] = {kColours[look % kColours.size()].first, kMarkers[mark % kMarkers.size()]};
  }
  return palette;
}

}  // namespace lb
