#include "tools/cli/costs.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

std::optional<double> NumberBefore(std::string_view text, std::string_view unit) {
  if (!text.ends_with(unit)) return std::nullopt;
  text.remove_suffix(unit.size());
  if (text.ends_with(' ')) text.remove_suffix(1);
  return ParseReal(text);
}

}  // namespace

double ReadNanoseconds(const Arguments& arguments, const std::string& flag) {
  // The micro sign and the Greek letter look alike, and keyboards give either.
  constexpr std::pair<const char*, double> kUnits[] = {{"ns", 1},        {"us", 1e3}, {"\u00b5s", 1e3},
                                                       {"\u03bcs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  constexpr double kMostNanoseconds = 1e12;
  const std::string text = arguments.Text(flag);
  if (text == "0" || (text.empty() && !arguments.Given(flag))) return 0;
  for (const auto& [unit, ns] : kUnits) {
    const std::optional<double> number = NumberBefore(text, unit);
    if (number && *number >= 0 && *number * ns <= kMostNanoseconds) return *number * ns;
  }
  throw BadInput(
      fmt::format("{} '{}': use a time up to 1000s with its unit, such as 200ns, 80us or 5ms", flag, text));
}

}  // namespace lb
