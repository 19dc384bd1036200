// Draws a chart. Packaged plotters either need a script in the page, which a Markdown image cannot have,
// or fix their colours, which a page for both light and dark cannot.
#pragma once

#include <string>

#include "report/chart/chart.h"
#include "report/chart/palette.h"

namespace lb {

// An <svg> element that is also a whole file. The chart has at least one point.
std::string DrawSvg(const Chart& chart, const Palette& palette);

}  // namespace lb
