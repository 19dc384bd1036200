#include "kernels/solved.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "filters/solved/array_build.h"
#include "filters/solved/plan.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

std::string SolvedSpec(uint32_t bits) { return fmt::format("threshold-solved:bits={}", bits); }

}  // namespace

TEST_CASE("a solved line's words and threshold share no bit") {
  for (uint32_t bits = kSolvedLeastBits; bits <= kSolvedMostBits; ++bits) {
    CAPTURE(bits);
    const SolvedFormat format = SolvedFormat::Of(bits);
    std::array<uint8_t, kLineBytes> line = {};
    for (uint32_t word = 0; word < bits; ++word) {
      CHECK((format.Word(line.data(), word) == 0));
      format.SetWord(line.data(), word, format.ColumnMask());
      CHECK((format.Word(line.data(), word) == format.ColumnMask()));
    }
    CHECK(format.Threshold(line.data()) == 0);
    format.SetThreshold(line.data(), 0xA7);
    CHECK(format.Threshold(line.data()) == 0xA7);
    // Only these two widths give up a column that the line has room for.
    CHECK((format.Columns() == 504 / bits) == (bits != 5 && bits != 17));
  }
}

TEST_CASE("solved lines keep the contract at every width" * doctest::test_suite("kernels")) {
  for (uint32_t bits = kSolvedLeastBits; bits <= kSolvedMostBits; ++bits) {
    // A high load, so that keys reach the third array and beyond.
    CheckContract(SolvedSpec(bits), 2000, 1.11 * kLineBits / SolvedFormat::Of(bits).Columns(), bits);
  }
}

TEST_CASE("solved lines hold any number of keys in any budget from 6 to 26 bits per key") {
  for (const size_t keys : {0, 1}) CheckContract("threshold-solved", keys, 16);
  for (size_t count = 0; count < 1500; count += 1 + count / 16) {
    const auto held = PresentKeys(count, count);
    for (const size_t bits_per_key : {6, 10, 16, 26}) {
      CAPTURE(count);
      CAPTURE(bits_per_key);
      const size_t budget = 2 * kLineBytes + count * bits_per_key / 8;
      const auto filter = BuildFilter("threshold-solved", {held}, budget);
      CHECK(filter->Bytes() <= budget);
      if (count != 0) CHECK(YesShare(*filter, {held}) == 1);
    }
  }
  const std::vector<uint64_t> one = {7};
  CHECK(YesShare(*BuildFilter("threshold-solved", {one}, kLineBytes), {one}) == 1);
}

TEST_CASE("solved lines take the widest fingerprint that fits, and read the lines that their model says") {
  struct Case {
    double bits_per_key;
    const char* bits;
    double most_lines;
  };
  const auto held = PresentKeys(1, 200000);
  const auto absent = AbsentKeys(1, 60000);
  for (const Case due :
       {Case{6, "5", 1.02}, {10, "9", 1.07}, {16, "14", 1.09}, {19.5, "16", 1.06}, {26, "21", 1.08}}) {
    CAPTURE(due.bits_per_key);
    const size_t bytes = held.size() * due.bits_per_key / 8;
    const auto best = BuildFilter("threshold-solved", {held}, bytes);
    CHECK(std::stoi(best->Chosen().at("bits")) == std::stoi(due.bits));
    CHECK(std::abs(TracedLines(*best, {absent}) - best->ModelLines().value()) < 0.005);
    const auto filter = BuildFilter(std::string("threshold-solved:bits=") + due.bits, {held}, bytes);
    CHECK(filter->ModelLines().value() < due.most_lines);
    CHECK(std::abs(TracedLines(*filter, {absent}) - filter->ModelLines().value()) < 0.005);
  }
}

TEST_CASE("a small solved filter gets the fingerprint of a large one") {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const auto filter = BuildFilter("threshold-solved", {PresentKeys(seed, 10000)}, 12500);
    CHECK(filter->Chosen().at("bits") == "9");
    CHECK(filter->ModelLines().value() < 1.1);
    CHECK(BuildFilter("threshold-solved", {PresentKeys(seed, 1000)}, 2048)->ModelLines().value() < 1.2);
  }
}

TEST_CASE("a line keeps as many keys as the plan expects") {
  constexpr uint64_t kLines = 4000;
  for (const uint32_t bits : {5, 8, 9, 14, 16, 24}) {
    CAPTURE(bits);
    const SolvedFormat format = SolvedFormat::Of(bits);
    const auto held = PresentKeys(bits, kLines * format.Columns());
    std::vector<uint8_t> lines(kLines * kLineBytes);
    const SolvedOutcome outcome = BuildSolvedArray(format, {lines.data(), kLines}, {held}, BestIsa(), 1);
    const double kept = static_cast<double>(held.size() - outcome.turned_away.size()) / kLines;
    // A column that the hash wasted would cost half a key.
    CHECK(std::abs(kept - KeptByLine(format.Columns(), format.Columns())) < 0.2);
  }
}

