#include "stores/growth.h"

#include <doctest/doctest.h>

#include <cmath>
#include <set>

#include "base/random.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

GrowthPlan PlanOf(GrowthPolicy policy, uint64_t forecast, int reserved_bits, double ceiling,
                  uint64_t copies = 0) {
  return {.policy = policy,
          .forecast = forecast,
          .rate = 0.01,
          .reserved_bits = reserved_bits,
          .ceiling = ceiling,
          .copies = copies};
}

// The share of yes answers that a plain set of the held keys' fingerprints gives.
double YesShareOfSet(const QuotientTable& table, Keys held, Keys queries) {
  const int shift = 64 - std::ilogb(table.Fingerprints());
  std::set<uint64_t> prints;
  for (const uint64_t key : held.values) prints.insert(Mix(key) >> shift);
  double yes = 0;
  for (const uint64_t key : queries.values) yes += prints.count(Mix(key) >> shift);
  return yes / queries.size();
}

void CheckEveryInsert(const GrowthPlan& plan, uint64_t seed) {
  const std::vector<uint64_t> keys = PresentKeys(seed, 1500);
  const std::vector<uint64_t> absent = AbsentKeys(seed, 2000);
  const auto filter = StartGrowth(plan, {keys});
  int faults = 0;
  for (size_t count = 1; count <= keys.size(); ++count) {
    filter->Add(1);
    const Keys held = Keys{keys}.Slice(0, count);
    faults += YesShare(filter->Answering(), held) != 1;
    const QuotientTable* table = filter->Table();
    if (table == nullptr) continue;
    faults += table->Count() != count || table->Rate() > plan.ceiling;
    if (count % 97 == 0) faults += YesShare(*table, {absent}) != YesShareOfSet(*table, held, {absent});
  }
  CHECK(faults == 0);
  CHECK(filter->Rebuilds().empty() ==
        (plan.policy == GrowthPolicy::kReserve || plan.policy == GrowthPolicy::kStack));
}

}  // namespace

TEST_CASE("no held key gets a no after any insert of any policy") {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto policy = static_cast<GrowthPolicy>(seed % 5);
    // Small enough that even a table that waits for its death is rebuilt.
    const uint64_t forecast = 1 + random.Below(10);
    GrowthPlan plan = PlanOf(policy, forecast, 1, 0.02, 2 + random.Below(7));
    if (policy == GrowthPolicy::kReserve) plan.reserved_bits = 12;
    if (policy == GrowthPolicy::kRebuild && seed % 2 == 0) plan.ceiling = 1;
    plan.block = static_cast<QuotientBlock>(random.Below(2));
    plan.doubling = static_cast<Doubling>(random.Below(2));
    plan.layers = static_cast<StackLayers>(seed % 2);
    plan.presized = random.Below(2) == 0;
    CheckEveryInsert(plan, seed);
  }
}

TEST_CASE("rebuilds fall where their price said, and read every held key") {
  const std::vector<uint64_t> keys = PresentKeys(1, 100000);
  const auto on_rate = StartGrowth(PlanOf(GrowthPolicy::kRebuild, 2000, 1, 0.01), {keys});
  CHECK(on_rate->NextRebuildReads().value() == 5242);
  on_rate->Add(5242);
  CHECK(on_rate->Store().Reads() == 0);
  on_rate->Add(5244);
  CHECK(on_rate->Store().Reads() == 5242 + 10485);
  CHECK(on_rate->NextRebuildReads().value() == 20971);

  const auto at_death = StartGrowth(PlanOf(GrowthPolicy::kRebuild, 2000, 0, 1), {keys});
  at_death->Add(keys.size());
  CHECK(at_death->Store().Reads() == 98304);
  CHECK(at_death->Table()->Fingerprints() == 1 << 24);
}

TEST_CASE("an incremental rebuild reads at most c keys per insert, and as many in all as it said") {
  const std::vector<uint64_t> keys = PresentKeys(1, 9000);
  for (const auto& [policy, reads, ended] :
       {std::tuple{GrowthPolicy::kDualWrite, 5242U, 6990U}, {GrowthPolicy::kCatchUp, 7863U, 7863U}}) {
    const auto filter = StartGrowth(PlanOf(policy, 2000, 1, 0.02, 3), {keys});
    CHECK(filter->NextRebuildReads().value() == reads);
    uint64_t most = 0;
    while (filter->Store().Held() < keys.size()) {
      const uint64_t before = filter->Store().Reads();
      filter->Add(1);
      most = std::max(most, filter->Store().Reads() - before);
    }
    CHECK(most == 3);
    CHECK(filter->Store().Reads() == reads);
    CHECK(filter->Rebuilds().at(0).ended == ended);
    CHECK(filter->Memory().Held() == filter->Answering().Bytes());
    CHECK(filter->Memory().Peak() > filter->Memory().Held());
  }
}

TEST_CASE("a policy that cannot go on says why, and still holds the store's keys") {
  const std::vector<uint64_t> keys = PresentKeys(1, 100000);
  const auto check = [&](const GrowthPlan& plan, uint64_t held, const char* why) {
    const auto filter = StartGrowth(plan, {keys});
    CHECK_THROWS_WITH_AS(filter->Add(keys.size()), doctest::Contains(why), Failure);
    CHECK(filter->Store().Held() == held);
    CHECK(YesShare(filter->Answering(), Keys{keys}.Slice(0, held)) == 1);
  };
  check(PlanOf(GrowthPolicy::kReserve, 2000, 0, 1), 98304, "no remainder bit is left");
  check(PlanOf(GrowthPolicy::kCatchUp, 2000, 1, 0.02, 1), 10485,
        "never gains on the newest key; c=2 would finish");
  check(PlanOf(GrowthPolicy::kDualWrite, 2000, 1, 0.013, 2), 6815, "2096 still to copy; c=4 would finish");
}

TEST_CASE("a ceiling at or below the starting rate is refused") {
  CHECK_THROWS_AS(StartGrowth(PlanOf(GrowthPolicy::kRebuild, 2000, 1, 0.005), {}), BadInput);
  CHECK_THROWS_AS(StartGrowth(PlanOf(GrowthPolicy::kDualWrite, 2000, 1, 0.01, 2), {}), BadInput);
  CHECK_THROWS_AS(StartGrowth(PlanOf(GrowthPolicy::kCatchUp, 2000, 1, 0.02, 0), {}), BadInput);
}

// With five bits per entry, the oldest have none left after four of the nine doublings.
TEST_CASE("an aged table keeps every key and its model's rate through any growth, and reads nothing back") {
  const std::vector<uint64_t> keys = PresentKeys(1, 30000);
  const std::vector<uint64_t> absent = AbsentKeys(1, 100000);
  for (const int bits : {5, 10}) {
    const auto filter =
        StartGrowth({.policy = GrowthPolicy::kAged, .forecast = 90, .rate = 0.01, .aged_bits = bits}, {keys});
    for (size_t count = 3000; count <= keys.size(); count += 3000) {
      filter->Add(3000);
      const QuotientTable& table = *filter->Table();
      table.CheckBody();
      REQUIRE(YesShare(table, Keys{keys}.Slice(0, count)) == 1);
      CHECK(std::abs(YesShare(table, {absent}) / table.PredictedRate().value() - 1) < 0.15);
    }
    CHECK(filter->Table()->CurrentShape().remainder_bits == bits);
    CHECK(filter->Store().Reads() == 0);
    CheckKernels(filter->Answering(), Keys{absent}.Slice(0, 3000));
  }
}

}  // namespace lb
