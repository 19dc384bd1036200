#include "base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace lb {
namespace {

// Takes the leading digits off the text.
std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

ParsedInteger PlainInteger(std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (end != digits.end() || error == std::errc::invalid_argument) return {};
  return {error == std::errc() ? ParsedInteger::kPlain : ParsedInteger::kTooLarge, false, value};
}

ParsedInteger FloatInteger(std::string_view text) {
  const std::string_view whole = TakeDigits(text);
  const bool point = text.starts_with('.');
  text.remove_prefix(point);
  const std::string_view fraction = TakeDigits(text);
  if (whole.empty() || (point && fraction.empty())) return {};
  if (text.empty() && fraction.size() == 3 && whole.size() <= 3) return {};
  uint64_t shift = 0;
  if (!text.empty()) {
    // With neither a point nor a plus, 12e3 may as well be hex.
    const bool plus = text.substr(1).starts_with('+');
    const ParsedInteger exponent = PlainInteger(text.substr(1 + plus), 10);
    if ((text[0] != 'e' && text[0] != 'E') || !exponent.Exact() || !(point || plus) || whole.size() > 1)
      return {};
    shift = exponent.magnitude;
  }
  if (shift > fraction.size()) return {ParsedInteger::kRounded};
  if (fraction.find_first_not_of('0', shift) != std::string_view::npos) return {};
  const ParsedInteger integer = PlainInteger(std::string(whole).append(fraction.substr(0, shift)), 10);
  if (!integer.Exact() || integer.magnitude >= uint64_t{1} << 53) return {ParsedInteger::kRounded};
  return {ParsedInteger::kFloat, false, integer.magnitude};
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

ParsedInteger ParseInteger(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+'));
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  ParsedInteger integer = PlainInteger(text.substr(hex ? 2 : 0), hex ? 16 : 10);
  if (integer.form == ParsedInteger::kNone) integer = FloatInteger(text);
  integer.negative = negative;
  return integer;
}

std::optional<double> ParseReal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const bool number = error == std::errc() && end == text.end() && std::isfinite(value);
  return number ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> ParseCount(std::string_view text) {
  if (const ParsedInteger integer = ParseInteger(text); integer.Exact() && !integer.negative)
    return integer.magnitude;
  const double unit = TakeUnit(text);
  const std::optional<double> number = ParseReal(text);
  if (!number || *number < 0 || *number * unit >= 0x1p64 || (unit == 1 && *number != std::floor(*number))) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(std::round(*number * unit));
}

std::optional<uint64_t> ParseBytes(std::string_view text) {
  const bool unit = Last(text) == 'B' && !ParseInteger(text).Exact();
  return ParseCount(text.substr(0, text.size() - unit));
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

bool SameLetters(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(
      printable, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return printable;
}

std::string ShellWord(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_=:,./+%@").find(c) != std::string_view::npos;
  });
  if (plain) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

}  // namespace lb
