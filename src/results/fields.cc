#include "results/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

struct FieldWriter {
  const Field& field;
  const std::vector<std::string> columns = field.Columns();
  Record stored;

  void operator()(const std::string* text) {
    stored.SetValue(columns[0], text->empty() && !field.domain.keeps_empty ? Value() : Value(*text));
  }
  void operator()(const uint64_t* count) {
    stored.SetValue(columns[0], *count == 0 && field.domain.least > 0 ? Value() : Value(*count));
  }
  void operator()(EnumMember choice) {
    const std::string word = WordIn(field.domain, *choice.number);
    (*this)(&word);
  }
  void operator()(const bool* flag) { stored.Set(columns[0], *flag); }
  void operator()(const std::optional<uint64_t>* count) { stored.Set(columns[0], *count); }
  void operator()(const double* number) { stored.Set(columns[0], *number); }
  void operator()(const Estimate* estimate) {
    stored.Set(columns[0], estimate->value).Set(columns[1], estimate->low).Set(columns[2], estimate->high);
  }
  void operator()(const std::vector<double>* list) {
    stored.SetValue(columns[0], list->empty() ? Value() : Value(*list));
  }
  void operator()(const Counts* counts) {
    stored.Set("counters", counts->status);
    for (const auto& [column, count] : counts->values.fields) stored.Set(column, count);
  }
  void operator()(const Record* others) { stored = *others; }
};

struct FieldReader {
  const Record& record;
  std::span<const Field> all;
  const Field& field;
  const std::vector<std::string> columns = field.Columns();

  [[noreturn]] void Refuse(const std::string& column, std::string_view why) const {
    throw BadInput(fmt::format("`{}` is {}, {}", column, Printable(record.Text(column).substr(0, 40)), why));
  }

  // Null if it is not measured.
  template <class T>
  const T* Held(const char* otherwise) const {
    const Value& value = record.Get(columns[0]);
    if (!std::holds_alternative<T>(value) && value != Value()) Refuse(columns[0], otherwise);
    return std::get_if<T>(&value);
  }

  double Checked(const std::string& column, double x) const {
    const bool possible = !(x < field.domain.least || x > field.domain.most);
    if (!possible) Refuse(column, "which no run can give");
    return x;
  }

  double Number(const std::string& column) const {
    if (!record.Number(column) && record.Get(column) != Value()) Refuse(column, "not a number");
    return Checked(column, record.Number(column).value_or(NAN));
  }

  // Other programs may rewrite 16 as 16.0.
  std::optional<uint64_t> Whole() const {
    const double x = Number(columns[0]);
    if (std::isnan(x)) return std::nullopt;
    if (const auto* exact = std::get_if<uint64_t>(&record.Get(columns[0]))) return *exact;
    if (x < 0 || x >= 0x1p64 || x != std::floor(x)) Refuse(columns[0], "not a whole number");
    return static_cast<uint64_t>(x);
  }

  void operator()(std::string* text) const {
    const auto* held = Held<std::string>("not a text");
    if (held == nullptr) return;
    *text = *held;
    const char* choices = field.domain.choices;
    if (choices != nullptr && (text->find('|') != std::string::npos ||
                               fmt::format("|{}|", choices).find('|' + *text + '|') == std::string::npos))
      Refuse(columns[0], fmt::format("not one of {}", choices));
  }
  void operator()(EnumMember choice) const {
    std::string word;
    (*this)(&word);
    for (*choice.number = 0; WordIn(field.domain, *choice.number) != word;) ++*choice.number;
  }
  void operator()(bool* flag) const {
    const uint64_t value = Whole().value_or(*flag);
    if (value > 1) Refuse(columns[0], "not 0 or 1");
    *flag = value == 1;
  }
  void operator()(uint64_t* count) const { *count = Whole().value_or(*count); }
  void operator()(std::optional<uint64_t>* count) const { *count = Whole(); }
  void operator()(double* number) const { *number = Number(columns[0]); }
  void operator()(Estimate* estimate) const {
    const auto [value, low, high] = *estimate = {Number(columns[0]), Number(columns[1]), Number(columns[2])};
    const double rounding = 1e-9 * std::abs(value);
    if (low > high) Refuse(columns[1], fmt::format("above `{}`", columns[2]));
    if (value < low - rounding || value > high + rounding) {
      Refuse(columns[0], fmt::format("outside `{}` to `{}`", columns[1], columns[2]));
    }
  }
  void operator()(std::vector<double>* list) const {
    if (const auto* held = Held<std::vector<double>>("not a list of numbers")) *list = *held;
    for (const double x : *list) Checked(columns[0], x);
  }
  void operator()(Counts* counts) const {
    (*this)(&counts->status);
    for (const auto& [column, value] : record.fields) {
      if (IsCounterColumn(column)) counts->values.Set(column, Number(column));
    }
  }
  void operator()(Record* others) const {
    others->fields = record.fields;
    for (const Field& named : all) {
      for (const std::string& column : named.Columns()) {
        std::erase_if(others->fields, [&](const auto& cell) { return cell.first == column; });
      }
    }
  }
};

}  // namespace

std::string WordIn(const Domain& words, size_t number) {
  std::istringstream all(words.choices);
  std::string word;
  while (number-- > 0) std::getline(all, word, '|');
  return word;
}

std::vector<std::string> Field::Columns() const {
  if (std::holds_alternative<Record*>(member)) return {};
  const std::string column = domain.column != nullptr ? domain.column : name;
  if (!std::holds_alternative<Estimate*>(member)) return {column};
  const std::string ends = domain.ends != nullptr ? domain.ends : column + '_';
  return {column, ends + "low", ends + "high"};
}

Record EncodeFields(std::string_view type, std::string_view leading, std::span<const Field> fields) {
  Record record{std::string(type)};
  for (const Field& field : fields) {
    FieldWriter writer{field};
    std::visit(writer, field.member);
    for (auto& cell : writer.stored.fields) {
      if (!field.domain.omitted || cell.second != Value()) record.fields.push_back(std::move(cell));
    }
  }
  const std::string order = fmt::format(" {} ", leading);
  std::ranges::stable_sort(record.fields, {},
                           [&](const auto& cell) { return order.find(' ' + cell.first + ' '); });
  return record;
}

void DecodeFields(const Record& record, std::span<const Field> fields) {
  for (const Field& field : fields) {
    const FieldReader reader{record, fields, field};
    if (field.domain.required && record.Text(reader.columns[0]).empty()) {
      throw BadInput(fmt::format("`{}` is missing", reader.columns[0]));
    }
    std::visit(reader, field.member);
  }
}

}  // namespace lb
