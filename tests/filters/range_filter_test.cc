#include <fmt/format.h>

#include <numeric>

#include "keys/generated.h"
#include "tests/filters/range_checks.h"

namespace lb {
namespace {

constexpr const char* kRangeSpecs[] = {"range-prefix:layout=classic", "range-prefix:layout=cache-line",
                                       "grafite"};

std::string PrefixSpec(const char* layout, int coarse, int fine) {
  return fmt::format("range-prefix:layout={},coarse-shift={},fine-shift={}", layout, coarse, fine);
}

void CheckPrefixLayouts(uint64_t seed, int coarse, int fine, size_t bytes, size_t range_count) {
  Random random(seed);
  const std::vector<uint64_t> keys = RunsOfKeys(random, 1000, uint64_t{1} << (10 + seed % 4 * 4));
  const std::vector<Range> ranges = AwkwardRanges(random, keys, range_count);
  for (const char* layout : {"classic", "cache-line"}) {
    INFO(PrefixSpec(layout, coarse, fine), " in ", bytes);
    const auto filter = BuildFilter(PrefixSpec(layout, coarse, fine), {keys}, bytes);
    CHECK(filter->Bytes() <= bytes);
    CheckRanges(*filter, keys, ranges);
  }
}

}  // namespace

TEST_CASE("range-prefix kernels answer as the plain walk does" * doctest::test_suite("kernels")) {
  CheckPrefixLayouts(2, 12, 4, 1500, 400);
  CheckPrefixLayouts(3, 5, 3, 500, 400);
  CheckPrefixLayouts(1, 63, 0, 400, 400);
  CheckContract("range-prefix:layout=classic", 3000, 12);
}

TEST_CASE("range-prefix never skips a range that holds a key") {
  uint64_t seed = 0;
  for (const auto& [coarse, fine] : {std::pair{1, 0}, {8, 0}, {9, 6}, {20, 5}, {40, 10}, {63, 62}, {63, 0}}) {
    for (const size_t bytes : {128, 750, 2000}) CheckPrefixLayouts(++seed, coarse, fine, bytes, 700);
  }
}

TEST_CASE("a range filter of one key or of none rejects other ranges") {
  for (const std::string& spec :
       {PrefixSpec("classic", 8, 0), PrefixSpec("cache-line", 8, 0), std::string("grafite")}) {
    for (const std::vector<uint64_t>& keys : {std::vector<uint64_t>{}, {1000}, {1000, 1000}}) {
      CHECK(RangeAnswers(*BuildFilter(spec, {keys}, 512),
                         {{1000, 1000}, {0, 999}, {1001, 9000}, {1000, 999}}) ==
            std::vector<uint8_t>{!keys.empty(), 0, 0, 0});
    }
    CHECK_THROWS_WITH_AS(BuildFilter(spec, {}, 64), doctest::Contains("the least is 128"), BadInput);
  }
  CHECK_THROWS_WITH_AS(ParseFilter(PrefixSpec("classic", 8, 8)), doctest::Contains("above fine-shift"),
                       BadInput);
}

TEST_CASE("a range filter finds its keys in either form, whichever it was built from") {
  const std::vector<uint64_t> keys = PresentKeys(1, 700);
  std::vector<uint64_t> hashes(keys.size());
  std::ranges::transform(keys, hashes.begin(), Mix);
  CHECK(std::ranges::equal(keys, hashes, {}, {}, Unmix));
  for (const char* spec : kRangeSpecs) {
    for (const Keys built : {Keys{keys}, Keys{hashes, KeyForm::kHashed}}) {
      const auto filter = BuildFilter(spec, built, 2048);
      for (const Keys asked : {Keys{keys}, Keys{hashes, KeyForm::kHashed}}) {
        CHECK(YesShare(*filter, asked) == 1);
        CheckKernels(*filter, asked);
      }
    }
  }
}

TEST_CASE("range filters' models of rate and lines are true, or absent") {
  const std::vector<uint64_t> absent = AbsentKeys(1, 400'000);
  for (const char* spec : kRangeSpecs) {
    for (const int narrower : {0, 24}) {
      for (const size_t bits : {5, 16}) {
        INFO(std::string(spec), ", ", bits, " bits, keys ", narrower, " bits narrower");
        std::vector<uint64_t> keys = PresentKeys(1, 30'000);
        for (uint64_t& key : keys) key >>= narrower;
        const auto filter = BuildFilter(spec, {keys}, keys.size() * bits / 8);
        const double due = filter->PredictedRate().value() * absent.size();
        CHECK(std::abs(YesShare(*filter, {absent}) * absent.size() - due) <
              0.05 * due + 4 * std::sqrt(due) + 1);
        CHECK(std::abs(TracedLines(*filter, Keys{absent}.Slice(0, 10'000)) / filter->ModelLines().value() -
                       1) < 0.02);
      }
    }
  }
  // Here a stored prefix is neither rare nor certain, and here the codes are not spread.
  CHECK(!BuildFilter(PrefixSpec("cache-line", 52, 0), {PresentKeys(1, 3000)}, 4096)->PredictedRate());
  std::vector<uint64_t> dense(3000);
  std::iota(dense.begin(), dense.end(), 0);
  CHECK(!BuildFilter("grafite", {dense}, 6000)->ModelLines());
}

TEST_CASE("the best coarse prefix has 32 keys or more") {
  std::vector<uint64_t> keys;
  for (uint64_t i = 0; i < 4096; ++i) keys.push_back(i << 16);
  CHECK(BuildFilter("range-prefix", {keys}, 4096)->Chosen().at("coarse-shift") == "21");
  CHECK(BuildFilter("range-prefix:fine-shift=30", {keys}, 4096)->Chosen().at("coarse-shift") == "31");
}

TEST_CASE("a very wide range takes a bounded number of loads") {
  // So sparse that no false positive ends a search early.
  const std::vector<uint64_t> keys = {0};
  for (const char* layout : {"classic", "cache-line"}) {
    for (const int coarse : {1, 14, 63}) {
      const auto filter = BuildFilter(PrefixSpec(layout, coarse, 0), {keys}, 1 << 17);
      for (int bits = 1; bits <= 64; ++bits) {
        const Range range = {1, kTopKey >> (64 - bits)};
        uint8_t answer = 0;
        LoadCount sink(*filter, 1);
        filter->RangeLookups(BestIsa()).front().traced(filter->View(), {AsKeys({&range, 1}), &answer}, sink);
        CHECK(sink.loads <= 3 << 14);
        CHECK((answer != 0) == filter->RangeReference(range.low, range.high));
      }
    }
  }
}

TEST_CASE("neighbouring prefixes share a line") {
  std::vector<uint64_t> keys;
  for (uint64_t i = 0; i < 4096; ++i) keys.push_back(i << 16);
  const auto filter = BuildFilter(PrefixSpec("cache-line", 24, 0), {keys}, 1 << 15);
  // 63 prefixes beside a key take a coarse and a fine line; a range far from all keys, only the first.
  CHECK(dynamic_cast<const RangeFilter&>(*filter).RangeLines(
            std::vector<Range>{{1, 63}, {kTopKey - 1000, kTopKey}}) == 1.5);
}

}  // namespace lb
