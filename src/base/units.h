// Counts and sizes as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lb {

struct ParsedInteger {
  enum Form : uint8_t {
    kNone,
    kPlain,     // decimal or 0x hex digits
    kFloat,     // as a float is printed, but with all its digits: "10001.0", "1.0001e+04"
    kRounded,   // a float that may have lost digits: "4.00071E+15", or any from 2^53
    kTooLarge,  // plain, but above 64 bits
  };

  Form form = kNone;
  bool negative = false;
  uint64_t magnitude = 0;  // if Exact

  bool Exact() const { return form == kPlain || form == kFloat; }
};

// An integer with an optional sign, and nothing around it. "10.000" is none, since it may be ten thousand.
ParsedInteger ParseInteger(std::string_view text);
// A finite number, with nothing after it.
std::optional<double> ParseReal(std::string_view text);
// "524288", "1M", "1.5k", "1e6", "512Ki": k, M, G and T are powers of 1000, and with an i of 1024.
std::optional<uint64_t> ParseCount(std::string_view text);
// The same with an optional B: "16KiB", "1MB".
std::optional<uint64_t> ParseBytes(std::string_view text);

// The one form of a number for people: that many significant digits, or all its whole ones, and no exponent
// at ordinary sizes. A number that fewer digits give exactly has just those, and NaN is "n/a".
std::string Digits(double x, int significant = 3);
// The decimals that this takes.
int DecimalsFor(double x, int significant);
// "0.103%"
std::string Percent(double fraction);
// "1.24 ns", "80 µs"
std::string TimeText(double ns);
// "512 KiB", "1.91 MiB".
std::string BytesText(double bytes);

// Whether the texts are equal but for the case of ASCII letters.
bool SameLetters(std::string_view a, std::string_view b);

// Control characters become '?', so that a user's text cannot break a line or steer a terminal.
std::string Printable(std::string_view text);

// A text as one word of a shell command.
std::string ShellWord(std::string_view text);

}  // namespace lb
