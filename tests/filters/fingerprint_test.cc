// Cuckoo, fuse and Ribbon filters.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

// The number that follows `lead` in the message with which a build is refused.
size_t AdvisedBytes(const std::string& spec, Keys keys, size_t budget, const std::string& lead) {
  try {
    BuildFilter(spec, keys, budget);
  } catch (const BadInput& error) {
    const std::string message = error.what();
    return std::stoull(message.substr(message.find(lead) + lead.size()));
  }
  FAIL(spec, " was built in too little memory");
  return 0;
}

}  // namespace

TEST_CASE("fingerprint filters keep the contract at every width" * doctest::test_suite("kernels")) {
  CheckContract("cuckoo:bits=8", 2000, 9);
  CheckContract("cuckoo:bits=12", 2000, 13);
  CheckContract("cuckoo:bits=14", 2000, 15);
  CheckContract("cuckoo:bits=16", 2000, 17.2);
  CheckContract("fuse:bits=8", 2000, 12);
  CheckContract("fuse:bits=16", 2000, 24);
  for (const char* spec :
       {"fuse:bits=1", "fuse:bits=13", "fuse:bits=32", "fuse:bits=8,arity=4", "fuse:bits=31,arity=4",
        "ribbon:bits=4.5", "ribbon:bits=9.01", "ribbon:bits=31.99", "threshold-solved:bits=7.5",
        "threshold-solved:bits=10.69", "threshold-solved:bits=16.2", "cuckoo:layout=windows,bits=6",
        "cuckoo:layout=windows,bits=15", "cuckoo:layout=windows,bits=28"})
    CheckContract(spec, 2000, 48);
  // No tail, one shorter than a vector, one that ends within a vector, and the longest.
  for (const int bits : {4, 7, 13, 32}) CheckContract(fmt::format("ribbon:bits={}", bits), 1000, 40);
}

TEST_CASE("fingerprint filters hold any number of keys") {
  for (const std::string spec : {"cuckoo", "cuckoo:layout=windows", "fuse", "fuse:arity=4", "ribbon"}) {
    for (const size_t keys : {0, 1, 100000}) CheckContract(spec, keys, 16);
    // With 11,500 keys a fuse filter's fitted segments are too long.
    std::vector<size_t> counts(150);
    std::iota(counts.begin(), counts.end(), 2);
    counts.insert(counts.end(), {11480, 11500, 11520});
    for (const size_t count : counts) {
      CAPTURE(spec);
      CAPTURE(count);
      const auto held = PresentKeys(count, count);
      CHECK(YesShare(*BuildFilter(spec, {held}, 256 + 2 * count), {held}) == 1);
    }
  }
}

TEST_CASE("fingerprint filters take keys that share a hash") {
  auto hashes = PresentKeys(1, 1000);
  hashes.insert(hashes.end(), 256, hashes[0]);
  hashes.push_back(hashes[1]);
  const Keys keys = {hashes, KeyForm::kHashed};
  for (const char* spec : {"fuse", "fuse:arity=4", "ribbon"})
    CHECK(YesShare(*BuildFilter(spec, keys, 4096), keys) == 1);
  // Each copy takes a slot here, so that each can be deleted.
  for (const char* spec : {"cuckoo", "cuckoo:layout=windows"})
    CHECK(YesShare(*BuildFilter(spec, keys.Slice(0, 1002), 4096), keys.Slice(0, 1002)) == 1);
}

TEST_CASE("fingerprint filters have their models' rates, on patterned keys too") {
  constexpr size_t kHeld = 40000;
  constexpr size_t kAsked = 600000;
  for (const uint64_t step :
       {uint64_t{1}, uint64_t{1} << 20, uint64_t{1} << 40, uint64_t{0x9E3779B97F4A7C15}}) {
    std::vector<uint64_t> keys(kHeld + kAsked);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = i * step;
    for (const std::string spec :
         {"cuckoo:bits=8", "cuckoo:bits=12", "cuckoo:bits=16", "fuse:bits=8", "fuse:bits=16", "ribbon:bits=4",
          "ribbon:bits=7", "ribbon:bits=11", "fuse:bits=11", "fuse:bits=9,arity=4", "ribbon:bits=7.6",
          "threshold-solved:bits=8.5", "cuckoo:layout=windows,bits=9"}) {
      CAPTURE(spec);
      CAPTURE(step);
      const auto filter = BuildFilter(spec, Keys{keys}.Slice(0, kHeld), kHeld * 20 / 8);
      const double expected = filter->PredictedRate().value() * kAsked;
      const double found = YesShare(*filter, Keys{keys}.Slice(kHeld, kAsked)) * kAsked;
      CHECK(std::abs(found - expected) < 4.5 * std::sqrt(expected));
    }
  }
}

TEST_CASE("fingerprint filters read the lines that their models say") {
  const auto held = PresentKeys(1, 30000);
  const auto absent = AbsentKeys(1, 30000);
  for (const std::string spec :
       {"cuckoo:bits=8", "cuckoo:bits=12", "cuckoo:bits=14", "cuckoo:bits=16", "fuse:bits=8", "fuse:bits=16",
        "ribbon:bits=4", "ribbon:bits=6", "ribbon:bits=15", "fuse:bits=11", "fuse:bits=11,arity=4",
        "ribbon:bits=4.5", "ribbon:bits=12.3", "cuckoo:layout=windows,bits=12",
        "cuckoo:layout=windows,bits=15"}) {
    CAPTURE(spec);
    const auto filter = BuildFilter(spec, {held}, 80000);
    CHECK(std::abs(TracedLines(*filter, {absent}) - filter->ModelLines().value()) < 0.025);
  }
}

