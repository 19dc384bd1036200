#include "bench/survey/judge.h"

#include <fmt/format.h>

#include <tuple>

#include "base/units.h"

namespace lb {
namespace {

constexpr double kModelTolerance = 0.02;
constexpr double kModelWalkTolerance = 0.25;
// Of the control. The two overlap, so that a narrow enough interval always meets one.
constexpr double kExtraAbove = 0.05;
constexpr double kControlTolerance = 0.15;

using Ruling = std::pair<Accounting, std::string>;

std::string ExtraCause(const LinesRow& row, const Observation& observed, const Observation& control) {
  const double excess = observed.lines.value - control.lines.value;
  if (!row.Traced()) return "prefetchers fetched them, or its model leaves them out";
  if (Judge(Excess(observed.far, control.far), AtLeast(excess / 2)) == Verdict::kHolds) {
    return "most are far from any traced line, which points to speculation or an untraced prefetch";
  }
  const char* const cause = observed.by == "pmu" ? "prefetchers or speculation fetched them"
                                                 : "prefetchers fetch beside traced lines";
  if (!(row.loads_per_line > 2.5)) return cause;
  return fmt::format("{}, and the kernel touches each line {} times, which spurs them", cause,
                     Digits(row.loads_per_line, 2));
}

// Empty if the traced lines did arrive.
Ruling OnTracedLines(const LinesRow& row) {
  const auto shortfall = [](const char* what, const Estimate& confirmed, const Estimate& traced) {
    return fmt::format("of {} {} lines, {} were seen to arrive", what, Digits(traced.value, 4),
                       IntervalText(confirmed));
  };
  const std::string lines = shortfall("the trace's", row.lines_confirmed, row.lines_traced);
  const std::string walk = shortfall("the walk's", row.walk_confirmed, row.walk_traced);
  if (row.LinesArrived() == Verdict::kFails) return {Accounting::kFewer, lines};
  if (row.WalkArrived() == Verdict::kFails) return {Accounting::kFewer, walk};
  if (row.LinesArrived() == Verdict::kUnclear)
    return {Accounting::kUnconfirmed, fmt::format("{}, and {} with no lookup made, so it cannot be told",
                                                  lines, IntervalText(row.lines_unasked))};
  if (row.WalkArrived() == Verdict::kHolds) return {};
  return {Accounting::kUnconfirmed, fmt::format("{}, and {} come with no walk, so it cannot be told", walk,
                                                IntervalText(row.walk_unasked))};
}

Ruling Rule(const LinesRow& row, const Observation& observed, const Observation& control) {
  if (observed.by.empty()) return {Accounting::kUnconfirmed, observed.why_not};
  if (Ruling ruling = row.Traced() ? OnTracedLines(row) : Ruling(); ruling.first != Accounting::kNotJudged)
    return ruling;
  if (control.by.empty()) return {Accounting::kUnconfirmed, control.why_not};
  const Estimate excess = Excess(observed.lines, control.lines);
  const double lines = control.lines.value;
  const std::string moved =
      fmt::format("the hardware moved {} lines more than for the control", IntervalText(excess));
  if (Judge(excess, AtMost(kExtraAbove * lines)) == Verdict::kFails) {
    return {Accounting::kExtra, moved + "; " + ExtraCause(row, observed, control)};
  }
  // With a trace, too few lines would have shown above.
  const Bound tolerated = {row.Traced() ? -INFINITY : -kControlTolerance * lines, kControlTolerance * lines};
  const Verdict verdict = Judge(excess, tolerated);
  if (verdict == Verdict::kHolds) return {Accounting::kAgrees, ""};
  return verdict == Verdict::kFails ? Ruling(Accounting::kFewer, moved)
                                    : Ruling(Accounting::kUnconfirmed, moved + ", which is too wide to tell");
}

}  // namespace

std::string TraceFault(double model, const Trace& trace, uint64_t keys) {
  if (trace.strays != 0) return fmt::format("{} traced lines lie outside its memory", trace.strays);
  // A rare walk is lost in 2% of all the lines, so it is held to a share of itself.
  const double walk = model - trace.shortest;
  const double tolerance =
      walk > 1e-9 ? std::min(kModelTolerance * model, kModelWalkTolerance * walk) : kModelTolerance * model;
  // The queries are a sample, and so are the keys: a model may give the mean over builds. The seed fixes
  // both, so four standard errors never vary between runs.
  double variance = 0;
  for (size_t lines = 0; lines < trace.shares.size(); ++lines) {
    variance += std::pow(lines - trace.mean.value, 2) * trace.shares[lines];
  }
  variance = std::fmax(variance, std::min(walk, kModelTolerance));
  const double sampling = 4 * std::sqrt(variance / trace.Lookups() + (keys != 0 ? variance / keys : 0));
  if (Judge(Exact(trace.mean.value), Within(tolerance + sampling, model)) != Verdict::kFails) {
    return "";
  }
  return fmt::format("the kernel reads {:.4f} lines per lookup, but the model says {:.4f}", trace.mean.value,
                     model);
}

void JudgeObservation(LinesRow& row, const Observation& observed, const Observation& control) {
  row.observed_by = observed.by;
  row.observed_in = observed.cache;
  row.lines_observed = observed.lines;
  row.lines_control = control.lines;
  if (row.Traced()) {
    row.lines_far = observed.far.value;
    row.lines_confirmed = observed.confirmed;
    row.lines_added = observed.added;
    row.lines_unasked = observed.unasked;
    row.walk_confirmed = observed.walk_confirmed;
    row.walk_observed = observed.walk_observed;
    row.walk_unasked = observed.walk_unasked;
  }
  std::tie(row.verdict, row.reason) = Rule(row, observed, control);
}

}  // namespace lb
