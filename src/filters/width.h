// A fingerprint's width, where a part of the keys may have one bit more than the rest.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "filters/design.h"

namespace lb {

struct Width {
  uint32_t bits = 0;
  uint32_t hundredths = 0;  // the share of the keys that have one more

  // From the parameter `bits`, unless it is "best".
  static std::optional<Width> Named(const Settings& settings) {
    if (settings.Text("bits") == "best") return std::nullopt;
    const double scaled = 100 * settings.Number("bits");
    const auto whole = static_cast<uint32_t>(std::lround(scaled));
    if (std::abs(scaled - whole) > 1e-6)
      throw BadInput(fmt::format("bits={} has more than two decimals", settings.Text("bits")));
    return Width{whole / 100, whole % 100};
  }

  std::string Text() const { return fmt::format("{:g}", bits + hundredths / 100.0); }
};

inline Parameter WidthParameter(uint32_t least, uint32_t most, const std::string& best) {
  return {"bits",
          "best",
          "bits per fingerprint, where 9.25 gives a quarter of the keys 10; best is " + best,
          {"best"},
          1.0 * least,
          1.0 * most,
          false};
}

}  // namespace lb
