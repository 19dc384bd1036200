// Tables packed from made-up thresholds, which reach cases that no key set would.
#include <doctest/doctest.h>

#include <cmath>

#include "base/random.h"
#include "filters/threshold/threshold_filter.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

const std::vector<TableOptions> kLayouts = {
    {.plain_bits = 4},
    {.plain_bits = 3},
    {},
    {.spill = Spill::kOverflow, .z = 1, .published_offset = true},
    {.spill = Spill::kOverflow},
    {.spill = Spill::kGrouped, .group_lines = 16},
    {.spill = Spill::kReserve, .group_lines = 4},
    {.spill = Spill::kCarry},
    {.spill = Spill::kCarry, .z = 100},
    {.spill = Spill::kCapped, .cap = 0},
    {.spill = Spill::kCapped, .cap = 2},
    {.spill = Spill::kCapped, .cap = 1000000},
};

// The chance of being closed runs evenly from `first` at the first block to `last` at the last.
struct Slope {
  double first;
  double last;
};

Thresholds MadeUp(const TableOptions& options, uint64_t blocks, Slope slope) {
  const uint32_t levels = TableView{.plain_bits = options.plain_bits}.Levels();
  const uint32_t lowest = options.plain_bits != 0 ? 1 : 0;
  Random random(blocks);
  Thresholds thresholds(blocks, levels);
  for (uint64_t i = 0; i < blocks; ++i) {
    if (random.Fraction() < std::lerp(slope.first, slope.last, static_cast<double>(i) / blocks)) {
      thresholds[i] = lowest + random.Below(levels - lowest);
    }
  }
  return thresholds;
}

// Its blocks are random, so that a key sent to the wrong one gets a wrong answer half of the time.
std::unique_ptr<ThresholdFilter> Packed(const TableOptions& options, const Thresholds& thresholds,
                                        uint32_t bits = 64) {
  Allocator allocator(Pages::k4k);
  const ClosedBits closed(thresholds, TableView{.plain_bits = options.plain_bits}.Levels());
  auto filter = std::make_unique<ThresholdFilter>(PlanTable(options, closed), bits, 1, allocator);
  filter->GetTable().Fill(thresholds, closed);
  const Region blocks = filter->Regions()[0];
  std::generate_n(blocks.data, blocks.bytes, Random(1));
  return filter;
}

void CheckReadsBack(const ThresholdTable& table, const Thresholds& thresholds) {
  Thresholds read(thresholds.size());
  for (uint64_t block = 0; block < read.size(); ++block) read[block] = table.Threshold(block);
  CHECK(read == thresholds);
}

// One hash for each block, so that a trace meets each value exactly once.
std::vector<uint64_t> EachBlockOnce(uint64_t blocks) {
  Random random(2);
  std::vector<uint64_t> hashes;
  for (uint64_t i = 0; i < blocks; ++i) hashes.push_back((((i << 32) / blocks + 1) << 32) | Low32(random()));
  return hashes;
}

}  // namespace

TEST_CASE("the divider is exact for every line length, up to the last block") {
  for (uint32_t divisor = 1; divisor <= kLineBits; ++divisor) {
    const uint64_t edge = (kMaxBlocks - 1) / divisor * divisor;
    for (const uint64_t x : {uint64_t{0}, uint64_t{divisor}, edge - 1, edge, kMaxBlocks - 1}) {
      REQUIRE(Divider::By(divisor)(x) == x / divisor);
    }
  }
}

TEST_CASE("every table gives back its thresholds, and its kernels read the lines in its books") {
  // None closed, all, few, the usual; all surplus at the end, where walks leave the table; all at the start.
  for (const Slope slope : {Slope{0, 0}, {1, 1}, {0.05, 0.05}, {0.52, 0.52}, {0, 1}, {1, 0}}) {
    for (const uint64_t blocks : {1, 170, 171, 4099}) {
      const auto hashes = EachBlockOnce(blocks);
      for (size_t layout = 0; layout < kLayouts.size(); ++layout) {
        INFO("layout ", layout, ", ", blocks, " blocks, closed from ", slope.first, " to ", slope.last);
        const Thresholds thresholds = MadeUp(kLayouts[layout], blocks, slope);
        const auto filter = Packed(kLayouts[layout], thresholds);
        CheckReadsBack(filter->GetTable(), thresholds);
        CheckKernels(*filter, {hashes, KeyForm::kHashed});
        CHECK(std::abs(TracedLines(*filter, {hashes, KeyForm::kHashed}) - filter->ModelLines().value()) <
              1e-9);
      }
    }
  }
}

TEST_CASE("the rank is right for short and long lines, beside every block width" *
          doctest::test_suite("kernels")) {
  const auto queries = AbsentKeys(1, 400);
  for (const auto& [slope, bits] :
       {std::pair{Slope{0, 1}, 64}, {{0.2, 0}, 64}, {{1, 0}, 128}, {{0, 0.1}, 256}, {{0.6, 0.6}, 512}}) {
    for (const TableOptions& options : {TableOptions{.plain_bits = 3}, {.spill = Spill::kCarry}}) {
      CheckKernels(*Packed(options, MadeUp(options, 1500, slope), bits), {queries});
    }
  }
}

TEST_CASE("a line is the longest that the room formula allows") {
  // Every other block closed: at z=1, 155 blocks need ceil(77.5 + 6.2) = 84 values, and 155 + 19 + 336 bits
  // fit in a line. One more block would need 85.
  Thresholds thresholds(120000, 16);
  for (size_t i = 0; i < thresholds.size(); i += 2) thresholds[i] = 3;
  const ClosedBits closed(thresholds, 16);
  const TableView overflow =
      PlanTable({.spill = Spill::kOverflow, .z = 1, .published_offset = true}, closed).table;
  CHECK(overflow.field_bits[kOffset] == 19);
  CHECK(overflow.per_line == 155);
  CHECK(overflow.room == 84);
  CHECK(PlanTable({}, closed).table.per_line == 170);
}

TEST_CASE("no capped value passes more lines than the cap") {
  for (const uint32_t cap : {1, 2, 4}) {
    const TableOptions options = {.spill = Spill::kCapped, .cap = cap};
    const auto filter = Packed(options, MadeUp(options, 20000, {0.55, 0.5}));
    double longest = 0;
    for (const uint64_t& hash : EachBlockOnce(20000)) {
      longest = std::max(longest, TracedLines(*filter, {{&hash, 1}, KeyForm::kHashed}));
    }
    CHECK(longest == 2 + cap);
  }
}

}  // namespace lb
