// `linebench study growth`: what it costs a filter to outgrow its forecast.
#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "bench/studies/growth/study.h"
#include "measure/system_memory.h"
#include "results/lines.h"
#include "tools/cli/costs.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace lb::growth {
namespace {

// The key, its timing, and its share of all the designs that are held at once.
constexpr double kStudyBytesPerKey = 120;

Setting ReadSetting(const Arguments& arguments) {
  const double rate = arguments.Number("--fpr", kLeastRate, kMostRate);
  const double ceiling = arguments.Given("--ceiling") ? arguments.Number("--ceiling", 0, 0.5) : 2 * rate;
  if (ceiling <= rate) {
    throw BadInput(
        fmt::format("--ceiling is not above the starting rate of {:g}%, so a rebuild would be due as "
                    "soon as the last had ended",
                    100 * rate));
  }
  return {.forecast = arguments.Count("--forecast", kLeastForecast, kMostKeys),
          .rate = rate,
          .ceiling = ceiling,
          .seed = ReadSeed(arguments),
          .isa = ReadOneIsa(arguments),
          .pages = ReadPages(arguments)};
}

int StudyAction(const Arguments& arguments) {
  const Setting setting = ReadSetting(arguments);
  Question question = {.keys = setting.forecast,
                       .rate = setting.rate,
                       .lookups_per_key = arguments.Number("--lookups-per-key", 1e-3, 1e12),
                       .read_ns = ReadNanoseconds(arguments, "--read-cost")};
  const std::vector<uint64_t> copies = arguments.Counts("--copies", 1, 1 << 20);
  const uint64_t seeds = arguments.Count("--seeds", 1, 256);
  const uint64_t target_keys = arguments.Count("--target-keys", kTargetKeys / 200, kTargetKeys);
  const KeySource source = ReadKeySource(arguments);
  const uint64_t count = source.FileKeys() ? *source.FileKeys() : arguments.Count("--keys", 1, kMostKeys);
  if (count <= setting.forecast) {
    throw BadInput(fmt::format("{} keys do not outgrow the forecast of {}", count, setting.forecast));
  }
  question.growth = 1.0 * count / setting.forecast;
  RequireMemory(kStudyBytesPerKey * count, fmt::format("the growth study at {} keys", count));
  const auto wanted = [parts = arguments.All("--part")](const char* part) {
    return std::ranges::count(parts, part) != 0;
  };
  if (!wanted("claims")) arguments.Unused({"--seeds"}, "without --part claims");
  if (!wanted("question")) arguments.Unused({"--copies"}, "without --part question");
  if (!wanted("ledger")) arguments.Unused({"--read-cost", "--lookups-per-key"}, "without --part ledger");
  if (!wanted("targets")) arguments.Unused({"--target-keys"}, "without --part targets");
  if (!wanted("question") && !wanted("ledger")) {
    arguments.Unused({"--key-file", "--keys", "--hash", "--forecast", "--fpr", "--ceiling"},
                     "to the claims and targets, which keep their own settings");
  }
  if (!wanted("ledger") && !wanted("targets"))
    arguments.Unused({"--cpu", "--isa", "--pages"}, "to parts that time nothing");
  CheckCpu(arguments);
  Output output(arguments, wanted("claims") ? "claim" : "");

  const KeyList keys = source.Stored(count);
  const KeyList absent = source.Absent(kAbsentKeys);
  Progress progress(wanted("claims") * seeds + wanted("question") * copies.size() +
                    wanted("ledger") * kCostsWork + wanted("targets") * kTargetsWork);
  // These two have no clock, so they run side by side.
  progress.Show("the published claims, and rebuilding without a pause");
  std::future<Records> claims = std::async(std::launch::async, [&] {
    return wanted("claims") ? PublishedClaims(setting, seeds, progress) : Records();
  });
  if (wanted("question")) output.Add(OpenQuestion(setting, keys.View(), absent.View(), copies, progress));
  output.Add(claims.get());
  PinToCpu(arguments);
  if (wanted("ledger")) {
    progress.Show("lookups, memory and inserts");
    output.Add(DesignCosts(setting, question, keys.View(), source, progress));
    output.Add(LinesByLoad(setting));
    output.Add(LinesByDepth(setting, keys.View(), absent.View()));
  }
  if (wanted("targets")) {
    progress.Show("the speed targets");
    output.Add(Targets(setting, target_keys, progress));
  }
  output.Finish();
  return std::ranges::any_of(All<LinesRow>(output.Records()), &LinesRow::Wrong) ? 1 : 0;
}

}  // namespace
}  // namespace lb::growth

namespace lb {

Command GrowthStudyCommand() {
  return {
      "study growth",
      "Filters that grow: the published claims, a rebuild with no pause, each design's price, and a pick",
      Flags({"--key-file", "--hash", "--isa=best", "--seed", "--pages", "--cpu", "--format", "--out"},
            {{"--forecast", "N", "the keys that the filter is first sized for", "2000"},
             {"--keys", "N", "the keys that arrive in the end", "2M"},
             {"--fpr", "RATE", "the target false-positive rate", "1%"},
             {"--ceiling", "RATE",
              "the false-positive rate that a late or an incremental rebuild may reach; by default twice "
              "--fpr"},
             {"--read-cost", "TIME", "what reading one key back from the store costs", "100ns"},
             {"--lookups-per-key", "X", "lookups for each key inserted, by which the pick weighs the two",
              "100"},
             {"--seeds", "N", "how many sets of keys each claim is measured on", "16"},
             {"--target-keys", "N", "the targets' largest growth; fewer keys give a quick trial run", "20M"},
             {"--copies", "LIST", "old keys that an incremental rebuild reads per insert", "1,2,3,4,8"},
             {"--part",
              "LIST",
              "what to run; claims and targets keep their own settings",
              "claims,question,ledger,targets",
              {"claims", "question", "ledger", "targets"}}}),
      growth::StudyAction,
      {"linebench study growth --out results/growth",
       "linebench study growth --part ledger --key-file ids.txt --forecast 10k --fpr 0.1% --read-cost 2us"}};
}

}  // namespace lb
