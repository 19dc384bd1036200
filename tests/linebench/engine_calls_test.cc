// The calls that storage and query engines make: their bytes, many filters at once, 32-bit keys, and threads.
#include <doctest/doctest.h>

#include <cmath>
#include <thread>

#include "filters/registry.h"
#include "keys/generated.h"
#include "linebench/c.h"
#include "linebench/inline.h"
#include "tests/linebench/answers.h"

namespace linebench {
namespace {

uint64_t RocksHashOf32(uint32_t key) {
  return RocksDbHash({reinterpret_cast<const char*>(&key), sizeof key});
}

// The checksum in RocksDB's test: LevelDB's hash, with the tail's bytes sign-extended.
uint32_t LegacyChecksum(std::span<const std::byte> bytes) {
  constexpr uint32_t kFactor = 0xC6A4A793;
  uint32_t sum = 0xBC9F1D34 ^ static_cast<uint32_t>(bytes.size() * kFactor);
  for (size_t at = 0; at < bytes.size(); at += 4) {
    const bool whole = at + 4 <= bytes.size();
    for (size_t i = 0; i < 4 && at + i < bytes.size(); ++i)
      sum += static_cast<uint32_t>(whole ? std::to_integer<uint8_t>(bytes[at + i])
                                         : std::to_integer<int8_t>(bytes[at + i]))
             << (8 * i);
    sum *= kFactor;
    sum ^= sum >> (whole ? 16 : 24);
  }
  return sum;
}

TEST_CASE("rocksdb writes the bytes that RocksDB's own schema test expects, and reads them back") {
  struct Golden {
    uint32_t keys;
    std::string bits;
    size_t bytes;
    uint32_t checksum;
    std::vector<uint32_t> first_false;
  };
  for (const Golden& golden : {Golden{87, "5", 69, 4130687756, {31, 38, 40, 43, 61}},
                               {2087, "10", 2629, 2498541272, {16, 126, 133, 422, 466}},
                               {2087, "16", 4229, 1087138490, {3299, 3611, 3916}}}) {
    std::vector<uint64_t> hashes(golden.keys);
    for (uint32_t key = 0; key < golden.keys; ++key) hashes[key] = RocksHashOf32(key);
    const std::vector<std::byte> stored =
        Filter::Build("rocksdb:bits=" + golden.bits, hashes, 1 << 20, KeyKind::kHashes).RocksDbBytes();
    CHECK(stored.size() == golden.bytes);
    CHECK(LegacyChecksum(stored) == golden.checksum);
    const Filter read = Filter::FromRocksDb(stored);
    std::vector<uint32_t> passed;
    for (uint32_t i = 0; i <= golden.first_false.back(); ++i) {
      if (read.MayContain(RocksHashOf32(1000000 + i))) passed.push_back(i);
    }
    CHECK(passed == golden.first_false);
    CHECK(read.RocksDbBytes() == stored);
    CHECK(read.HashOf("key") == RocksDbHash("key"));
  }
}

TEST_CASE("bytes that are not RocksDB's Bloom filter are refused by name") {
  std::vector<std::byte> stored = Filter::Build("rocksdb", lb::PresentKeys(1, 100), 128).RocksDbBytes();
  CHECK(Yeses(Filter::FromRocksDb(std::span(stored).last(5)), lb::PresentKeys(1, 100)) == 0);
  CHECK(Has(Refusal([&] { Filter::FromRocksDb(std::span(stored).subspan(1)); }), "not a whole"));
  stored[128] = std::byte{0xFE};
  CHECK(Has(Refusal([&] { Filter::FromRocksDb(stored); }), "Ribbon"));
  CHECK(Has(Refusal([] { Filter::Build("blocked", {}, 64).RocksDbBytes(); }), "only a rocksdb filter"));
}

TEST_CASE(
    "a Parquet filter shrinks to the bits of a direct build, and no further than its real rate allows") {
  const std::vector<uint64_t> absent = lb::AbsentKeys(1, 1 << 20);
  for (const uint64_t count : {1000, 11000, 13000, 50000}) {
    CAPTURE(count);
    const std::vector<uint64_t> hashes = lb::PresentKeys(count, count);
    Filter filter = Filter::Empty("split-block", 0, 1 << 20, KeyKind::kHashes);
    filter.Insert(hashes);
    const double rate = filter.ShrinkToRate(0.01);
    CHECK(rate <= 0.01);
    CHECK(std::abs(Yeses(filter, absent) - rate * absent.size()) < 5 * std::sqrt(rate * absent.size()));
    CHECK(std::has_single_bit(filter.Bytes()));
    CHECK(std::ranges::equal(
        filter.ParquetBitset(),
        Filter::Build("split-block", hashes, filter.Bytes(), KeyKind::kHashes).ParquetBitset()));
    CHECK(Yeses(Filter::Build("split-block", hashes, filter.Bytes() / 2, KeyKind::kHashes), absent) >
          0.0097 * absent.size());
    CHECK(std::abs(filter.EstimatedKeys().value() / count - 1) < 0.03);
  }
  CHECK(Has(Refusal([] { Filter::Empty("split-block", 0, 192, KeyKind::kHashes).ShrinkToRate(0.01); }),
            "power of two"));
}

TEST_CASE("a Parquet filter's Thrift header is written and read") {
  const Filter filter = Filter::Build("split-block", lb::PresentKeys(1, 500), 1024, KeyKind::kHashes);
  std::vector<std::byte> stored = filter.ParquetBytes();
  const uint8_t header[] = {0x15, 0x80, 0x10, 0x1C, 0x1C, 0, 0, 0x1C, 0x1C, 0, 0, 0x1C, 0x1C, 0, 0, 0};
  REQUIRE(stored.size() == 1040);
  CHECK(std::ranges::equal(std::span(stored).first(16), std::as_bytes(std::span(header))));
  CHECK(Has(Refusal([&] { Filter::FromParquetBytes(std::span(stored).first(1039)); }), "not a whole"));
  stored.resize(2000);
  CHECK(std::ranges::equal(Filter::FromParquetBytes(stored).ParquetBitset(), filter.ParquetBitset()));
}

TEST_CASE("a batch across many filters answers as each filter does alone") {
  std::vector<Filter> filters;
  for (const lb::Design& design : lb::Designs()) {
    for (uint64_t seed = 1; seed <= 3 && design.restore; ++seed)
      filters.push_back(Filter::Build(design.name, lb::PresentKeys(1, 300 * seed), 1024 * seed * seed));
  }
  std::vector<const Filter*> asked;
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 1200 * filters.size() / 3);
  std::vector<uint64_t> paired;
  for (size_t i = 0; i < keys.size(); ++i) {
    asked.push_back(&filters[i / 1200 * 3 + i % 3]);
    paired.push_back(keys[i % 1200]);
  }
  std::vector<uint8_t> each(keys.size());
  std::vector<uint8_t> one(keys.size());
  Filter::MayContainEach(asked, paired, each);
  Filter::MayContainEach(asked, keys[400], one);
  for (size_t i = 0; i < keys.size(); ++i) {
    REQUIRE(each[i] == asked[i]->MayContain(paired[i]));
    REQUIRE(one[i] == asked[i]->MayContain(keys[400]));
  }
  CHECK(Has(Refusal([&] { Filter::MayContainEach(asked, std::span(keys).first(2), each); }), "for 2 keys"));
}

TEST_CASE("32-bit keys get the answers of their 64-bit values") {
  std::vector<uint32_t> narrow;
  for (const uint64_t key : lb::PresentKeys(1, 5001)) narrow.push_back(key);
  const std::vector<uint64_t> wide(narrow.begin(), narrow.end());
  for (const char* design : {"duckdb", "sectored", "cuckoo"}) {
    Filter filter = Filter::Empty(design, 2000, 4096);
    filter.Insert32(std::span(narrow).first(2000));
    std::vector<uint8_t> answers(narrow.size());
    filter.MayContain32(narrow, answers);
    CHECK(answers == Answers(filter, wide));
    CHECK(Yeses(filter, std::span(wide).first(2000)) == 2000);
    std::vector<uint32_t> places(narrow.size());
    CHECK(filter.Select32(narrow, places) == Yeses(filter, wide));
  }
}

TEST_CASE("inserts from several threads give the bits of one thread's") {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 40000);
  for (const char* design :
       {"duckdb", "rocksdb:align=4", "split-block", "sectored", "blocked", "blocked:block=64"}) {
    CAPTURE(design);
    Filter alone = Filter::Empty(design, keys.size(), 65536, KeyKind::kHashes);
    Filter shared = Filter::Empty(design, keys.size(), 65536, KeyKind::kHashes);
    alone.Insert(keys);
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (size_t thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        for (size_t first = thread * 100; first < keys.size(); first += 400)
          shared.InsertConcurrently(std::span(keys).subspan(first, 100));
      });
    }
    threads.clear();
    CHECK(SavedText(shared) == SavedText(alone));
  }
  CHECK(Has(Refusal([&] { Filter::Empty("cuckoo", 10, 64).InsertConcurrently(keys); }), "one thread"));
}

