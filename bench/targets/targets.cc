#include "bench/targets/targets.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "results/results.h"

namespace lb {
namespace {

constexpr double kRateAllowance = 1.03;
constexpr double kMostWorkBytes = 24;
constexpr double kMostSlowing = 1.2;
constexpr uint64_t kShortBatch = 32;
constexpr uint64_t kLongBatch = 4096;

void AddOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

bool Covers(const SpeedTarget& target, std::string_view isa) {
  if (target.isa == "best") return isa == IsaName(BestIsa());
  // The peer is compiled for this CPU, and so has 256-bit vectors at least.
  if (target.kind == SpeedTarget::kPeer && isa == IsaName(Isa::kSse4)) return false;
  return isa != IsaName(Isa::kScalar) && isa.starts_with(target.isa);
}

// The rows that could stand for the target's rival of `ours`, the fastest first. That goes by their best
// rounds, since a busy neighbour can put a fast row's median above a slow one's.
std::vector<const TimingRow*> Rivals(const SpeedTarget& target, const TimingRow& ours,
                                     std::span<const TimingRow> rows, std::span<const std::string> peer) {
  const auto stands = [&](const TimingRow& row) {
    if (target.kind == SpeedTarget::kLongBatches)
      return row.filter == ours.filter && row.isa == ours.isa && row.batch == kLongBatch;
    if (row.mode != ours.mode || row.batch != ours.batch) return false;
    if (target.kind == SpeedTarget::kScalar)
      return row.filter == ours.filter && row.isa == IsaName(Isa::kScalar);
    if (target.kind == SpeedTarget::kPeer) {
      return std::ranges::count(peer, row.filter) != 0 && row.fpr.low <= kRateAllowance * ours.fpr.high;
    }
    return row.filter == target.rival && (target.kind == SpeedTarget::kFloor || row.isa == ours.isa);
  };
  std::vector<const TimingRow*> rivals;
  for (const TimingRow& row : rows) {
    if (stands(row)) rivals.push_back(&row);
  }
  std::ranges::sort(rivals, {}, [](const TimingRow* row) { return std::ranges::min(row->samples); });
  return rivals;
}

// Orders rows from the clearest miss to the widest margin.
std::pair<int, double> Margin(const TargetRow& row) {
  return {(row.verdict == Verdict::kHolds) - (row.verdict == Verdict::kFails),
          row.WantsMore() ? row.ratio.value : -row.ratio.value};
}

// A target is met only if it is met against every rival, so the row is that of the hardest.
TargetRow JudgeAgainst(const SpeedTarget& target, const TimingRow& ours,
                       const std::vector<const TimingRow*>& rivals) {
  const bool speed = std::isfinite(target.bound.least);
  TargetRow row = {.filter = ours.filter,
                   .isa = ours.isa,
                   .op = target.op,
                   .mode = std::string(ModeName(target.mode)),
                   .budget_bytes = ours.budget_bytes,
                   .rival = target.rival,
                   .measure = speed ? "speed" : "time",
                   .bound = speed ? target.bound.least : target.bound.most,
                   .hash = ours.hash,
                   .batch = ours.batch};
  if (rivals.empty()) {
    row.note =
        target.kind == SpeedTarget::kPeer ? "no Boost variant as accurate ran" : "the rival did not run";
    return row;
  }
  row.noise = ours.noise;
  row.clock_ghz = ours.clock_ghz;
  std::vector<TargetRow> rows;
  for (const TimingRow* rival : rivals) {
    if (rival->filter != ours.filter) row.rival = rival->filter;
    row.rival_clock_ghz = rival->clock_ghz;
    rows.push_back(row.Judged(speed ? TimeRatio(*rival, ours) : TimeRatio(ours, *rival)));
  }
  return std::ranges::min(rows, {}, Margin);
}

}  // namespace

std::vector<std::vector<SpeedTarget>> TargetsByPlan(const std::vector<SpeedTarget>& targets) {
  auto plans = Group(targets, [](const SpeedTarget& t) {
    // A plan times all its filters in all its ways, so ways stay apart unless the builds are what costs.
    const bool own_way = t.kind == SpeedTarget::kScalar || t.kind == SpeedTarget::kLongBatches;
    return std::tuple(t.op, t.large, t.bits_per_key, t.folded, own_way ? t.kind : SpeedTarget::kFilter,
                      t.large ? Mode::kBatch : t.mode);
  });
  std::ranges::stable_sort(plans, {}, [](const auto& plan) { return plan.front().large; });
  return plans;
}

Plan PlanFor(std::span<const SpeedTarget> targets, Plan base) {
  std::vector<std::string> names;
  base.jobs = ParseJobs("--op", targets.front().op, ParseJobs("--workload", "uniform"));
  base.batches = {kLongBatch};
  base.modes.clear();
  for (const SpeedTarget& target : targets) {
    for (const std::string& filter : target.filters) AddOnce(names, filter);
    if (target.kind == SpeedTarget::kFilter || target.kind == SpeedTarget::kFloor)
      AddOnce(names, target.rival);
    if (target.kind == SpeedTarget::kPeer && target.op == "lookup") AddOnce(names, "floor");
    if (target.kind == SpeedTarget::kLongBatches) base.batches = {kLongBatch, kShortBatch};
    if (std::ranges::count(base.modes, target.mode) == 0) base.modes.push_back(target.mode);
  }
  for (const std::string& name : names) base.filters.push_back(ParseFilter(name));
  // A floor is the fastest of its rows, and out of cache that may be the scalar one.
  base.isas = SupportedIsas();
  std::erase_if(base.isas, [&](Isa isa) {
    return isa != BestIsa() && std::ranges::none_of(targets, [&](const SpeedTarget& target) {
             return Covers(target, IsaName(isa)) || target.kind == SpeedTarget::kFloor ||
                    target.kind == SpeedTarget::kScalar;
           });
  });
  return base;
}

std::vector<TargetRow> JudgeTargets(std::span<const SpeedTarget> targets, std::span<const TimingRow> rows,
                                    std::span<const std::string> peer) {
  std::vector<TargetRow> judged;
  for (const SpeedTarget& target : targets) {
    for (const std::string& filter : target.filters) {
      const size_t before = judged.size();
      for (const TimingRow& ours : rows) {
        const bool short_batch = ours.batch == kShortBatch;
        if (ours.filter != filter || ours.mode != ModeName(target.mode) || !Covers(target, ours.isa) ||
            short_batch != (target.kind == SpeedTarget::kLongBatches)) {
          continue;
        }
        judged.push_back(JudgeAgainst(target, ours, Rivals(target, ours, rows, peer)));
      }
      if (judged.size() != before) continue;
      const bool ran = std::ranges::count(rows, filter, &TimingRow::filter) != 0;
      const TimingRow absent = {
          .filter = filter, .isa = target.isa, .budget_bytes = rows.empty() ? 0 : rows[0].budget_bytes};
      judged.emplace_back(JudgeAgainst(target, absent, {})).note =
          ran ? "this CPU lacks " + target.isa : filter + " did not run";
    }
  }
  return judged;
}

std::vector<TargetRow> JudgeFloor(std::span<const TimingRow> rows) {
  std::vector<const TimingRow*> floors;
  std::vector<const TimingRow*> filters;
  for (const TimingRow& row : rows) {
    if (row.batch == kLongBatch) (row.tests_keys ? filters : floors).push_back(&row);
  }
  if (floors.empty() || filters.empty()) return {};
  std::vector<TargetRow> judged;
  judged.reserve(floors.size());
  for (const TimingRow* floor : floors) {
    judged.push_back(JudgeAgainst({.op = floor->op, .bound = AtMost(1)}, *floor, filters));
  }
  return {std::ranges::max(judged, {}, Margin)};
}

std::vector<std::string> FastestOfPeer(std::span<const SpeedTarget> targets, std::span<const TimingRow> rows,
                                       std::span<const std::string> peer) {
  std::vector<std::string> names;
  for (const TimingRow& ours : rows) {
    const auto is_for_ours = [&](const SpeedTarget& target) {
      return target.kind == SpeedTarget::kPeer && target.op == ours.op &&
             std::ranges::count(target.filters, ours.filter) != 0;
    };
    if (std::ranges::none_of(targets, is_for_ours)) continue;
    const std::vector<const TimingRow*> rivals = Rivals({.kind = SpeedTarget::kPeer}, ours, rows, peer);
    for (size_t i = 0; i < std::min<size_t>(2, rivals.size()); ++i) AddOnce(names, rivals[i]->filter);
  }
  return names;
}

Records BuildScaling(const std::vector<TimingRow>& builds) {
  Records table;
  for (const std::vector<TimingRow>& sizes : Group(builds, &TimingRow::filter)) {
    for (const TimingRow& build : sizes) {
      const std::string what = fmt::format("{} at {} keys: ", build.filter, build.keys);
      table.push_back(JudgeTarget("builds", what + "working bytes per key", Exact(build.work_bytes_per_key),
                                  AtMost(kMostWorkBytes)));
      if (&build == &sizes[0]) continue;
      table.push_back(JudgeTarget("builds",
                                  fmt::format("{}time per key, over that at {} keys", what, sizes[0].keys),
                                  IndependentRatio(build.ns, sizes[0].ns), AtMost(kMostSlowing)));
    }
  }
  return table;
}

}  // namespace lb
