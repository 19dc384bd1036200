// The claims of the essay "The day a filter cannot grow", each beside what measures it.
#include <fmt/format.h>

#include "bench/studies/claims.h"
#include "bench/studies/growth/study.h"
#include "keys/generated.h"

namespace lb::growth {
namespace {

// Checkpoints, by their multiple of the forecast.
constexpr size_t kAt3x = 9, kAt4x = 12, kAt22x = 27, kAt64x = 36, kAt180x = 45;
constexpr Quantity kBits = &Checkpoint::bits, kReads = &Checkpoint::reads, kRate = &Checkpoint::rate;
// The range of fewer seeds says too little of where one more would fall.
constexpr size_t kLeastJudgedSeeds = 5;

double Multiple(uint64_t keys) { return 1.0 * keys / Setting{}.forecast; }

Claim Strict(const char* id, const char* published, std::string text, Claim::Kind kind = Claim::kFigure) {
  return {id, published, std::move(text), kind, 0};
}

Claim About(double rounding, Claim claim) {
  claim.rounding = rounding;
  return claim;
}

using Figures = std::vector<std::pair<Claim, double>>;

// The published designs on one set of keys.
class PublishedRun {
 public:
  PublishedRun(const Setting& setting, uint64_t seed, Detail detail)
      : setting_(setting),
        keys_(PresentKeys(seed, kPublishedKeys)),
        absent_(AbsentKeys(seed, kAbsentKeys)),
        detail_(detail) {}

  // The figures that depend on the keys. The essay gives one sample of each.
  Figures Sampled() const {
    const auto first_yes = std::ranges::find_if(reserve_.checkpoints, kRate);
    return {
        {{"reserve.first-yes", "8",
          "With spare bits, the first false positive comes at {} times the forecast"},
         first_yes == reserve_.checkpoints.end() ? NAN : Multiple(first_yes->keys)},
        {{"reserve.rate-at-end", "0.68%", "With spare bits, the false-positive rate ends at {}"},
         reserve_.End().rate},
        {{"rebuild.rate-at-end", "0.68%", "With rebuilds at the target, the false-positive rate ends at {}"},
         rebuild_.End().rate},
        {{"rebuild.rate-best", "0.35%", "With rebuilds at the target, the lowest false-positive rate is {}"},
         rebuild_.Least(kRate)},
        {{"rebuild.rate-worst", "1.05%",
          "With rebuilds at the target, the highest false-positive rate is {}"},
         rebuild_.Most(kRate)},
        {{"loose.rate-worst", "1.96%",
          "With rebuilds at twice the target, the highest false-positive rate is {}"},
         loose_.Most(kRate)},
        {{"death.rate-worst", "28.7%",
          "With rebuilds only when no fingerprint bit is left, the highest false-positive rate is {}"},
         death_.Most(kRate)},
        {{"death.rate-at-end", "11.2%",
          "With rebuilds only when no fingerprint bit is left, the false-positive rate ends at {}"},
         death_.End().rate},
        {{"stack.rate-at-start", "0.5%", "A stack of Bloom filters starts at a false-positive rate of {}"},
         stack_.checkpoints[0].rate},
        {{"stack.rate-at-end", "1.06%", "A stack of Bloom filters ends at a false-positive rate of {}"},
         stack_.End().rate}};
  }

  // Those that follow from the setting and the sizing rules, whatever the keys. Needs Detail::kEveryKey.
  std::vector<Figures> Fixed() const { return {Reserve(), Rebuild(), Others(), Exchange(), Prediction()}; }

 private:
  History Regrown(const GrowthPlan& plan, Detail detail = Detail::kCheckpoints) const {
    return Grow(plan, {keys_}, {absent_}, detail);
  }

  static Figures::value_type Bits(const std::string& id, const char* published, const Checkpoint& at,
                                  const std::string& way = "") {
    return {{id, published,
             fmt::format("At {} keys, the way \"{}\" takes {{}} model bits per key", at.keys,
                         way.empty() ? id.substr(0, id.find('.')) : way)},
            at.bits};
  }

  // The reserve's bits per key less the rebuild's.
  double Excess(size_t i) const { return reserve_.checkpoints[i].bits - rebuild_.checkpoints[i].bits; }

  Figures Reserve() const {
    const std::vector<Checkpoint>& at = reserve_.checkpoints;
    const QuotientTable& table = *reserve_.filter->Table();
    return {
        Bits("reserve.bits-at-start", "38.9", at[0]),
        Bits("reserve.bits-at-4x", "34.8", at[kAt4x]),
        Bits("reserve.bits-at-64x", "26.6", at[kAt64x]),
        Bits("reserve.bits-at-end", "18.9", at.back()),
        {About(5000, {"reserve.excess-at-4x", "130000",
                      "At 4 times the forecast, spare bits take {} bits in all beyond the rebuilt table's"}),
         std::round(Excess(kAt4x) * at[kAt4x].keys)},
        {About(50, {"reserve.target-reached", "1300",
                    "With spare bits, the false-positive rate reaches its target at {} times the forecast. "
                    "By arithmetic on the last table."}),
         Multiple(table.RebuildReads(setting_.rate))},
        {Strict("reserve.doublings", "16",
                "Spare bits last for {} doublings. We count those made and, by arithmetic, those left, but "
                "not the one that fails."),
         table.Doublings() + std::log2(table.LastCapacity() / table.CurrentShape().Capacity())}};
  }

