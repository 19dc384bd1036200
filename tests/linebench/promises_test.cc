// The asked and the predicted rate, and no lost key, for keys that are regular, repeated or not hashed.
#include <doctest/doctest.h>
#include <sys/resource.h>

#include <cmath>

#include "base/random.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "measure/system_files.h"
#include "tests/linebench/answers.h"
#include "tests/support/command.h"

namespace linebench {
namespace {

std::vector<uint64_t> Spaced(uint64_t first, uint64_t step, size_t count) {
  std::vector<uint64_t> keys(count);
  for (size_t i = 0; i < count; ++i) keys[i] = first + i * step;
  return keys;
}

// Of the ranges of `length` that start `offset()` past each key.
template <class Offset>
double PassedShare(const Filter& filter, const std::vector<uint64_t>& keys, uint64_t length, Offset offset) {
  std::vector<Range> ranges;
  for (const uint64_t key : keys) {
    const uint64_t low = key + offset();
    ranges.push_back({low, low + length - 1});
  }
  std::vector<uint8_t> answers(ranges.size());
  filter.MayOverlap(ranges, answers);
  return 1.0 * std::ranges::count(answers, 1) / ranges.size();
}

std::vector<uint64_t> Repeated(const std::vector<uint64_t>& keys, int times) {
  std::vector<uint64_t> repeated;
  for (int i = 0; i < times; ++i) repeated.insert(repeated.end(), keys.begin(), keys.end());
  return repeated;
}

// Within a tenth, and the count's own error.
void CheckPrediction(const Filter& filter) {
  constexpr size_t kAsked = 400000;
  const double due = filter.PredictedRate().value() * kAsked;
  const double counted = Yeses(filter, lb::AbsentKeys(1, kAsked));
  CHECK(counted > 100);
  CHECK(std::abs(counted - due) < 0.1 * due + 4 * std::sqrt(due));
}

TEST_CASE("a range filter has the asked and the predicted rate among timestamps and ids") {
  lb::Random random(7);
  for (const std::string design : {"range-prefix", "range-prefix:layout=classic", "grafite"}) {
    for (const uint64_t step :
         {uint64_t{2}, uint64_t{40}, uint64_t{1000}, uint64_t{1024}, uint64_t{1} << 32}) {
      const std::vector<uint64_t> keys = Spaced(step == 1000 ? 1700000000000 : 0, step, 200000);
      for (const uint64_t length : {1, 16}) {
        if (length >= step) continue;
        INFO(design, ", keys ", step, " apart, ranges of ", length);
        const Filter filter =
            LoadText(SavedText(length == 1 ? Filter::BuildForRate(design, keys, 0.01)
                                           : Filter::BuildForRanges(design, keys, 0.01, length)));
        CHECK(Yeses(filter, keys) == keys.size());
        CHECK(filter.PredictedRangeRate(length) <= 0.01);
        CHECK(filter.PredictedRangeRate(1) == filter.PredictedRate());
        CHECK(PassedShare(filter, keys, length, [] { return 1; }) <= 0.0125);
        CHECK(PassedShare(filter, keys, length, [&] { return step - length; }) <= 0.0125);
        const double anywhere =
            PassedShare(filter, keys, length, [&] { return 1 + random.Below(step - length); });
        CHECK(anywhere <= 1.25 * filter.PredictedRangeRate(length));
        CHECK(filter.PredictedRangeRate(length) >= 0.007);
      }
    }
  }
  CHECK(Has(Refusal([] { Filter::BuildForRanges("grafite", {}, 0.01, 0); }), "1 or more"));
  CHECK(Has(Refusal([] { Filter::BuildForRanges("range-prefix", Spaced(0, 1 << 30, 99), 0.01, 1 << 20); }),
            "does not reach"));
}

TEST_CASE("grafite in a given size has its predicted rate at any distance from evenly spaced keys") {
  const std::vector<uint64_t> keys = Spaced(0, 1024, 200000);
  const Filter filter = Filter::Build("grafite", keys, 225000);
  double worst = 0;
  for (uint64_t offset = 1; offset < 1024; offset += 37)
    worst = std::max(worst, PassedShare(filter, keys, 1, [&] { return offset; }));
  CHECK(std::abs(worst / filter.PredictedRate().value() - 1) < 0.25);
}

TEST_CASE("a prefix filter that drops low bits is sized for long ranges, and counts what shares a prefix") {
  const std::vector<uint64_t> keys = Spaced(0, 1 << 30, 50000);
  const Filter filter = Filter::BuildForRanges("range-prefix:fine-shift=16", keys, 0.01, 1 << 20);
  CHECK(PassedShare(filter, keys, 1 << 20, [] { return 1 << 25; }) <= 0.0125);
  const Filter close = Filter::Build("range-prefix:fine-shift=4", Spaced(0, 64, 50000), 200000);
  CHECK(close.PredictedRate().value() == doctest::Approx(15.0 / 63).epsilon(0.01));
}

TEST_CASE("deletes of keys that a build was given several times lose no other key") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 20000);
  const std::vector<uint64_t> others(keys.begin() + 3000, keys.end());
  for (const std::string design : {"cuckoo:bits=8", "quotient:r=5", "vector-quotient:bits=8"}) {
    CAPTURE(design);
    const std::vector<uint64_t> twice = Repeated({keys.begin(), keys.begin() + 3000}, 2);
    std::vector<uint64_t> given = twice;
    given.insert(given.end(), others.begin(), others.end());
    for (const Filter& built :
         {Filter::Build(design, given, 36000), Filter::BuildForRate(design, given, 0.05)}) {
      Filter filter = LoadText(SavedText(built));
      CHECK(filter.Keys() == given.size());
      filter.Delete(twice);
      CHECK(Yeses(filter, others) == others.size());
      filter.Delete(others);
      CHECK(Yeses(filter, keys) == 0);
    }
  }
}

