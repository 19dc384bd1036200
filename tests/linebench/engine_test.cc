// Sizing, edits and the forms of answers that storage and query engines use.
#include <doctest/doctest.h>
#include <malloc.h>

#include <cmath>
#include <cstring>
#include <thread>

#include "filters/registry.h"
#include "keys/generated.h"
#include "linebench/c.h"
#include "measure/system_memory.h"
#include "tests/linebench/answers.h"

namespace linebench {
namespace {

void CheckRate(const Filter& filter, double rate) {
  constexpr size_t kAsked = 100000;
  CHECK(filter.PredictedRate().value() <= 1.02 * rate);
  CHECK(Yeses(filter, lb::AbsentKeys(1, kAsked)) < 1.1 * rate * kAsked + 4 * std::sqrt(rate * kAsked));
}

TEST_CASE("a 10 KiB filter of any design takes at most 20 KiB, among hundreds") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 4000);
  for (const lb::Design& design : lb::Designs()) {
    if (!design.restore) continue;
    CAPTURE(design.name);
    const std::string saved = SavedText(Filter::Build(design.name, keys, 10240));
    malloc_trim(0);
    const lb::MemoryWatch watch;
    std::vector<Filter> filters;
    filters.reserve(300);
    // Some designs are too slow to build hundreds of.
    for (int i = 0; i < 300; ++i)
      filters.push_back(i < 10 ? Filter::Build(design.name, keys, 10240) : LoadText(saved));
    CHECK(watch.PeakGain().value() <= 300 * 20480);
  }
}

TEST_CASE("an empty filter has the rate that is due once it has its keys") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 10000);
  Filter filter = Filter::Empty("bloom", keys.size(), 15040);
  CHECK(filter.Keys() == 0);
  for (const uint64_t& key : keys) filter.Insert({&key, 1});
  CHECK(SavedText(filter) == SavedText(Filter::Build("bloom", keys, 15040)));
  CHECK(filter.Design() == "bloom:k=8");
  CheckRate(filter, 0.0032);
  CHECK(Has(Refusal([] { Filter::Empty("fuse", 10, 1024); }), "cannot start empty"));
  CHECK(Has(Refusal([] { Filter::Empty("bloom", UINT64_MAX, 1024); }), "too many"));
}

TEST_CASE("a filter that is sized for a rate has it, and is not much larger than it must be") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 4000);
  for (const lb::Design& design : lb::Designs()) {
    if (!design.tests_keys) continue;
    CAPTURE(design.name);
    if (!Filter::Build(design.name, keys, 16384).PredictedRate()) {
      CHECK(Has(Refusal([&] { Filter::BuildForRate(design.name, keys, 0.01); }), "no model"));
      continue;
    }
    const Filter filter = Filter::BuildForRate(design.name, keys, 0.01);
    CHECK(Yeses(filter, keys) == keys.size());
    CheckRate(filter, 0.01);
    std::optional<double> smaller;  // none if the keys do not even fit
    Refusal([&] { smaller = Filter::Build(design.name, keys, 0.9 * filter.Bytes()).PredictedRate(); });
    CHECK(smaller.value_or(1) > 0.01);
    if (!design.takes_inserts) continue;
    Filter filled = Filter::EmptyForRate(design.name, keys.size(), 0.01);
    filled.Insert(keys);
    CheckRate(filled, 0.01);
    CHECK(filled.Bytes() < 1.15 * filter.Bytes());
  }
}

TEST_CASE("a size for a rate holds for no keys, and for more than its trial has") {
  for (const size_t count : {0, 1, 200000}) {
    const std::vector<uint64_t> keys = lb::PresentKeys(1, count);
    for (const std::string design : {"blocked", "cuckoo", "quotient"}) {
      CAPTURE(design);
      CheckRate(Filter::BuildForRate(design, keys, 0.001), 0.001);
      Filter filter = Filter::EmptyForRate(design, count, 0.001);
      filter.Insert(keys);
      CheckRate(filter, 0.001);
    }
  }
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 100);
  CHECK(Has(Refusal([&] { Filter::BuildForRate("fuse:bits=16", keys, 1e-9); }), "its lowest is 1.53e-05"));
  for (const double rate : {0.0, 1.0, -1.0, std::nan("")})
    CHECK(Has(Refusal([&] { Filter::BuildForRate("bloom", keys, rate); }), "between 0 and 1"));
}

TEST_CASE("duplicates count once: one among many for a filter that they harm, and many for any") {
  std::vector<uint64_t> keys = lb::PresentKeys(1, 10000);
  keys.push_back(keys[77]);
  CHECK(Filter::Build("ribbon", keys, 20480).Keys() == 10000);
  std::ranges::copy(lb::PresentKeys(1, 500), std::back_inserter(keys));
  for (const char* design : {"bloom", "blocked", "split-block", "ribbon"}) {
    CHECK(SavedText(Filter::Build(design, keys, 20480)) ==
          SavedText(Filter::Build(design, lb::PresentKeys(1, 10000), 20480)));
  }
}

