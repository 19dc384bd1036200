// `linebench targets`: the project's targets, measured on this machine.
#include "bench/targets/targets.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/studies/range/study.h"
#include "bench/targets/library.h"
#include "bench/targets/pairs.h"
#include "bench/targets/repeatability.h"
#include "filters/registry.h"
#include "measure/counters/counters.h"
#include "plugins/load.h"
#include "tools/cli/flags.h"
#include "tools/cli/run.h"

namespace lb {
namespace {

struct TargetPlan {
  std::vector<SpeedTarget> targets;  // none for the plan that shows how builds scale
  Plan plan;
  bool against_peer = false;
};

Plan BasePlan(const Arguments& arguments) {
  Plan base = {.pages = ReadPages(arguments)};
  if (arguments.Given("--quick")) base.trials = 6;
  ReadSchedule(arguments, base);
  return base;
}

std::vector<TargetPlan> ReadTargetPlans(const Arguments& arguments, const KeySource& source) {
  const std::vector<Scale> scales = ReadScales(arguments, source);
  if (scales.size() != 2 || scales[0].bytes >= scales[1].bytes) {
    throw BadInput("--size takes two sizes here: one in cache, then a larger one");
  }
  Plan base = BasePlan(arguments);
  // Rates decide which of Boost's variants are rivals, to within 3%.
  base.rate_spread = 0.01;
  std::vector<TargetPlan> plans;
  std::vector<FilterSpec> large_builds;
  for (const std::vector<SpeedTarget>& targets : TargetsByPlan(SpeedTargets(arguments.Given("--quick")))) {
    const SpeedTarget& first = targets.front();
    if (std::ranges::count(arguments.All("--op"), first.op == "build" ? "build" : "lookup") == 0) continue;
    Plan plan = PlanFor(targets, base);
    // Designs with whole-bit fingerprints are compared at other budgets, and at half the sizes.
    const uint64_t bytes = scales[first.large].bytes / (first.bits_per_key == 16 ? 1 : 2);
    plan.scales = {{static_cast<uint64_t>(8 * static_cast<double>(bytes) / first.bits_per_key), bytes}};
    for (const FilterSpec& spec : plan.filters) {
      if (first.op == "build" && first.large && spec.label != first.rival) large_builds.push_back(spec);
    }
    plans.push_back(
        {targets, plan, std::ranges::count(targets, SpeedTarget::kPeer, &SpeedTarget::kind) != 0});
  }
  if (large_builds.empty()) return plans;
  Plan scaling =
      PlanFor(std::array{SpeedTarget{.op = "build", .isa = "best", .kind = SpeedTarget::kPeer}}, base);
  scaling.filters = large_builds;
  for (const uint64_t keys : arguments.Counts("--build-keys", 4096, uint64_t{1} << 36))
    scaling.scales.push_back({keys, 2 * keys});
  plans.push_back({{}, scaling});
  return plans;
}

int TargetsAction(const Arguments& arguments) {
  const KeySource source = ReadKeySource(arguments);
  std::vector<TargetPlan> plans = ReadTargetPlans(arguments, source);
  std::vector<std::string> peer;
  for (const Design* design : LoadPeer(kBoostPeer)) peer.push_back(design->name);
  // With our own k these two are faster than with their best, and as accurate as `split-block` and
  // `sectored`.
  if (!peer.empty()) peer.insert(peer.begin(), {"boost-fast32:k=8", "boost-fast64:k=8"});
  const auto with_peer = [](const TargetPlan& each, const std::vector<std::string>& names) {
    Plan plan = each.plan;
    if (each.against_peer) std::ranges::transform(names, std::back_inserter(plan.filters), ParseFilter);
    return plan;
  };
  // Most of the peer's designs take minutes to build at the large size. They are left out of timed builds
  // and the rows for `fold`, and with --quick of lookups too, unless they were among the fastest at the small
  // size.
  const auto narrows = [&](const TargetPlan& each) {
    return each.against_peer && each.targets[0].large &&
           (each.targets[0].op == "build" || each.targets[0].folded || arguments.Given("--quick"));
  };
  const std::vector<std::string> a_few(peer.begin(), peer.begin() + std::min<ptrdiff_t>(std::ssize(peer), 4));
  double cost = 0;
  for (const TargetPlan& each : plans) {
    const Plan plan = with_peer(each, narrows(each) ? a_few : peer);
    CheckPlan(plan, source);
    cost += PlanCost(plan);
  }
  PinToCpu(arguments);
  const Counters counters;
  Output output(arguments, "target");
  if (peer.empty()) Warn(fmt::format("targets against Boost stay empty; {}", kHowToGetPeers));

  Progress progress(cost);
  std::vector<TimingRow> in_cache;
  int status = 0;
  bool floor_beaten = false;
  for (const TargetPlan& each : plans) {
    const size_t earlier = output.Records().size();
    Plan plan = with_peer(each, narrows(each) ? FastestOfPeer(each.targets, in_cache, peer) : peer);
    // Large builds take minutes as it is.
    if (!each.targets.empty() && !(each.targets[0].large && each.targets[0].op == "build")) {
      plan.unclear = [&](const std::vector<TimingRow>& rows) {
        return std::ranges::count(JudgeTargets(each.targets, rows, peer), Verdict::kUnclear,
                                  &TargetRow::verdict) != 0;
      };
    }
    const bool folded = !each.targets.empty() && each.targets[0].folded;
    status =
        std::max(status, AddTimings(plan, folded ? source.Folded() : source, counters, progress, output));
    const Records records = output.Records();
    const std::vector<TimingRow> rows = All<TimingRow>(std::span(records).subspan(earlier));
    if (each.targets.empty()) output.Add(BuildScaling(rows));
    if (each.against_peer && !each.targets[0].large)
      in_cache.insert(in_cache.end(), rows.begin(), rows.end());
    std::vector<TargetRow> judged = JudgeTargets(each.targets, rows, peer);
    for (const TargetRow& floor : JudgeFloor(rows)) {
      judged.push_back(floor);
      if (floor.verdict != Verdict::kFails) continue;
      floor_beaten = true;
      Warn(fmt::format("{} is faster than the floor, so here that is no floor", floor.rival));
    }
    output.Add(Records(judged.begin(), judged.end()));
  }
  const auto wanted = [&](const char* op) { return std::ranges::count(arguments.All("--op"), op) != 0; };
  if (wanted("lookup")) output.Add(AccuracyTargets(source));
  const bool slow_parts = !arguments.Given("--quick") || arguments.Given("--op");
  if (slow_parts && wanted("fit"))
    output.Add(ScalingRecords(kPublishedKeys, {{BestIsa()}, counters, ReadSchedule(arguments)}));
  if (slow_parts && wanted("library")) output.Add(LibraryTargets(counters));
  if (slow_parts && wanted("pairs")) output.Add(PairsTargets(BasePlan(arguments), source, counters));
  if (slow_parts && wanted("trials")) {
    std::string flags;
    for (const char* flag : {"--trials", "--repetitions", "--pages"}) {
      if (arguments.Given(flag)) flags += fmt::format(" {} '{}'", flag, arguments.Text(flag));
    }
    output.Add(RepeatabilityTargets(static_cast<int>(arguments.Count("--runs", 2, 100)), flags));
  }
  output.Finish(status == 0);
  return floor_beaten ? 1 : status;
}

}  // namespace

Command TargetsCommand() {
  return {
      "targets",
      "Measure the project's targets: against Boost.Bloom, the floors and each other",
      Flags({"--size=512KiB,512MiB", "--pages", "--cpu", "--seed", "--repetitions", "--format", "--out"},
            {{"--op",
              "LIST",
              "whose targets to measure; fit is that of a store's range filters, pairs are batches across a "
              "store's filters, and trials are whether "
              "verdicts survive a second run",
              "lookup,build,fit,library,pairs,trials",
              {"lookup", "build", "fit", "library", "pairs", "trials"}},
             {"--runs", "N", "separate runs that the part trials sets against each other", "8"},
             {"--build-keys", "LIST", "numbers of keys at which to show that builds are linear", "10M,100M"},
             {"--quick", "",
              "about two minutes: no scalar rivals, and beyond the caches only the one-line filters' "
              "lookups"}}),
      TargetsAction,
      {"linebench targets --quick"}};
}

}  // namespace lb
