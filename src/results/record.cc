#include "results/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lb {

Record& Record::SetValue(std::string_view name, Value value) {
  for (auto& [field, held] : fields) {
    if (field != name) continue;
    held = std::move(value);
    return *this;
  }
  fields.emplace_back(name, std::move(value));
  return *this;
}

Record& Record::Set(std::string_view name, const Estimate& estimate) {
  const std::string column(name);
  return Set(column, estimate.value).Set(column + "_low", estimate.low).Set(column + "_high", estimate.high);
}

const Value& Record::Get(std::string_view name) const {
  static const Value kNone;
  for (const auto& [field, held] : fields) {
    if (field == name) return held;
  }
  return kNone;
}

std::optional<double> Record::Number(std::string_view name) const {
  const Value& value = Get(name);
  if (const auto* whole = std::get_if<uint64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

std::string Record::Text(std::string_view name) const {
  const Value& value = Get(name);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* whole = std::get_if<uint64_t>(&value)) return fmt::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return fmt::to_string(*real);
  if (const auto* list = std::get_if<std::vector<double>>(&value))
    return fmt::to_string(fmt::join(*list, " "));
  return "";
}

}  // namespace lb