TEST_CASE("a build with no room for every copy keeps one of each, and refuses deletes ever after") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 2000);
  for (const std::string design : {"cuckoo:bits=8", "quotient:r=5", "vector-quotient:bits=8"}) {
    for (const auto& [times, bytes] : {std::pair{3, 4096}, {5, 40960}}) {
      CAPTURE(design);
      Filter filter = LoadText(SavedText(Filter::Build(design, Repeated(keys, times), bytes)));
      CHECK(filter.Keys() == keys.size());
      CHECK(Has(Refusal([&] { filter.Delete(keys); }), "distinct keys"));
      CHECK(Yeses(filter, keys) == keys.size());
      if (!lb::ParseFilter(design).design->merges) continue;
      Filter both = Filter::Build(design, {}, bytes);
      both.Merge(filter);
      CHECK(Has(Refusal([&] { both.Delete(keys); }), "distinct keys"));
    }
  }
}

// Each holds the squares of 0 to 299, and was given 0 nine times. They are never written again.
TEST_CASE("saved filters that have given up their deletes still open, and take inserts") {
  std::vector<uint64_t> squares(300);
  for (uint64_t i = 0; i < squares.size(); ++i) squares[i] = i * i;
  for (const char* name : {"cuckoo_by_inserts", "quotient_by_build"}) {
    Filter filter = Filter::Load(lb::SourceDir() + "/tests/fixtures/v2/no_deletes/" + name + ".filter");
    CHECK(Has(Refusal([&] { filter.Delete(squares); }), "takes no deletes"));
    filter.Insert(std::vector<uint64_t>{2});
    CHECK((Yeses(filter, squares) == squares.size() && filter.MayContain(2)));
  }
}

