#include "report/verdicts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "results/study.h"
#include "results/timing.h"

namespace lb {
namespace {

constexpr size_t kMostMisses = 6;

constexpr const char* kClaimRule =
    "In brackets, the least and the most over the seeds. A figure holds if it lies in that range, to its "
    "printed "
    "digits, and a bound holds if the whole range keeps it. A claim is near if it misses by no more than its "
    "margin, and unclear if the seeds vary too much to test it. One that follows from the study's own "
    "setting is "
    "true by construction.";

template <class Row>
size_t Severity(const Row& row) {
  using enum Verdict;
  constexpr Verdict kWorstFirst[] = {kFails, kNear, kUnclear, kHolds, kByConstruction};
  return std::ranges::find(kWorstFirst, row.verdict) - kWorstFirst;
}

// "3 missed, 9 met"
template <class Row>
std::string Tally(const std::vector<Row>& sorted, const Domain& words) {
  Sentences parts;
  for (const std::vector<Row>& rows : Group(sorted, &Row::verdict)) {
    const std::string word = WordIn(words, static_cast<size_t>(rows[0].verdict));
    parts.push_back(fmt::format("{} {}", rows.size(), word.empty() ? "not measured" : word));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

void AddClaims(std::vector<ClaimRow> claims, Verdicts& verdicts) {
  std::ranges::stable_sort(claims, {}, Severity<ClaimRow>);
  Table table = {claims[0].study, "Published claims", {}, kClaimRule};
  for (const ClaimRow& claim : claims) {
    const std::string published =
        (claim.relation.size() > 1 ? claim.relation + " " : "") + Digits(claim.published, 6);
    table.rows.push_back(
        Record{}
            .Set("claim", claim.statement.empty() ? claim.claim + ": " + published : claim.statement)
            .Set("verdict", claim.verdict == Verdict::kNotMeasured ? "n/a" : ClaimWord(claim.verdict))
            .Set("measured", FigureText(claim.measured, claim.unit, 4))
            .Set("note", claim.note));
  }
  verdicts.tallies.push_back(
      fmt::format("Of the {} published claims that the {} study tests: {}.", claims.size(), claims[0].study,
                  Tally(claims, OneOf("held|failed|unclear|near|true by construction"))));
  verdicts.tables.push_back(std::move(table));
}

// By how much the figure lies on the wrong side of its bound, as a share.
double Shortfall(const TargetRow& row) {
  return row.ratio.value > 0
             ? (row.WantsMore() ? 1 - row.ratio.value / row.bound : row.ratio.value / row.bound - 1)
             : 0;
}

Record TargetLine(const TargetRow& row) {
  const bool of_rival = row.target.empty();
  const std::string calls = row.batch > 1 ? fmt::format(" in batches of {}", row.batch)
                            : row.mode == "batch" || row.mode.empty() ? ""
                                                                      : ", " + row.mode;
  const std::string what =
      fmt::format("{}{}{}: {}s{} at {}", row.filter, row.hash == "fold" ? " with fold" : "",
                  row.isa.empty() ? "" : " on " + row.isa, row.op, calls, BytesText(row.budget_bytes));
  std::string measured = FigureText(row.ratio, of_rival ? "ratio" : "");
  if (of_rival) measured += fmt::format(" as {} as {}", row.WantsMore() ? "fast" : "long", row.rival);
  if (ClocksDiffer(row.clock_ghz, row.rival_clock_ghz))
    measured += fmt::format(" ({:.1f} and {:.1f} GHz)", row.clock_ghz, row.rival_clock_ghz);
  return Record{}
      .Set("target", of_rival ? what : row.target)
      .Set("measured", row.note.empty() ? measured : "n/a: " + row.note)
      .Set("wanted", fmt::format("at {} {}{}", row.WantsMore() ? "least" : "most", Digits(row.bound),
                                 of_rival ? "×" : ""))
      .Set("verdict", row.verdict == Verdict::kFails
                          ? fmt::format("MISSED by {}%", Digits(100 * Shortfall(row), 2))
                      : row.verdict == Verdict::kNotMeasured ? "n/a"
                                                             : TargetWord(row.verdict));
}

void AddTargets(std::vector<TargetRow> targets, Verdicts& verdicts) {
  std::ranges::stable_sort(targets, {}, [](const TargetRow& row) {
    return std::pair(Severity(row), row.verdict == Verdict::kFails ? -Shortfall(row) : 0);
  });
  verdicts.tallies.insert(verdicts.tallies.begin(),
                          fmt::format("Of {} targets: {}.", targets.size(), Tally(targets, kTargetWords)));
  const auto title = [](const TargetRow& row) {
    return "Targets: " + (row.target.empty()
                              ? fmt::format("{}{}s", row.mode.empty() ? "" : row.mode + " ", row.op)
                              : row.topic);
  };
  for (const auto& alike : Group(targets, title)) {
    Table& table = verdicts.tables.emplace_back(Table{"targets", title(alike[0])});
    std::ranges::transform(alike, std::back_inserter(table.rows), TargetLine);
  }
  verdicts.tables.back().note = "Unclear: the 95% interval includes the bound.";
  const size_t missed = std::ranges::count(targets, Verdict::kFails, &TargetRow::verdict);
  verdicts.misses.title = missed > kMostMisses
                              ? fmt::format("The {} targets that were missed by the most", kMostMisses)
                              : "Missed targets";
  std::ranges::transform(std::span(targets).first(std::min(missed, kMostMisses)),
                         std::back_inserter(verdicts.misses.rows), TargetLine);
}

}  // namespace

Verdicts VerdictsOf(std::span<const Record> records) {
  Verdicts verdicts;
  for (const auto& claims : Group(All<ClaimRow>(records), &ClaimRow::study)) AddClaims(claims, verdicts);
  if (const std::vector<TargetRow> targets = All<TargetRow>(records); !targets.empty())
    AddTargets(targets, verdicts);
  return verdicts;
}

}  // namespace lb
