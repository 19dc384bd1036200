#include "bench/studies/growth/choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.h"
#include "bench/studies/growth/setting.h"

namespace lb::growth {
namespace {

std::string PickText(std::span<const Option> options, const Prices& prices) {
  const Option& pick = options.front();
  if (options.size() == 1)
    return fmt::format("Pick {}, the only design that fits.", OptionName(pick.history));
  // The ends are the worst case of both intervals, since lookups and inserts share no rounds.
  const auto over_pick = [&](const Option& other) {
    const Estimate a = other.TotalNs(prices);
    const Estimate b = pick.TotalNs(prices);
    const double bits = other.Bits() / pick.Bits();
    return Estimate{bits * a.value / b.value, bits * a.low / b.high, bits * a.high / b.low};
  };
  std::vector<std::string> tied;
  for (const Option& other : options.subspan(1)) {
    if (!AboveOne(over_pick(other))) tied.push_back(OptionName(other.history));
  }
  return fmt::format(
      "{} In memory times total time, the runner-up, {}, costs {} times as much; the A/A noise is {}.",
      tied.empty() ? fmt::format("Pick {}.", OptionName(pick.history))
                   : fmt::format("It is too close to call: {} ties with {}.", OptionName(pick.history),
                                 fmt::join(tied, ", ")),
      OptionName(options[1].history), IntervalText(over_pick(options[1]), 2),
      Percent(std::max(pick.Noise(prices), options[1].Noise(prices))));
}

// Products are straight lines in the read cost, so the lead passes to the nearest that crosses the first's.
std::string FlipText(std::span<const Option> options, const Prices& prices) {
  const Option* rival = nullptr;
  double flip = INFINITY;
  for (const Option& other : options.subspan(1)) {
    const auto lead = [&](double read_ns) {
      Prices changed = prices;
      changed.read_ns = read_ns;
      return other.Product(changed) - options.front().Product(changed);
    };
    const double crossing = lead(0) / (lead(0) - lead(1));
    if (!(crossing > 0) || std::abs(crossing - prices.read_ns) >= std::abs(flip - prices.read_ns)) continue;
    flip = crossing;
    rival = &other;
  }
  if (rival == nullptr) return "No cost of a store read changes the leader.";
  return fmt::format("The lead passes to {} if a store read costs {} than about {}.",
                     OptionName(rival->history), flip > prices.read_ns ? "more" : "less", TimeText(flip));
}

}  // namespace

Estimate Option::TotalNs(const Prices& prices) const {
  const auto total = [&](double Estimate::*end) {
    return lookup.ns.*end + (1 - prices.hit_rate) * history.Mean(&Checkpoint::model_rate) * prices.miss_ns +
           (insert.ns.*end + history.End().reads * prices.read_ns) / prices.lookups_per_key;
  };
  return {total(&Estimate::value), total(&Estimate::low), total(&Estimate::high)};
}

double Option::Noise(const Prices& prices) const {
  return (lookup.noise * lookup.ns.value + insert.noise * insert.ns.value / prices.lookups_per_key) /
         TotalNs(prices).value;
}

std::string OptionName(const History& history) {
  return fmt::format("{} ({})", LayoutOf(history.Plan()), history.Name());
}

std::vector<Option> TimeOptions(std::vector<History> histories, Keys queries, double read_ns) {
  std::vector<InsertRun> runs(histories.size());
  for (size_t i = 0; i < runs.size(); ++i) runs[i] = {histories[i].Plan(), histories[i].held};
  const Measurements lookups = TimeGrownLookups(histories, queries);
  const int rounds = std::clamp<int>(2 * kPublishedKeys / runs.front().keys.size(), 3, 15);
  const std::vector<InsertTimes> inserts = TimeInserts(runs, {.trials = rounds, .read_ns = read_ns});
  std::vector<Option> options(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) options[i] = {std::move(histories[i]), lookups[i], inserts[i]};
  return options;
}

Records Choose(std::vector<Option>& options, const Prices& prices, const std::string& topic, double scale) {
  std::ranges::sort(options, {}, [&](const Option& option) { return option.Product(prices); });
  std::string answer = PickText(options, prices);
  if (const GrowingFilter& first = *options.front().history.filter;
      !first.Plan().Incremental() && !first.Rebuilds().empty()) {
    answer +=
        fmt::format(" With {}, one insert waits for about {:.0f} store reads; dual write has no such pause.",
                    first.Plan().name, scale * first.Rebuilds().back().began);
  }
  return {Finding{topic, answer, kAnswerRole},
          Finding{topic, fmt::format(
                             "Memory is the mean through the growth. Total time is a lookup at the end, with "
                             "each key's insert and store reads ({} each) shared among {:g} lookups. {}",
                             TimeText(prices.read_ns), prices.lookups_per_key, FlipText(options, prices))}};
}

}  // namespace lb::growth
