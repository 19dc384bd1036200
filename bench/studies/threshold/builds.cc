#include "bench/studies/threshold/builds.h"

#include <algorithm>
#include <future>

#include "base/units.h"
#include "bench/harness/checks.h"
#include "filters/registry.h"
#include "filters/threshold/threshold_filter.h"
#include "keys/generated.h"

namespace lb::threshold {
namespace {

Built BuildOne(const FilterSpec& spec, uint64_t seed, uint64_t keys, uint64_t bits, bool rated) {
  Allocator allocator;
  const std::unique_ptr<Filter> filter = spec.Build({{PresentKeys(seed, keys)}, keys * bits / 8, allocator});
  Built built = {.lines = filter->ModelLines().value_or(NAN), .k = filter->K().value_or(0)};
  if (const auto* tabled = dynamic_cast<const ThresholdFilter*>(filter.get()))
    built.plan = tabled->GetTable().Plan();
  if (!rated) return built;
  // Over sixteen large filters, enough queries to count a rate of 0.05% to within 1.5%.
  const uint64_t queries = 4 * keys;
  uint64_t positives = 0;
  for (uint64_t first = 0; first < queries; first += kSmall) {
    const std::vector<uint64_t> absent = AbsentKeys(seed, std::min(kSmall, queries - first), first);
    positives += std::ranges::count(Answers(*filter, BestIsa(), {absent}), 1);
  }
  built.rate = 1.0 * positives / queries;
  return built;
}

}  // namespace

double BitsAtLines(std::span<const std::pair<double, double>> curve, double lines) {
  if (lines >= curve.front().first) return curve.front().second;
  for (size_t i = 1; i < curve.size(); ++i) {
    const auto [more, cheap] = curve[i - 1];
    const auto [fewer, dear] = curve[i];
    if (lines == fewer) return dear;
    if (lines > fewer)
      return std::lerp(cheap, dear, std::log((lines - 2) / (more - 2)) / std::log((fewer - 2) / (more - 2)));
  }
  return NAN;
}

const std::vector<Built>& SeededBuilds::Builds(const std::string& filter, uint64_t keys, uint64_t bits,
                                               bool rated) {
  keys = std::min(keys, most_keys_);
  std::vector<Built>& builds = built_[{filter, keys, bits}];
  if (!builds.empty() && !(rated && std::isnan(builds.front().rate))) return builds;
  const FilterSpec spec = ParseFilter(filter);
  // Nothing here is timed, so the seeds run side by side.
  std::vector<std::future<Built>> pending(seeds_);
  for (size_t i = 0; i < seeds_; ++i)
    pending[i] =
        std::async(std::launch::async, BuildOne, std::cref(spec), first_seed_ + i, keys, bits, rated);
  builds.clear();
  for (std::future<Built>& built : pending) builds.push_back(built.get());
  progress_.Advance(1.0 * keys / most_keys_);
  return builds;
}

Sample SeededBuilds::Of(const std::string& filter, const Figure& figure, uint64_t keys, uint64_t bits) {
  Sample sample(seeds_);
  std::ranges::transform(Builds(filter, keys, bits, false), std::begin(sample), figure);
  return sample;
}

Sample SeededBuilds::Rates(const std::string& filter, uint64_t bits) {
  Builds(filter, kLarge, bits, true);
  return Of(filter, &Built::rate, kLarge, bits);
}

LayoutRow SeededBuilds::Row(const char* table, const std::string& layout, const std::string& varied,
                            uint64_t keys, uint64_t bits) {
  const std::string filter = layout + varied;
  const auto of = [&](const Figure& figure) { return Of(filter, figure, keys, bits); };
  const Estimate rate = MeanOfRounds(of(&Built::rate));
  LayoutRow row = {.table = table,
                   .filter = filter,
                   .layout = layout.substr(0, layout.find_last_not_of(":,") + 1),
                   .keys = std::min(keys, most_keys_),
                   .bits_per_key = 1.0 * bits,
                   .varied = ParseReal(varied.substr(varied.find('=') + 1)).value_or(NAN),
                   .lines = Spread(of(&Built::lines)),
                   .fpr = {rate.value, std::max(rate.low, 0.0), rate.high},
                   .k = Mean(of(&Built::k))};
  if (Builds(filter, keys, bits, false).front().plan.blocks == 0) return row;
  row.table_bits = Spread(of(&Built::Bits));
  row.extra_lines = row.lines.value - 2;
  row.closed_share = Spread(of(&Built::ClosedShare));
  row.moved_share =
      Mean(of([](const Built& built) { return 1.0 * built.plan.accounts.moved / built.plan.blocks; }));
  row.need = Mean(of(&Built::Need));
  row.room = Mean(of(&Built::Room));
  row.field = Mean(of(&Built::Field));
  row.outside = Mean(of(&Built::Outside));
  row.field_bits = Mean(of(&Built::FieldWidth));
  return row;
}

Sample SeededBuilds::BitsAt(const std::string& table, const Sample& lines) {
  Sample bits(seeds_);
  for (size_t seed = 0; seed < seeds_; ++seed) {
    std::vector<std::pair<double, double>> curve;
    curve.reserve(std::size(kZs));
    for (const char* z : kZs) curve.emplace_back(Lines(table + "z=" + z)[seed], Bits(table + "z=" + z)[seed]);
    bits[seed] = BitsAtLines(curve, lines[seed]);
  }
  return bits;
}

}  // namespace lb::threshold