  Figures Rebuild() const {
    const std::vector<Checkpoint>& at = rebuild_.checkpoints;
    const EveryKey& every = rebuild_.every_key;
    std::vector<double> at_doublings;
    for (size_t i = 0; i < at.size(); i += kCheckpointsADoubling) at_doublings.push_back(at[i].bits);
    const std::string range = fmt::format(
        "With rebuilds, the table never takes more than {{}} bits per key. They run from {:.1f} to {:.1f} at "
        "whole doublings of the forecast, "
        "{:.1f} to "
        "{:.1f} over the checkpoints, and {:.1f} to {:.1f} over every key.",
        std::ranges::min(at_doublings), std::ranges::max(at_doublings), rebuild_.Least(kBits),
        rebuild_.Most(kBits), every.least_bits, every.most_bits);
    const std::string sawtooth = fmt::format(
        "Rebuilds make {{}} store reads per stored key, for most of the growth. We give the mean over the "
        "checkpoints; from 64 times the forecast on, they run from {:.2f} to {:.2f}.",
        std::ranges::min(std::span(at).subspan(kAt64x), {}, kReads).reads,
        std::ranges::max(std::span(at).subspan(kAt64x), {}, kReads).reads);
    return {Bits("rebuild.bits-at-4x", "18.4", at[kAt4x]),
            Bits("rebuild.bits-at-64x", "18.4", at[kAt64x]),
            Bits("rebuild.bits-at-end", "18.9", at.back()),
            {Strict("rebuild.bits-range", "20.5", range, Claim::kAtMost), every.most_bits},
            {Strict("rebuild.bits-range-low", "18.4",
                    "With rebuilds, the table never takes fewer than {} bits per key", Claim::kAtLeast),
             every.least_bits},
            {{"rebuild.reads-plateau", "1.85", sawtooth}, rebuild_.Mean(kReads)},
            {{"rebuild.reads-at-end", "1.34",
              "Rebuilds at the target make {} store reads per stored key, in the end"},
             at.back().reads}};
  }

  Figures Others() const {
    const std::string means = fmt::format(
        "A stack takes on average at least {{}} times the bits of the larger quotient table. Stack, reserve "
        "and "
        "rebuild take "
        "{:.2f}, {:.2f} and {:.2f} over the checkpoints, and {:.2f}, {:.2f} and {:.2f} over every key.",
        stack_.Mean(kBits), reserve_.Mean(kBits), rebuild_.Mean(kBits), stack_.every_key.mean_bits,
        reserve_.every_key.mean_bits, rebuild_.every_key.mean_bits);
    return {
        {{"loose.reads-at-end", "0.45",
          "Rebuilds at twice the target make {} store reads per stored key, in the end"},
         loose_.End().reads},
        Bits("loose.bits-at-end", "16.8", loose_.End(), "rebuild at ceiling"),
        {Strict(
             "death.doublings", "6",
             "Without spare bits, {} doublings use up the fingerprint. We do not count the one that fails."),
         death_.first_doublings},
        {Strict("death.bits-at-end", "16.8",
                "Rebuilding only when no fingerprint bit is left takes the least memory: at most {} bits per "
                "key",
                Claim::kAtMost),
         death_.End().bits},
        {Strict("death.reads-at-end", "0.45",
                "Rebuilding only when no fingerprint bit is left reads the least: at most {} store reads per "
                "stored key",
                Claim::kAtMost),
         death_.End().reads},
        Bits("stack.bits-at-64x", "36.4", stack_.checkpoints[kAt64x]),
        Bits("stack.bits-at-end", "23.1", stack_.End()),
        {Strict("stack.layers", "10", "The stack ends with {} layers"),
         stack_.filter->Answering().Regions().size()},
        {Strict("stack.bits-mean", "1", means, Claim::kAtLeast),
         stack_.Mean(kBits) / std::max(reserve_.Mean(kBits), rebuild_.Mean(kBits))}};
  }

  Figures Exchange() const {
    const std::vector<Checkpoint>& at = rebuild_.checkpoints;
    return {{{"exchange.excess-at-3x", "11.6",
              "At 3 times the forecast, spare bits take {} bits per key more than rebuilds"},
             Excess(kAt3x)},
            {{"exchange.reads-at-3x", "0.93",
              "At 3 times the forecast, rebuilds have made {} store reads per stored key"},
             at[kAt3x].reads},
            {{"exchange.at-3x", "12.5", "At 3 times the forecast, each key read back saves {} bits"},
             Excess(kAt3x) / at[kAt3x].reads},
            {{"exchange.at-22x", "4.2", "At 22 times the forecast, each key read back saves {} bits"},
             Excess(kAt22x) / at[kAt22x].reads},
            {{"exchange.at-180x", "1.6", "At 180 times the forecast, each key read back saves {} bits"},
             Excess(kAt180x) / at[kAt180x].reads},
            {About(50, {"exchange.zero", "700",
                        "From about {} times the forecast, spare bits and rebuilds take the same memory"}),
             Excess(at.size() - 1) == 0 ? Multiple(rebuild_.filter->Rebuilds().back().ended) : NAN}};
  }