template <class View>
void CheckInline(const char* design, KeyKind kind) {
  const std::vector<uint64_t> keys = lb::PresentKeys(1, 3000);
  const Filter filter = Filter::Build(design, std::span(keys).first(1000), 1024, kind);
  const View view(filter);
  for (const uint64_t key : keys) REQUIRE(view.MayContain(key) == filter.MayContain(key));
}

TEST_CASE("an inline view answers as its filter does, and refuses any other") {
  CheckInline<SplitBlockView<KeyKind::kHashes>>("split-block", KeyKind::kHashes);
  CheckInline<SectoredView<KeyKind::kFoldedIntegers>>("sectored", KeyKind::kFoldedIntegers);
  CheckInline<Blocked64View<>>("blocked:block=64,k=11", KeyKind::kIntegers);
  CHECK(Has(Refusal([] { CheckInline<Blocked64View<>>("blocked", KeyKind::kIntegers); }),
            "not blocked:block=512"));
  CHECK(Has(Refusal([] { CheckInline<SectoredView<>>("sectored", KeyKind::kHashes); }), "another KeyKind"));
}

TEST_CASE("a recorded hash is saved, in format 3, and only then") {
  const std::vector<uint64_t> hashes = {Hash("a"), Hash("b")};
  Filter filter = Filter::Build("blocked", hashes, 64, KeyKind::kHashes);
  CHECK(SavedText(filter)[8] == 2);
  CHECK(Has(Refusal([&] { filter.HashOf("a"); }), "does not record"));
  filter.RecordHash(KeyHash::kXxh3);
  CHECK(SavedText(filter)[8] == 3);
  CHECK(LoadText(SavedText(filter)).HashOf("b") == hashes[1]);
}

