#include <doctest/doctest.h>

#include <cmath>

#include "filters/bloom_rates.h"
#include "kernels/split_block.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {

TEST_CASE("Bloom layouts keep the contract") {
  for (const char* spec : {"bloom", "sectored", "split-block", "blocked:block=64", "blocked:block=128",
                           "blocked:block=256", "blocked"}) {
    CheckContract(spec, 5000, 16);
    CheckContract(spec, 3001, 4);
    CheckContract(spec, 0, 16);
  }
}

TEST_CASE("kernels heed k on both sides of each vector's width" * doctest::test_suite("kernels")) {
  for (const int k : {1, 4, 5, 8, 9, 16}) {
    for (const std::string spec : {"bloom:", "blocked:block=64,", "blocked:block=128,", "blocked:"}) {
      // So full that one position more or less changes many answers.
      CheckContract(spec + "k=" + std::to_string(k), 2000, 0.5 * k + 1);
    }
  }
}

TEST_CASE("split-block puts Parquet's example keys in their blocks") {
  // XXH64 of "hello", "parquet", "bloom" and "filter".
  const std::vector<uint64_t> hashes = {0x26C7827D889F6DA3, 0x3C9D29275C52E429, 0x50C8FB9E62DBC53C,
                                        0x2A5736CDFCD7A9A1};
  const auto filter = BuildFilter("split-block", {hashes, KeyForm::kHashed}, 1024);
  const auto* words = reinterpret_cast<const uint32_t*>(filter->Regions()[0].data);
  for (size_t word = 0; word < 256; ++word) {
    const size_t block = word / 8;
    CHECK(std::popcount(words[word]) == (block == 4 || block == 5 || block == 7 || block == 10 ? 1 : 0));
  }
}

TEST_CASE("the block model is exact where it can be worked by hand") {
  CHECK(BlockRates(64, 1)(1) == doctest::Approx(1.0 / 64));
  // Two positions set one bit or two, and a query's two must both fall on them.
  CHECK(BlockRates(64, 2)(1) * 4096 == doctest::Approx(1.0 / 64 + 4 * 63.0 / 64));
  CHECK(BlockRates(512, 9)(0) == 0);
  CHECK(BlockedRate(1e6, 64, 3) == doctest::Approx(1));
}

TEST_CASE("the best k and its rate at 16 bits per key are the known ones") {
  const auto keys = PresentKeys(1, 1 << 14);
  for (const auto& [spec, k, percent] : {std::tuple{"bloom", 11, 0.046},
                                         {"blocked:block=64", 6, 0.407},
                                         {"blocked:block=128", 7, 0.216},
                                         {"blocked:block=256", 9, 0.128},
                                         {"blocked", 9, 0.085},
                                         {"sectored", 8, 0.091},
                                         {"split-block", 8, 0.132}}) {
    const auto filter = BuildFilter(spec, {keys}, 2 * keys.size());
    const std::string name = spec;
    CAPTURE(name);
    CHECK(filter->K().value() == k);
    CHECK(std::abs(100 * filter->PredictedRate().value() / percent - 1) < 0.02);
  }
}

TEST_CASE("a classic filter reads the lines that its model says") {
  const auto keys = PresentKeys(1, 1 << 16);
  const auto queries = AbsentKeys(1, 1 << 16);
  const auto filter = BuildFilter("bloom", {keys}, 2 * keys.size());
  CHECK(std::abs(TracedLines(*filter, {queries}) - filter->ModelLines().value()) < 0.025);
}

TEST_CASE("filters past 2^32 bits use their far end") {
  // Few keys, so that few of the pages are ever touched.
  const auto keys = PresentKeys(1, 600);
  for (const char* spec : {"bloom:k=3", "sectored", "split-block", "blocked:block=64,k=6", "blocked:k=9"}) {
    Allocator allocator(Pages::k4k);
    const auto filter = ParseFilter(spec).Build({{keys}, size_t{5} << 30, allocator});
    CHECK(YesShare(*filter, {keys}) == 1);
    CheckKernels(*filter, {keys});
  }
}

}  // namespace lb
