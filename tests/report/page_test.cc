// The three forms of a page, and `report` as a user calls it.
#include <doctest/doctest.h>

#include <filesystem>

#include "report/terminal.h"
#include "report/text.h"
#include "results/study.h"
#include "results/version1.h"
#include "tests/report/made_up_results.h"
#include "tests/support/command.h"

namespace lb {
namespace {

TEST_CASE("users' text stays text, wherever it stands") {
  const std::string text = "<img>[x](y)|```\n# *\033";
  TimingRow row = MadeUpRow(text, 1);
  row.isa = row.workload = row.level = text;
  const Results results =
      MadeUp({row, StoredChart{.name = "../" + text, .topic = text, .title = text, .note = text},
              StoredPoint{"../" + text, text, 1, {1}, text}, Warning{text}, Finding{text, text},
              StoredRow{text, text, Record{}.Set(text, text)}, Input{text, text, 1, text}},
             text);
  const Page page = ReportPage(std::vector{results, MadeUp({row})});
  CHECK(!Has(PageHtml(page), "<img"));
  CHECK(!Has(PageText(page, true), "\033"));
  // Markdown shows a <summary> and a fenced command as they are.
  std::string markdown;
  for (const std::string& line : Paragraphs(PageMarkdown(page))) {
    if (!line.starts_with("<details>") && !line.starts_with("# <img>")) markdown += line + '\n';
  }
  for (const char* markup : {"<img>", "[x](y)", ")|", "\n# *", "(charts/.."}) CHECK(!Has(markdown, markup));
  CHECK(Has(PageMarkdown({"t", "", {{.heading = "h", .commands = {"a\n```\nb"}}}}),
            "\n````\na\n```\nb\n````\n"));
  CHECK(EscapeMarkdown("- ns_per_op _a_ 1. b") == "\\- ns_per_op \\_a\\_ 1. b");
  CHECK(EscapeMarkdown("    1. b") == "1\\. b");
}

TEST_CASE("a term is defined once, where it first appears") {
  std::vector<Section> sections = {
      {"", {"A floorboard, uncontrolled."}}, {"One", {"The PMU; floor:lines=2"}}, {"Two", {"PMU"}}};
  DefineTerms(sections);
  CHECK(sections[0].definitions.empty());
  REQUIRE(sections[1].definitions.size() == 2);
  CHECK(sections[1].definitions[1].starts_with("PMU: "));
  CHECK(sections[2].definitions.empty());
}

TEST_CASE("the terminal ends with the answer; detail needs --verbose, and of the suite so does every table") {
  Results results = MadeUp(
      {MadeUpRow("a", 1), MadeUpRow("b", 2), StoredRow{"t", "Fine print", Record{}.Set("x", 1), "detail"}});
  const std::string run = ToTerminal(results);
  REQUIRE(Has(run, "a is fastest"));
  CHECK(run.find("avx2 ns") < run.find("a is fastest"));
  CHECK(!Has(run, "Fine print"));
  results.machine.Set("command", "linebench --seed 2");
  CHECK(ToTerminal(results).starts_with("Which filter is fastest on Made-up CPU?\n"));
  CHECK(Has(ToTerminal(results), "a is fastest"));
  CHECK(!Has(ToTerminal(results), "avx2 ns"));
  CHECK((Has(ToTerminal(results, true), "avx2 ns") && Has(ToTerminal(results, true), "Fine print")));
}

TEST_CASE("the heat table colours only a difference that its whole interval shows") {
  const Results results = MadeUp({OnAvx512(MadeUpRow("a", 2), MadeUpRow("a", 3)),
                                  OnAvx512(MadeUpRow("b", 5, 0.001, 0.04), MadeUpRow("b", 5.05))});
  const std::string html = PageHtml(ReportPage({&results, 1}));
  CHECK(Has(html, ")\">1.5×</td>"));
  CHECK(Has(html, ">1.01× ["));
  CHECK(!Has(html, ")\">1.01× ["));
}

TEST_CASE("report draws a version 1 result, answer first, with a file for every chart") {
  const TempDir dir;
  REQUIRE(Linebench("report " + SourceDir() + "/tests/fixtures/v1/results.json --out " + dir.Path("new"))
              .status == 0);
  const std::string markdown = dir.Read("new/report.md");
  for (const std::string name : {"time-avx2", "rate-time", "lines-avx2"}) {
    CHECK(Has(markdown, "](charts/" + name + ".svg)"));
    CHECK(Has(dir.Read("new/report.html"), dir.Read("new/charts/" + name + ".svg")));
  }
  CHECK(markdown.starts_with("# Which filter is fastest on Intel"));
  CHECK(markdown.find("split-block, whose false-positive rate is") < markdown.find("a virtual machine"));
  CHECK(markdown.find("a virtual machine") < markdown.find("Contents:"));
  CHECK(markdown.find("Contents:") < markdown.find("!["));
  CHECK(Has(markdown, "--repetitions 7 --out repeat"));
}

TEST_CASE("report names a bad file and its fault, and writes nothing") {
  const TempDir dir;
  const std::string json = ToJson(MadeUp({MadeUpRow("a", 1)}));
  const std::string good = dir.Write("good.json", json);
  const std::pair<std::string, std::string> cases[] = {
      {json.substr(0, json.size() / 2), "cut short"},
      {R"({"context": {}, "benchmarks": []})", "bad.json' is not a linebench result"},
      {R"({"linebench": {"schema_version": 3}})", "bad.json' has schema version 3"}};
  for (const auto& [bytes, cause] : cases) {
    CheckRefused("report " + good + " " + dir.Write("bad.json", bytes) + " --out " + dir.Path("out"), cause);
  }
  CHECK(!std::filesystem::exists(dir.Path("out")));
  CheckRefused("report " + good + " --out " + good, "cannot make the directory");
}

}  // namespace
}  // namespace lb
