#include "results/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "base/error.h"
#include "results/advice.h"
#include "results/comparison.h"
#include "results/lines.h"
#include "results/machine.h"
#include "results/study.h"

namespace lb {
namespace {

template <class... Row>
void VisitTypes(const std::function<void(std::string_view type, std::span<const Field>)>& visit) {
  (visit(Row::kType, Row().Fields()), ...);
}

constexpr auto kEveryType =
    VisitTypes<Machine, Input, TimingRow, ReaderRow, Question, AdviceRow, AdviceVariant, CostPoint,
               StoreLevel, TargetRow, LinesRow, CalibrationRow, ClaimRow, ComparisonRow, TableRow,
               StoredChart, StoredPoint, Finding, Warning>;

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
  bool known = false;
  kEveryType([&](std::string_view each, std::span<const Field> /*fields*/) { known |= each == type; });
  return known;
}

void CheckRecord(const Record& record) {
  kEveryType([&](std::string_view type, std::span<const Field> fields) {
    if (type == record.type) DecodeFields(record, fields);
  });
  for (const TimingRow& row : All<TimingRow>({&record, 1})) CheckTiming(row);
  StudyTargets({&record, 1});
}

std::vector<Record> DescribeColumns() {
  std::vector<Record> rows;
  kEveryType([&](std::string_view type, std::span<const Field> fields) {
    for (const Field& field : fields) {
      const std::string columns = fmt::to_string(fmt::join(field.Columns(), " "));
      rows.push_back(TableRow{"list", fmt::format("Columns of `{}`", type)}
                         .Add("column", columns.empty() ? "..." : columns)
                         .Add("meaning", field.meaning));
    }
  });
  return rows;
}

}  // namespace lb