TEST_CASE("a filter counts its keys through inserts, deletes and unions, and through those that stop") {
  const std::vector<uint64_t> all = lb::PresentKeys(1, 3000);
  const std::span keys(all);
  Filter filter = Filter::Build("cuckoo", keys.first(500), 4096);
  filter.Merge(Filter::Build("cuckoo:bits=16", keys.subspan(500, 500), 4096));
  filter.Delete(keys.first(100));
  CHECK(filter.Keys() == 900);
  CHECK(Yeses(filter, keys.first(100)) == 0);
  CHECK(Has(Refusal([&] { filter.Delete(keys.subspan(990, 20)); }), "key 11 of the 20"));
  CHECK(filter.Keys() == 890);
  CHECK(Has(Refusal([&] { filter.Insert(keys.subspan(990)); }), "full"));
  CHECK(Yeses(filter, keys.subspan(100, filter.Keys().value() + 1)) == filter.Keys());
}

TEST_CASE("a union or a delete that cannot be is refused, and changes nothing") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 100);
  Filter filter = Filter::Build("blocked:k=6", keys, 256);
  const std::string before = SavedText(filter);
  const auto refusal = [&](const Filter& other) { return Refusal([&] { filter.Merge(other); }); };
  CHECK(Has(refusal(Filter::Build("sectored", keys, 256)), "one design"));
  CHECK(Has(refusal(Filter::Build("blocked:k=6,block=64", keys, 256)), "one design"));
  CHECK(Has(refusal(Filter::Build("blocked:k=7", keys, 256)), "one k"));
  CHECK(Has(refusal(Filter::Build("blocked:k=6", keys, 512)), "one size"));
  CHECK(Has(refusal(Filter::Build("blocked:k=6", keys, 256, KeyKind::kHashes)), "one kind of key"));
  CHECK(Has(Refusal([&] { filter.Delete(keys); }), "takes no deletes"));
  CHECK(SavedText(filter) == before);
  CHECK(Has(Refusal([&] { Filter::Build("fuse", keys, 1024).Merge(filter); }), "no union"));
}

TEST_CASE("a selection vector lists the places of the yeses, for threads that start at once too") {
  const Filter filter = Filter::Build("sectored", lb::PresentKeys(1, 5000), 3 << 20);
  std::vector<uint64_t> queries = lb::PresentKeys(1, 10003);
  std::ranges::sort(queries);
  std::vector<uint32_t> due;
  for (uint32_t i = 0; i < queries.size(); ++i) {
    if (filter.MayContain(queries[i])) due.push_back(i);
  }
  CHECK(due.size() == 5000);
  std::vector<std::vector<uint32_t>> places(3, std::vector<uint32_t>(queries.size()));
  {
    std::vector<std::jthread> threads;
    threads.reserve(places.size());
    for (auto& own : places) threads.emplace_back([&] { own.resize(filter.Select(queries, own)); });
  }
  for (const auto& own : places) CHECK(own == due);
  CHECK(Has(Refusal([&] { filter.Select(queries, due); }), "room for 5000"));
}

TEST_CASE("a range filter passes every range that holds a key, and few others") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 2000);
  std::vector<Range> ranges;
  for (const uint64_t key : lb::PresentKeys(1, 4000)) ranges.push_back({key - key % 7, key + key % 5});
  size_t designs = 0;
  for (const lb::Design& design : lb::Designs()) {
    if (!design.answers_ranges) continue;
    CAPTURE(design.name);
    const Filter filter = LoadText(SavedText(Filter::Build(design.name, keys, 6016)));
    std::vector<uint8_t> answers(ranges.size());
    filter.MayOverlap(ranges, answers);
    CHECK(std::count(answers.begin(), answers.begin() + 2000, 1) == 2000);
    CHECK(std::count(answers.begin() + 2000, answers.end(), 1) < 100);
    CHECK(std::ranges::equal(ranges, answers,
                             [&](Range range, bool answer) { return filter.MayOverlap(range) == answer; }));
    CHECK(filter.MayOverlap({0, UINT64_MAX}));
    CHECK(Has(Refusal([&] { filter.MayOverlap({2, 1}); }), "ends before it starts"));
    CHECK(Has(Refusal([&] { Filter::Build(design.name, keys, 6016, KeyKind::kHashes); }), "no order"));
    ++designs;
  }
  CHECK(designs != 0);
  CHECK(Has(Refusal([&] { Filter::Build("bloom", keys, 64).MayOverlap({1, 2}); }), "no ranges"));
}