TEST_CASE(
    "the lines of the largest filter, whose keys share 30 bits of hash, keep as many at the same rate") {
  constexpr uint64_t kLines = 2000;
  constexpr size_t kQueries = 300000;
  Random random(1);
  const auto hash_in = [&](uint64_t line) { return (kMaxBlocks / kLines * line) << 34 | random() >> 30; };
  for (const uint32_t bits : {5, 9, 16, 24}) {
    CAPTURE(bits);
    const SolvedFormat format = SolvedFormat::Of(bits);
    std::vector<uint64_t> hashes;
    std::vector<uint32_t> starts = {0};
    for (uint64_t line = 0; line < kLines; ++line) {
      for (uint32_t i = 0; i < format.Columns() - 3; ++i) hashes.push_back(hash_in(line));
      std::ranges::sort(hashes.begin() + starts.back(), hashes.end(), std::greater(), SolvedLevel);
      starts.push_back(hashes.size());
    }
    std::vector<uint8_t> lines(kLines * kLineBytes);
    SolveLines(BestIsa(), format, hashes.data(), starts, lines.data());

    // Random rows, three fewer than the columns, are dependent with chance 0.12; with one column less, 0.23.
    double closed = 0;
    for (uint64_t line = 0; line < kLines; ++line) closed += format.Threshold(&lines[line * kLineBytes]) != 0;
    CHECK(std::abs(closed / kLines - 0.12) < 0.03);

    // Every run of five words should pass one absent key in 32.
    std::vector<double> passed(bits - 4);
    for (size_t i = 0; i < kQueries / bits; ++i) {
      const uint64_t hash = hash_in(i % kLines);
      const uint32_t wrong =
          format.Parities(&lines[i % kLines * kLineBytes], hash) ^ format.Fingerprint(hash);
      for (size_t word = 0; word < passed.size(); ++word) passed[word] += (wrong >> word) % 32 == 0;
    }
    const double due = kQueries / 32.0 / bits;
    for (const double count : passed) CHECK(std::abs(count - due) < 4 * std::sqrt(due));
  }
}

TEST_CASE("solved lines are the same whatever the number of threads") {
  const auto held = PresentKeys(1, 150000);
  const auto alone = BuildFilter("threshold-solved", {held}, 300000);
  for (const size_t threads : {2, 7, 1000}) {
    Allocator allocator;
    CHECK(SameBits(
        *alone, *ParseFilter("threshold-solved").Build({{held}, 300000, allocator, BestIsa(), 0, threads})));
  }
}

TEST_CASE("solved lines take every key several times over") {
  const auto distinct = PresentKeys(1, 3000);
  std::vector<uint64_t> keys(5000, 0);
  for (int copy = 0; copy < 3; ++copy) keys.insert(keys.end(), distinct.begin(), distinct.end());
  for (const KeyForm form : {KeyForm::kRaw, KeyForm::kHashed}) {
    CHECK(YesShare(*BuildFilter("threshold-solved", {keys, form}, 2 * keys.size()), {keys, form}) == 1);
  }
}

TEST_CASE("solved lines refuse hashes that all pick one line, and say why") {
  std::vector<uint64_t> hashes(5000);
  std::iota(hashes.begin(), hashes.end(), 0);
  CHECK_THROWS_WITH_AS(
      BuildFilter("threshold-solved", {hashes, KeyForm::kHashed}, 10000),
      "threshold-solved:bits=5 cannot place these 5000 keys in 10000 bytes: too many have like hashes",
      BadInput);
}

TEST_CASE("any bytes are a solved filter whose lookups end within it" * doctest::test_suite("kernels")) {
  const FilterSpec spec = ParseFilter("threshold-solved");
  Random random(1);
  Allocator allocator;
  for (const uint64_t bits : {6, 8, 14, 16, 21}) {
    for (const std::vector<uint64_t>& shape :
         {std::vector<uint64_t>{bits, 3, 0}, {bits, 5, 0, 2, 0}, {bits, 1, 0, 1, 0, 4, 0}}) {
      const auto filter = spec.design->restore(spec.settings, shape, allocator);
      for (const Region& region : filter->Regions())
        std::generate_n(region.data, region.bytes, std::ref(random));
      CheckKernels(*filter, {AbsentKeys(bits, 300)});
    }
  }
  for (const std::vector<uint64_t>& shape : std::vector<std::vector<uint64_t>>{
           {}, {14}, {14, 1}, {4, 1, 0}, {25, 1, 0}, {14, 0, 0}, {14, 1, 256}, {14, kMaxBlocks, 0, 1, 0}}) {
    CHECK_THROWS_AS(spec.design->restore(spec.settings, shape, allocator), BadInput);
  }
}

}  // namespace lb
