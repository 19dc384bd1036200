// What the essays leave open, as far as counting can answer it.
#include <fmt/format.h>

#include <algorithm>

#include "bench/studies/threshold/study.h"

namespace lb::threshold {
namespace {

void Predict(Records& records, Claim claim, const Sample& measured) {
  claim.id = "threshold.predicted." + claim.id;
  records.push_back(JudgeClaim(kTopic, claim, measured));
}

// `saving` is in bits per block, at equal lines. The answer depends on the table's size.
std::string Pays(const SeededBuilds& builds, const Sample& saving, std::string_view rival) {
  const Estimate mean = MeanOfRounds(saving);
  const Verdict loses = Judge(mean, AtMost(0));
  return fmt::format("At {} keys, {}: at equal lines it takes {} bits per block {} than {}",
                     builds.MostKeys(),
                     loses == Verdict::kUnclear ? "we cannot tell"
                     : loses == Verdict::kHolds ? "no"
                                                : "yes",
                     IntervalText(mean.value > 0 ? mean : MeanOfRounds(Sample(-saving)), 3),
                     mean.value > 0 ? "fewer" : "more", rival);
}

void ShortOffset(SeededBuilds& builds, Records& records) {
  const std::string grouped = "threshold-grouped:group=64,z=1";
  for (const std::string& filter : std::vector<std::string>{kFitted + "z=1", "threshold-grouped:group=16,z=1",
                                                            grouped, "threshold-grouped:group=256,z=1"}) {
    for (const auto& [size, keys] : kSizes) records.push_back(builds.Row("offset", filter, "", keys));
  }
  const Sample bits = builds.Bits(grouped);
  const Sample lines = builds.Lines(grouped);
  Predict(records,
          BitsClaim({"grouped.bits", "3.31",
                     "With groups of 64 lines, a short offset will take {} bits per block"}),
          bits);
  Predict(records,
          LinesClaim({"grouped.lines", "2.0064",
                      "With groups of 64 lines, a short offset will read {} lines per lookup"}),
          lines);
  records.push_back(Finding{
      kTopic, fmt::format("Does a short offset pay? {}. Each moved threshold costs it a second extra line.",
                          Pays(builds, builds.BitsAt(kFitted, lines) - bits, "a fitted overflow"))});
}

void CappedWalk(SeededBuilds& builds, Records& records) {
  for (const std::string& layout :
       std::vector<std::string>{kCarry, "threshold-capped:cap=4,", "threshold-capped:cap=2,",
                                "threshold-capped:cap=1,", kReserve}) {
    for (const char* z : {"z=0", "z=0.25", "z=0.5"}) records.push_back(builds.Row("cap", layout, z));
  }
  const std::string capped = "threshold-capped:cap=2,z=0";
  const Sample saving = builds.BitsAt(kReserve, builds.Lines(capped)) - builds.Bits(capped);
  const auto text = [](const char* what) {
    return fmt::format("A walk capped at 2 lines will, at z=0, {}. Its encoding is reconstructed.", what);
  };
  Predict(records, BitsClaim({"capped.bits", "3.13", text("take {} bits per block")}), builds.Bits(capped));
  Predict(records,
          LinesClaim({"capped.lines", "2.02", text("read at most {} lines per lookup"), Claim::kAtMost}),
          builds.Lines(capped));
  Predict(
      records,
      DifferenceClaim({"capped.saving_on_reserve", "0.02", text("save {} bits per block on the reserve")}),
      saving);
  records.push_back(Finding{
      kTopic,
      fmt::format(
          "Does a capped walk pay? {}. Its three fields take {:.3f} bits per block more than carry's one.",
          Pays(builds, saving, "the reserve"),
          Mean(builds.Of(capped, &Built::Field) - builds.Of(kCarry + "z=0", &Built::Field)))});
}

// The hash numbers the blocks, so any C of the N are as good as any others. However closings depend on each
// other, a line's count about its own filter's share is then hypergeometric: 1 - C/N of the binomial's
// variance.
void NarrowCounts(SeededBuilds& builds, Records& records) {
  const auto hypergeometric = [](const Built& built) {
    return 1 - 1.0 * built.plan.table.per_line / built.plan.blocks;
  };
  std::vector<double> excess;
  for (const int block : {64, 128, 256, 512}) {
    for (const uint64_t keys : {kSmall * block / 64, kLarge}) {
      LayoutRow row = builds.Row("variance", "threshold-worst:", fmt::format("block={}", block), keys);
      const Sample ratio = builds.Of(row.filter, &Built::VarianceRatio, keys);
      const Sample expected = builds.Of(row.filter, hypergeometric, keys);
      std::tie(row.variance, row.variance_expected) = std::pair(MeanOfRounds(ratio), Mean(expected));
      records.push_back(row);
      if (keys == kLarge) std::ranges::copy(Sample(ratio / expected), std::back_inserter(excess));
    }
  }
  constexpr const char* kConclusions[] = {"", "within 5% they need no other explanation",
                                          "more than 5% is left to explain", "these seeds cannot tell to 5%"};
  const Estimate all = MeanOfRounds(excess);
  records.push_back(Finding{
      kTopic,
      fmt::format(
          "Does a line's count of closed blocks vary less than a binomial's? Sampling without replacement "
          "predicts so, and over all widths the large tables give {} times its variance, so {}.",
          IntervalText(all, 3), kConclusions[static_cast<int>(Judge(all, Within(0.05, 1)))])});
}

}  // namespace

Records OpenQuestions(SeededBuilds& builds) {
  Records records;
  ShortOffset(builds, records);
  CappedWalk(builds, records);
  NarrowCounts(builds, records);
  return records;
}

}  // namespace lb::threshold
