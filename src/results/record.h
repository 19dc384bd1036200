// A record as it is stored: a type and named values, in column order. Code works with the structs that
// fields.h declares, which convert to this and are decoded from it.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/statistics.h"

namespace lb {

// The first alternative is "not measured": empty in CSV, null in JSON, never zero.
using Value = std::variant<std::monostate, uint64_t, double, std::string, std::vector<double>>;

struct Record {
  std::string type;
  std::vector<std::pair<std::string, Value>> fields;

  // Replaces the field, or appends it.
  Record& SetValue(std::string_view name, Value value);

  Record& Set(std::string_view name, std::nullopt_t /*none*/) { return SetValue(name, {}); }
  Record& Set(std::string_view name, std::string_view text) { return SetValue(name, std::string(text)); }
  Record& Set(std::string_view name, std::vector<double> list) { return SetValue(name, std::move(list)); }
  Record& Set(std::string_view name, double x) {
    return SetValue(name, std::isfinite(x) ? Value(x) : Value());
  }
  // NAME, NAME_low and NAME_high.
  Record& Set(std::string_view name, const Estimate& estimate);
  template <std::integral T>
  Record& Set(std::string_view name, T x) {
    return SetValue(name,
                    std::cmp_less(+x, 0) ? Value(static_cast<double>(x)) : Value(static_cast<uint64_t>(x)));
  }
  template <class T>
  Record& Set(std::string_view name, const std::optional<T>& x) {
    return x ? Set(name, *x) : SetValue(name, {});
  }

  // A field that is missing reads as not measured.
  const Value& Get(std::string_view name) const;
  std::optional<double> Number(std::string_view name) const;
  // NAME, NAME_low and NAME_high.
  Estimate Interval(const std::string& name) const {
    return {Number(name).value_or(NAN), Number(name + "_low").value_or(NAN),
            Number(name + "_high").value_or(NAN)};
  }
  // As CSV spells it: numbers in full, lists split by spaces, and nothing for "not measured".
  std::string Text(std::string_view name) const;
};

using Records = std::vector<Record>;

}  // namespace lb
