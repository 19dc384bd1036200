// Prefix and vector quotient filters.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/random.h"
#include "kernels/prefix.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

struct PocketDesign {
  std::string spec;
  double least_bits_per_key;
  double least_full_load;
};

const std::vector<PocketDesign> kPocketDesigns = {
    {"prefix", 12, 0.95}, {"vector-quotient:bits=8", 11.5, 0.93}, {"vector-quotient:bits=16", 21.1, 0.87}};

std::unique_ptr<Filter> EmptyPockets(const std::string& spec, size_t bytes, Isa isa) {
  Allocator allocator(Pages::kBySize);
  return ParseFilter(spec).Build({{}, bytes, allocator, isa});
}

// Inserts one key at a time until the filter is full. Returns how many went in.
size_t FillSingly(Filter& filter, Keys keys) {
  size_t held = 0;
  try {
    for (; held < keys.size(); ++held) filter.Insert(keys.Slice(held, 1));
  } catch (const Failure&) {
    return held;
  }
  FAIL("it never filled up");
  return held;
}

}  // namespace

TEST_CASE("pocket filters keep the contract when they are nearly full" * doctest::test_suite("kernels")) {
  for (const PocketDesign& design : kPocketDesigns)
    CheckContract(design.spec, 3000, design.least_bits_per_key + 0.3);
}

TEST_CASE("pocket filters hold any number of keys") {
  for (const PocketDesign& design : kPocketDesigns) {
    CAPTURE(design.spec);
    CHECK(YesShare(*BuildFilter(design.spec, {}, 128), {AbsentKeys(1, 1000)}) == 0);
    for (size_t count = 1; count < 1000; count += 1 + count / 16) {
      CAPTURE(count);
      const auto held = PresentKeys(count, count);
      const size_t bytes = 4 * kLineBytes + count * design.least_bits_per_key / 8;
      CHECK(YesShare(*BuildFilter(design.spec, {held}, bytes), {held}) == 1);
    }
  }
}

TEST_CASE("at 11.8 bits per key pocket filters have their papers' rates and lines, as their models say") {
  const auto held = PresentKeys(1, 200000);
  const auto absent = AbsentKeys(1, 1000000);
  for (const auto& [spec, most_rate, most_lines] :
       {std::tuple{"prefix", 0.0042, 1.1}, {"vector-quotient", 0.0047, 2}}) {
    const auto filter = BuildFilter(spec, {held}, held.size() * 11.8 / 8);
    const double rate = filter->PredictedRate().value();
    CHECK(rate < most_rate);
    CHECK(std::abs(YesShare(*filter, {absent}) - rate) < 4 * std::sqrt(rate / absent.size()));
    CHECK(filter->ModelLines().value() <= most_lines);
    CHECK(std::abs(TracedLines(*filter, Keys{absent}.Slice(0, 50000)) - filter->ModelLines().value()) <
          0.008);
  }
}

TEST_CASE("a pocket filter that fills up says so and loses no key" * doctest::test_suite("kernels")) {
  constexpr size_t kBytes = 4096;
  const auto keys = PresentKeys(1, kBytes);
  for (const PocketDesign& design : kPocketDesigns) {
    for (const Isa isa : TestedIsas()) {
      CAPTURE(design.spec);
      const auto singly = EmptyPockets(design.spec, kBytes, isa);
      const Keys held = Keys{keys}.Slice(0, FillSingly(*singly, {keys}));
      CHECK(held.size() > design.least_full_load * singly->Slots().value());
      CHECK(YesShare(*singly, held) == 1);

      // Neither the refused key nor those after it in a batch leave a trace.
      const auto batched = EmptyPockets(design.spec, kBytes, isa);
      CHECK_THROWS_AS(batched->Insert({keys}), Failure);
      const auto never_refused = EmptyPockets(design.spec, kBytes, isa);
      never_refused->Insert(held);
      for (const Filter* filter : {singly.get(), batched.get()}) {
        CHECK(SameBits(*filter, *never_refused));
        CHECK(filter->Shape() == never_refused->Shape());
      }
      CHECK_NOTHROW(batched->CheckBody());
    }
  }
}

TEST_CASE("a pocket filter that is large enough to prefetch is edited alike in batches and singly") {
  constexpr size_t kBytes = 1200 << 10;
  for (const std::string spec : {"prefix", "vector-quotient:bits=8"}) {
    CAPTURE(spec);
    const auto keys = PresentKeys(1, kBytes * 8 / 12);
    const Keys last = Keys{keys}.Slice(keys.size() - 1000, 1000);
    const auto batched = BuildFilter(spec, {keys}, kBytes);
    const auto singly = BuildFilter(spec, Keys{keys}.Slice(0, keys.size() - last.size()), kBytes);
    for (size_t i = 0; i < last.size(); ++i) singly->Insert(last.Slice(i, 1));
    CHECK(SameBits(*batched, *singly));
    if (!ParseFilter(spec).design->takes_deletes) continue;
    batched->Delete(last);
    for (size_t i = 0; i < last.size(); ++i) singly->Delete(last.Slice(i, 1));
    CHECK(SameBits(*batched, *singly));
  }
}

