#include "study/range/records.h"

#include <fmt/core.h>

namespace lb {

RangePlate::RangePlate(std::vector<Record>& records, std::string_view name, std::string_view kind,
                       std::string_view title, std::string_view x_label, std::string_view y_label)
    : records_(records), name_(name) {
  Record& plate = records_.emplace_back(Record{"plate"});
  plate.Set("plate", name).Set("topic", "range").Set("title", title).Set("kind", kind);
  plate.Set("x_label", x_label).Set("y_label", y_label).Set("x_log", 0).Set("y_log", 0);
}

Record& RangePlate::Point(std::string_view series, double x, double y) {
  return records_.emplace_back(Record{"curve"})
      .Set("plate", name_)
      .Set("series", series)
      .Set("x", x)
      .Set("y", y);
}

Record& RangePlate::Bar(std::string_view series, std::string_view label, double y) {
  return Point(series, NAN, y).Set("label", label);
}

std::string BitsText(const Split& split) {
  std::string text;
  for (const LevelOutcome& level : split.levels) {
    text +=
        fmt::format("{}{:g}", text.empty() ? "" : " / ", std::round(level.setting.bits_per_key * 100) / 100);
  }
  return text;
}

std::string PairText(const LevelOutcome& level, int key_bits) {
  if (level.Bits() == 0) return "none";
  const PrefixPair pair = level.setting.pair;
  return fmt::format("({}, {})", key_bits - pair.coarse_shift, key_bits - pair.fine_shift);
}

}  // namespace lb
