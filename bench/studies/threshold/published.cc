// The essays' figures, each beside the measurement that checks it.
#include <fmt/format.h>

#include "bench/studies/threshold/study.h"

namespace lb::threshold {
namespace {

// A null figure was not given.
struct PublishedPoint {
  const char* z;
  const char* bits;
  const char* lines;
  const char* walk = nullptr;
  const char* on_fitted = nullptr;  // carry's saving at equal lines
  const char* on_reserve = nullptr;
  const char* reserve_bits = nullptr;
};
constexpr PublishedPoint kPublishedOverflow[] = {
    {"0", "3.25", "2.015"}, {"1", "3.38", "2.0032"}, {"2", nullptr, "2.0003"}};
constexpr PublishedPoint kPublishedCarry[] = {{"0", "3.113", "2.183", "12.8"},
                                              {"0.25", nullptr, "2.052", "4.7"},
                                              {"0.5", "3.190", "2.0187", "2.6", "0.012", "0.000", "3.190"},
                                              {"0.75", "3.215", "2.0098", "1.9", "0.034", "0.010", "3.225"},
                                              {"1", "3.282", "2.0047", "1.5", "0.029", "0.010", "3.292"},
                                              {"1.5", "3.346", "2.0012", "1.1", "0.047"}};

struct Claims {
  Trials& trials;
  std::vector<ClaimRow> rows;

  void Add(Claim claim, const Sample& measured) {
    claim.id = "threshold." + claim.id;
    rows.push_back(JudgeClaim(kTopic, claim, measured));
  }

  void AddBitsAt(const std::string& name, const std::string& table, const char* lines, const char* bits) {
    Add(BitsClaim({fmt::format("{}.at{}.bits", name, lines), bits, "read off the curve along z, from z=0"}),
        trials.BitsAt(table, Sample(std::stod(lines), trials.Seeds())));
  }

  void AddPoint(const std::string& name, const std::string& table, const PublishedPoint& point) {
    const std::string filter = table + "z=" + point.z;
    const std::string id = fmt::format("{}.z{}.", name, point.z);
    if (point.bits != nullptr) Add(BitsClaim({id + "bits", point.bits, "bits a block"}), trials.Bits(filter));
    Add(LinesClaim({id + "lines", point.lines, "lines a lookup"}), trials.Lines(filter));
    if (point.walk != nullptr)
      Add({id + "walk", point.walk, "lines that a carried value passes"}, trials.Of(filter, &Built::Walk));
    for (const auto& [other, other_table, saving] :
         {std::tuple{"fitted", kFitted, point.on_fitted}, {"reserve", kReserve, point.on_reserve}}) {
      if (saving == nullptr) continue;
      Add(DifferenceClaim({id + "saving_on_" + other, saving,
                           "bits a block at equal lines; one step of C is about as large"}),
          trials.BitsAt(other_table, trials.Lines(filter)) - trials.Bits(filter));
    }
  }

  void Closing() {
    Add({"closed.64", "52%", "blocks closed, at 64 bits"}, trials.Of(kWorst, &Built::ClosedShare));
    Add({"closed.512", "61%", "blocks closed, at 512 bits"},
        trials.Of("threshold-worst:block=512", &Built::ClosedShare));
    Add(BitsClaim({"need", "3.09", "1 + 4p"}), trials.Of(kWorst, &Built::Need));
    Add(BitsClaim({"worst.small.bits", "3.38", "bits a block"}), trials.Bits(kWorst, kSmall));
    Add(BitsClaim({"worst.large.bits", "3.62", "bits a block"}), trials.Bits(kWorst));
    Add(BitsClaim({"worst.large.excess", "0.53", "bits a block above the mean need"}),
        trials.Of(kWorst, &Built::Room));
  }

