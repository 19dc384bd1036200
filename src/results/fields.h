// How a type of record is declared. One line for each field gives its member, its columns, the values that a
// run can give it, and its meaning; writing, checked reading and `list --columns` all follow from those
// lines.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "base/counts.h"
#include "base/statistics.h"
#include "results/record.h"

namespace lb {

// The values that a field may hold, their unit, and how they are stored.
struct Domain {
  double least = -1e19;
  double most = 1e19;
  std::string_view unit;
  const char* choices = nullptr;  // split by '|': the words of a text, or of an enum's values from 1 on
  bool required = false;
  bool keeps_empty = false;      // an empty text is stored as one, and not as "not measured"
  bool omitted = false;          // without a value it has no column
  const char* column = nullptr;  // if that is not the member's name
  const char* ends = nullptr;    // what precedes "low" and "high", if that is not the column and '_'

  constexpr Domain Required() const { return With(&Domain::required); }
  constexpr Domain Omitted() const { return With(&Domain::omitted); }
  constexpr Domain In(std::string_view name) const {
    Domain copy = *this;
    copy.unit = name;
    return copy;
  }
  constexpr Domain StoredAs(const char* name, const char* ends_prefix = nullptr) const {
    Domain copy = *this;
    copy.column = name;
    copy.ends = ends_prefix;
    return copy;
  }

 private:
  constexpr Domain With(bool Domain::*flag) const {
    Domain copy = *this;
    copy.*flag = true;
    return copy;
  }
};

inline constexpr Domain kAny = {};
inline constexpr Domain kName = {.required = true};
inline constexpr Domain kText = {.keeps_empty = true};
inline constexpr Domain kAmount = {.least = 0};
inline constexpr Domain kPositive = {.least = 1e-19};
inline constexpr Domain kShare = {.least = 0, .most = 1, .unit = "fraction"};
inline constexpr Domain kCount = {.least = 1, .most = 0x1p64};  // its 0 is stored as "not measured"
inline constexpr Domain kWhole = {.least = 0, .most = 0x1p64};
inline constexpr Domain kFraction = kAny.In(kShare.unit);  // which may lie outside 0 to 1
inline constexpr Domain kInBytes = kCount.In("bytes");
inline constexpr Domain kInNs = kPositive.In("ns");
inline constexpr Domain kAsRatio = kPositive.In("ratio");
inline constexpr Domain kInBits = kAmount.In("bits");
inline constexpr Domain kInLines = kAny.In("lines");
constexpr Domain OneOf(const char* choices) { return {.choices = choices}; }

// An enum's member. Its 0 is "not measured".
struct EnumMember {
  template <class Enum>
  requires std::is_enum_v<Enum> &&(sizeof(Enum) == 1) EnumMember(Enum* member)
      : number(reinterpret_cast<uint8_t*>(member)) {}
  uint8_t* number;
};

// The word that is stored for an enum's value; empty for 0.
std::string WordIn(const Domain& words, size_t number);

// NaN, an empty text, list or optional are "not measured". An Estimate is three columns. A Record takes all
// the columns that no other field names.
struct Field {
  const char* name;
  std::variant<std::string*, bool*, uint64_t*, std::optional<uint64_t>*, double*, Estimate*,
               std::vector<double>*, Counts*, Record*, EnumMember>
      member;
  Domain domain;
  const char* meaning;

  std::vector<std::string> Columns() const;
};

// `leading` columns, split by spaces, go first; the rest keep the fields' order.
Record EncodeFields(std::string_view type, std::string_view leading, std::span<const Field> fields);
// A missing column leaves its member as it was. Throws BadInput, naming the column, for a value of the wrong
// type or outside the domain, and for an interval that does not hold its value.
void DecodeFields(const Record& record, std::span<const Field> fields);

template <class T>
T InitialValue(T value = {}) {
  return value;
}
template <>
inline double InitialValue(double /*value*/) {  // NOLINT(misc-unused-parameters)
  return NAN;
}

template <class Row>
Row Decode(const Record& record) {
  Row row;
  DecodeFields(record, row.Fields());
  return row;
}

// The records of one type, in order.
template <class Row>
std::vector<Row> All(std::span<const Record> records) {
  std::vector<Row> rows;
  for (const Record& record : records) {
    if (record.type == Row::kType) rows.push_back(Decode<Row>(record));
  }
  return rows;
}

}  // namespace lb

// NOLINTBEGIN(bugprone-macro-parentheses): types and names cannot take parentheses.
#define LB_MEMBER(Type, name, domain, meaning, ...) Type name = InitialValue<Type>(__VA_ARGS__);
#define LB_FIELD(Type, name, domain, meaning, ...) {#name, &name, domain, meaning},

// The body of struct `Row`. LIST(F) is F(type, member, domain, meaning[, initial value]) for each field.
#define LB_RECORD(Row, type, leading, LIST) LB_EXTENDED_RECORD(Row, type, leading, LB_NO_FIELDS, LIST)
#define LB_NO_FIELDS(F)
// The same for a struct that inherits the fields of BASE_LIST.
#define LB_EXTENDED_RECORD(Row, type, leading, BASE_LIST, LIST)                \
  static constexpr std::string_view kType = type;                              \
  LIST(LB_MEMBER)                                                              \
  std::vector<Field> Fields() { return {BASE_LIST(LB_FIELD) LIST(LB_FIELD)}; } \
  operator Record() const { return EncodeFields(kType, leading, Row(*this).Fields()); }
// NOLINTEND(bugprone-macro-parentheses)