TEST_CASE("Parquet bitsets go in and out") {
  // By the format's own rule: the top half picks a block, and each of eight salts a bit in one word of it.
  constexpr uint32_t kSalts[] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  CHECK(ParquetHash("") == 0xEF46DB3751D8E999);
  for (const size_t blocks : {1, 3, 128}) {
    std::vector<uint64_t> hashes;
    std::vector<uint32_t> words(8 * blocks);
    for (size_t i = 0; i < 20 * blocks; ++i) {
      const uint64_t hash = hashes.emplace_back(ParquetHash(std::to_string(i)));
      for (size_t word = 0; word < 8; ++word) {
        words[((hash >> 32) * blocks >> 32) * 8 + word] |=
            1U << (static_cast<uint32_t>(hash) * kSalts[word] >> 27);
      }
    }
    const auto bitset = std::as_bytes(std::span(words));
    const Filter read = LoadText(SavedText(Filter::FromParquet(bitset)));
    CHECK(Yeses(read, hashes) == hashes.size());
    CHECK(std::ranges::equal(read.ParquetBitset(), bitset));
    CHECK(!read.Keys());
    if (blocks != 128) continue;
    const Filter built = Filter::Build("split-block", hashes, bitset.size(), KeyKind::kHashes);
    CHECK(std::ranges::equal(built.ParquetBitset(), bitset));
    CHECK(std::abs(read.PredictedRate().value() / built.PredictedRate().value() - 1) < 0.1);
    CHECK(Has(Refusal([&] { Filter::FromParquet(bitset.first(40)); }), "not 40 bytes"));
    CHECK(Has(Refusal([&] { Filter::Build("split-block", hashes, 64).ParquetBitset(); }), "kHashes"));
    CHECK(Has(Refusal([&] { Filter::Build("sectored", hashes, 64, KeyKind::kHashes).ParquetBitset(); }),
              "only a split-block"));
  }
}

TEST_CASE("the C interface does the same, and fails by its results") {
  using Handle =
      std::unique_ptr<linebench_handle, decltype([](linebench_handle* filter) { linebench_free(filter); })>;
  const uint64_t keys[] = {linebench_hash("a", 1), linebench_parquet_hash("b", 1), 3};
  CHECK((keys[0] == Hash("a") && keys[1] == ParquetHash("b")));
  const Handle filter(linebench_empty_for_rate("cuckoo", 100, 0.0001, LINEBENCH_HASHES));
  const Handle other(linebench_empty("cuckoo", 100, linebench_memory_bytes(filter.get()), LINEBENCH_HASHES));
  CHECK(linebench_insert(other.get(), keys, 3) == 0);
  CHECK(linebench_merge(filter.get(), other.get()) == 0);
  CHECK(linebench_delete(filter.get(), keys + 1, 1) == 0);
  std::string saved(linebench_saved_size(filter.get()), '\0');
  CHECK(linebench_save_bytes(filter.get(), saved.data(), saved.size()) == std::ssize(saved));

  const Handle loaded(linebench_load_bytes(saved.data(), saved.size()));
  uint8_t answers[3] = {};
  uint32_t places[3] = {};
  CHECK(linebench_may_contain_batch(loaded.get(), keys, 3, answers) == 0);
  CHECK(linebench_select(loaded.get(), keys, 3, places) == 2);
  CHECK((answers[0] == 1 && answers[1] == 0 && places[1] == 2 && linebench_may_contain(loaded.get(), 3)));
  CHECK(linebench_keys(loaded.get()) == 2);
  CHECK(linebench_kind(loaded.get()) == LINEBENCH_HASHES);
  CHECK(linebench_predicted_rate(loaded.get()) == LoadText(saved).PredictedRate());
  char design[7];
  CHECK(linebench_design_of(loaded.get(), design, sizeof(design)) ==
        std::strlen("cuckoo:bits=16,layout=buckets"));
  CHECK(std::string(design) == "cuckoo");

  size_t size = 0;
  const Handle split(linebench_build_for_rate("split-block", keys, 3, 0.01, LINEBENCH_HASHES));
  const void* bitset = linebench_parquet_bitset(split.get(), &size);
  const Handle read(linebench_from_parquet(bitset, size));
  CHECK(linebench_may_contain(read.get(), keys[1]));

  const Handle ranges(linebench_build_for_ranges("grafite", keys, 3, 0.01, 16));
  CHECK(linebench_predicted_range_rate(ranges.get(), 16) ==
        Filter::BuildForRanges("grafite", keys, 0.01, 16).PredictedRangeRate(16));

  const auto failed = [](bool result, const char* cause) { return result && Has(linebench_error(), cause); };
  const linebench_range range = {1, 2};
  CHECK(failed(linebench_keys(read.get()) == -1, "not known"));
  CHECK(failed(linebench_may_overlap(read.get(), &range, 1, answers) == -1, "no ranges"));
  CHECK(failed(linebench_build("nothing", keys, 3, 64, LINEBENCH_INTEGERS) == nullptr, "unknown filter"));
  CHECK(failed(linebench_predicted_range_rate(read.get(), 16) == -1, "no ranges"));
  CHECK(failed(linebench_build_for_ranges("bloom", keys, 3, 0.01, 16) == nullptr, "no ranges"));
  CHECK(failed(linebench_load(nullptr) == nullptr, "NULL"));
  CHECK(failed(linebench_view(nullptr, 0, LINEBENCH_SKIP_CHECKSUM) == nullptr, "cut short"));
  CHECK(failed(linebench_save(read.get(), "/no/such/folder/file") == -1, "No such file"));
}

}  // namespace
}  // namespace linebench