  void Overflow() {
    const std::string z1 = kOverflow + "z=1";
    for (const auto& [size, keys] : kSizes) {
      Add(BitsClaim({.id = fmt::format("overflow.z1.{}.bits", size),
                     .published = "3.365",
                     .note = "published as 3.35 to 3.38 at every size",
                     .rounding = 0.02}),
          trials.Bits(z1, keys));
    }
    for (const PublishedPoint& point : kPublishedOverflow) AddPoint("overflow", kOverflow, point);
    Add({"overflow.z0.moved", "2.98%", "of closed lookups"},
        trials.Of(kOverflow + "z=0", &Built::MovedShare));
    Add({"overflow.z1.moved", "0.62%", "of closed lookups"}, trials.Of(z1, &Built::MovedShare));
    Add({"overflow.z1.small.spilling", "13%", "of lines"}, trials.Of(z1, &Built::SpillingShare, kSmall));
    Add(DifferenceClaim(
            {"overflow.z2.under_worst", "0", "the worst line's bits less these", Claim::kAtLeast}),
        trials.Bits(kWorst) - trials.Bits(kOverflow + "z=2"));
    Add(DifferenceClaim({"overflow.z1.small.256.over_worst", "0.02", "at about 2,000 blocks of 256 bits"}),
        trials.Bits(z1 + ",block=256", 4 * kSmall) - trials.Bits("threshold-worst:block=256", 4 * kSmall));
    Add(ByConstruction(BitsClaim({"overflow.z1.room", "0.15", "bits a block kept as room, which z sets"})),
        trials.Of(z1, &Built::Room));
    Add(ByConstruction(
            {"overflow.z1.field", "0.13", "bits a block of the field, built at its published width"}),
        trials.Of(z1, &Built::Field));
    AddBitsAt("fitted", kFitted, "2.0012", "3.393");
  }

  void Carry() {
    for (const PublishedPoint& point : kPublishedCarry) {
      if (point.reserve_bits != nullptr) AddBitsAt("reserve", kReserve, point.lines, point.reserve_bits);
    }
    for (const PublishedPoint& point : kPublishedCarry) AddPoint("carry", kCarry, point);
    const std::string z0 = kCarry + "z=0";
    Add({"carry.z0.queue", "64", "the longest queue; published as passing 63", Claim::kAtLeast},
        trials.Of(z0, &Built::LongestQueue));
    Add({"carry.z0.field", "7", "bits of the field", Claim::kFigure, 0}, trials.Of(z0, &Built::FieldWidth));
    Add({"carry.z0.carried", "2.8%", "of closed lookups"}, trials.Of(z0, &Built::MovedShare));
    Add({"carry.z1.5.carried", "0.2%", "of closed lookups"}, trials.Of(kCarry + "z=1.5", &Built::MovedShare));
  }

  void Rates() {
    const Sample worst = trials.Rates(kWorst);
    Sample splits(trials.Seeds());
    Sample means(4);
    for (size_t i = 0;
         const std::string& filter : {kWorst, kOverflow + "z=1", kReserve + "z=1", kCarry + "z=1"}) {
      splits += trials.Rates(filter) / 4.0;
      means[i++] = Mean(trials.Rates(filter));
    }
    Add({"rate.split_under_plain", "5%", "four split tables' mean rate, below the plain 4-bit table's"},
        1.0 - splits / trials.Rates("threshold-plain:block=64"));
    Add({"rate.splits_alike", "1",
         "the range of four split tables' mean rates, over the range of one's seeds", Claim::kAtMost},
        {(means.max() - means.min()) / (worst.max() - worst.min())});
    Add({"rate.two_choices_worse", "1", "two choices by load, over one block", Claim::kAtLeast},
        trials.Rates("two-choice:by=load") / trials.Rates("blocked:block=512"));
  }
};

}  // namespace

Claim BitsClaim(Claim claim) {
  claim.absolute_margin = kBitsStep;
  return claim;
}

Claim LinesClaim(Claim claim) {
  claim.absolute_margin = claim.margin * (std::stod(claim.published) - 2);
  return claim;
}

Claim DifferenceClaim(Claim claim) {
  claim.margin = 0.1;
  return claim;
}

Records PublishedClaims(Trials& trials) {
  Claims claims{trials};
  claims.Closing();
  claims.Overflow();
  claims.Carry();
  claims.Rates();
  Records records(claims.rows.begin(), claims.rows.end());
  records.push_back(Finding{
      kTopic, TallyText(claims.rows) +
                  " Bits a block move in steps, as C is whole, so a near miss there is one of rounding."});
  return records;
}

std::vector<StoredPoint> PublishedPoints(const std::string& chart) {
  std::vector<StoredPoint> points;
  const auto add = [&](const char* series, const char* lines, const char* bits) {
    if (bits != nullptr) points.push_back({chart, series, std::stod(lines) - 2, {std::stod(bits)}, "", true});
  };
  for (const PublishedPoint& point : kPublishedOverflow) add("threshold-overflow", point.lines, point.bits);
  for (const PublishedPoint& point : kPublishedCarry) {
    add("threshold-carry", point.lines, point.bits);
    add("threshold-reserve", point.lines, point.reserve_bits);
  }
  return points;
}

}  // namespace lb::threshold
