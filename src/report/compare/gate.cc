#include "report/compare/gate.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "results/verdict.h"

namespace lb {
namespace {

struct GateLimit {
  const char* flag;
  std::optional<double> Gate::*share;
  Estimate (*ratio)(const Comparison& row);  // with no value, if the row has no such figure
  const char* excess;
  const char* lacking;
};

constexpr GateLimit kGateLimits[] = {
    {"--fail-slower", &Gate::slower,
     [](const Comparison& row) { return std::isnan(row.change.value) ? row.ratio : row.change; }, "slower",
     "an interval; run with more --trials"},
    {"--fail-rate", &Gate::rate, [](const Comparison& row) { return row.fpr_ratio; }, "more false positives",
     "a false-positive rate"},
    {"--fail-larger", &Gate::larger,
     [](const Comparison& row) {
       return row.bytes_a != 0 && row.bytes_b != 0 ? Exact(1.0 * row.bytes_b / row.bytes_a) : Estimate();
     },
     "larger", "a size"}};

// Just at the limit passes, however the division rounds.
Verdict JudgeLimit(const Estimate& ratio, double share) { return Judge(ratio, AtMost(1 + share + 1e-12)); }

void RequireSomeJudged(const Gate& gate, const Comparisons& rows) {
  const auto require = [&](const char* flag, auto has, const char* lacking) {
    if (std::ranges::none_of(rows,
                             [](const Comparison& row) { return row.results_a * row.results_b != 0; })) {
      throw BadInput(fmt::format("{}: no row of A matches a row of B; run both with the same flags", flag));
    }
    if (std::ranges::none_of(rows, has))
      throw BadInput(fmt::format("{}: no matching row has {}", flag, lacking));
  };
  for (const GateLimit& limit : kGateLimits) {
    const auto has_interval = [&](const Comparison& row) { return !std::isnan(limit.ratio(row).low); };
    if (gate.*limit.share) require(limit.flag, has_interval, limit.lacking);
  }
  if (gate.inconclusive)
    require(
        "--fail-inconclusive", [](const Comparison& /*row*/) { return true; }, "");
}

}  // namespace

bool Gate::TimeUnclear(const Comparison& row) const {
  return slower && !std::isnan(row.change.value) && JudgeLimit(row.change, *slower) == Verdict::kUnclear;
}

GateOutcome ApplyGate(const Gate& gate, const Comparisons& comparisons) {
  GateOutcome outcome;
  for (const Comparison& row : comparisons) {
    const auto fail = [&](const std::string& why) {
      outcome.failures.push_back(Printable(fmt::format("{}: {}, {}", why, row.Name(), row.setting)));
    };
    if (gate.missing && row.verdict == Change::kOnlyInA) fail("missing from B");
    std::string doubt;
    for (const GateLimit& limit : kGateLimits) {
      const std::optional<double> share = gate.*limit.share;
      const Estimate ratio = limit.ratio(row);
      if (!share || std::isnan(ratio.value)) continue;
      const std::string excess = fmt::format("more than {}% {}", Digits(100 * *share, 6), limit.excess);
      const Verdict verdict = JudgeLimit(ratio, *share);
      if (verdict == Verdict::kFails) fail(fmt::format("{}, at {} times A's", excess, IntervalText(ratio)));
      if (verdict == Verdict::kUnclear) doubt = "inconclusive, and may be " + excess;
    }
    if (gate.inconclusive && !gate.slower &&
        (row.verdict == Change::kInconclusive || row.verdict == Change::kNoInterval)) {
      doubt = "inconclusive";
    }
    if (doubt.empty()) continue;
    gate.inconclusive ? fail(doubt) : void(++outcome.in_doubt);
  }
  if (outcome.failures.empty()) RequireSomeJudged(gate, comparisons);
  return outcome;
}

}  // namespace lb
