#include "report/chart/canvas.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/escape.h"

namespace lb {
namespace {

constexpr double kFontSize = 12;

// Each chart carries its own styles, so that its file reads alone, in light and dark.
constexpr std::string_view kStyleSheet = R"(
.chart{--paper:#fff;--ink:#1f2328;--soft:#59636e;--grid:#e3e6ea;font:12px Arial,Helvetica,"Liberation Sans",sans-serif}
@media screen and (prefers-color-scheme:dark){.chart{--paper:#14171c;--ink:#e6e9ed;--soft:#a3acb7;--grid:#2c323a}}
.chart text{fill:var(--ink)}.chart .title{font-size:14px;font-weight:bold}.chart .soft{fill:var(--soft)}
.chart .paper{fill:var(--paper)}.chart polyline,.chart circle{fill:none}.chart .grid{stroke:var(--grid)}
.chart .axis{stroke:var(--soft)}.chart .mark{stroke:var(--soft);stroke-dasharray:5 4}
.chart .ink{stroke:var(--ink)}.chart .frontier{stroke:var(--ink);stroke-dasharray:2 3}
)";

bool ContinuesCharacter(char c) { return (c & 0xC0) == 0x80; }

// In ems. Anything beyond ASCII may be a full-width character.
double CharacterWidth(char c) {
  if (ContinuesCharacter(c)) return 0;
  if (std::string_view(" !'(),-./:;I[]fijlrt|").find(c) != std::string_view::npos) return 0.34;
  if ((c & 0x80) != 0 || std::string_view("%@MWmw").find(c) != std::string_view::npos) return 1.02;
  return (c >= 'A' && c <= 'Z') || c == '&' ? 0.78 : 0.59;
}

std::string Points(std::span<const Spot> spots) {
  std::string points;
  for (const Spot spot : spots) points += fmt::format("{:.1f},{:.1f} ", spot.x, spot.y);
  return points;
}

std::string Paint(Look look, bool hollow) {
  return fmt::format(R"(stroke="{}" {})", look.colour,
                     hollow ? R"(fill="none" stroke-width="1.3")" : fmt::format(R"(fill="{}")", look.colour));
}

std::string Tip(std::string_view tip) {
  return tip.empty() ? "" : fmt::format("<title>{}</title>", EscapeXml(tip));
}

}  // namespace

double Canvas::TextWidth(std::string_view text) {
  double ems = 0;
  for (const char c : text) ems += CharacterWidth(c);
  return ems * kFontSize;
}

std::string Canvas::Shorten(std::string_view text, double width) {
  if (TextWidth(text) <= width) return std::string(text);
  size_t length = 0;
  for (double used = TextWidth("…"); (used += TextWidth(text.substr(length, 1))) <= width;) ++length;
  return std::string(text.substr(0, length)) + "…";
}

std::vector<std::string> Canvas::Wrap(std::string_view text, double width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (!lines.empty() && TextWidth(lines.back()) + TextWidth(" ") + TextWidth(word) <= width) {
      lines.back().append(" ").append(word);
    } else {
      lines.push_back(Shorten(word, width));
    }
  }
  return lines;
}

Canvas::Box Canvas::TextBox(Spot at, std::string_view text, Anchor anchor) {
  const double width = TextWidth(text);
  const double left = at.x - width * static_cast<int>(anchor) / 2;
  return {left - 1, at.y - 7.5, left + width + 1, at.y + 7.5};
}

void Canvas::Text(Spot at, std::string_view text, Anchor anchor, std::string_view style) {
  constexpr std::array kAnchors = {"start", "middle", "end"};
  taken_.push_back(TextBox(at, text, anchor));
  body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" class=\"{}\">{}</text>\n", at.x,
                       at.y + kFontSize / 3, kAnchors[anchor], style, EscapeXml(text));
}

bool Canvas::TextIfClear(Spot at, std::string_view text, Anchor anchor, std::string_view style) {
  const Box box = TextBox(at, text, anchor);
  const auto touches = [&](const Box& other) {
    return box.left < other.right && other.left < box.right && box.top < other.bottom &&
           other.top < box.bottom;
  };
  if (box.left < 0 || box.right > kWidth || std::ranges::any_of(taken_, touches)) return false;
  Text(at, text, anchor, style);
  return true;
}

void Canvas::Rule(std::span<const Spot> spots, std::string_view style) {
  body_ += fmt::format("<polyline points=\"{}\" class=\"{}\"/>\n", Points(spots), style);
}

void Canvas::Rule(Spot from, Spot to, std::string_view style) { Rule(std::array{from, to}, style); }

void Canvas::Line(std::span<const Spot> spots, Look look) {
  body_ += fmt::format("<polyline points=\"{}\" stroke=\"{}\" stroke-width=\"1.6\"/>\n", Points(spots),
                       look.colour);
}

void Canvas::Marker(Spot at, Look look, bool hollow, std::string_view tip) {
  taken_.push_back({at.x - 5, at.y - 5, at.x + 5, at.y + 5});
  // A published point is larger, so that ours shows inside it where they agree.
  body_ += fmt::format("<path transform=\"translate({:.1f} {:.1f}) scale({})\" d=\"{}\" {}>{}</path>\n", at.x,
                       at.y, hollow ? 1.5 : 0.9, look.marker, Paint(look, hollow), Tip(tip));
}

void Canvas::Ring(Spot at) {
  body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"8\" class=\"ink\"/>\n", at.x, at.y);
}

void Canvas::Bar(Spot corner, Spot size, Look look, bool hollow, std::string_view tip) {
  body_ += fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" {}>{}</rect>\n",
                       corner.x, corner.y, size.x, size.y, Paint(look, hollow), Tip(tip));
}

std::string Canvas::Finish(std::string_view title, double height) const {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" aria-label=\"{0}\" "
      "width=\"{1:.0f}\" height=\"{2:.0f}\" viewBox=\"0 0 {1:.0f} {2:.0f}\">\n<style>{3}</style>\n"
      "<rect width=\"100%\" height=\"100%\" class=\"paper\"/>\n{4}</svg>\n",
      EscapeXml(title), kWidth, height, kStyleSheet, body_);
}

}  // namespace lb
