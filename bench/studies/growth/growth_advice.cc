#include "bench/studies/growth/growth_advice.h"

#include <fmt/format.h>

#include "base/random.h"
#include "base/units.h"
#include "bench/harness/candidates.h"
#include "bench/studies/growth/study.h"

namespace lb::growth {
namespace {

// Bits, reads and rates a key are the same for a growth half as large, so a large one is tried smaller.
constexpr double kMostTriedKeys = 1 << 21;
// The incremental rebuild copies this many keys an insert, and so begins this little before the rate is
// reached.
constexpr uint64_t kAdvisedCopies = 8;
constexpr double kHeadroom = 1.15;

void CheckQuestion(const GrowthQuestion& asked) {
  if (!(asked.growth > 1 && asked.growth <= kMostGrowth)) {
    throw BadInput(
        fmt::format("the growth factor must be over 1 and at most {}, not {}", kMostGrowth, asked.growth));
  }
  if (asked.forecast < kLeastForecast || asked.forecast * asked.growth > kMostKeys) {
    throw BadInput(fmt::format("growth is advised on from a forecast of {} keys up to {} keys in the end",
                               kLeastForecast, kMostKeys));
  }
  if (asked.rate < kLeastRate || asked.rate > kMostRate) {
    throw BadInput(fmt::format("growth is advised on for rates from {} to {}, not {}", kLeastRate, kMostRate,
                               asked.rate));
  }
}

// The loose rebuild and the rebuild at death are not among them: both let the rate pass its target.
std::vector<GrowthPlan> AdvisedDesigns(const GrowthQuestion& asked, const Setting& setting, uint64_t keys) {
  GrowthPlan reserve = setting.Reserve();
  const auto bits_for = [&](uint64_t count) {
    return std::ceil(std::log2(static_cast<double>(count) / setting.rate));
  };
  reserve.reserved_bits = static_cast<int>(bits_for(keys) - bits_for(setting.forecast));
  reserve.name = fmt::format("reserve {} bits", reserve.reserved_bits);
  Setting early = setting;
  early.rate = setting.rate / kHeadroom;
  early.ceiling = setting.rate;
  std::vector<GrowthPlan> plans = {reserve, setting.OnRate(),
                                   early.Incremental(GrowthPolicy::kDualWrite, kAdvisedCopies),
                                   setting.Stack(), setting.Stack(StackLayers::kBlocked)};
  std::erase_if(plans, [&](const GrowthPlan& plan) {
    const std::string layout = LayoutOf(plan);
    const auto names = [&](const std::string& name) {
      return name == layout || name == layout.substr(0, layout.find(':'));
    };
    return !asked.only.empty() && std::ranges::none_of(asked.only, names);
  });
  if (plans.empty())
    throw BadInput("the filters that grow are quotient, bloom-stack and bloom-stack:layer=blocked");
  return plans;
}

std::vector<History> GrowThoseThatFit(const GrowthQuestion& asked, const Setting& setting, double scale,
                                      Keys keys, Keys absent) {
  std::vector<History> fit;
  double least = INFINITY;
  for (const GrowthPlan& plan : AdvisedDesigns(asked, setting, keys.size())) {
    History history = Grow(plan, keys, absent);
    const double peak = scale * history.filter->Memory().Peak();
    least = std::min(least, peak);
    std::string fault = history.stopped;
    if (peak > asked.budget_bytes.value_or(UINT64_MAX))
      fault = fmt::format("it needs {} at its peak", BytesText(peak));
    if (fault.empty()) {
      fit.push_back(std::move(history));
    } else {
      Warn(fmt::format("{} is left out: {}", OptionName(history), fault));
    }
  }
  if (fit.empty())
    throw BadInput(
        fmt::format("no design keeps that rate in that memory; the least peak is {}", BytesText(least)));
  return fit;
}

void AddAdvice(const Option& option, const Prices& prices, double scale, Records& records) {
  const History& history = option.history;
  const Checkpoint worst = std::ranges::max(history.checkpoints, {}, &Checkpoint::model_rate);
  AdviceRow row = {option.lookup};
  row.filter = LayoutOf(history.Plan());
  row.policy = history.Name();
  row.bits_per_key = option.Bits();
  row.bytes = std::llround(scale * history.filter->Memory().Peak());
  row.fpr = worst.counted;
  row.fpr_model = worst.model_rate;
  row.hit_rate = prices.hit_rate;
  row.total = option.TotalNs(prices);
  row.reads_per_key = history.End().reads;
  row.insert_ns = option.insert.ns.value;
  row.timed_keys = history.End().keys;
  records.push_back(row);
  records.push_back(TableRow{"advice",
                             "Ways to grow, the best first. Bits are the mean through the growth, bytes the "
                             "peak, and the rates those of the checkpoint where the model's is highest."}
                        .Add("design", row.policy)
                        .Add("bits_per_key", row.bits_per_key)
                        .Add("bytes", row.bytes)
                        .Add("fpr", row.fpr)
                        .Add("fpr_model", row.fpr_model)
                        .Add("ns_per_op", row.ns.value)
                        .Add("total_ns", row.total)
                        .Add("reads_per_key", row.reads_per_key));
}

Records Advise(const GrowthQuestion& asked, const KeySource& source) {
  CheckQuestion(asked);
  double scale = 1;
  while (asked.forecast * asked.growth / scale > kMostTriedKeys) scale *= 2;
  const Setting setting = {.forecast = static_cast<uint64_t>(std::llround(asked.forecast / scale)),
                           .rate = asked.rate,
                           .isa = asked.isa,
                           .pages = asked.pages};
  const uint64_t count =
      std::max<uint64_t>(std::ceil(asked.forecast * asked.growth / scale), setting.forecast + 1);
  KeyList keys = source.Stored(count);
  const uint64_t given = std::min(count, keys.values.size());
  keys.values.resize(given);
  // Those that are yet to come lie beyond the queries in the series of absent keys.
  std::ranges::copy(source.Absent(count - given, kTimedQueries).values, std::back_inserter(keys.values));

  KeyList queries = source.Absent(kTimedQueries / 4);
  std::vector<History> histories =
      GrowThoseThatFit(asked, setting, scale, keys.View(), queries.View().Slice(0, kAbsentKeys));
  Random random(source.Seed());
  for (uint64_t& query : queries.values) {
    if (random.Fraction() < asked.hit_rate) query = keys.values[random.Below(count)];
  }
  std::vector<Option> options = TimeOptions(std::move(histories), queries.View(), asked.read_ns);
  const Prices prices = {asked.read_ns, asked.miss_ns, asked.hit_rate, asked.lookups_per_key};
  Records records = Choose(options, prices, "advice", scale);
  for (const Option& option : options) AddAdvice(option, prices, scale, records);
  if (source.FileKeys()) {
    records.push_back(Finding{
        "advice", fmt::format("Of the {} keys tried, the first {} are the file's and any others generated.",
                              count, given)});
  }
  if (scale > 1) {
    records.push_back(
        Finding{"advice", fmt::format("The growth was run at 1/{:.0f} of its size and its bytes scaled up. "
                                      "Times are those of {} keys; larger filters miss the caches more.",
                                      scale, count)});
  }
  return records;
}

}  // namespace
}  // namespace lb::growth

lb::Records lb::AdviseGrowth(const GrowthQuestion& asked, const KeySource& source) {
  return growth::Advise(asked, source);
}
