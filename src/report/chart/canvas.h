// SVG shapes and text. It remembers where text and markers lie, so that labels can keep clear of them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/chart/palette.h"

namespace lb {

struct Spot {
  double x = 0;
  double y = 0;
};

class Canvas {
 public:
  enum Anchor { kStart, kMiddle, kEnd };
  static constexpr double kWidth = 760;
  static constexpr double kLineHeight = 17;

  // A little over what the text takes in the chart's font.
  static double TextWidth(std::string_view text);
  // The text, cut short with an ellipsis if it is wider than `width`.
  static std::string Shorten(std::string_view text, double width);
  // Lines no wider than `width`.
  static std::vector<std::string> Wrap(std::string_view text, double width);

  // `style` is a class of the style sheet in canvas.cc. `at.y` is the middle of the line.
  void Text(Spot at, std::string_view text, Anchor anchor, std::string_view style = "");
  // Draws nothing, and says so, if the text would touch other text, a marker or the edge.
  bool TextIfClear(Spot at, std::string_view text, Anchor anchor, std::string_view style = "");
  void Rule(std::span<const Spot> spots, std::string_view style);
  void Rule(Spot from, Spot to, std::string_view style);
  void Line(std::span<const Spot> spots, Look look);
  void Marker(Spot at, Look look, bool hollow, std::string_view tip = "");
  void Ring(Spot at);
  void Bar(Spot corner, Spot size, Look look, bool hollow, std::string_view tip = "");

  std::string Finish(std::string_view title, double height) const;

 private:
  struct Box {
    double left, top, right, bottom;
  };
  static Box TextBox(Spot at, std::string_view text, Anchor anchor);

  std::string body_;
  std::vector<Box> taken_;
};

}  // namespace lb
