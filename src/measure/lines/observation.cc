#include "measure/lines/observation.h"

#include <algorithm>

namespace lb {
namespace {

constexpr double kFewFarLines = 0.25;

template <class Figure>
Estimate MeanOf(std::span<const Reading> rounds, Figure figure) {
  std::vector<double> values(rounds.size());
  std::ranges::transform(rounds, values.begin(), figure);
  std::erase_if(values, [](double x) { return std::isnan(x); });
  return values.empty() ? Estimate() : MeanOfRounds(values);
}

// Rounds in which every line arrived have no spread, yet prove no more than so many trials can.
template <class Tried>
Estimate ShareOf(std::span<const Reading> rounds, Tried of) {
  const Estimate share = MeanOf(rounds, [&](const Reading& round) { return std::invoke(of, round).share; });
  size_t tried = 0;
  for (const Reading& round : rounds) tried += std::invoke(of, round).tried;
  const double arm = Rate(0, tried).high;
  return {share.value, std::min(share.low, share.value - arm), std::max(share.high, share.value + arm)};
}

// That share of so many lines; none of none.
Estimate LinesAt(double lines, const Estimate& share) {
  if (lines <= 0) return Exact(0);
  const auto part = [&](double x) { return lines * std::clamp(x, 0.0, 1.0); };
  return {part(share.value), part(share.low), part(share.high)};
}

Estimate Sum(const Estimate& a, const Estimate& b) { return Excess(a, {-b.value, -b.high, -b.low}); }

// Of the lines that would not have come anyway, the share that did come. Where prefetchers bring them all,
// nothing can be told.
Estimate BeyondChance(const Estimate& arrived, const Estimate& anyway) {
  const auto share = [](double came, double free) {
    return free >= 1 ? 0 : 1 - (1 - came) / (1 - std::max(free, 0.0));
  };
  return {share(arrived.value, anyway.value), share(arrived.low, anyway.high),
          anyway.high >= 1 ? 1 : share(arrived.high, anyway.low)};
}

}  // namespace

Observation Summarize(std::span<const Reading> rounds, const Trace& trace) {
  const double walkers = trace.WalkerShare();
  const double walk = trace.walk.value;
  const double walkers_own = walkers * trace.shortest;
  const double plain_own = trace.mean.value - walk - walkers_own;
  const auto own = [&](double lines, LookupClass kind) {
    return LinesAt(lines, ShareOf(rounds, [&](const Reading& round) { return round.own[kind]; }));
  };
  const Estimate arrived = ShareOf(rounds, &Reading::walk);
  const Estimate anyway = ShareOf(rounds, &Reading::walk_unasked);

  Observation seen;
  seen.confirmed =
      Sum(Sum(own(plain_own, kPlainLookups), own(walkers_own, kWalkers)), LinesAt(walk, arrived));
  // A far reload stands for a hundred lines or more, so a few stray hits would drown all the rest. Far lines
  // count only where there plainly are some, and are reported only then or where there are plainly few.
  const Estimate far = MeanOf(rounds, &Reading::far);
  const bool some_far = far.low > far.value / 2;
  if (some_far || (far.low >= -kFewFarLines && far.high <= kFewFarLines)) seen.far = far;
  seen.added = MeanOf(rounds, [&](const Reading& round) {
    return std::lerp(round.added[kPlainLookups], round.added[kWalkers], walkers) + (some_far ? round.far : 0);
  });
  seen.lines = Sum(seen.confirmed, seen.added);
  seen.unasked = LinesAt(plain_own + walkers_own, ShareOf(rounds, &Reading::unasked));
  seen.walk_confirmed = LinesAt(walk, BeyondChance(arrived, anyway));
  seen.walk_unasked = LinesAt(walk, anyway);
  const Estimate added_to_walks = MeanOf(rounds, [&](const Reading& round) {
    return walkers * (round.added[kWalkers] - round.added[kPlainLookups]);
  });
  seen.walk_observed = Sum(LinesAt(walk, arrived), added_to_walks);
  return seen;
}

Estimate Excess(const Estimate& a, const Estimate& b) {
  const double excess = a.value - b.value;
  return {excess, excess - std::hypot(a.value - a.low, b.high - b.value),
          excess + std::hypot(a.high - a.value, b.value - b.low)};
}

}  // namespace lb
