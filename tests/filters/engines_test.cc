// RocksDB's and DuckDB's filters, against the values that their own tests and libraries give.
#include "kernels/engines.h"

#include <doctest/doctest.h>

#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {

TEST_CASE("the engines' hashes have their published values") {
  CHECK(Xxph3("") == 5999572062939766020U);
  CHECK(DuckHash(1, KeyForm::kRaw) == 4717996019076358352U);
  const uint64_t key = 0x0123456789ABCDEF;
  CHECK(RocksHash(key, KeyForm::kRaw) == Xxph3({reinterpret_cast<const char*>(&key), sizeof key}));
}

TEST_CASE("the engines' filters keep the contract, however they are called or placed" *
          doctest::test_suite("kernels")) {
  for (const char* spec : {"rocksdb:bits=10", "rocksdb:k=20", "rocksdb:align=16",
                           "rocksdb:align=63,calls=engine", "duckdb:bits=budget", "duckdb:calls=engine"})
    CheckContract(spec, 3000, 16);
}

TEST_CASE("a misaligned RocksDB filter reads two lines per lookup") {
  const std::vector<uint64_t> keys = PresentKeys(1, 10000);
  CHECK(TracedLines(*BuildFilter("rocksdb", {keys}, 12800), {keys}) == 1);
  CHECK(TracedLines(*BuildFilter("rocksdb:align=16", {keys}, 12800), {keys}) == 2);
}

TEST_CASE("DuckDB's filter takes 12 bits per key, rounded up to a power of two") {
  for (const auto& [keys, bytes] : {std::pair{1, 64}, {43, 128}, {5461, 8192}, {5462, 16384}})
    CHECK(BuildFilter("duckdb", {PresentKeys(1, keys)}, 1 << 20)->Bytes() == bytes);
}

}  // namespace lb
