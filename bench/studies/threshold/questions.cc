// What the essays leave open, as far as counting can answer it.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "bench/studies/threshold/study.h"

namespace lb::threshold {
namespace {

// Returns the measured mean, with the verdict.
std::string Predict(Records& records, Claim claim, const Sample& measured) {
  claim.id = "threshold.predicted." + claim.id;
  const ClaimRow row = JudgeClaim(kTopic, claim, measured);
  records.push_back(row);
  return fmt::format("{} (the predicted {}: {})", Digits(row.measured.value, 5), claim.published,
                     row.verdict);
}

// `saving` is in bits a block, at equal lines.
std::string Pays(const Sample& saving, std::string_view rival) {
  const Estimate mean = MeanOfRounds(saving);
  const Verdict loses = Judge(mean, AtMost(0));
  return fmt::format("{}: at equal lines it takes {} bits a block {} than {}",
                     loses == Verdict::kUnclear ? "Cannot tell"
                     : loses == Verdict::kHolds ? "No"
                                                : "Yes",
                     IntervalText(mean.value > 0 ? mean : MeanOfRounds(Sample(-saving)), 3),
                     mean.value > 0 ? "fewer" : "more", rival);
}

void AddBitsAndLines(Trials& trials, TableRow& row, const std::string& column, const std::string& filter,
                     uint64_t keys = kLarge) {
  row.Add(column, Mean(trials.Bits(filter, keys))).Add(column + " lines", Spread(trials.Lines(filter, keys)));
}

void ShortOffset(Trials& trials, Records& records) {
  const std::string grouped = "threshold-grouped:group=64,z=1";
  const auto width = [&](const std::string& filter) { return Mean(trials.Of(filter, &Built::FieldWidth)); };
  for (const std::string& filter : std::vector<std::string>{kFitted + "z=1", "threshold-grouped:group=16,z=1",
                                                            grouped, "threshold-grouped:group=256,z=1"}) {
    TableRow row = {kTopic, "Does a short offset pay? Bits a block and lines a lookup, by the table's size"};
    row.Add("layout", ShortName(filter));
    for (const auto& [size, keys] : kSizes) AddBitsAndLines(trials, row, size, filter, keys);
    records.push_back(row.Add("field bits", width(filter)));
  }
  const Sample bits = trials.Bits(grouped);
  const Sample lines = trials.Lines(grouped);
  const std::string on_bits =
      Predict(records, BitsClaim({"grouped.bits", "3.31", "groups of 64 lines"}), bits);
  const std::string on_lines =
      Predict(records, LinesClaim({"grouped.lines", "2.0064", "groups of 64 lines"}), lines);
  records.push_back(Finding{
      kTopic,
      fmt::format(
          "Does a short offset pay? {}. With groups of 64 lines, bits are {} and lines {}. The field is "
          "{:.1f} bits, not {:.1f}, but each moved value costs a second extra line.",
          Pays(trials.BitsAt(kFitted, lines) - bits, "a fitted overflow"), on_bits, on_lines, width(grouped),
          width(kFitted + "z=1"))});
}

void CappedWalk(Trials& trials, Records& records) {
  const auto width = [&](const std::string& filter) { return Mean(trials.Of(filter, &Built::FieldWidth)); };
  for (const std::string& table :
       std::vector<std::string>{kCarry, "threshold-capped:cap=4,", "threshold-capped:cap=2,",
                                "threshold-capped:cap=1,", kReserve}) {
    TableRow row = {kTopic, "Does a capped walk pay? Bits a block and lines a lookup, by z"};
    row.Add("layout", ShortName(table.substr(0, table.size() - 1)));
    for (const char* z : {"z=0", "z=0.25", "z=0.5"}) AddBitsAndLines(trials, row, z, table + z);
    records.push_back(row.Add("field bits at z=0", width(table + "z=0")));
  }
  const std::string capped = "threshold-capped:cap=2,z=0";
  const Sample saving = trials.BitsAt(kReserve, trials.Lines(capped)) - trials.Bits(capped);
  const std::string note = "cap 2 at z=0; the encoding is reconstructed";
  const std::string on_bits = Predict(records, BitsClaim({"capped.bits", "3.13", note}), trials.Bits(capped));
  const std::string on_lines =
      Predict(records, LinesClaim({"capped.lines", "2.02", note, Claim::kAtMost}), trials.Lines(capped));
  Predict(records, DifferenceClaim({"capped.saving_on_reserve", "0.02", note}), saving);
  records.push_back(Finding{
      kTopic,
      fmt::format("Does a capped walk pay? {}. With a cap of 2 at z=0, bits are {} and lines {}. Its three "
                  "fields take {:.0f} bits, where carry's one takes {:.0f}: {:.3f} bits a block more.",
                  Pays(saving, "the reserve"), on_bits, on_lines, width(capped), width(kCarry + "z=0"),
                  Mean(trials.Of(capped, &Built::Field) - trials.Of(kCarry + "z=0", &Built::Field)))});
}

// The hash numbers the blocks, so any C of the N are as good as any others. However closings depend on each
// other, a line's count about its own filter's share is then hypergeometric: 1 - C/N of the binomial's
// variance.
void NarrowCounts(Trials& trials, Records& records) {
  const auto hypergeometric = [](const Built& built) {
    return 1 - 1.0 * built.plan.table.per_line / built.plan.blocks;
  };
  std::vector<double> excess;
  for (const int block : {64, 128, 256, 512}) {
    const std::string filter = fmt::format("threshold-worst:block={}", block);
    TableRow row = {kTopic,
                    "A line's closed count: its variance over Cp(1-p), with the 95% interval, and 1 - C/N"};
    row.Add("block", block);
    for (const auto& [size, keys] :
         {std::pair<std::string, uint64_t>{"small", kSmall * block / 64}, {"large", kLarge}}) {
      const Sample ratio = trials.Of(filter, &Built::VarianceRatio, keys);
      const Sample expected = trials.Of(filter, hypergeometric, keys);
      row.Add(size, MeanOfRounds(ratio)).Add(size + ", 1 - C/N", Mean(expected));
      if (keys == kLarge) std::ranges::copy(Sample(ratio / expected), std::back_inserter(excess));
    }
    records.push_back(row);
  }
  constexpr const char* kConclusions[] = {"within 5% they need no other explanation",
                                          "more than 5% is left to explain", "these seeds cannot tell to 5%"};
  const Estimate all = MeanOfRounds(excess);
  records.push_back(Finding{
      kTopic,
      fmt::format("Are closed counts narrower than a binomial's? About the filter's own share, C of N "
                  "blocks should vary 1 - C/N as much. Over all widths the large tables give {} of that, "
                  "so {}.",
                  IntervalText(all, 3), kConclusions[static_cast<int>(Judge(all, Within(0.05, 1)))])});
}

}  // namespace

Records OpenQuestions(Trials& trials) {
  Records records;
  ShortOffset(trials, records);
  CappedWalk(trials, records);
  NarrowCounts(trials, records);
  return records;
}

}  // namespace lb::threshold
