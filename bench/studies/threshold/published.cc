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
  SeededBuilds& builds;
  std::vector<ClaimRow> rows;

  void Add(Claim claim, const Sample& measured) {
    claim.id = "threshold." + claim.id;
    rows.push_back(JudgeClaim(kTopic, claim, measured));
  }

  void AddBitsAt(const std::string& name, const std::string& table, const char* lines, const char* bits) {
    Add(BitsClaim(
            {fmt::format("{}.at{}.bits", name, lines), bits,
             fmt::format("At {} lines per lookup, {} takes {{}} bits per block. Read off its curve along z.",
                         lines, name)}),
        builds.BitsAt(table, Sample(std::stod(lines), builds.Seeds())));
  }

  void AddPoint(const std::string& name, const std::string& table, const PublishedPoint& point) {
    const std::string filter = table + "z=" + point.z;
    const std::string id = fmt::format("{}.z{}.", name, point.z);
    const std::string who = fmt::format("At z={}, {} ", point.z, name);
    if (point.bits != nullptr)
      Add(BitsClaim({id + "bits", point.bits, who + "takes {} bits per block"}), builds.Bits(filter));
    Add(LinesClaim({id + "lines", point.lines, who + "reads {} lines per lookup"}), builds.Lines(filter));
    if (point.walk != nullptr)
      Add({id + "walk", point.walk, who + "passes {} lines to find a moved threshold"},
          builds.Of(filter, &Built::Walk));
    for (const auto& [other, other_table, saving] :
         {std::tuple{"fitted", kFitted, point.on_fitted}, {"reserve", kReserve, point.on_reserve}}) {
      if (saving == nullptr) continue;
      Add(DifferenceClaim(
              {id + "saving_on_" + other, saving,
               who + "saves {} bits per block on the " + other +
                   " table of equal lines. One block more or fewer in a line moves it about as much."}),
          builds.BitsAt(other_table, builds.Lines(filter)) - builds.Bits(filter));
    }
  }

  void Closing() {
    Add({"closed.64", "52%", "{} of 64-bit blocks are closed"}, builds.Of(kWorst, &Built::ClosedShare));
    Add({"closed.512", "61%", "{} of 512-bit blocks are closed"},
        builds.Of("threshold-worst:block=512", &Built::ClosedShare));
    Add(BitsClaim({"need", "3.09",
                   "A split table needs {} bits per block on average. That is one for every block, and four "
                   "for each closed one."}),
        builds.Of(kWorst, &Built::Need));
    Add(BitsClaim({"worst.small.bits", "3.38",
                   "With room for the worst line, a table of about 2,000 blocks takes {} bits per block"}),
        builds.Bits(kWorst, kSmall));
    Add(BitsClaim({"worst.large.bits", "3.62",
                   "With room for the worst line, a table of about 124,500 blocks takes {} bits per block"}),
        builds.Bits(kWorst));
    Add(BitsClaim(
            {"worst.large.excess", "0.53", "That large table takes {} bits per block above its mean need"}),
        builds.Of(kWorst, &Built::Room));
  }

  void Overflow() {
    const std::string z1 = kOverflow + "z=1";
    for (const auto& [size, keys] : kSizes) {
      Add(BitsClaim({.id = fmt::format("overflow.z1.{}.bits", size),
                     .published = "3.365",
                     .text = fmt::format("At z=1 and {} keys, overflow takes {{}} bits per block. Published "
                                         "as 3.35 to 3.38 at every size.",
                                         keys),
                     .rounding = 0.02}),
          builds.Bits(z1, keys));
    }
    for (const PublishedPoint& point : kPublishedOverflow) AddPoint("overflow", kOverflow, point);
    Add({"overflow.z0.moved", "2.98%", "At z=0, {} of the lookups of closed blocks go to the overflow"},
        builds.Of(kOverflow + "z=0", &Built::MovedShare));
    Add({"overflow.z1.moved", "0.62%", "At z=1, {} of the lookups of closed blocks go to the overflow"},
        builds.Of(z1, &Built::MovedShare));
    Add({"overflow.z1.small.spilling", "13%", "At z=1, {} of a small table's lines overflow"},
        builds.Of(z1, &Built::SpillingShare, kSmall));
    Add(DifferenceClaim({"overflow.z2.under_worst", "0",
                         "At z=2, overflow still saves at least {} bits per block on the worst-line table",
                         Claim::kAtLeast}),
        builds.Bits(kWorst) - builds.Bits(kOverflow + "z=2"));
    Add(DifferenceClaim({"overflow.z1.small.256.over_worst", "0.02",
                         "At z=1 and about 2,000 blocks of 256 bits, overflow takes {} bits per block more "
                         "than the worst-line table"}),
        builds.Bits(z1 + ",block=256", 4 * kSmall) - builds.Bits("threshold-worst:block=256", 4 * kSmall));
    Add(ByConstruction(BitsClaim(
            {"overflow.z1.room", "0.15", "At z=1, overflow keeps {} bits per block as spare room"})),
        builds.Of(z1, &Built::Room));
    Add(ByConstruction(
            {"overflow.z1.field", "0.13",
             "At z=1, overflow's offset takes {} bits per block. It is built at its published width."}),
        builds.Of(z1, &Built::Field));
    AddBitsAt("fitted", kFitted, "2.0012", "3.393");
  }

  void Carry() {
    for (const PublishedPoint& point : kPublishedCarry) {
      if (point.reserve_bits != nullptr) AddBitsAt("reserve", kReserve, point.lines, point.reserve_bits);
    }
    for (const PublishedPoint& point : kPublishedCarry) AddPoint("carry", kCarry, point);
    const std::string z0 = kCarry + "z=0";
    Add({"carry.z0.queue", "64", "At z=0, carry's longest queue holds at least {} thresholds",
         Claim::kAtLeast},
        builds.Of(z0, &Built::LongestQueue));
    Add({"carry.z0.field", "7", "At z=0, carry's field is {} bits wide", Claim::kFigure, 0},
        builds.Of(z0, &Built::FieldWidth));
    Add({"carry.z0.carried", "2.8%",
         "At z=0, {} of the lookups of closed blocks find their threshold carried"},
        builds.Of(z0, &Built::MovedShare));
    Add({"carry.z1.5.carried", "0.2%",
         "At z=1.5, {} of the lookups of closed blocks find their threshold carried"},
        builds.Of(kCarry + "z=1.5", &Built::MovedShare));
  }

  void Rates() {
    const Sample worst = builds.Rates(kWorst);
    Sample splits(builds.Seeds());
    Sample means(4);
    for (size_t i = 0;
         const std::string& filter : {kWorst, kOverflow + "z=1", kReserve + "z=1", kCarry + "z=1"}) {
      splits += builds.Rates(filter) / 4.0;
      means[i++] = Mean(builds.Rates(filter));
    }
    Add({"rate.split_under_plain", "5%",
         "In equal memory, split tables give {} fewer false positives than the plain 4-bit table. The mean "
         "of four of them."},
        1.0 - splits / builds.Rates("threshold-plain:block=64"));
    Add({"rate.splits_alike", "1",
         "Four split tables' false-positive rates differ by at most {} times as much as one table's do "
         "between seeds",
         Claim::kAtMost},
        {(means.max() - means.min()) / (worst.max() - worst.min())});
    Add({"rate.two_choices_worse", "1",
         "Choosing the emptier of two blocks gives at least {} times the false positives of one block",
         Claim::kAtLeast},
        builds.Rates("two-choice:by=load") / builds.Rates("blocked:block=512"));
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

Records PublishedClaims(SeededBuilds& builds) {
  Claims claims{builds};
  claims.Closing();
  claims.Overflow();
  claims.Carry();
  claims.Rates();
  return {claims.rows.begin(), claims.rows.end()};
}

Records PublishedPoints() {
  Records points;
  const auto add = [&](const char* layout, const char* lines, const char* bits) {
    if (bits == nullptr) return;
    points.push_back(LayoutRow{.table = "along z",
                               .filter = layout,
                               .layout = layout,
                               .table_bits = {std::stod(bits)},
                               .extra_lines = std::stod(lines) - 2,
                               .published = true});
  };
  for (const PublishedPoint& point : kPublishedOverflow) add("threshold-overflow", point.lines, point.bits);
  for (const PublishedPoint& point : kPublishedCarry) {
    add("threshold-carry", point.lines, point.bits);
    add("threshold-reserve", point.lines, point.reserve_bits);
  }
  return points;
}

}  // namespace lb::threshold
