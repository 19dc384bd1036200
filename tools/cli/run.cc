// `linebench run`, and the default suite: `run`'s defaults, and then `lines`.
#include "tools/cli/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/progress.h"
#include "base/units.h"
#include "bench/survey/machine.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "measure/control_group.h"
#include "measure/counters/counters.h"
#include "plugins/load.h"
#include "results/machine.h"
#include "results/timing.h"
#include "tools/cli/flags.h"
#include "tools/cli/gate.h"
#include "tools/cli/lines.h"

namespace lb {

namespace {

std::vector<std::string> DefaultFilters(const std::vector<Job>& jobs) {
  std::vector<std::string> names;
  const auto takes_any = [](const Job& job) {
    return job.kind->needs == nullptr || job.kind->needs == &Design::tests_keys;
  };
  if (std::ranges::any_of(jobs, takes_any)) {
    names = {"split-block",
             "sectored",
             "blocked",
             "blocked:block=64",
             "threshold-plain",
             "threshold-worst",
             "threshold-overflow",
             "threshold-carry",
             "threshold-inline",
             "threshold-solved",
             "bloom",
             "cuckoo",
             "fuse",
             "ribbon",
             "floor",
             "floor:lines=2"};
  }
  for (const Design& design : Designs()) {
    const auto wants = [&](const Job& job) { return !takes_any(job) && job.kind->Serves(design); };
    if (std::ranges::any_of(jobs, wants)) names.push_back(design.name);
  }
  return names;
}

// The first design of each peer that is built. Call it before any --plugin is loaded.
std::vector<std::string> OneOfEachPeer() {
  LoadPeers();
  std::vector<std::string> names;
  std::set<std::string> peers;
  for (const Design& design : Designs()) {
    if (design.own_isa && peers.insert(design.name.substr(0, design.name.find('-'))).second)
      names.push_back(design.name);
  }
  // Its most accurate k is up to three times as slow as this one, which is `split-block`'s.
  std::ranges::replace(names, std::string("boost-fast32"), std::string("boost-fast32:k=8"));
  return names;
}

template <class Enum, size_t kCount>
std::vector<Enum> ReadEnums(const Arguments& arguments, const std::string& flag,
                            const std::array<std::string_view, kCount>& names) {
  std::vector<Enum> values;
  for (const std::string& name : arguments.All(flag)) {
    values.push_back(static_cast<Enum>(std::ranges::find(names, name) - names.begin()));
  }
  return values;
}

Comparisons AgainstBaseline(const Plan& plan, const std::vector<TimingRow>& rows) {
  std::vector<std::string> labels(plan.filters.size());
  std::ranges::transform(plan.filters, labels.begin(), &FilterSpec::label);
  return CompareWithBaseline(rows, plan.baseline, labels);
}

// Asks for more trials while a time may lie on either side of the gate's limit.
void FitToGate(const Gate& gate, Plan& plan) {
  if (!gate.Any()) return;
  if (plan.baseline.empty() || plan.filters.size() < 2)
    throw BadInput("the --fail flags need --baseline, and another --filter to set against it");
  if (gate.slower && plan.trials == 1)
    throw BadInput("--fail-slower needs an interval, so --trials of 2 or more");
  if (!gate.slower) return;
  plan.unclear = [gate, &plan](const std::vector<TimingRow>& rows) {
    return std::ranges::any_of(AgainstBaseline(plan, rows),
                               [&](const Comparison& row) { return gate.TimeUnclear(row); });
  };
}

int Run(const Arguments& arguments, bool with_lines) {
  Plan plan = ReadPlan(arguments, with_lines);
  const Gate gate = ReadGate(arguments);
  FitToGate(gate, plan);
  const int cpu = PinToCpu(arguments);
  const auto of_ranges = [](const Job& job) { return job.kind->needs == &Design::answers_ranges; };
  const bool ranges = std::ranges::any_of(plan.jobs, of_ranges);
  if (ranges && !std::ranges::all_of(plan.jobs, of_ranges)) {
    arguments.Refuse({"--query-file"}, "holds ranges for --op range, so it cannot serve another --op too");
  }
  const KeySource source = ReadKeySource(arguments, ranges);

  plan.scales = ReadRunScales(arguments, plan, source, with_lines);
  CheckPlan(plan, source);
  WarnOfIdleFlags(arguments, plan);
  const Counters counters(arguments.All("--events"));
  Output output(arguments, "timing");
  output.Describe([&](Machine& machine) { machine.pinned_cpu = cpu; });

  int status = 0;
  {
    const ThrottleWatch throttling;
    Progress progress(PlanCost(plan));
    status = AddTimings(plan, source, counters, progress, output);
  }
  if (status == 0) WarnOfNotInlined(plan, output.Records());
  if (output.Records().empty()) return status;
  // The user did not ask for a default filter that does not fit, so its warning is enough.
  if (status == 2 && !arguments.Given("--filter")) status = 0;
  const bool whole = status == 0;
  if (with_lines && whole) status = AddLines(arguments, output);
  std::vector<std::string> failures;
  if (gate.Any())
    failures = GateFailures(gate, AgainstBaseline(plan, All<TimingRow>(output.Records())), "raise --trials");
  output.Finish(whole);
  std::ranges::for_each(failures, Note);
  return failures.empty() ? status : 1;
}

}  // namespace

std::vector<Scale> ReadRunScales(const Arguments& arguments, const Plan& plan, const KeySource& source,
                                 bool suite) {
  if (std::ranges::all_of(plan.jobs, [](const Job& job) { return job.kind->filter_keys != nullptr; }))
    return {};
  std::vector<uint64_t> sizes = LevelSizes();
  if (arguments.Given("--size") || arguments.Given("--keys") || source.FileKeys()) {
    return ReadScales(arguments, source);
  }
  const double bits = std::ranges::min(plan.bits_per_key);
  const double free = 0.9 * static_cast<double>(AvailableMemory());
  const double room = suite ? std::min(free, plan.memory_limit) : free;
  const auto fits = [&](uint64_t bytes) {
    const Scale scale = {static_cast<uint64_t>(8 * static_cast<double>(bytes) / bits), bytes};
    return MemoryNeeded(plan, source, scale) <= room;
  };
  const uint64_t wanted = sizes.back();
  while (sizes.back() > wanted / 16 && !fits(sizes.back())) sizes.back() /= 2;
  if (sizes.back() != wanted) {
    Warn(fmt::format("{}, so the largest size is {} and not {}; --size chooses others",
                     room == free ? "memory is short" : "by default this keeps within 4 GiB",
                     BytesText(static_cast<double>(sizes.back())), BytesText(static_cast<double>(wanted))));
  }
  return ReadScales(arguments, source, sizes);
}

Plan ReadPlan(const Arguments& arguments, bool with_peers) {
  Plan plan = {.isas = ReadIsas(arguments), .jobs = ReadJobs(arguments)};
  std::vector<std::string> defaults = DefaultFilters(plan.jobs);
  if (with_peers && !arguments.Given("--filter"))
    std::ranges::move(OneOfEachPeer(), std::back_inserter(defaults));
  plan.baseline = ReadBaseline(arguments);
  plan.filters = ReadFilters(arguments, defaults, {plan.baseline});
  plan.pins.kernel = arguments.Text("--kernel");
  for (const Prefetch prefetch : TunedPrefetches()) {
    if (arguments.Text("--prefetch") == PrefetchName(prefetch)) plan.pins.prefetch = prefetch;
  }
  plan.pages = ReadPages(arguments);
  plan.batches = arguments.Counts("--batch", 1, 1 << 20);
  plan.hit_rates = arguments.Numbers("--hit-rate", 0, 1);
  plan.loads = arguments.Numbers("--load", 0.01, 1);
  if (arguments.Given("--bits-per-key")) plan.bits_per_key = arguments.Numbers("--bits-per-key", 0.125, 1024);
  ReadSchedule(arguments, plan);
  if (arguments.Given("--mode")) plan.modes = ReadEnums<Mode>(arguments, "--mode", kModeNames);
  if (arguments.Given("--threads")) plan.threads = arguments.Counts("--threads", 1, 1 << 16);
  return plan;
}

std::vector<Job> ReadJobs(const Arguments& arguments) {
  const auto text = [&](const char* flag, const char* fallback) {
    return arguments.Given(flag) ? fmt::to_string(fmt::join(arguments.All(flag), ",")) : fallback;
  };
  return ParseJobs("--op", text("--op", "lookup"), ParseJobs("--workload", text("--workload", "uniform")));
}

void WarnOfIdleFlags(const Arguments& arguments, const Plan& plan) {
  const auto idle = [&](const char* flag, const std::string& where) { arguments.Unused({flag}, where); };
  using enum WorkloadKind::Part;
  constexpr std::pair<const char*, WorkloadKind::Part> kFlags[] = {
      {"--mode", kModes}, {"--batch", kBatches}, {"--hit-rate", kHitRates}, {"--threads", kThreads},
      {"--load", kLoads}, {"--kernel", kKernel}, {"--prefetch", kPrefetch}};
  for (const Job& job : plan.jobs) {
    for (const auto& [flag, part] : kFlags) {
      const auto uses = [wanted = part](const Job& any) { return any.kind->Uses(wanted); };
      if (std::ranges::none_of(plan.jobs, uses)) idle(flag, "to " + job.Flag());
    }
    for (const char* flag : {"--size", "--keys"}) {
      if (job.kind->filter_keys) idle(flag, fmt::format("to {}, which sets its own keys", job.Flag()));
    }
    if (job.kind->bits_per_key && job.kind->bits_per_key(job)) {
      for (const char* flag : {"--bits-per-key", "--memory"})
        idle(flag, fmt::format("to {}, which sets its own bits", job.Flag()));
    }
    for (const FilterSpec& spec : plan.filters) {
      if (job.kind->Serves(*spec.design) || !arguments.Given("--filter")) continue;
      Warn(fmt::format("{}: {} {}", job.Flag(), spec.label, job.kind->needs_text));
    }
  }
  if (std::ranges::none_of(plan.jobs, [](const Job& job) { return job.kind->op == "lookup"; }))
    idle("--workload", "without --op lookup");
  if (std::ranges::count(plan.modes, Mode::kBatch) == 0)
    arguments.Unused({"--batch", "--kernel", "--prefetch"}, "without --mode batch");
  const auto own_isa = [](const FilterSpec& spec) { return spec.design->own_isa; };
  if (std::ranges::all_of(plan.filters, own_isa))
    arguments.Unused({"--isa", "--prefetch"}, "to plug-ins, which have their own");
}

Flag WorkloadFlag() {
  return {"--workload", "SPEC", "how lookups are used, as NAME[:key=value,...]; `linebench list` names them",
          "uniform",    {},     true};
}

int AddTimings(const Plan& plan, const KeySource& source, const Counters& counters, Progress& progress,
               Output& output) {
  output.Describe([&](Machine& machine) { machine.counters = counters.Status(); });
  if (const std::string_view type = kBuildType; type == "debug" || type == "minsize") {
    Warn(fmt::format("this is a {} build, so its times mean little", type));
  }
  if (const std::string governor = DescribeMachine().governor;
      !governor.empty() && governor != "performance") {
    Warn(fmt::format("the CPU's frequency governor is '{}'; 'performance' gives steadier times", governor));
  }
  const auto save = [&, first = output.Records().size()](Records records) {
    output.Describe([&](Machine& machine) {
      for (const TimingRow& row : All<TimingRow>(records)) {
        if (row.page_size != 0 && (machine.page_size == 0 || row.page_size < machine.page_size))
          machine.page_size = row.page_size;
      }
    });
    output.Replace(first, std::move(records));
  };
  return Measure(plan, source, counters, progress, save).status;
}

Command RunCommand() {
  std::vector<std::string> prefetches;
  std::ranges::transform(TunedPrefetches(), std::back_inserter(prefetches), PrefetchName);
  return {
      "run",
      "Time filters, and measure their false positives and hardware counts",
      Flags(
          {"--filter", "--plugin", "--isa", "--size", "--keys", "--bits-per-key", "--key-file",
           "--query-file", "--hash", "--pages", "--cpu", "--seed", "--repetitions", "--format", "--out"},
          WithGateFlags(
              {{"--op", "SPEC", "what to time, such as lookup,build,insert,delete,range", "lookup", {}, true},
               {"--mode", "LIST", "how lookups are called", "batch", {kModeNames.begin(), kModeNames.end()}},
               {"--hit-rate", "LIST",
                "shares of the queries that are stored keys; by default 0, and a sweep for a join"},
               {"--load", "LIST", "at which inserts and deletes are timed; by default 50%,75%,90%"},
               {"--batch", "LIST", "keys per call; by default 4096, and 32 for many and lsm"},
               {"--threads", "LIST",
                "pinned readers of one shared filter, or the threads of a build or of inserts", "1"},
               WorkloadFlag(),
               {"--events", "LIST", "further events to count, by their libpfm4 names"},
               {"--kernel", "NAME", "the kernel variant to time in place of the tuner's, as a row names it"},
               {"--prefetch", "HINT", "the same for the prefetch", "", prefetches},
               {"--baseline", "SPEC",
                "a filter whose time the others' are set against; for the --fail flags, it is A"}})),
      [](const Arguments& arguments) { return Run(arguments, false); },
      {"linebench run --filter sectored --filter threshold-carry:z=0.75 --size 512KiB,512MiB",
       "linebench run --key-file /usr/share/dict/words --isa all --op lookup,build",
       "linebench run --filter blocked --size 64MiB --workload skewed,many --batch 32 --threads 1,2",
       "linebench run --plugin old=a.so --plugin new=b.so --filter new/word --baseline old/word --size 16KiB "
       "--fail-slower 5"}};
}

Command SuiteCommand() {
  return {
      "",
      "Time, cache lines and false positives of membership filters on this CPU. With no command, runs the "
      "default suite: `run`, then `lines`.",
      Flags({"--filter", "--plugin", "--isa", "--size", "--keys", "--bits-per-key", "--key-file",
             "--query-file", "--hash", "--pages", "--cpu", "--seed", "--repetitions", "--format",
             "--out=results"}),
      [](const Arguments& arguments) { return Run(arguments, true); },
      {"linebench", "linebench --key-file /usr/share/dict/words"}};
}

}  // namespace lb
