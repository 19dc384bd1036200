#include "kernels/grafite.h"

#include <cmath>
#include <numeric>

#include "keys/generated.h"
#include "tests/filters/range_checks.h"

namespace lb {
namespace {

const GrafiteView& GrafiteViewOf(const Filter& filter) {
  return *static_cast<const GrafiteView*>(filter.View());
}

// Returns the flags of all its chunks.
uint64_t CheckGrafite(uint64_t seed, size_t count, int width_bits, double bits_per_key, size_t range_count,
                      const std::string& spec = "grafite:span=wide") {
  INFO(spec, ", ", count, " keys in runs of 2^", width_bits, ", ", bits_per_key, " bits");
  Random random(seed);
  const std::vector<uint64_t> keys = RunsOfKeys(random, count, uint64_t{1} << width_bits);
  const std::vector<Range> ranges = AwkwardRanges(random, keys, range_count);
  const size_t bytes = keys.size() * bits_per_key / 8 + 128;
  const auto filter = BuildFilter(spec, {keys}, bytes);
  CHECK(filter->Bytes() <= bytes);
  filter->CheckBody();
  CheckRanges(*filter, keys, ranges);

  // The encoding loses nothing: a range passes just if one of its keys has a stored key's code.
  const GrafiteView& view = GrafiteViewOf(*filter);
  std::vector<uint64_t> codes(keys.size());
  std::ranges::transform(keys, codes.begin(), [&](uint64_t key) { return view.Code(key); });
  codes = SortedDistinct(codes);
  size_t wrong = 0;
  for (const Range range : ranges) {
    if (range.low > range.high || range.high - range.low > 200) continue;
    // Narrow spans are so short that some of these ranges touch three, and those pass unread.
    bool shares = (range.high >> view.span_bits) - (range.low >> view.span_bits) > 1;
    for (uint64_t i = 0; i <= range.high - range.low; ++i)
      shares |= std::ranges::binary_search(codes, view.Code(range.low + i));
    wrong += filter->RangeReference(range.low, range.high) != shares;
  }
  CHECK(wrong == 0);
  return std::accumulate(view.directory, view.directory + view.buckets / kChunkBuckets, uint64_t{0},
                         std::bit_or()) &
         (kCrowdedChunk | kListedChunk);
}

}  // namespace

TEST_CASE("grafite's kernels answer as the reference does, in each kind of chunk" *
          doctest::test_suite("kernels")) {
  CHECK(CheckGrafite(1, 3000, 60, 12, 1500) == 0);
  CHECK(CheckGrafite(2, 3000, 12, 3, 500) == 0);
  CHECK(CheckGrafite(3, 8000, 14, 16, 500) == kCrowdedChunk);
  CHECK(CheckGrafite(4, 30000, 14, 14, 500) == (kCrowdedChunk | kListedChunk));
  CHECK(CheckGrafite(5, 8000, 14, 8, 500, "grafite:span=narrow") == 0);
}

TEST_CASE("grafite never skips a range that holds a key, at any density and budget") {
  uint64_t seed = 0;
  for (const size_t count : {2, 300, 20000}) {
    for (const int width_bits : {8, 13, 17, 22, 62}) {
      for (const double bits : {1.2, 2.0, 5.5, 9.0, 16.0, 40.0}) {
        CheckGrafite(++seed, count, width_bits, bits, 1000);
        CheckGrafite(seed, count, width_bits, bits, 300, "grafite:span=narrow");
      }
    }
  }
}

TEST_CASE("grafite keeps the paper's bound beside its keys, less what its directory takes") {
  constexpr size_t kKeys = 1 << 16;
  using Pattern = uint64_t (*)(uint64_t);
  const Pattern patterns[] = {
      [](uint64_t i) { return Random(i)(); }, [](uint64_t i) { return i << 40; },
      [](uint64_t i) { return i << 10; },
      [](uint64_t i) { return 1'700'000'000'000'000'000 + i * 1'000'000 + Random(i).Below(900'000); }};
  for (const Pattern pattern : patterns) {
    std::vector<uint64_t> keys;
    while (keys.size() < kKeys) keys.push_back(pattern(keys.size()));
    for (const auto& [bits, length] : {std::pair{8, 1}, {12, 32}, {16, 1000}}) {
      std::vector<Range> ranges(kKeys);
      std::ranges::transform(keys, ranges.begin(), [more = length](uint64_t key) {
        return Range{key + 1, key + more};
      });
      const double passed =
          std::ranges::count(RangeAnswers(*BuildFilter("grafite", {keys}, kKeys * bits / 8), ranges), 1);
      const double bound = 1.25 * kKeys * std::ldexp(length, 2 - bits);
      CHECK(passed < bound + 6 * std::sqrt(bound));
      if (keys[1] != 1024) CHECK(passed > bound / 2);  // those keys may all lie in one span, and pass nothing
    }
  }
}

TEST_CASE("grafite narrows its spans only for keys that crowd more than one") {
  const auto span_for = [](uint64_t step) {
    std::vector<uint64_t> keys;
    while (keys.size() < 20000) keys.push_back(keys.size() * step);
    return BuildFilter("grafite", {keys}, 30000)->Chosen().at("span");
  };
  CHECK(span_for(3) == "wide");
  CHECK(span_for(1024) == "narrow");
  CHECK(span_for(uint64_t{1} << 32) == "wide");
}

TEST_CASE("a grafite whose directory or upper bits have changed is refused") {
  Random random(1);
  for (const size_t count : {500, 30000}) {
    const std::vector<uint64_t> keys = RunsOfKeys(random, count, 1 << 14);
    const auto filter = BuildFilter("grafite:span=wide", {keys}, 2 * keys.size());
    const Region directory = filter->Regions()[0];
    const auto refused_with = [&](uint8_t* bytes, size_t bit) {
      bytes[bit / 8] ^= 1 << (bit % 8);
      CHECK_THROWS_AS(filter->CheckBody(), BadInput);
      bytes[bit / 8] ^= 1 << (bit % 8);
    };
    for (size_t bit = 0; bit < 8 * directory.bytes; bit += 1 + count / 1000)
      refused_with(directory.data, bit);
    // With no listed chunk, every bit is a bucket or a code.
    for (size_t bit = 0; count == 500 && bit <= keys.size() + GrafiteViewOf(*filter).buckets; ++bit) {
      refused_with(filter->Regions()[1].data, bit);
    }
  }
}

}  // namespace lb
