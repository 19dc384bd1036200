// One look for each series name, the same in every chart of a report.
#pragma once

#include <map>
#include <span>
#include <string>

#include "report/chart/chart.h"

namespace lb {

// Each colour has a marker of its own, so that a reader who cannot see the colours loses nothing.
struct Look {
  const char* colour;
  const char* marker;  // an SVG path around the origin

  bool operator==(const Look&) const = default;
};

class Palette {
 public:
  Palette() = default;
  // Series that share a chart get different colours, as far as the colours go.
  explicit Palette(std::span<const Chart> charts);

  // `series` is in one of those charts.
  Look Of(const std::string& series) const;

 private:
  std::map<std::string, size_t> looks_;
};

}  // namespace lb