TEST_CASE("hashes that come sorted are sized as any others") {
  std::vector<uint64_t> hashes = lb::PresentKeys(1, 300000);
  const size_t bytes = Filter::BuildForRate("cuckoo", hashes, 0.01, KeyKind::kHashes).Bytes();
  std::ranges::sort(hashes);
  CHECK(Filter::BuildForRate("cuckoo", hashes, 0.01, KeyKind::kHashes).Bytes() <= 1.05 * bytes);
}

TEST_CASE("C asks many filters, and gets an engine's bytes") {
  const std::vector<uint64_t> keys = {linebench_rocksdb_hash("a", 1), linebench_rocksdb_hash("b", 1)};
  linebench_handle* first = linebench_build("rocksdb", keys.data(), 1, 64, LINEBENCH_HASHES);
  uint8_t stored[69];
  REQUIRE(linebench_rocksdb_bytes(first, nullptr, 0) == 69);
  linebench_rocksdb_bytes(first, stored, sizeof stored);
  linebench_handle* second = linebench_from_rocksdb(stored, sizeof stored);
  const linebench_handle* both[] = {first, second};
  std::vector<uint8_t> answers(2);
  CHECK(linebench_may_contain_each(both, keys.data(), 2, answers.data()) == 0);
  CHECK(answers == std::vector<uint8_t>{1, 0});
  uint64_t key = 0;
  CHECK(linebench_hash_of(second, "a", 1, &key) == 0);
  CHECK(linebench_may_contain_in_each(both, 2, key, answers.data()) == 0);
  CHECK(answers == std::vector<uint8_t>{1, 1});
  linebench_free(first);
  linebench_free(second);
}

}  // namespace
}  // namespace linebench
