// SVG shapes and text. It remembers where they lie, so that labels can keep clear of them.
#pragma once

#include <unordered_set>

#include "report/chart/palette.h"

namespace lb {

struct Spot {
  double x = 0;
  double y = 0;
};

class Canvas {
 public:
  enum Anchor : uint8_t { kStart, kMiddle, kEnd };
  enum Stroke : uint8_t {
    kGrid,
    kThin,
    kDashed,
    kThick,
    kDotted,
    kWide
  };  // text may lie over the grid alone
  static constexpr double kLineHeight = 17;

  explicit Canvas(double width) : width_(width) {}

  // A little over what the text takes in the chart's font.
  static double TextWidth(std::string_view text);
  // Lines no wider than `width`.
  static std::vector<std::string> Wrap(std::string_view text, double width);

  // `at.y` is the middle of the line.
  void Text(Spot at, std::string_view text, Anchor anchor, const char* colour = kSoftInk, bool bold = false);
  // Draws nothing, and says so, if the text would touch anything drawn, or the edge.
  bool TextIfClear(Spot at, std::string_view text, Anchor anchor);
  bool CrossesText(Spot from, Spot to) const;
  void Line(const std::vector<Spot>& spots, const char* colour, Stroke stroke);
  void Marker(Spot at, Look look, bool hollow, std::string_view tip = "");
  void Ring(Spot at);
  void Bar(Spot corner, Spot size, Look look, bool hollow, std::string_view tip = "");

  std::string Finish(std::string_view title, double height) const;

 private:
  double width_;
  std::string body_;
  std::unordered_set<int> shapes_;  // cells of a grid
  std::unordered_set<int> texts_;
};

}  // namespace lb