TEST_CASE(
    "the predicted rate is that of the distinct keys, after repeated inserts and a union of equal sets") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 20000);
  for (const auto& [design, bytes] :
       std::vector<std::pair<std::string, size_t>>{{"bloom", 24000},
                                                   {"blocked", 24000},
                                                   {"sectored", 24000},
                                                   {"split-block", 24000},
                                                   {"bloom-stack:layers=1", 24000},
                                                   {"bloom-stack:layers=1,layer=blocked", 24000},
                                                   {"cuckoo:bits=8", 160000},
                                                   {"quotient:r=5", 100000},
                                                   {"vector-quotient:bits=8", 110000},
                                                   {"prefix", 90000}}) {
    const std::string name = design;
    CAPTURE(name);
    Filter filter = Filter::Empty(design, 3 * keys.size(), bytes);
    for (const uint64_t key : keys) filter.Insert(std::vector<uint64_t>(3, key));
    CheckPrediction(LoadText(SavedText(filter)));
    if (!lb::ParseFilter(design).design->merges) continue;
    Filter both = Filter::Build(design, keys, bytes);
    both.Merge(Filter::Build(design, keys, bytes));
    CheckPrediction(both);
  }
}

TEST_CASE("keys that are plainly not hashes are refused as hashes, in a build and in inserts") {
  const std::vector<uint64_t> hashes = lb::PresentKeys(1, 40000);
  const auto changed = [&](uint64_t (*change)(uint64_t)) {
    std::vector<uint64_t> keys(hashes.size());
    std::ranges::transform(hashes, keys.begin(), change);
    return keys;
  };
  const auto one_by_one = [](const std::vector<uint64_t>& keys) {
    Filter filter = Filter::Empty("blocked", keys.size(), 50000, KeyKind::kHashes);
    return Refusal([&] {
      for (const uint64_t& key : keys) filter.Insert({&key, 1});
    });
  };
  const auto built = [](const std::vector<uint64_t>& keys) {
    return Refusal([&] { Filter::Build("quotient", keys, 80000, KeyKind::kHashes); });
  };
  for (const std::vector<uint64_t>& keys :
       {Spaced(0, 1, 40000), Spaced(1700000000000000000, 1000000, 40000),
        changed([](uint64_t hash) { return hash >> 32; }), changed([](uint64_t hash) { return hash << 32; }),
        changed([](uint64_t hash) -> uint64_t { return static_cast<int32_t>(hash); })}) {
    CAPTURE(keys[1]);
    CHECK(Has(built(keys), "kIntegers"));
    CHECK(Has(one_by_one(keys), "kIntegers"));
    CHECK(Has(Refusal([&] { Filter::BuildForRate("sectored", keys, 0.01, KeyKind::kHashes); }), "kIntegers"));
    Filter empty = Filter::Empty("quotient", keys.size(), 80000, KeyKind::kHashes);
    CHECK(Has(Refusal([&] { empty.Insert(keys); }), "kIntegers"));
    CHECK(empty.Keys() == 0);
  }
  CHECK(Has(built(Spaced(1, 1, 5)), "kIntegers"));
  CHECK(Has(built(changed([](uint64_t hash) { return hash >> 1; })), "kIntegers"));

  std::vector<uint64_t> sorted = hashes;
  std::ranges::sort(sorted);
  for (const std::vector<uint64_t>& keys :
       {sorted, changed([](uint64_t hash) { return hash | 255; }), Repeated({hashes[0], hashes[1]}, 500)}) {
    CHECK(built(keys) == "accepted");
    CHECK(one_by_one(keys) == "accepted");
  }
  for (size_t count = 0; count < 200; ++count) CHECK(built(lb::PresentKeys(count, count)) == "accepted");
}

TEST_CASE("a size for a rate that the system refuses is named as it is") {
  rlimit before = {};
  REQUIRE(getrlimit(RLIMIT_AS, &before) == 0);
  const rlimit tight = {(lb::SystemNumber("/proc/self/status", "VmSize").value() << 10) + 200000000,
                        before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  const std::string refusal = Refusal([] { Filter::EmptyForRate("sectored", 300000000, 0.01); });
  REQUIRE(setrlimit(RLIMIT_AS, &before) == 0);
  CHECK(refusal == "cannot map " + std::to_string(Filter::EmptyForRate("sectored", 300000000, 0.01).Bytes()) +
                       " bytes: Cannot allocate memory");
}

}  // namespace
}  // namespace linebench
