// Inserts, deletes and unions, for every design that has them.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "kernels/array_passes.h"
#include "kernels/hash.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

std::vector<std::string> SpecsThat(bool Design::*can, std::vector<std::string> others = {}) {
  for (const Design& design : Designs()) {
    if (design.*can) others.push_back(design.name);
  }
  return others;
}

std::unique_ptr<Filter> EmptyFor(const std::string& spec, uint64_t keys, size_t bytes, Isa isa = BestIsa()) {
  Allocator allocator(Pages::kBySize);
  return ParseFilter(spec).Build({{}, bytes, allocator, isa, keys});
}

// Inserts new and repeated keys and deletes held ones, singly and in batches, with about `most` held.
void CheckMixedEdits(Filter& filter, size_t most, Random& random) {
  std::vector<uint64_t> held;
  for (int step = 0; step < 400; ++step) {
    const size_t count = random.Below(2) == 0 ? 1 : random.Below(40);
    if (held.size() + count <= most) {
      for (size_t i = 0; i < count; ++i) {
        held.push_back(!held.empty() && random.Below(50) == 0 ? held[random.Below(held.size())] : random());
      }
      filter.Insert({std::span(held).last(count)});
    } else {
      std::ranges::shuffle(held, random);
      filter.Delete({std::span(held).last(count)});
      held.resize(held.size() - count);
    }
    if (step % 16 == 0 && !held.empty()) REQUIRE(YesShare(filter, {held}) == 1);
  }
  filter.CheckBody();
  filter.Delete({held});
  CHECK(YesShare(filter, {held}) == 0);
  CHECK_THROWS_AS(filter.Delete({std::span(held).first(1)}), Failure);
}

}  // namespace

TEST_CASE("mixed inserts and deletes lose no key, and leave nothing behind" *
          doctest::test_suite("kernels")) {
  Random random(1);
  for (const std::string& spec : SpecsThat(
           &Design::takes_deletes,
           {"cuckoo:bits=8", "cuckoo:bits=12", "cuckoo:bits=14", "cuckoo:layout=windows,bits=12",
            "quotient:load=0.95,r=3", "quotient:load=0.95,r=32", "quotient:load=0.95,r=7,block=packed"})) {
    for (const Isa isa : TestedIsas()) {
      CAPTURE(spec);
      const auto filter = EmptyFor(spec, 100, 2048, isa);
      CheckMixedEdits(*filter, 0.7 * filter->Slots().value(), random);
    }
  }
}

TEST_CASE("quotient deletes undo inserts bit for bit, in runs of many blocks" *
          doctest::test_suite("kernels")) {
  // Crowded into the first eighth of the table, so that offsets saturate.
  std::vector<uint64_t> hashes = PresentKeys(1, 700);
  for (uint64_t& hash : hashes) hash >>= 3;
  const Keys keys = {hashes, KeyForm::kHashed};
  for (const std::string spec : {"quotient:r=2", "quotient:r=13", "quotient:r=5,block=packed"}) {
    for (const size_t kept : {0, 300, 420, 699}) {
      CAPTURE(spec);
      CAPTURE(kept);
      const auto filter = BuildFilter(spec, keys, spec == "quotient:r=13" ? 2048 : 1088);
      filter->Delete(keys.Slice(kept, keys.size() - kept));
      CHECK(SameBits(*filter, *BuildFilter(spec, keys.Slice(0, kept), filter->Bytes())));
    }
  }
}

TEST_CASE("an empty filter takes the keys that it was sized for, at the rate of one built from them") {
  for (const std::string& spec : SpecsThat(&Design::takes_inserts)) {
    CAPTURE(spec);
    const std::vector<uint64_t> keys = PresentKeys(1, 5000);
    const auto built = BuildFilter(spec, {keys}, 10240);
    const auto filled = EmptyFor(spec, keys.size(), 10240);
    for (size_t i = 0; i < 100; ++i) filled->Insert(Keys{keys}.Slice(i, 1));
    filled->Insert(Keys{keys}.Slice(100, keys.size() - 100));
    CHECK(YesShare(*filled, {keys}) == 1);
    CHECK(filled->Bytes() <= 10240);
    CHECK(filled->Chosen() == built->Chosen());
    CHECK(filled->PredictedRate().value_or(0) <= 1.05 * built->PredictedRate().value_or(0));
  }
}

TEST_CASE("the least cuckoo filter for some keys takes them all, however few they are") {
  for (uint64_t keys = 20; keys < 2000; keys += 7) {
    CAPTURE(keys);
    std::unique_ptr<Filter> filter;
    for (size_t bytes = (keys / 32 + 1) * kLineBytes; !filter; bytes += kLineBytes) {
      try {
        filter = EmptyFor("cuckoo:bits=16", keys, bytes);
      } catch (const BadInput&) {
        REQUIRE(bytes < 3 * keys + kLineBytes);
      }
    }
    CHECK_NOTHROW(filter->Insert({PresentKeys(keys, keys)}));
  }
}

