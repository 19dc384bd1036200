#include "results/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "results/advice.h"
#include "results/comparison.h"
#include "results/lines.h"
#include "results/machine.h"
#include "results/study.h"
#include "results/tables.h"
#include "results/version1.h"

namespace lb {
namespace {

using Fields = std::vector<Field>;

struct RecordType {
  std::string_view name;
  void (*with_fields)(const std::function<void(const Fields&)>& use);  // those of a new row
};

template <class... Row>
constexpr std::array<RecordType, sizeof...(Row)> kTypes = {
    RecordType{Row::kType, [](const std::function<void(const Fields&)>& use) { use(Row().Fields()); }}...};

constexpr auto kEveryType =
    kTypes<Machine, Input, TimingRow, ReaderRow, Question, AdviceRow, AdviceVariant, CostPoint, StoreLevel,
           TargetRow, LinesRow, CalibrationRow, ClaimRow, ComparisonRow, Finding, Warning, Listing, Check,
           Evidence, BreakEvenRow, StudyTiming, StudyLines, LayoutRow, TableSummary, GrowthRow, GrownRow,
           SplitRow, RangeLevelRow, StoredRow, StoredChart, StoredPoint>;

void WithFieldsOf(std::string_view type, const std::function<void(const Fields&)>& use) {
  const auto* known = std::ranges::find(kEveryType, type, &RecordType::name);
  if (known != kEveryType.end()) known->with_fields(use);
}

// Advice shares these columns, but on growth it lacks some, and for "no filter" its time is 0.
void CheckTiming(const TimingRow& row) {
  const char* missing = row.isa.empty() ? "isa" : row.op.empty() ? "op" : row.keys == 0 ? "keys" : nullptr;
  if (missing != nullptr) throw BadInput(fmt::format("`{}` is missing", missing));
  if (row.ns.value < kPositive.least || row.ns.low < kPositive.least) {
    throw BadInput("`ns_per_op` or `ns_low` is 0, which no run can give");
  }
}

}  // namespace

bool IsKnownType(std::string_view type) {
  return std::ranges::count(kEveryType, type, &RecordType::name) != 0;
}

void CheckRecord(const Record& record) {
  WithFieldsOf(record.type, [&](const Fields& fields) { DecodeFields(record, fields); });
  for (const TimingRow& row : All<TimingRow>({&record, 1})) CheckTiming(row);
}

Units UnitsOf(std::string_view type) {
  Units units;
  WithFieldsOf(type, [&](const Fields& fields) {
    for (const Field& field : fields) {
      for (const std::string& column : field.Columns()) units[column] = field.domain.unit;
    }
  });
  return units;
}

std::vector<Record> DescribeColumns() {
  std::vector<Record> rows;
  for (const RecordType& type : kEveryType) {
    type.with_fields([&](const Fields& fields) {
      for (const Field& field : fields) {
        const std::string columns = fmt::to_string(fmt::join(field.Columns(), " "));
        rows.push_back(Listing{.table = fmt::format("Columns of `{}`", type.name),
                               .column = columns.empty() ? "..." : columns,
                               .unit = std::string(field.domain.unit),
                               .meaning = field.meaning});
      }
    });
  }
  return rows;
}

}  // namespace lb
