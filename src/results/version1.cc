#include "results/version1.h"

#include <algorithm>

#include "base/units.h"
#include "results/lines.h"
#include "results/study.h"
#include "results/timing.h"

namespace lb {
namespace {

// A study's target was a row whose bound is a text such as "<= 1.1".
std::optional<Record> AsTarget(const Record& row) {
  const std::string bound = row.Text("bound");
  const std::optional<double> limit = ParseReal(bound.substr(std::min<size_t>(bound.size(), 3)));
  const std::string word = row.Text("verdict");
  if (!limit || row.Text("target").empty() || !(bound.starts_with("<= ") || bound.starts_with(">= ")))
    return {};
  Record target = TargetRow{.measure = bound[0] == '<' ? "most" : "least",
                            .bound = *limit,
                            .topic = row.Text("topic"),
                            .target = row.Text("target")};
  for (const auto& [now, then] :
       {std::pair{"ratio", "measured"}, {"ratio_low", "low"}, {"ratio_high", "high"}, {"noise", "noise"}})
    target.SetValue(now, row.Get(then));
  return word == "n/a" ? target : target.SetValue("verdict", row.Get("verdict"));
}

// Some intervals' ends were named otherwise than their figure.
void NameEnds(Record& row) {
  for (auto& [name, value] : row.fields) {
    if (!name.ends_with("low") && !name.ends_with("high")) continue;
    const std::string stem = name.substr(0, name.rfind('_') + 1);
    if (stem.empty() && row.Number("measured")) name.insert(0, "measured_");
    if (!stem.empty() && row.Number(stem + "ns")) name.insert(stem.size(), "ns_");
  }
}

}  // namespace

void UpgradeVersion1(Records& records) {
  // The tables and sentences of `lines` are drawn from its rows, which hold every figure.
  if (!OfType(records, LinesRow::kType).empty())
    std::erase_if(records, [](const Record& record) { return record.Text("topic") == "lines"; });
  for (Record& record : records) {
    if (record.type == TimingRow::kType && !record.Number("budget_bytes") && record.Number("bytes") > 0)
      record.SetValue("budget_bytes", record.Get("bytes"));
    if (record.type != StoredRow::kType) continue;
    record = AsTarget(record).value_or(record);
    if (record.type == StoredRow::kType) NameEnds(record);
  }
  // The first release marked no answer, and began with it.
  const auto answers = [](const Record& record) {
    return record.type == TimingRow::kType || record.Text("role") == kAnswerRole;
  };
  const auto first = std::ranges::find(records, Finding::kType, &Record::type);
  if (first != records.end() && std::ranges::none_of(records, answers)) first->Set("role", kAnswerRole);
}

}  // namespace lb
