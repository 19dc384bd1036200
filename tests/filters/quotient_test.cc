#include <doctest/doctest.h>

#include <cmath>
#include <set>

#include "base/random.h"
#include "filters/growing/quotient_table.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

constexpr std::array kBlocks = {QuotientBlock::kLine, QuotientBlock::kPacked};

// A table beside the plain set of its fingerprints, which are the top p bits of its hashes.
struct Checked {
  Checked(QuotientBlock block, int q, uint32_t r, Doubling doubling = Doubling::kAtOnce, Isa isa = BestIsa())
      : p(q + r),
        shape{block, r, uint64_t{1} << q},
        table(shape, memory.Allocate(shape.Bytes()), memory, isa, doubling) {}

  uint64_t HashWith(uint64_t fingerprint) const { return fingerprint << (64 - p); }

  void Insert(uint64_t hash) {
    table.Insert({{&hash, 1}, KeyForm::kHashed});
    prints.insert(hash >> (64 - p));
  }

  // Each held fingerprint, the one after it, and some others.
  std::vector<uint64_t> Queries() const {
    std::vector<uint64_t> queries = AbsentKeys(prints.size(), 100);
    for (const uint64_t print : prints) queries.insert(queries.end(), {HashWith(print), HashWith(print + 1)});
    return queries;
  }

  void CheckAnswers() const {
    const std::vector<uint64_t> queries = Queries();
    std::vector<uint8_t> answers(queries.size());
    table.Kernels(BestIsa()).front().batch(table.View(), {{queries, KeyForm::kHashed}, answers.data()});
    size_t wrong = 0;
    for (size_t i = 0; i < queries.size(); ++i) wrong += answers[i] != prints.count(queries[i] >> (64 - p));
    REQUIRE(wrong == 0);
  }

  void CheckEveryKernel() const {
    CheckAnswers();
    CheckKernels(table, {Queries(), KeyForm::kHashed});
  }

  std::vector<uint8_t> Bits() const {
    const Region blocks = table.Regions().front();
    return {blocks.data, blocks.data + blocks.bytes};
  }

  int p;
  QuotientShape shape;
  GrowingMemory memory;
  QuotientTable table;
  std::set<uint64_t> prints;
};

}  // namespace