TEST_CASE("the best width is the widest that fits") {
  const auto held = PresentKeys(1, 100000);
  const auto bits = [&](const char* spec, size_t bits_per_key, size_t place_in_shape) {
    return BuildFilter(spec, {held}, held.size() * bits_per_key / 8)->Shape().at(place_in_shape);
  };
  CHECK(bits("cuckoo", 10, 1) == 8);
  CHECK(bits("cuckoo", 16, 1) == 14);
  CHECK(bits("cuckoo", 17, 1) == 16);
  CHECK(bits("fuse", 16, 2) == 13);
  CHECK(bits("fuse:arity=4", 16, 2) == 14);
  CHECK(bits("cuckoo:layout=windows", 16, 1) == 15);
  CHECK(bits("fuse", 20, 2) == 16);
  CHECK(bits("ribbon", 16, 1) == 15);
}

TEST_CASE("a million keys get the rates that their memory allows") {
  const auto held = PresentKeys(1, 1 << 20);
  for (const auto& [spec, bits, rate] :
       std::vector<std::tuple<std::string, size_t, double>>{{"fuse", 12, 0.001},
                                                            {"fuse", 16, 0.000065},
                                                            {"fuse", 20, 0.000008},
                                                            {"ribbon", 10, 0.00155},
                                                            {"threshold-solved", 12, 0.00075},
                                                            {"cuckoo:layout=windows", 10, 0.008},
                                                            {"cuckoo:layout=windows", 12, 0.002},
                                                            {"cuckoo:layout=windows", 16, 0.000125},
                                                            {"cuckoo:layout=windows", 20, 0.000016}}) {
    const std::string name = fmt::format("{} at {}", spec, bits);
    CAPTURE(name);
    const auto filter = BuildFilter(spec, {held}, held.size() * bits / 8);
    CHECK(filter->PredictedRate().value() <= rate);
    if (spec == "threshold-solved") CHECK(filter->ModelLines().value() <= 1.1);
  }
}

TEST_CASE("a width is named as it was built, and a wrong one is refused") {
  const auto held = PresentKeys(1, 50000);
  for (const std::string design : {"ribbon", "threshold-solved"}) {
    const auto best = BuildFilter(design, {held}, 75000);
    const std::string bits = best->Chosen().at("bits");
    CHECK(bits.find('.') != std::string::npos);
    CHECK(SameBits(*best, *BuildFilter(fmt::format("{}:bits={}", design, bits), {held}, 75000)));
    CHECK_THROWS_AS(ParseFilter(design + ":bits=9.125"), BadInput);
  }
  CHECK_THROWS_AS(ParseFilter("cuckoo:bits=9"), BadInput);
}

TEST_CASE("a budget that is too small is refused with one that works") {
  const auto held = PresentKeys(1, 20000);
  for (const std::string spec :
       {"cuckoo", "cuckoo:bits=16", "fuse", "fuse:bits=16", "ribbon", "ribbon:bits=16", "threshold-solved",
        "threshold-solved:bits=16", "prefix", "vector-quotient", "vector-quotient:bits=16"}) {
    CAPTURE(spec);
    const size_t advised =
        AdvisedBytes(spec, {held}, 2000, spec.starts_with("cuckoo") ? "give it " : "needs ");
    CHECK(YesShare(*BuildFilter(spec, {held}, advised), {held}) == 1);
  }
}

TEST_CASE("a cuckoo filter that fills up says so and loses no key" * doctest::test_suite("kernels")) {
  constexpr size_t kBytes = 2048;
  const auto keys = PresentKeys(1, 2 * kBytes);
  for (const int bits : {8, 12, 14, 16}) {
    CAPTURE(bits);
    const auto filter = BuildFilter(fmt::format("cuckoo:bits={}", bits), {}, kBytes);
    CHECK_THROWS_AS(filter->Insert({keys}), Failure);
    const size_t held = filter->Shape().at(2);
    CHECK(held > 0.95 * kBytes * 8 / bits);
    CHECK(YesShare(*filter, Keys{keys}.Slice(0, held)) == 1);

    const Region table = filter->Regions().at(0);
    const std::vector<uint8_t> before(table.data, table.data + table.bytes);
    CHECK_THROWS_AS(filter->Insert(Keys{keys}.Slice(held, 1)), Failure);
    CHECK(std::equal(before.begin(), before.end(), table.data));
  }
}

TEST_CASE("fingerprint filters refuse shapes that are not theirs") {
  const auto refused = [](const char* name, const std::vector<uint64_t>& shape) {
    const FilterSpec spec = ParseFilter(name);
    Allocator allocator;
    CHECK_THROWS_AS(spec.design->restore(spec.settings, shape, allocator), BadInput);
  };
  for (const char* name : {"cuckoo", "fuse", "ribbon"}) refused(name, {});
  refused("cuckoo", {0, 8, 0});
  refused("cuckoo", {64, 9, 0});
  refused("fuse", {64, 0, 8, 0});
  refused("fuse", {64, 32, 8, 0});
  refused("fuse", {100, 16, 8, 0});
  refused("ribbon", {2, 8, 0});
  refused("ribbon", {3, 33, 0});
}

}  // namespace lb
