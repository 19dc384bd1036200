// `linebench advise`: which filter to pick, for the user's keys, rate or memory, and costs.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/units.h"
#include "bench/advice/advice.h"
#include "bench/advice/short_list.h"
#include "bench/studies/growth/growth_advice.h"
#include "bench/survey/machine.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "results/study.h"
#include "tools/cli/costs.h"
#include "tools/cli/flags.h"
#include "tools/cli/run.h"

namespace lb {
namespace {

// The best of each family, or all that take deletes. --filter names any others.
std::vector<std::string> DefaultCandidates(bool deletes) {
  if (!deletes) {
    return {"split-block",     "sectored",         "blocked",          "bloom",  "threshold-overflow",
            "threshold-carry", "threshold-inline", "threshold-solved", "cuckoo", "fuse",
            "ribbon"};
  }
  std::vector<std::string> names;
  for (const Design& design : Designs()) {
    if (design.takes_deletes) names.push_back(design.name);
  }
  return names;
}

// All but the number of keys, which may need a long read of the key file.
AdviceRequest ReadAdviceRequest(const Arguments& arguments) {
  AdviceRequest request = {.inserts = arguments.Given("--inserts"), .deletes = arguments.Given("--deletes")};
  if (arguments.Given("--fpr")) request.rate = arguments.Number("--fpr", 1e-12, 0.5);
  if (arguments.Given("--memory")) {
    request.memory = ParseBytes(arguments.Text("--memory"));
    if (request.memory.value_or(0) < kLineBytes) {
      throw BadInput(fmt::format("--memory '{}': use a size of 64 bytes or more, such as 200MiB",
                                 arguments.Text("--memory")));
    }
  }
  if (!request.rate && !request.memory) throw BadInput("advise needs a target: give --fpr, --memory or both");
  return request;
}

Plan ReadAdvicePlan(const Arguments& arguments, const Costs& costs) {
  Plan plan = {ReadFilters(arguments, DefaultCandidates(arguments.Given("--deletes"))), ReadIsas(arguments),
               ReadJobs(arguments)};
  if (plan.jobs.size() != 1) throw BadInput("advise takes one --workload");
  if (arguments.Given("--lookups-per-key")) plan.jobs.push_back(ParseJobs("--op", "build").front());
  plan.hit_rates = {arguments.Number("--hit-rate", 0, 1)};
  plan.modes = {
      static_cast<Mode>(std::ranges::find(kModeNames, arguments.Text("--mode")) - kModeNames.begin())};
  if (arguments.Given("--batch")) plan.batches = {arguments.Count("--batch", 1, 1 << 20)};
  plan.threads = {arguments.Count("--threads", 1, 1 << 16)};
  plan.pages = ReadPages(arguments);
  ReadSchedule(arguments, plan);
  // The rate's error is multiplied by the miss cost, and can then decide the ranking.
  plan.rate_spread = costs.miss_ns > 0 ? 0.01 : 0.02;
  return plan;
}

void ReadKeyCounts(const Arguments& arguments, const Job& job, const KeySource& source,
                   AdviceRequest& request) {
  if (!job.kind->filter_keys && !source.FileKeys() && !arguments.Given("--keys")) {
    throw BadInput("advise needs the number of keys: give --keys or --key-file");
  }
  const std::vector<uint64_t> each =
      job.kind->filter_keys
          ? job.kind->filter_keys(job)
          : std::vector{source.FileKeys() ? *source.FileKeys()
                                          : arguments.Count("--keys", 1, uint64_t{1} << 40)};
  request.keys = std::accumulate(each.begin(), each.end(), uint64_t{0});
  request.keys_a_filter = std::ranges::min(each);
}

std::string RequestText(const AdviceRequest& request, const Costs& costs, const TimingRow& row) {
  std::string text = fmt::format("For {} keys", request.keys);
  if (request.inserts || request.deletes)
    text += request.deletes ? " that come and go" : " that keep arriving";
  if (request.rate) text += ", a rate of " + Percent(*request.rate);
  if (request.memory) text += ", at most " + BytesText(static_cast<double>(*request.memory));
  if (costs.miss_ns > 0) text += ", " + TimeText(costs.miss_ns) + " a false positive";
  if (std::isfinite(costs.lookups_per_key))
    text += ", " + Digits(costs.lookups_per_key) + " lookups a key built";
  if (row.threads > 1) text += fmt::format(", {} threads", row.threads);
  return fmt::format(
      "{}, {} hits, and {} lookups {}. Hashing a key's bytes costs every candidate the same, and is left "
      "out.",
      text, Percent(row.hit_rate), row.workload,
      row.batch > 1 ? fmt::format("in batches of {}", row.batch) : "one at a time");
}

int AdviseOnGrowth(const Arguments& arguments, const AdviceRequest& request, const Costs& costs) {
  arguments.Refuse({"--plugin", "--mode", "--batch", "--deletes", "--workload", "--query-file", "--threads",
                    "--repetitions", "--trials"},
                   "cannot go with --growth, which times batches of keys in the filters that grow");
  arguments.Unused({"--inserts"}, "with --growth, which implies it");
  if (!request.rate) throw BadInput("--growth needs --fpr: the rate to keep at every size");
  const KeySource source = ReadKeySource(arguments);
  const uint64_t forecast =
      source.FileKeys() ? *source.FileKeys() : arguments.Count("--keys", 1, uint64_t{1} << 40);
  const GrowthQuestion question = {.forecast = forecast,
                                   .growth = arguments.Number("--growth", 1, kMostGrowth),
                                   .rate = *request.rate,
                                   .read_ns = ReadNanoseconds(arguments, "--read-cost"),
                                   .miss_ns = costs.miss_ns,
                                   .hit_rate = arguments.Number("--hit-rate", 0, 1),
                                   .lookups_per_key = arguments.Given("--lookups-per-key")
                                                          ? arguments.Number("--lookups-per-key", 1e-3, 1e12)
                                                          : 100,
                                   .budget_bytes = request.memory,
                                   .only = arguments.All("--filter"),
                                   .isa = ReadIsas(arguments).back(),
                                   .pages = ReadPages(arguments)};
  PinToCpu(arguments);
  Output output(arguments, "advice");
  output.Add(AdviseGrowth(question, source));
  output.Finish();
  return 0;
}

int AdviseAction(const Arguments& arguments) {
  AdviceRequest request = ReadAdviceRequest(arguments);
  Costs costs = {ReadNanoseconds(arguments, "--miss-cost")};
  if (arguments.Given("--growth")) return AdviseOnGrowth(arguments, request, costs);
  arguments.Refuse({"--read-cost"}, "is for filters that grow, and needs --growth");
  if (arguments.Given("--lookups-per-key"))
    costs.lookups_per_key = arguments.Number("--lookups-per-key", 1e-3, 1e12);
  Plan plan = ReadAdvicePlan(arguments, costs);
  PinToCpu(arguments);
  const KeySource source = ReadKeySource(arguments);
  ReadKeyCounts(arguments, plan.jobs.front(), source, request);

  Output output(arguments, "advice");
  ShortList(plan, source, request);
  CheckPlan(plan, source);
  WarnOfIdleFlags(arguments, plan);
  Records others;
  std::vector<TimingRow> timed = TimeShortList(plan, source, request, others);
  // A plug-in may hash integers its own way.
  std::erase_if(plan.filters,
                [](const FilterSpec& spec) { return spec.design->own_isa || spec.design->answers_ranges; });
  if (plan.modes[0] != Mode::kBatch && source.HashUsed() == Hash::kMix && !arguments.Given("--hash") &&
      !plan.filters.empty())
    std::ranges::move(TimeShortList(plan, source.Folded(), request, others), std::back_inserter(timed));
  output.Add(
      Finding{"advice", RequestText(request, costs, *std::ranges::find(timed, "lookup", &TimingRow::op))});
  output.Add(WeighCandidates(timed, costs, DescribeMachine()));
  output.Add(std::move(others));
  output.Finish();
  return 0;
}

}  // namespace

Command AdviseCommand() {
  return {
      "advise",
      "Size, build and time the candidates on this CPU, and pick the cheapest",
      Flags({"--key-file", "--query-file", "--hash", "--filter", "--plugin", "--isa", "--pages", "--cpu",
             "--seed", "--repetitions", "--format", "--out"},
            {{"--keys", "N", "how many keys the filter will hold, such as 100M"},
             {"--fpr", "RATE", "the false-positive rate to reach, such as 0.001 or 0.1%"},
             {"--memory", "SIZE", "the most memory that the filter may take, such as 200MiB"},
             {"--miss-cost", "TIME", "what a false positive costs, such as 80us"},
             {"--hit-rate", "RATE", "the share of lookups that are for stored keys", "0"},
             {"--mode", "MODE", "how lookups are called", "batch", {kModeNames.begin(), kModeNames.end()}},
             {"--batch", "N", "keys a call; by default 4096, and 32 for many and lsm"},
             WorkloadFlag(),
             {"--threads", "N", "pinned readers of the filter; for a join, the threads of its build", "1"},
             {"--deletes", "", "keys are deleted too"},
             {"--inserts", "", "keys arrive after the build, up to that number in all"},
             {"--growth", "X", "--keys is a forecast, which may be outgrown by up to this factor"},
             {"--read-cost", "TIME", "with --growth: what reading one key back from the store costs"},
             {"--lookups-per-key", "X",
              "lookups for each key stored, which share its build or insert; by default the build is free, "
              "and with --growth 100"}}),
      AdviseAction,
      {"linebench advise --keys 100M --fpr 0.1% --miss-cost 80us --out review",
       "linebench advise --key-file urls.txt --memory 64MiB --miss-cost 2us --mode single --inserts",
       "linebench advise --keys 1M --growth 100 --fpr 1% --read-cost 200ns"}};
}

}  // namespace lb
