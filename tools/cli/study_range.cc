#include <fmt/format.h>

#include "base/progress.h"
#include "bench/studies/range/own_store.h"
#include "bench/studies/range/study.h"
#include "measure/system_memory.h"
#include "tools/cli/flags.h"
#include "tools/cli/key_files.h"
#include "tools/cli/output.h"

namespace lb {
namespace {

constexpr size_t kLeastRangeStudyKeys = size_t{1} << 14;
constexpr double kRangeStudyBytesPerKey = 1000;

void OwnStoreAction(const Arguments& arguments, const RangeTimer& timer) {
  arguments.Refuse({"--part", "--keys"}, "is for the published experiment, and cannot go with --key-file");
  const OwnStore own{
      .keys = ReadKeyIntegers(arguments),
      .queries = ReadQueryRanges(arguments),
      .shape = {arguments.Count("--buffer", 1, kMostOwnKeys), arguments.Count("--growth", 2, 100)},
      .layout = std::ranges::find(kRangeLayouts, arguments.Text("--layout"), LayoutName)[0],
      .bits_per_key = arguments.Number("--bits-per-key", 0, 16),
      .seed = timer.schedule.seed};
  RequireMemory(kOwnBytesPerKey * own.keys.size(), fmt::format("a store of {} keys", own.keys.size()));
  StoreFit fit = FitOwnStore(own);
  Output output(arguments);
  if (own.keys.size() > 4 * kPublishedKeys) Note("fitting the filters takes up to a second a million keys");
  PinToCpu(arguments);
  output.Add(OwnStoreRecords(own, fit, timer));
  output.Finish();
}

void PublishedRangeAction(const Arguments& arguments, const RangeTimer& timer) {
  arguments.Refuse({"--query-file", "--buffer", "--growth", "--bits-per-key", "--layout"},
                   "needs --key-file: the published experiment fixes its own store and queries");
  const auto wanted = [&](const char* part) {
    return std::ranges::count(arguments.All("--part"), part) != 0;
  };
  const RangeStudy study = {arguments.Count("--keys", kLeastRangeStudyKeys, kPublishedKeys),
                            wanted("claims"),
                            wanted("layouts"),
                            wanted("timing"),
                            wanted("scaling"),
                            timer,
                            [&] { PinToCpu(arguments); }};
  if (!std::has_single_bit(study.keys)) throw BadInput("--keys must be a power of two, such as 64Ki");
  RequireMemory(kRangeStudyBytesPerKey * study.keys, "the range study");
  Output output(arguments, study.claims ? "claim" : "");
  RunRangeStudy(study, [&](Records records) { output.Add(std::move(records)); });
  output.Finish();
}

int RangeStudyAction(const Arguments& arguments) {
  CheckCpu(arguments);
  const Counters counters;
  const RangeTimer timer = {ReadIsas(arguments), counters, ReadSchedule(arguments)};
  (arguments.Given("--key-file") ? OwnStoreAction : PublishedRangeAction)(arguments, timer);
  return 0;
}

}  // namespace

Command RangeStudyCommand() {
  return {"study range",
          "Range filters on a levelled store: the published claims, or settings for your own keys",
          Flags({"--isa=all", "--seed", "--cpu", "--repetitions", "--format", "--out"},
                {{"--part",
                  "LIST",
                  "what to run",
                  "claims,layouts,timing,scaling",
                  {"claims", "layouts", "timing", "scaling"}},
                 {"--keys", "N", "in the store: a power of two from 16Ki, for a quick look, to the published",
                  "1Mi"},
                 {"--key-file", "FILE",
                  "your own keys: integers, decimal or 0x hex, one per line, as they arrive"},
                 {"--query-file", "FILE", "your own ranges: low and high on each line, both included"},
                 {"--buffer", "N", "with --key-file: the keys that the buffer takes", "4096"},
                 {"--growth", "N", "with --key-file: the factor by which levels grow", "4"},
                 {"--bits-per-key", "X", "with --key-file: the budget, on average over the levels", "2"},
                 {"--layout",
                  "NAME",
                  "with --key-file: a layout of range-prefix, or grafite",
                  "classic",
                  {kRangeLayoutNames.begin(), kRangeLayoutNames.end()}}}),
          RangeStudyAction,
          {"linebench study range --out results/range", "linebench study range --part layouts --keys 64Ki",
           "linebench study range --key-file ids.txt --query-file scans.csv --buffer 64Ki --growth 10"}};
}

}  // namespace lb
