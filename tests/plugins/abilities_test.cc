// Version 2 of the plug-in interface, and plug-ins that misbehave.
#include <cmath>

#include "keys/generated.h"
#include "results/lines.h"
#include "results/results.h"
#include "results/timing.h"
#include "tests/plugins/plugin_checks.h"

namespace lb {
namespace {

Outcome WithAblePlugin(const std::string& arguments) {
  return Linebench(arguments + " --plugin '" + PluginPath("test_able") + "'");
}

bool Says(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("a plug-in has parameters, a model and a list of its reads, and frees its working memory") {
  LoadPlugin(PluginPath("test_able"));
  const auto held = PresentKeys(1, 100);
  const auto filter = BuildFilter("counters:rate=0.5", {held}, 4096);
  CHECK(filter->Bytes() == 4096);
  CHECK(filter->PredictedRate() == 0.5);
  CHECK(BuildFilter("counters", {held}, 4096)->PredictedRate() == 0.25);
  CHECK(filter->Chosen().at("rate") == "0.125");
  CHECK(filter->ModelLines() == 1);
  CHECK(TracedLines(*filter, {held}) == 1);
  CHECK(StrayLoads(*filter, filter->Kernels(BestIsa()).front(), {held}) == 0);
  CHECK_THROWS_WITH_AS(BuildFilter("counters:fault=hoard", {held}, 4096),
                       "counters: uses 8192 bytes of a budget of 4096", OverBudget);
  CHECK_THROWS_WITH_AS(ParseFilter("counters:rate=2"), "counters: rate='2' is out of range; use 0..1",
                       BadInput);
  CHECK(!BuildFilter("counters:fault=rate", {held}, 4096)->PredictedRate());
  CHECK(!BuildFilter("counters:fault=lines", {held}, 4096)->ModelLines());
}

TEST_CASE("a plug-in takes inserts and deletes, and answers ranges") {
  const Design& design = *LoadPlugin(PluginPath("test_able")).at(0);
  CHECK((design.takes_inserts && design.takes_deletes && design.answers_ranges && design.builds_in_parallel));
  Allocator allocator;
  CHECK_THROWS_WITH(ParseFilter("counters").Build({{}, 4096, allocator, BestIsa(), 1025}),
                    "counters: too many keys");
  const auto filter = ParseFilter("counters").Build({{}, 4096, allocator, BestIsa(), 1024, 3});
  CHECK(filter->K() == 3);  // it reports its threads so
  CHECK(filter->Slots() == 1024);
  const std::vector<uint64_t> keys = {uint64_t{1} << 60, uint64_t{3} << 60};
  filter->Insert({keys});
  CHECK(AgreedYeses(*filter, {keys}) == 2);
  filter->Delete(Keys{keys}.Slice(0, 1));
  CHECK_THROWS_WITH_AS(filter->Delete({keys}), "counters: not held", Failure);

  const std::vector<uint64_t> ends = {0, uint64_t{2} << 60, uint64_t{2} << 60, UINT64_MAX};
  std::vector<uint8_t> answers(2, 9);
  filter->RangeLookups(BestIsa()).at(0).batch(filter->View(), {{ends, KeyForm::kRanges}, answers.data()});
  CHECK(answers == std::vector<uint8_t>{0, 1});
  CHECK_THROWS_WITH_AS(BuildFilter("counters:fault=no-remove", {}, 64),
                       "counters: `create` did not set `remove`", BadInput);
}

TEST_CASE("lines takes a plug-in's list of reads for a trace, and finds a false one out") {
  const auto row = [](const std::string& fault) {
    const TempDir dir;
    const Outcome outcome = WithAblePlugin(
        "lines --size 256KiB --bits-per-key 64 --format json --filter counters:fault=" + fault);
    return All<LinesRow>(ReadResults(dir.Write("results.json", outcome.out)).records).at(0);
  };
  const LinesRow honest = row("none");
  CHECK(honest.lines_model == 1);
  CHECK(honest.lines_traced.value == 1);
  CHECK(row("reads").Wrong());
}

TEST_CASE("a plug-in's parameters are checked as it loads") {
  CheckRefused("list --plugin '" + PluginPath("test_bad_default") + "'", "width='9' is out of range");
  CheckRefused("list --plugin '" + PluginPath("test_two_ks") + "'", "'k' needs a name of its own");
}

TEST_CASE("a plug-in that crashes or exits is named, the finished rows are kept, and the status is 1") {
  const std::pair<std::string, std::string> faults[] = {
      {"exit", "test_able.so: counters called exit in `add`"},
      {"abort", "test_able.so: counters crashed (Aborted) in `add`"},
      {"overflow", "test_able.so: counters crashed (Segmentation fault) in `add`"},
      {"batch-crash", "test_able.so: counters crashed (Segmentation fault) in a batch lookup"},
      {"single-crash", "test_able.so crashed (Segmentation fault)"},
      {"single-exit", "test_able.so called exit"}};
  for (const auto& [fault, blame] : faults) {
    const TempDir dir;
    // At the first size the plug-in refuses the keys, so that its rival's row is finished before it fails.
    const Outcome outcome = WithAblePlugin(
        "run --keys 500 --bits-per-key 8,64 --op build --repetitions 1 --trials 2 --format csv --filter "
        "sectored "
        "--filter counters:fault=" +
        fault + " --out '" + dir.Path() + "'");
    INFO(outcome.err);
    CHECK(outcome.status == 1);
    CHECK(Says(outcome.err, blame));
    CHECK(Says(outcome.out, "sectored"));
    CHECK(Says(dir.Read("results.csv"), "sectored"));
  }
  const Outcome outcome = Linebench("list --plugin '" + PluginPath("test_exits_at_start") + "'");
  CHECK(outcome.status == 1);
  CHECK(Says(outcome.err, "test_exits_at_start.so called exit in its start-up code"));
}

TEST_CASE("a plug-in that is over budget loses only its row, and an impossible rate is left out") {
  const Outcome outcome = WithAblePlugin(
      "run --keys 500 --bits-per-key 64 --op build --repetitions 1 --trials 2 --format json --filter "
      "counters:fault=hoard --filter counters:fault=rate");
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(Says(outcome.err, "of a budget of"));
  CHECK(Says(outcome.err, "`predicted_rate` of 5 is not a share"));
  const Results results = ReadResults(TempDir().Write("results.json", outcome.out));
  CHECK(results.complete);
  const std::vector<TimingRow> rows = All<TimingRow>(results.records);
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].filter == "counters:fault=rate");
  CHECK(std::isnan(rows[0].fpr_model));
}

}  // namespace lb