TEST_CASE("a cuckoo filter refuses the copy of a key that does not fit, and keeps its deletes") {
  const std::vector<uint64_t> key = {7};
  const auto filter = BuildFilter("cuckoo:bits=16", {}, 2048);
  for (int copy = 0; copy < 8; ++copy) filter->Insert({key});
  CHECK_THROWS_WITH_AS(filter->Insert({key}), doctest::Contains("a key has at most 8"), Failure);
  for (int copy = 0; copy < 8; ++copy) {
    CHECK(YesShare(*filter, {key}) == 1);
    filter->Delete({key});
  }
  CHECK(YesShare(*filter, {key}) == 0);
}

TEST_CASE("a cuckoo filter that distinct keys have filled still takes deletes") {
  const std::vector<uint64_t> keys = PresentKeys(1, 5000);
  const auto filter = BuildFilter("cuckoo:bits=8", {}, 4096);
  CHECK_THROWS_AS(filter->Insert({keys}), Failure);
  filter->Delete(Keys{keys}.Slice(0, filter->Shape().at(2)));
  CHECK(YesShare(*filter, {keys}) == 0);
}

TEST_CASE("a union holds the keys of both filters, and needs filters of one size") {
  const std::vector<uint64_t> all = PresentKeys(1, 4000);
  for (const std::string& spec : SpecsThat(&Design::merges)) {
    CAPTURE(spec);
    Allocator allocator(Pages::kBySize);
    const auto half = [&](size_t first, size_t bytes) {
      return ParseFilter(spec).Build({Keys{all}.Slice(first, 2000), bytes, allocator, BestIsa(), all.size()});
    };
    const auto filter = half(0, 8192);
    filter->Merge(*half(2000, 8192));
    CHECK(YesShare(*filter, {all}) == 1);
    const double expected = 100000 * filter->PredictedRate().value();
    CHECK(std::abs(100000 * YesShare(*filter, {AbsentKeys(1, 100000)}) - expected) <
          0.15 * expected + 4 * std::sqrt(expected));
    CHECK_THROWS_AS(filter->Merge(*half(2000, spec == "duckdb" ? 4096 : 16384)), BadInput);
  }
}

TEST_CASE("the set bits tell how many distinct keys a filter has") {
  std::vector<uint64_t> keys = PresentKeys(1, 20000);
  std::ranges::copy(PresentKeys(1, 5000), std::back_inserter(keys));
  for (const std::string& spec : SpecsThat(&Design::counts_by_fill, {"blocked:block=64"})) {
    CAPTURE(spec);
    CHECK(std::abs(BuildFilter(spec, {keys}, 40000)->KeysByFill().value() - 20000) < 200);
  }
}

TEST_CASE("one-block filters have the same bits with any number of threads" *
          doctest::test_suite("kernels")) {
  const std::vector<uint64_t> keys = PresentKeys(1, 100003);
  for (const std::string spec : {"sectored", "split-block", "blocked:block=64"}) {
    for (const size_t bytes : {128, 200000}) {
      CAPTURE(spec);
      Allocator allocator(Pages::kBySize);
      const auto filter = ParseFilter(spec).Build({{keys}, bytes, allocator, BestIsa(), 0, 3});
      const auto plain = BuildFilter(spec, {keys}, bytes);
      CHECK(SameBits(*filter, *plain));
      CHECK(filter->Shape() == plain->Shape());
    }
  }
}

TEST_CASE("the passes over arrays agree with plain loops" * doctest::test_suite("kernels")) {
  for (const size_t count : {0, 1, 7, 8, 9, 1003}) {
    const std::vector<uint64_t> keys = PresentKeys(count, count);
    std::vector<uint8_t> answers;
    std::vector<uint32_t> due_places;
    std::vector<uint64_t> due_hashes;
    uint64_t due_bits = 0;
    for (const uint64_t key : keys) {
      if (key % 2 == 1) due_places.push_back(50 + answers.size());
      answers.push_back(key % 2);
      if (FirstBlock(Mix(key), 10) - 3 < 4) due_hashes.push_back(Mix(key));
      due_bits += std::popcount(key);
    }
    for (const Isa isa : TestedIsas()) {
      std::vector<uint32_t> places(count);
      places.resize(PlacesOfYeses(isa, answers, 50, places.data()));
      CHECK(places == due_places);
      std::vector<uint64_t> hashes(count);
      hashes.resize(HashesInShare(isa, {keys}, {3, 7, 10}, hashes.data()));
      CHECK(hashes == due_hashes);
      std::vector<uint64_t> repeated = PresentKeys(count, count / 100);
      repeated.insert(repeated.begin(), keys.begin(), keys.end());
      std::vector<uint64_t> words(1 << 14);
      CHECK(SetAndFindSeen(isa, repeated, words) == PresentKeys(count, count / 100));
      CHECK(CountSetBits(isa, reinterpret_cast<const uint8_t*>(keys.data()), 8 * count) == due_bits);
    }
  }
}

}  // namespace lb
