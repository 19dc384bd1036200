#include "report/chart/canvas.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/text.h"

namespace lb {
namespace {

constexpr double kFontSize = 12;
constexpr double kCell = 2;

// In ems. Anything beyond ASCII may be a full-width character.
double CharacterWidth(char c) {
  if ((c & 0xC0) == 0x80) return 0;
  if (std::string_view(" !'(),-./:;I[]fijlrt|").find(c) != std::string_view::npos) return 0.34;
  if ((c & 0x80) != 0 || std::string_view("%@MWmw").find(c) != std::string_view::npos) return 1.02;
  return (c >= 'A' && c <= 'Z') || c == '&' ? 0.78 : 0.59;
}

int CellOf(double x, double y) { return static_cast<int>(y / kCell) * 1024 + static_cast<int>(x / kCell); }

std::vector<int> CellsAround(Spot centre, Spot reach) {
  std::vector<int> cells;
  for (int row = 0; row * kCell <= 2 * reach.y; ++row) {
    const double y = centre.y - reach.y + row * kCell;
    for (int cell = CellOf(centre.x - reach.x, y); cell <= CellOf(centre.x + reach.x, y); ++cell)
      cells.push_back(cell);
  }
  return cells;
}

std::vector<int> CellsAlong(Spot from, Spot to) {
  const int steps = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y) / kCell);
  std::vector<int> cells;
  for (int i = 0; i <= steps; ++i) {
    cells.push_back(
        CellOf(std::lerp(from.x, to.x, 1.0 * i / steps), std::lerp(from.y, to.y, 1.0 * i / steps)));
  }
  return cells;
}

std::vector<int> CellsOfText(Spot at, double width, Canvas::Anchor anchor) {
  return CellsAround({at.x + width * (1 - static_cast<int>(anchor)) / 2, at.y}, {width / 2 + 2, 8});
}

void Take(std::unordered_set<int>& taken, const std::vector<int>& cells) {
  taken.insert(cells.begin(), cells.end());
}

bool Touches(const std::unordered_set<int>& taken, const std::vector<int>& cells) {
  return std::ranges::any_of(cells, [&](int cell) { return taken.contains(cell); });
}

// Ends a shape's opening tag, and gives it its tooltip.
std::string Paint(Look look, bool hollow, std::string_view tip) {
  return fmt::format(R"(stroke="{}" fill="{}">{})", look.colour, hollow ? "none" : look.colour,
                     tip.empty() ? "" : "<title>" + EscapeXml(tip) + "</title>");
}

}  // namespace

double Canvas::TextWidth(std::string_view text) {
  double ems = 0;
  for (const char c : text) ems += CharacterWidth(c);
  return ems * kFontSize;
}

std::vector<std::string> Canvas::Wrap(std::string_view text, double width) {
  return BreakLines(text, width / kFontSize, CharacterWidth);
}

void Canvas::Text(Spot at, std::string_view text, Anchor anchor, const char* colour, bool bold) {
  Take(texts_, CellsOfText(at, TextWidth(text), anchor));
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}"{}>{}</text>)"
                       "\n",
                       at.x, at.y + kFontSize / 3, std::array{"start", "middle", "end"}[anchor], colour,
                       bold ? R"( font-size="14" font-weight="bold")" : "", EscapeXml(text));
}

bool Canvas::TextIfClear(Spot at, std::string_view text, Anchor anchor) {
  const double width = TextWidth(text);
  const double left = at.x - width * static_cast<int>(anchor) / 2;
  if (left < 1 || left + width > width_ - 1) return false;
  const std::vector<int> cells = CellsOfText(at, width, anchor);
  if (Touches(texts_, cells) || Touches(shapes_, cells)) return false;
  Text(at, text, anchor);
  return true;
}

bool Canvas::CrossesText(Spot from, Spot to) const { return Touches(texts_, CellsAlong(from, to)); }

void Canvas::Line(const std::vector<Spot>& spots, const char* colour, Stroke stroke) {
  body_ += R"(<polyline points=")";
  for (size_t i = 0; i < spots.size(); ++i) {
    body_ += fmt::format("{:.1f},{:.1f} ", spots[i].x, spots[i].y);
    if (i > 0 && stroke != kGrid) Take(shapes_, CellsAlong(spots[i - 1], spots[i]));
  }
  body_ += fmt::format(R"(" fill="none" stroke="{}"{}/>)", colour,
                       std::array{"", "", R"( stroke-dasharray="4 3")", R"( stroke-width="1.6")",
                                  R"( stroke-dasharray="1 2")", R"( stroke-width="4.4")"}[stroke]);
}

void Canvas::Marker(Spot at, Look look, bool hollow, std::string_view tip) {
  Take(shapes_, CellsAround(at, {5, 5}));
  // A published point is larger, so that ours shows inside it where they agree.
  body_ += fmt::format(R"svg(<path transform="translate({:.1f} {:.1f}) scale({})" d="{}" {}</path>)svg", at.x,
                       at.y, hollow ? 1.5 : 0.9, look.marker, Paint(look, hollow, tip));
}

void Canvas::Ring(Spot at) {
  Take(shapes_, CellsAround(at, {7, 7}));
  body_ +=
      fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="8" fill="none" stroke="{}"/>)", at.x, at.y, kInk);
}

void Canvas::Bar(Spot corner, Spot size, Look look, bool hollow, std::string_view tip) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}</rect>)", corner.x,
                       corner.y, size.x, size.y, Paint(look, hollow, tip));
}

std::string Canvas::Finish(std::string_view title, double height) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{0}" width="{1:.0f}" height="{2:.0f}" )"
      R"(viewBox="0 0 {1:.0f} {2:.0f}" font-family="Arial,Helvetica,Liberation Sans,sans-serif" font-size="{3}">)"
      R"(<rect width="{1:.0f}" height="{2:.0f}" fill="{4}"/>{5}</svg>)"
      "\n",
      EscapeXml(title), width_, height, kFontSize, kPaper, body_);
}

}  // namespace lb