  // The essay does not say how new keys reach the second table. Catch-up is the way that needs c = 2.
  Figures Prediction() const {
    uint64_t least = 1;
    while (least < 64 && !Regrown(setting_.Incremental(GrowthPolicy::kCatchUp, least)).stopped.empty())
      ++least;
    const History two = Regrown(setting_.Incremental(GrowthPolicy::kCatchUp, 2));
    const auto& rebuilds = two.filter->Rebuilds();
    const std::string bits = fmt::format(
        "In mid-growth, a rebuild without a pause takes about {{}} times the memory of spare bits. Bits per "
        "key are {:.1f} with catch-up and c=2, {:.1f} with the "
        "reserve and "
        "{:.1f} with rebuilds at once.",
        two.MidGrowthBits(), reserve_.MidGrowthBits(), rebuild_.MidGrowthBits());
    return {
        {Strict("incremental.copies", "2",
                "A rebuild without a pause must read {} keys on each insert. That is the least with which "
                "catch-up finishes."),
         least},
        {{"incremental.overlap", "2.0",
          "While both tables exist, the keys grow {} times. With catch-up and c=2."},
         rebuilds.empty() ? NAN : 1.0 * rebuilds.back().ended / rebuilds.back().began},
        {About(0.1, {"incremental.bits-mid", "1", bits}), two.MidGrowthBits() / reserve_.MidGrowthBits()}};
  }

  Setting setting_;
  std::vector<uint64_t> keys_, absent_;
  Detail detail_;
  History reserve_ = Regrown(setting_.Reserve(), detail_);
  History rebuild_ = Regrown(setting_.OnRate(), detail_);
  History loose_ = Regrown(setting_.Loose());
  History death_ = Regrown(setting_.AtDeath());
  History stack_ = Regrown(setting_.Stack(), detail_);
};

}  // namespace

Records PublishedClaims(const Setting& setting, size_t seeds, Progress& progress) {
  std::vector<Figures> fixed;
  std::vector<Figures> sampled;
  for (size_t i = 0; i < seeds; ++i) {
    const PublishedRun run(setting.Published(), setting.seed + i,
                           i == 0 ? Detail::kEveryKey : Detail::kCheckpoints);
    if (i == 0) fixed = run.Fixed();
    sampled.push_back(run.Sampled());
    progress.Advance();
  }
  std::vector<ClaimRow> rows;
  const auto judge = [&](Claim claim, const Estimate& measured) {
    claim.id = "growth." + claim.id;
    rows.push_back(JudgeClaim(kTopic, claim, measured));
  };
  for (size_t figure = 0; figure < sampled.front().size(); ++figure) {
    std::vector<double> by_seed(seeds);
    for (size_t i = 0; i < seeds; ++i) by_seed[i] = sampled[i][figure].second;
    const Estimate range = RangeOfSeeds(by_seed);
    judge(sampled.front()[figure].first, seeds < kLeastJudgedSeeds ? Estimate{range.value} : range);
  }
  for (const Figures& figures : fixed) {
    for (const auto& [claim, figure] : figures) judge(ByConstruction(claim), RangeOfSeeds({&figure, 1}));
  }
  return {rows.begin(), rows.end()};
}

Records PublishedPoints() {
  // The design, the multiple of the forecast, the false-positive rate, bits per key and reads per key.
  constexpr std::tuple<const char*, double, double, double, double> kPoints[] = {
      {"reserve", 1, NAN, 38.9, NAN},
      {"reserve", 4, NAN, 34.8, NAN},
      {"reserve", 64, NAN, 26.6, NAN},
      {"reserve", 1000, 0.0068, 18.9, NAN},
      {"rebuild", 2.83, NAN, NAN, 0.93},
      {"rebuild", 4, NAN, 18.4, NAN},
      {"rebuild", 64, NAN, 18.4, NAN},
      {"rebuild", 1000, 0.0068, 18.9, 1.34},
      {"rebuild at ceiling", 1000, NAN, 16.8, 0.45},
      {"rebuild when full", 1000, 0.112, NAN, NAN},
      {"stack", 1, 0.005, NAN, NAN},
      {"stack", 64, NAN, 36.4, NAN},
      {"stack", 1000, 0.0106, 23.1, NAN}};
  Records records;
  for (const auto& [design, multiple, rate, bits, reads] : kPoints)
    records.push_back(GrowthRow{kTopic, "history", design, 0, multiple, {rate}, NAN, bits, NAN, reads, true});
  return records;
}

}  // namespace lb::growth
