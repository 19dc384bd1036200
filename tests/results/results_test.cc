#include "results/results.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "base/error.h"
#include "report/terminal.h"
#include "tests/support/command.h"

namespace lb {

TEST_CASE("results come back from JSON as they went in") {
  Results results = {.complete = false};
  results.machine.Set("cpu", "Some \"CPU\"").Set("l3_bytes", std::nullopt);
  results.records = {Record{"timing"}
                         .Set("filter", "f")
                         .Set("isa", "avx2")
                         .Set("op", "lookup")
                         .Set("keys", 1)
                         .Set("seed", UINT64_MAX)
                         .Set("ns_per_op", 0.1)
                         .Set("fpr", NAN)
                         .Set("samples", std::vector{0.1, 2.0}),
                     Record{"unheard-of"}.Set("x", -3)};
  const TempDir dir;
  dir.Write("results.json", ToJson(results));
  const Results read = ReadResults(dir.Path());
  CHECK_FALSE(read.complete);
  CHECK(read.machine.fields == results.machine.fields);
  REQUIRE(read.records.size() == 2);
  CHECK(read.records[0].fields == results.records[0].fields);
  CHECK(read.records[1].type == "unheard-of");
  CHECK(read.records[1].Number("x") == -3);
}

TEST_CASE("a file that is no result is refused with the cause") {
  const TempDir dir;
  const std::string whole = ToJson({});
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {whole.substr(0, whole.size() / 2), "cut short"},
      {R"({"context": {}, "benchmarks": []})", "not a linebench result"},
      {"[1]", "not a linebench result"},
      {R"({"linebench": {"schema_version": 3}})", "schema version 3"},
      {R"({"linebench": {"schema_version": 1, "machine": {}, "records": [3]}})", "damaged"},
      {std::string(100000, '['), "nested"}};
  for (const auto& each : cases) {
    CHECK_THROWS_WITH_AS(ReadResults(dir.Write("r.json", each.first)), doctest::Contains(each.second),
                         BadInput);
  }
}

TEST_CASE("CSV quotes text, disarms formulas and leaves the unmeasured empty") {
  const std::vector<Record> records = {Record{}.Set("a", "x:k=1,z=\"2\"").Set("b", -1.5),
                                       Record{}.Set("a", "=1+1").Set("c", 0)};
  CHECK(ToCsv(records) == "a,b,c\n\"x:k=1,z=\"\"2\"\"\",-1.5,\n'=1+1,,0\n");
}

TEST_CASE("a table too wide for the terminal is split or wrapped, and loses no cell") {
  Record record;
  for (char c = 'a'; c <= 'z'; ++c) record.Set(std::string(1, c), std::string(9, c));
  std::string words;
  for (int i = 0; i < 40; ++i) words += "word\033 ";
  const std::string table = TextTable(std::vector{record.Set("note", words)});
  for (size_t start = 0; start < table.size(); start = table.find('\n', start) + 1) {
    CHECK(table.find('\n', start) - start <= kTerminalWidth);
  }
  for (char c = 'a'; c <= 'z'; ++c) CHECK(table.find(std::string(9, c)) != std::string::npos);
  CHECK(std::count(table.begin(), table.end(), '?') == 40);
}

}  // namespace lb