TEST_CASE("a full vector quotient filter gives up each key once, and ends as zeros" *
          doctest::test_suite("kernels")) {
  for (const std::string spec : {"vector-quotient:bits=8", "vector-quotient:bits=16"}) {
    for (const Isa isa : TestedIsas()) {
      CAPTURE(spec);
      // So few blocks that many keys share a fingerprint and both blocks, and each key twice.
      std::vector<uint64_t> keys = PresentKeys(1, 1000);
      for (size_t i = 1; i < keys.size(); i += 2) keys[i] = keys[i - 1];
      const auto filter = EmptyPockets(spec, 512, isa);
      keys.resize(FillSingly(*filter, {keys}));
      std::ranges::shuffle(keys, Random(1));
      for (; !keys.empty(); keys.pop_back()) {
        REQUIRE(std::ranges::all_of(keys, [&](uint64_t key) { return *filter->Reference(Mix(key)); }));
        filter->Delete({std::span(keys).last(1)});
        if (keys.size() > 64) {
          filter->Delete({std::span(keys).first(21)});
          keys.erase(keys.begin(), keys.begin() + 21);
        }
      }
      CHECK(SameBits(*filter, *EmptyPockets(spec, 512, isa)));
    }
  }
}

TEST_CASE("one key, repeated without end, does not fill a prefix filter") {
  std::vector<uint64_t> keys = PresentKeys(1, 2000);
  keys.insert(keys.end(), 500, keys[0]);
  const auto filter = BuildFilter("prefix", {keys}, 4096);
  filter->Insert({std::vector<uint64_t>(10000, keys[1])});
  CHECK(YesShare(*filter, {keys}) == 1);
}

TEST_CASE("a vector quotient filter refuses more copies of a key than two blocks hold, and says why") {
  CHECK_THROWS_WITH_AS(
      BuildFilter("vector-quotient", {std::vector<uint64_t>(97, 1)}, 4096),
      "vector-quotient:bits=8 cannot place these 97 keys in 4096 bytes: too many have like hashes", BadInput);
}

TEST_CASE("pocket filters refuse shapes and headers that are not theirs") {
  Allocator allocator;
  for (const auto& [name, shape] :
       std::vector<std::pair<std::string, std::vector<uint64_t>>>{{"prefix", {}},
                                                                  {"prefix", {0, 1, 0, 0}},
                                                                  {"prefix", {1, 0, 0, 0}},
                                                                  {"prefix", {kMaxBlocks, 1, 0, 0}},
                                                                  {"vector-quotient", {}},
                                                                  {"vector-quotient", {0, 8, 0}},
                                                                  {"vector-quotient", {1, 12, 0}}}) {
    const FilterSpec spec = ParseFilter(name);
    CHECK_THROWS_AS(spec.design->restore(spec.settings, shape, allocator), BadInput);
  }

  const auto refused = [&]<class P>(P, const char* name, const std::vector<uint64_t>& shape, size_t region,
                                    typename P::Header header) {
    const FilterSpec spec = ParseFilter(name);
    const auto filter = spec.design->restore(spec.settings, shape, allocator);
    P::SetHeader(filter->Regions().at(region).data, header);
    try {
      filter->CheckBody();
    } catch (const BadInput&) {
      return true;
    }
    return false;
  };
  // The last quotient, one past it, a wrong count, and a remainder too many.
  CHECK(!refused(PrefixBin(), "prefix", {1, 1, 1, 0}, 0, 1 << 24));
  CHECK(refused(PrefixBin(), "prefix", {1, 1, 1, 0}, 0, 1 << 25));
  CHECK(refused(PrefixBin(), "prefix", {1, 1, 0, 0}, 0, 1));
  CHECK(refused(PrefixBin(), "prefix", {1, 1, 26, 0}, 0, (1 << 26) - 1));
  CHECK(refused(NarrowBlock(), "prefix", {1, 1, 0, 1}, 1, __uint128_t{1} << 80));
  CHECK(!refused(NarrowBlock(), "vector-quotient", {1, 8, 1}, 0, __uint128_t{1} << 79));
  CHECK(refused(NarrowBlock(), "vector-quotient", {1, 8, 1}, 0, __uint128_t{1} << 80));
  CHECK(refused(WideBlock(), "vector-quotient", {1, 16, 29}, 0, (1 << 29) - 1));
}

}  // namespace lb
