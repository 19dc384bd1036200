// `linebench advise`: which filter to pick, for the user's keys, rate or memory, and costs.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/units.h"
#include "bench/advice/advice.h"
#include "bench/advice/sizing.h"
#include "bench/studies/growth/candidates.h"
#include "bench/workloads/lsm_budget.h"
#include "filters/registry.h"
#include "tools/cli/costs.h"
#include "tools/cli/flags.h"
#include "tools/cli/run.h"

namespace lb {
namespace {

// All that does not depend on the keys, which may need a long read of the key file.
Question ReadQuestion(const Arguments& arguments) {
  const auto number = [&](const char* flag, double least, double most) {
    return arguments.Given(flag) ? arguments.Number(flag, least, most) : NAN;
  };
  Question question = {.rate = number("--fpr", 1e-12, 0.5),
                       .miss_ns = ReadNanoseconds(arguments, "--miss-cost"),
                       .lookups_per_key = number("--lookups-per-key", 1e-3, 1e12),
                       .inserts = arguments.Given("--inserts"),
                       .deletes = arguments.Given("--deletes"),
                       .growth = number("--growth", 1, growth::kMostGrowth),
                       .baseline = ReadBaseline(arguments)};
  if (!arguments.Given("--memory")) return question;
  arguments.Refuse({"--bits-per-key"}, "cannot go with --memory: either sets the other");
  question.memory_bytes = ParseBytes(arguments.Text("--memory")).value_or(0);
  if (question.memory_bytes < kLineBytes) {
    throw BadInput(fmt::format("--memory '{}': use a size of 64 bytes or more, such as 200MiB",
                               arguments.Text("--memory")));
  }
  return question;
}

void ReadKeyCount(const Arguments& arguments, const KeySource& source, Question& question) {
  if (!source.FileKeys() && !arguments.Given("--keys"))
    throw BadInput("advise needs the number of keys: give --keys or --key-file");
  question.file_keys = source.FileKeys().value_or(0);
  question.keys = source.FileKeys() ? question.file_keys : arguments.Count("--keys", 1, uint64_t{1} << 40);
  if (source.HasQueryFile()) question.file_absent = source.AbsentFileQueries().values.size();
}

// By default, every design that can serve; and always the baseline.
std::vector<FilterSpec> ReadCandidates(const Arguments& arguments, Question& question) {
  const std::vector<std::string> able =
      Contenders([&](const Design& design) { return Inability(design, question).empty(); });
  // An engine's filter also competes with our kernel, which tells a better design's gain from a better
  // kernel's.
  std::vector<FilterSpec> filters =
      ReadFilters(arguments, able, {arguments.Text("--baseline"), question.baseline});
  for (const FilterSpec& spec : filters) {
    if (spec.label == question.baseline && (spec.design->own_isa || spec.design->hash))
      question.baseline_version = spec.design->summary;
  }
  return filters;
}

Plan ReadAdvicePlan(const Arguments& arguments, Question& question) {
  Plan plan = {ReadCandidates(arguments, question), ReadIsas(arguments), ReadJobs(arguments)};
  if (plan.jobs.size() != 1) throw BadInput("advise takes one --workload");
  plan.hit_rates = {arguments.Number("--hit-rate", 0, 1)};
  plan.modes = {
      static_cast<Mode>(std::ranges::find(kModeNames, arguments.Text("--mode")) - kModeNames.begin())};
  if (arguments.Given("--batch")) plan.batches = {arguments.Count("--batch", 1, 1 << 20)};
  plan.threads = {arguments.Count("--threads", 1, 1 << 16)};
  plan.pages = ReadPages(arguments);
  ReadSchedule(arguments, plan);
  return plan;
}

int AdviseOnGrowth(const Arguments& arguments, Question question) {
  arguments.Refuse({"--plugin", "--mode", "--batch", "--deletes", "--workload", "--query-file", "--threads",
                    "--repetitions", "--trials", "--baseline", "--bits-per-key"},
                   "cannot go with --growth, which times batches of keys in the filters that grow");
  arguments.Unused({"--inserts"}, "with --growth, which implies it");
  question.read_ns = ReadNanoseconds(arguments, "--read-cost");
  if (std::isnan(question.lookups_per_key)) question.lookups_per_key = 100;
  const double hit_rate = arguments.Number("--hit-rate", 0, 1);
  const std::vector<std::string> only = arguments.All("--filter");
  const growth::Setting setting = {.isa = ReadIsas(arguments).back(), .pages = ReadPages(arguments)};
  const KeySource source = ReadKeySource(arguments);
  ReadKeyCount(arguments, source, question);
  PinToCpu(arguments);
  Output output(arguments, "advice");
  output.Add(growth::AdviseGrowth(question, source, hit_rate, only, setting));
  output.Finish();
  return 0;
}

// The command that builds the pick, if it is one filter of ours.
std::string BuildCommandFor(const AdviceRow& pick, const Arguments& arguments, const Plan& plan) {
  const auto spec = std::ranges::find(plan.filters, pick.filter, &FilterSpec::label);
  if (spec == plan.filters.end() || !spec->design->restore || plan.jobs.front().kind->filter_keys) return "";
  std::string line = "linebench build --key-file " +
                     ShellWord(arguments.Given("--key-file") ? arguments.Text("--key-file") : "KEYS");
  for (const char* flag : {"--key-format", "--column", "--separator", "--quotes", "--comment"}) {
    if (arguments.Given(flag)) line += fmt::format(" {} {}", flag, ShellWord(arguments.Text(flag)));
  }
  if (pick.hash == "fold" || arguments.Given("--hash"))
    line += " --hash " + (pick.hash == "fold" ? pick.hash : arguments.Text("--hash"));
  return fmt::format("{} --filter {} --size {} --output pick.filter", line, ShellWord(pick.parameters),
                     pick.budget_bytes);
}

int AdviseAction(const Arguments& arguments) {
  Question question = ReadQuestion(arguments);
  if (arguments.Given("--growth")) return AdviseOnGrowth(arguments, question);
  arguments.Refuse({"--read-cost"}, "is for filters that grow, and needs --growth");
  const Plan plan = ReadAdvicePlan(arguments, question);
  Job whole = plan.jobs.front();
  std::optional<double> bits = whole.kind->bits_per_key ? whole.kind->bits_per_key(whole) : std::nullopt;
  if (!bits && arguments.Given("--bits-per-key")) bits = arguments.Number("--bits-per-key", 0.125, 1024);
  if (!bits && question.memory_bytes == 0) {
    arguments.Refuse({"--baseline"}, "needs the memory that it has today: give --bits-per-key or --memory");
    if (std::isnan(question.rate))
      throw BadInput("advise needs a target: give --fpr, --memory or --bits-per-key");
  }
  PinToCpu(arguments);
  const KeySource source = ReadKeySource(arguments);
  if (whole.kind->filter_keys) {
    whole.values[kTimedFiles] = {std::to_string(kMostLsmFiles)};
    const std::vector<uint64_t> each = whole.kind->filter_keys(whole);
    question.keys = std::accumulate(each.begin(), each.end(), uint64_t{0});
    if (source.FileKeys().value_or(question.keys) < question.keys)
      throw BadInput(fmt::format("{} needs {} keys, and the key file has {}", whole.Flag(), question.keys,
                                 *source.FileKeys()));
  } else {
    ReadKeyCount(arguments, source, question);
  }
  if (bits) question.memory_bytes = BudgetAt(question.keys, *bits);
  const bool try_fold =
      plan.modes[0] != Mode::kBatch && source.HashUsed() == Hash::kMix && !arguments.Given("--hash");
  Output output(arguments, "advice");
  Records records = Advise(plan, source, question, try_fold);
  WarnOfIdleFlags(arguments, plan);
  for (Record& record : records) {
    if (record.type == "question")
      record.Set("build_command", BuildCommandFor(All<AdviceRow>(records).front(), arguments, plan));
  }
  output.Add(std::move(records));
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
             {"--memory", "SIZE", "the memory that every candidate gets, such as 200MiB"},
             {"--bits-per-key", "X", "the same in bits per key"},
             {"--baseline", "SPEC",
              "the filter that you run today in that memory; the answer is then switch or stay"},
             {"--miss-cost", "TIME", "what a false positive costs, such as 80us"},
             {"--hit-rate", "RATE", "the share of lookups that are for stored keys", "0"},
             {"--mode", "MODE", "how lookups are called", "batch", {kModeNames.begin(), kModeNames.end()}},
             {"--batch", "N", "keys per call; by default 4096, and 32 for many and lsm"},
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
       "linebench advise --keys 10M --baseline blocked --bits-per-key 10 --miss-cost 80us",
       "linebench advise --key-file urls.txt --memory 64MiB --miss-cost 2us --mode single --inserts",
       "linebench advise --keys 1M --growth 100 --fpr 1% --read-cost 200ns"}};
}

}  // namespace lb
