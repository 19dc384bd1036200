#include "report/verdicts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "report/text.h"

namespace lb {
namespace {

constexpr size_t kMostMisses = 6;

// The stored word and the tally's, the worst first.
constexpr std::pair<std::string_view, const char*> kVerdictWords[] = {
    {"missed", "missed"},
    {"fails", "failed"},
    {"near", "near"},
    {"unclear", "unclear"},
    {"met", "met"},
    {"holds", "held"},
    {"by construction", "true by construction"}};

template <class Row>
size_t Severity(const Row& row) {
  return std::ranges::find(kVerdictWords, row.verdict, [](const auto& word) { return word.first; }) -
         kVerdictWords;
}

template <class Row>
std::string Tally(const std::vector<Row>& sorted) {
  Sentences parts;
  for (const std::vector<Row>& rows : Group(sorted, Severity<Row>)) {
    const size_t place = Severity(rows[0]);
    parts.push_back(
        fmt::format("{} {}", rows.size(),
                    place < std::size(kVerdictWords) ? kVerdictWords[place].second : "not measured"));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

void AddClaims(std::vector<ClaimRow> claims, Verdicts& verdicts) {
  std::ranges::stable_sort(claims, {}, Severity<ClaimRow>);
  Table table = {
      claims[0].study, "Published claims", {}, "In brackets, the least and the most over the seeds."};
  Sentences failed;
  for (const ClaimRow& claim : claims) {
    if (claim.verdict == "fails") failed.push_back(claim.claim);
    table.rows.push_back(Record{}
                             .Set("claim", claim.claim)
                             .Set("verdict", claim.verdict.empty() ? "n/a" : claim.verdict)
                             .Set("published", (claim.relation.size() > 1 ? claim.relation + " " : "") +
                                                   Digits(claim.published, 6))
                             .Set("measured", claim.measured)
                             .Set("what it is", claim.note));
  }
  verdicts.tallies.push_back(fmt::format("The {} study's published claims: {}.{}", claims[0].study,
                                         Tally(claims),
                                         failed.empty() ? "" : " Failed: " + Listed(failed) + "."));
  verdicts.tables.push_back(std::move(table));
}

StudyTarget AsStudyTarget(const TargetRow& row) {
  const std::string clocks = ClocksDiffer(row.clock_ghz, row.rival_clock_ghz)
                                 ? fmt::format(" ({:.1f} and {:.1f} GHz)", row.clock_ghz, row.rival_clock_ghz)
                                 : "";
  return {
      .topic = "targets",
      .table = fmt::format("Targets: {}{}s", row.mode.empty() ? "" : row.mode + " ", row.op),
      .target = fmt::format("{}{}{} at {}, against {}{}", row.filter, row.hash == "fold" ? " with fold" : "",
                            row.isa.empty() ? "" : " on " + row.isa, BytesText(row.budget_bytes),
                            row.rival.empty() ? "n/a" : row.rival, clocks),
      .bound = fmt::format("{} {}", row.measure == "speed" ? "speed >=" : "time <=", Digits(row.bound)),
      .measured = row.ratio,
      .verdict = row.verdict,
      .noise = row.noise};
}

Record TargetLine(const StudyTarget& target) {
  return Record{}.Set("target", target.target).Set("bound", target.bound).Set("measured", target.measured);
}

void AddTargets(std::vector<StudyTarget> targets, const std::string& note, Verdicts& verdicts) {
  std::ranges::stable_sort(targets, {}, Severity<StudyTarget>);
  verdicts.tallies.insert(verdicts.tallies.begin(), "Targets: " + Tally(targets) + ".");
  for (const auto& alike : Group(targets, &StudyTarget::table)) {
    Table& table = verdicts.tables.emplace_back(Table{"targets", alike[0].table});
    for (const StudyTarget& target : alike) {
      table.rows.push_back(
          TargetLine(target).Set("verdict", target.verdict.empty() ? "n/a" : target.verdict));
      if (!std::isnan(target.noise)) table.rows.back().Set("A/A noise", target.noise);
    }
  }
  verdicts.tables.back().note =
      note + "Speed and time are multiples of the rival's. Unclear: the 95% interval includes the bound.";
  const size_t missed = std::ranges::count(targets, "missed", &StudyTarget::verdict);
  verdicts.misses.title =
      missed > kMostMisses ? fmt::format("The first {} missed targets", kMostMisses) : "Missed targets";
  for (size_t i = 0; i < std::min(missed, kMostMisses); ++i)
    verdicts.misses.rows.push_back(TargetLine(targets[i]));
}

}  // namespace

Verdicts VerdictsOf(std::span<const Record> records, std::vector<TableRow>& rows) {
  Verdicts verdicts;
  for (const auto& claims : Group(All<ClaimRow>(records), &ClaimRow::study)) AddClaims(claims, verdicts);
  std::vector<StudyTarget> targets;
  std::string note;
  const std::vector<TargetRow> speeds = All<TargetRow>(records);
  std::ranges::transform(speeds, std::back_inserter(targets), AsStudyTarget);
  for (const auto& alike : Group(speeds, &TargetRow::note)) {
    if (!alike[0].note.empty()) note += "n/a: " + alike[0].note + ".\n";
  }
  // Version 1 gave no row a role, so there a target is a row that reads as one.
  std::erase_if(rows, [&](const TableRow& row) {
    try {
      if (row.role != kTargetRole && !row.role.empty()) return false;
      targets.push_back(Decode<StudyTarget>(row));
      return true;
    } catch (const BadInput&) {
      return false;
    }
  });
  if (!targets.empty()) AddTargets(targets, note, verdicts);
  return verdicts;
}

}  // namespace lb
