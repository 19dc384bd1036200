#include "base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace lb {
namespace {

template <class T>
std::optional<T> Parse(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

int Last(std::string_view text) {
  return text.empty() ? 0 : std::toupper(static_cast<unsigned char>(text.back()));
}

// Takes a trailing k, Mi, ... off the text, and returns what it multiplies by.
double TakeUnit(std::string_view& text) {
  const bool binary = Last(text) == 'I';
  const std::string_view rest = text.substr(0, text.size() - binary);
  const size_t power = std::string_view("KMGTP").find(static_cast<char>(Last(rest)));
  if (power == std::string_view::npos) return 1;
  text = rest.substr(0, rest.size() - 1);
  return std::pow(binary ? 1024 : 1000, power + 1);
}

}  // namespace

std::optional<double> ParseReal(std::string_view text) {
  const std::optional<double> value = Parse<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<uint64_t> ParseCount(std::string_view text) {
  if (const auto exact = Parse<uint64_t>(text)) return exact;
  const double unit = TakeUnit(text);
  const std::optional<double> number = ParseReal(text);
  if (!number || *number < 0 || *number * unit >= 0x1p64 || (unit == 1 && *number != std::floor(*number))) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(std::round(*number * unit));
}

std::optional<uint64_t> ParseBytes(std::string_view text) {
  return ParseCount(text.substr(0, text.size() - (Last(text) == 'B')));
}

int DecimalsFor(double x, int significant) {
  if (!std::isnormal(x)) return 0;
  const double rounded = ParseReal(fmt::format("{:.{}g}", std::abs(x), significant)).value_or(1);
  return std::clamp(significant - 1 - static_cast<int>(std::floor(std::log10(rounded))), 0, 12);
}

std::string Digits(double x, int significant) {
  if (std::isnan(x)) return "n/a";
  if (std::abs(x) >= 1e15 || (x != 0 && std::abs(x) < 1e-9)) return fmt::format("{:.{}g}", x, significant);
  std::string text = fmt::format("{:.{}f}", x, DecimalsFor(x, significant));
  const bool exact = std::abs(ParseReal(text).value_or(0) - x) <= 1e-12 * std::abs(x);
  if (!exact || text.find('.') == std::string::npos) return text;
  const size_t last = text.find_last_not_of('0');
  return text.substr(0, last + (text[last] != '.'));
}

std::string Percent(double fraction) { return Digits(100 * fraction) + (std::isnan(fraction) ? "" : "%"); }

std::string TimeText(double ns) {
  if (ns < 999.5) return Digits(ns) + " ns";
  if (ns < 999.5e3) return Digits(ns / 1e3) + " µs";
  return ns < 999.5e6 ? Digits(ns / 1e6) + " ms" : Digits(ns / 1e9) + " s";
}

std::string BytesText(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}g} {}", bytes, bytes < 999.5 ? 3 : 4, kUnits[unit]);
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(
      printable, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return printable;
}

}  // namespace lb
