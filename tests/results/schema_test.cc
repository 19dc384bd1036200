#include "results/schema.h"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "report/report.h"
#include "report/text.h"
#include "results/advice.h"
#include "results/lines.h"
#include "results/machine.h"
#include "results/results.h"
#include "results/study.h"
#include "results/version1.h"
#include "tests/support/command.h"

namespace lb {
namespace {

std::string FirstFixture() { return SourceDir() + "/tests/fixtures/v1/results.json"; }

template <class Row>
void CheckNothingIsLost(const Records& stored) {
  const Records originals = OfType(stored, Row::kType);
  REQUIRE_FALSE(originals.empty());
  for (const Record& original : originals) {
    Record again = Decode<Row>(original);
    // Later columns may stand among them, but the first version's keep their values and their order.
    std::erase_if(again.fields, [&](const auto& cell) {
      return std::ranges::count(original.fields, cell.first, [](const auto& old) { return old.first; }) == 0;
    });
    CHECK(again.fields == original.fields);
  }
}

TEST_CASE("the typed records hold every column of version 1, in its order") {
  const Results results = ReadResults(FirstFixture());
  CheckNothingIsLost<TimingRow>(results.records);
  CheckNothingIsLost<LinesRow>(results.records);
  CheckNothingIsLost<Warning>(results.records);
  CheckNothingIsLost<Machine>({results.machine});
}

TEST_CASE("the studies and advice of version 1 open whole") {
  for (const char* name : {"growth", "advice"}) {
    const std::string path = SourceDir() + "/tests/fixtures/results-1/" + name + ".json";
    const auto stored = nlohmann::json::parse(ReadFile(path, SIZE_MAX))["linebench"]["records"];
    const Results results = ReadResults(path);
    REQUIRE(results.records.size() == stored.size());
    for (size_t i = 0; i < stored.size(); ++i) {
      if (stored[i].value("role", "") != "target") continue;
      const auto target = Decode<TargetRow>(results.records[i]);
      CHECK(target.target == stored[i]["target"].get<std::string>());
      CHECK(target.ratio.high == stored[i]["high"].get<double>());
      CHECK(TargetWord(target.verdict) == stored[i]["verdict"].get<std::string>());
    }
    const TempDir dir;
    REQUIRE(Linebench("report --out " + dir.Path() + " " + path).status == 0);
    const std::string page = dir.Read("report.html");
    for (const StoredRow& row : All<StoredRow>(results.records))
      CHECK(page.find(EscapeXml(row.table)) != std::string::npos);
    for (const StoredChart& chart : All<StoredChart>(results.records))
      CHECK(page.find(EscapeXml(chart.title)) != std::string::npos);
  }
}

TEST_CASE("the fixtures of version 2 open whole") {
  for (const char* name : {"threshold", "advice"}) {
    const std::string path = SourceDir() + "/tests/fixtures/results-2/" + name + ".json";
    const auto records = [](const std::string& text) {
      return nlohmann::json::parse(text)["linebench"]["records"];
    };
    const Results results = ReadResults(path);
    CHECK(records(ToJson(results)) == records(ReadFile(path, SIZE_MAX)));
    for (const Record& record : results.records) CHECK(IsKnownType(record.type));
    CHECK(ToTerminal(results).find(name[0] == 't' ? "Take threshold-" : "Pick ") != std::string::npos);
  }
}

TEST_CASE("a value that no run can give is refused, by record and field") {
  using Json = nlohmann::ordered_json;
  const Json fixture = Json::parse(ReadFile(FirstFixture(), SIZE_MAX));
  const TempDir dir;
  const auto report_on = [&](const char* field, const Json& value) {
    Json changed = fixture;
    changed["linebench"]["records"][1][field] = value;
    return "report --out " + dir.Path("out") + " " + dir.Write("results.json", changed.dump());
  };
  const std::pair<const char*, Json> faults[] = {
      {"fpr_low", 0.5},          {"fpr", 1.5},    {"fpr", 0.9},    {"ns_per_op", "fast"},
      {"ns_per_op", nullptr},    {"ns_low", -1},  {"keys", 0},     {"keys", 1.5},
      {"keys", nullptr},         {"filter", 7},   {"samples", 3},  {"samples", {1, -1}},
      {"samples", {"a"}},        {"unstable", 2}, {"hit_rate", 2}, {"cycles", "many"},
      {"noise", Json::object()}, {"mops", 1e300}};
  for (const auto& [field, value] : faults) {
    CheckRefused(report_on(field, value), std::string("record 2 (timing): `") + field + "`");
  }
  CHECK(Linebench(report_on("a_later_column", 3)).status == 0);
  CHECK(Linebench(report_on("type", "a later type")).status == 0);
  CHECK(Linebench(report_on("batch", 4096.0)).status == 0);
}

TEST_CASE("a statement holds or fails only by its whole interval") {
  CHECK(Judge({1.5, 1.4, 1.6}, AtLeast(1.3)) == Verdict::kHolds);
  CHECK(Judge({1.5, 1.4, 1.6}, AtLeast(1.45)) == Verdict::kUnclear);
  CHECK(Judge({1.5, 1.4, 1.6}, AtLeast(1.55)) == Verdict::kUnclear);
  CHECK(Judge({1.5, 1.4, 1.6}, AtLeast(1.7)) == Verdict::kFails);
  CHECK(Judge({1.5}, AtLeast(1)) == Verdict::kUnclear);
  CHECK(Judge(Exact(2), AtMost(2)) == Verdict::kHolds);
  CHECK(Judge({0, -0.2, 0.2}, Within(0.1, 0)) == Verdict::kUnclear);
  CHECK_FALSE(AboveOne(Exact(1)));
  CHECK(BelowOne({0.9, 0.85, 0.95}));
  CHECK(JudgeTarget("a", "b", {}, AtMost(1)).verdict == Verdict::kNotMeasured);
}

TEST_CASE("list names every column") {
  const std::string text = Linebench("list --columns").out;
  for (const std::string& column : Columns(Records{ReaderRow(), LinesRow(), ClaimRow(), AdviceRow()})) {
    CHECK_MESSAGE(text.find(column) != std::string::npos, column);
  }
}

}  // namespace
}  // namespace lb
