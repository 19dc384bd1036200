#include "report/compare/matching.h"

#include <algorithm>

#include "results/lines.h"

namespace lb {
namespace {

// The size and the instruction set that `advise` chose are part of what changed.
TimingRow AsAsked(ComparedRow row) {
  if (row.advised) std::tie(row.isa, row.budget_bytes) = std::pair(row.policy, UINT64_MAX);
  return row;
}

// `lines` has a size of its own, so its row is that of the same kernel with the nearest bits per key.
double TracedLinesOf(const TimingRow& timing, const std::vector<LinesRow>& lines) {
  double traced = NAN;
  double nearest = INFINITY;
  for (const LinesRow& row : lines) {
    if (timing.op != "lookup" || row.filter != timing.filter || row.isa != timing.isa) continue;
    const double distance = std::abs(8.0 * row.bytes / std::max<uint64_t>(row.keys, 1) - timing.bits_per_key);
    if (!(distance < nearest)) continue;
    nearest = distance;
    traced = row.lines_traced.value;
  }
  return traced;
}

}  // namespace

std::vector<ComparedRow> ComparedRows(const Results& results) {
  const std::vector<LinesRow> lines = All<LinesRow>(results.records);
  std::vector<ComparedRow> rows;
  for (const TimingRow& row : All<TimingRow>(results.records)) {
    rows.push_back({{row}, false, TracedLinesOf(row, lines)});
  }
  // Advice may rank "no filter", at no time.
  for (const AdviceRow& row : All<AdviceRow>(results.records)) {
    if (row.ns.value > 0) rows.push_back({row, true});
  }
  if (!rows.empty()) return rows;
  for (const LinesRow& row : lines) {
    const TimingRow untimed = {.filter = row.filter,
                               .isa = row.isa,
                               .op = "lookup",
                               .keys = row.keys,
                               .bytes = row.bytes,
                               .lines_model = row.lines_model};
    rows.push_back({{untimed}, false, row.lines_traced.value});
  }
  return rows;
}

std::vector<std::vector<Match>> MatchRows(const Side& a, const Side& b) {
  std::vector<Match> matches;
  // Rows of one result that cannot be told apart match in order.
  std::map<std::pair<std::string, size_t>, size_t> places;
  for (const auto& [side, rows] : {std::pair(&a, &Match::a), {&b, &Match::b}}) {
    for (const Results& results : *side) {
      std::map<std::string, size_t> seen;
      for (ComparedRow& row : ComparedRows(results)) {
        const std::string identity = RowKey(AsAsked(row));
        const auto [place, fresh] = places.emplace(std::pair(identity, seen[identity]++), matches.size());
        if (fresh) matches.emplace_back();
        (matches[place->second].*rows).push_back(std::move(row));
      }
    }
  }
  return Group(matches, [](const Match& match) { return SettingKey(AsAsked(match.Either())); });
}

}  // namespace lb