TEST_CASE("quotient blocks hold the stated slots, and the division by them is exact") {
  CHECK(QuotientFormat(QuotientBlock::kLine, 6).slots == 63);
  CHECK(QuotientFormat(QuotientBlock::kLine, 16).slots == 28);
  CHECK(QuotientFormat(QuotientBlock::kLine, 1).slots == 168);
  CHECK(QuotientFormat(QuotientBlock::kPacked, 6).bytes == 65);
  CHECK(QuotientFormat(QuotientBlock::kPacked, 16).bytes == 145);
  size_t wrong = 0;
  for (uint32_t r = 1; r <= kMaxRemainderBits; ++r) {
    const QuotientFormat format(QuotientBlock::kLine, r);
    CHECK(format.RemainderBit(format.slots) <= format.EndBit(0));
    CHECK(format.EndBit(format.slots) == kLineBits);
    CHECK(format.divide_factor <= UINT32_MAX);
    for (uint64_t slot = kMaxQuotientSlots - 500; slot < kMaxQuotientSlots + 500; ++slot) {
      wrong += format.BlockOf(slot) != slot / format.slots;
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("quotient kernels agree at each kind of block" * doctest::test_suite("kernels")) {
  for (const QuotientBlock block : kBlocks) {
    for (const uint32_t r : {1, 4, 6, 9, 32}) {
      CAPTURE(r);
      Checked checked(block, 9, r);
      for (const uint64_t hash : PresentKeys(r, 384)) checked.Insert(hash);
      checked.CheckEveryKernel();
    }
  }
}

TEST_CASE("quotient kernels agree at every remainder width") {
  for (uint32_t r = 1; r <= kMaxRemainderBits; ++r) {
    CAPTURE(r);
    for (const QuotientBlock block : kBlocks) {
      Checked checked(block, 8, r);
      for (const uint64_t hash : PresentKeys(r, 192)) checked.Insert(hash);
      checked.CheckEveryKernel();
    }
  }
}

TEST_CASE("quotient keeps the contract when empty and when nearly full") {
  for (const std::string block : {"line", "packed"}) {
    for (const size_t keys : {0, 1, 10000}) CheckContract("quotient:load=0.95,block=" + block, keys, 16);
  }
}

TEST_CASE("a quotient table answers as its set of fingerprints after every insert of every doubling") {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Checked checked(kBlocks[seed % 2], 0, 11 + 3 * seed, Doubling::kSpread);
    int inserts_while_doubling = 0;
    for (const uint64_t hash : PresentKeys(seed, 700)) {
      checked.Insert(hash);
      checked.CheckAnswers();
      inserts_while_doubling += checked.table.IsDoubling();
    }
    CHECK(checked.table.Doublings() == 10);
    CHECK(inserts_while_doubling >= 4);
  }
}

TEST_CASE("a quotient table's bits depend only on its fingerprints, not on how it grew") {
  for (const QuotientBlock block : kBlocks) {
    Checked direct(block, 14, 2);
    const std::vector<uint64_t> hashes = PresentKeys(3, 12000);
    for (size_t i = hashes.size(); i-- != 0;) direct.Insert(hashes[i]);
    for (const Isa isa : TestedIsas()) {
      for (const Doubling doubling : {Doubling::kAtOnce, Doubling::kSpread}) {
        Checked grown(block, 2, 14, doubling, isa);
        grown.table.Insert({hashes, KeyForm::kHashed});
        CHECK(grown.Bits() == direct.Bits());
      }
    }
  }
}

TEST_CASE("quotient offsets that overflow are counted from an earlier block") {
  for (const QuotientBlock block : kBlocks) {
    for (const uint32_t r : {3, 7, 12}) {
      CAPTURE(r);
      Checked checked(block, 11, r, Doubling::kSpread);
      Random random(r);
      // Two keys in three crowd into 1/64 of the table.
      const auto insert = [&](int count) {
        for (int i = 0; i < count; ++i)
          checked.Insert(i % 3 == 0 ? random() >> 1 : (random() >> 6) + (1ULL << 60));
      };
      insert(1500);
      const auto& view = *static_cast<const QuotientView*>(checked.table.View());
      REQUIRE(view.data[view.format.BlockOf(500) * view.format.bytes] == kSaturatedOffset);
      checked.CheckEveryKernel();
      insert(200);
      REQUIRE(checked.table.Doublings() == 1);
      REQUIRE(!checked.table.IsDoubling());
      checked.CheckAnswers();
    }
  }
}

TEST_CASE("runs may fill a quotient table's spill; one more key fails and changes nothing") {
  for (const QuotientBlock block : kBlocks) {
    Checked checked(block, 8, 9);
    Random random(1);
    const auto last_quotient = [&] { return random() | (uint64_t{0x1FF} << 55); };
    for (int i = 0; i < 65; ++i) checked.Insert(last_quotient());
    const std::vector<uint8_t> before = checked.Bits();
    CHECK_THROWS_AS(checked.Insert(last_quotient()), Failure);
    CHECK(checked.Bits() == before);
    CHECK(checked.table.Count() == 65);
    checked.CheckEveryKernel();
    while (checked.table.Doublings() == 0) checked.Insert(random() >> 1);
    checked.CheckEveryKernel();
  }
}

TEST_CASE("a quotient table that cannot double says so and stays whole") {
  for (const Doubling doubling : {Doubling::kAtOnce, Doubling::kSpread}) {
    Checked checked(QuotientBlock::kLine, 6, 5, doubling);
    CHECK(checked.table.RebuildReads(0.01) == 20);
    CHECK(checked.table.RebuildReads(1) == 768);
    for (const uint64_t hash : PresentKeys(1, 768)) checked.Insert(hash);
    const std::vector<uint8_t> before = checked.Bits();
    CHECK_THROWS_WITH_AS(
        checked.Insert(7),
        "quotient: cannot grow past 768 keys, as no remainder bit is left to double with; its rate "
        "is 31.3%, and a rebuild would read 768 keys from the store",
        Failure);
    CHECK(checked.table.Rate() == 0.375);
    CHECK(checked.table.Doublings() == 4);
    CHECK(checked.Bits() == before);
    checked.CheckEveryKernel();
  }
}

TEST_CASE("quotient rates and lines are as predicted, and a line block reads under 1.1 lines") {
  const std::vector<uint64_t> absent = AbsentKeys(1, 60000);
  for (const QuotientBlock block : kBlocks) {
    for (const uint32_t r : {3, 6, 16}) {
      CAPTURE(r);
      Checked checked(block, 15, r);
      checked.table.Insert({PresentKeys(1, checked.shape.Capacity())});
      const double rate = checked.table.PredictedRate().value();
      CHECK(std::abs(YesShare(checked.table, {absent}) - rate) < 4 * std::sqrt(rate / 20000));
      const double lines = TracedLines(checked.table, {absent});
      CHECK(std::abs(lines - checked.table.ModelLines().value()) < 0.015);
      CHECK((block == QuotientBlock::kLine ? lines < 1.1 : lines > 1.3));
    }
  }
}

TEST_CASE("a quotient budget that is too small names one that works") {
  const std::vector<uint64_t> keys = PresentKeys(1, 1000);
  CHECK_THROWS_WITH_AS(BuildFilter("quotient:r=8", {keys}, 1024),
                       "quotient: 1000 keys need 1792 bytes with r=8 and load=0.75, not 1024", BadInput);
  CHECK(BuildFilter("quotient:r=8", {keys}, 1792)->Bytes() == 1792);
  CHECK_THROWS_AS(BuildFilter("quotient", {}, 64), BadInput);
}

}  // namespace lb
