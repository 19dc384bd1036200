#include "bench/studies/claims.h"

#include <algorithm>
#include <numeric>

namespace lb {
namespace {

constexpr double kArithmeticSlack = 1e-12;
constexpr double kWidestRangeInMargins = 10;

struct Printed {
  double value;
  double rounding;  // half a unit of the last digit
};

Printed ReadPrinted(std::string_view text) {
  const bool percent = text.ends_with('%');
  const double divisor = percent ? 100 : 1;
  text.remove_suffix(percent);
  const size_t point = text.find('.');
  const size_t decimals = point == std::string_view::npos ? 0 : text.size() - point - 1;
  const double scale = std::pow(10, decimals);
  // From whole numbers, so that 0.07% is the double nearest to 0.0007.
  return {std::round(std::stod(std::string(text)) * scale) / (scale * divisor), 0.5 / (scale * divisor)};
}

Verdict ClaimVerdict(const Claim& claim, const Printed& printed, double margin, const Estimate& measured) {
  const bool figure = claim.kind == Claim::kFigure;
  const double rounding =
      claim.rounding.value_or(figure ? printed.rounding : 0) + kArithmeticSlack * std::abs(printed.value);
  const auto within = [&](double slack) {
    // A published figure is one more sample, so it is what is tested, and our seeds' range is the bound.
    if (figure) return Judge(Exact(printed.value), {measured.low - slack, measured.high + slack});
    return Judge(measured, claim.kind == Claim::kAtMost ? AtMost(printed.value + slack)
                                                        : AtLeast(printed.value - slack));
  };
  const Verdict loosely = within(rounding + margin);
  if (loosely == Verdict::kFails) return Verdict::kFails;
  const bool too_wide =
      figure && measured.high - measured.low > 2 * rounding + kWidestRangeInMargins * margin;
  if (loosely == Verdict::kUnclear || too_wide) return Verdict::kUnclear;
  if (within(rounding) != Verdict::kHolds) return Verdict::kNear;
  return claim.by_construction ? Verdict::kByConstruction : Verdict::kHolds;
}

}  // namespace

Estimate RangeOfSeeds(std::span<const double> by_seed) {
  const double mean = std::accumulate(by_seed.begin(), by_seed.end(), 0.0) / by_seed.size();
  if (!std::isfinite(mean)) return {};
  const auto [low, high] = std::ranges::minmax(by_seed);
  return {std::clamp(mean, low, high), low, high};
}

ClaimRow JudgeClaim(const std::string& study, const Claim& claim, const Estimate& measured) {
  constexpr const char* kRelations[] = {"=", "<=", ">="};
  const Printed printed = ReadPrinted(claim.published);
  const double margin = claim.absolute_margin.value_or(claim.margin * std::abs(printed.value));
  const size_t end = std::min(claim.text.find(". "), claim.text.size());
  std::string statement = claim.text.substr(0, end) + '.';
  if (const size_t at = statement.find("{}"); at != std::string::npos)
    statement.replace(at, 2, claim.published);
  return {.study = study,
          .claim = claim.id,
          .published = printed.value,
          .measured = measured,
          .verdict = std::isnan(measured.value) ? Verdict::kNotMeasured
                                                : ClaimVerdict(claim, printed, margin, measured),
          .relation = kRelations[claim.kind],
          .margin = margin,
          .note = claim.text.substr(std::min(end + 2, claim.text.size())),
          .statement = statement,
          .unit = claim.published.ends_with('%') ? "fraction" : ""};
}

ClaimRow JudgeClaim(const std::string& study, const Claim& claim, std::span<const double> by_seed) {
  return JudgeClaim(study, claim, RangeOfSeeds(by_seed));
}

}  // namespace lb
