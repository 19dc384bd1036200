#include "keys/source.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "base/units.h"
#include "keys/generated.h"
#include "tests/support/command.h"

namespace lb {

TEST_CASE("the hashes are xxHash's") {
  CHECK(HashBytes(Hash::kXxh3, "") == 0x2d06800538d394c2);
  CHECK(HashBytes(Hash::kXxh3, std::string(8, '\0')) == 0xc77b3abb6f87acd9);
  CHECK(HashBytes(Hash::kXxh64, "") == 0xef46db3751d8e999);
}

TEST_CASE("keys count once, and queries keep their order and duplicates") {
  const TempDir dir;
  const KeySource source(
      {.key_file = dir.Write("keys", "b\na\nb\nA\n"), .query_file = dir.Write("queries", "x\na\nx\ny\n")});
  const auto hashes = [](std::initializer_list<const char*> words) {
    std::vector<uint64_t> values;
    for (const char* word : words) values.push_back(HashBytes(Hash::kXxh3, word));
    return values;
  };
  CHECK(source.FileKeys() == 3);
  CHECK(source.Stored(0).form == KeyForm::kHashed);
  CHECK(source.Stored(0).values == hashes({"b", "a", "A"}));
  CHECK(source.FileQueries().values == hashes({"x", "a", "x", "y"}));
  CHECK(source.AbsentFileQueries().values == hashes({"x", "y"}));
  CHECK(source.FileHitRate() == 0.25);
  CHECK(*reinterpret_cast<const std::string_view*>(source.Stored(0, true).values[2]) == "A");
}

TEST_CASE("under mix a file holds integers") {
  const TempDir dir;
  const KeySource source(
      {.hash = Hash::kMix, .key_file = dir.Write("ids", "7\n-1\n007\n18446744073709551614\n")});
  CHECK(source.Stored(0).form == KeyForm::kRaw);
  CHECK(source.Stored(0).values == std::vector<uint64_t>{7, UINT64_MAX, UINT64_MAX - 1});
  for (const char* text : {"1\n\nx\n", "1\n2\n18446744073709551616", "1\n2\n-\n", "1\n2\n3.5"}) {
    CHECK_THROWS_WITH_AS(KeySource({.hash = Hash::kMix, .key_file = dir.Write("ids", text)}),
                         doctest::Contains("ids:3"), BadInput);
  }
}

TEST_CASE("under mix, padding and the spelling of an integer change nothing") {
  const TempDir dir;
  const KeySource source(
      {.hash = Hash::kMix, .key_file = dir.Write("ids", "  \n 7\n8 \r\n \t\n9.0\n0xA\n+11\n\"12\"\n,,\n")});
  CHECK(source.Stored(0).values == std::vector<uint64_t>{7, 8, 9, 10, 11, 12});
  CHECK(source.Summaries().at(0).rows == 6);
  CHECK(source.Summaries().at(0).doubts.empty());
  CHECK_THROWS_WITH_AS(KeySource({.hash = Hash::kMix, .key_file = dir.Write("ids", ",,\n")}),
                       doctest::Contains("no numbers"), BadInput);
}

TEST_CASE("queries spell integers as their keys do") {
  const TempDir dir;
  const auto hit_rate = [&](const char* keys, const char* queries) {
    KeyFileSpec query_file = dir.Write("queries", queries);
    query_file.format = KeyFormat::kLines;
    return KeySource({.key_file = dir.Write("keys", keys), .query_file = query_file}).FileHitRate();
  };
  CHECK(hit_rate("1\n2.0\n", "1.0\n2\n") == 1);
  CHECK(hit_rate("1\n2\n", "1.0\nx\ny\nz\n") == 0.25);
  CHECK(hit_rate("1.0\n1.1\n1.2\n", "1.0\n") == 1);
}

TEST_CASE("when no query is a key, the first of each is shown") {
  const TempDir dir;
  const auto doubts = [&](const char* queries) {
    return KeySource({.key_file = dir.Write("keys", "AAAA:3\nBBBB:4\n"),
                      .query_file = dir.Write("queries", queries)})
        .Summaries()
        .at(1)
        .doubts;
  };
  CHECK(doubts("AAAA\nBBBB\n")
            .at(0)
            .starts_with("no query is a key: the first key is 'AAAA:3' and the first query 'AAAA'"));
  CHECK(doubts("AAAA\nBBBB:4\n").empty());
}

TEST_CASE("lines that may not be meant as whole keys are doubted, unless lines were asked for") {
  const TempDir dir;
  KeyFileSpec spec = dir.Write("keys.csv", "a,b\nc,d \n");
  const std::vector<std::string> doubts = KeySource({.key_file = spec}).Summaries().at(0).doubts;
  REQUIRE(doubts.size() == 2);
  CHECK(doubts[0].find("keys.csv:2: the spaces") != std::string::npos);
  CHECK(doubts[1].ends_with("--column reads a table"));
  const auto first_doubt = [&](const char* text) {
    return KeySource({.key_file = dir.Write("list", text)}).Summaries().at(0).doubts.at(0);
  };
  CHECK(first_doubt("100\n 17\n").find("list:2: the spaces") != std::string::npos);
  CHECK(first_doubt("# Hosts\na.org\n").find("--comment '#'") != std::string::npos);
  spec.format = KeyFormat::kLines;
  CHECK(KeySource({.key_file = spec}).Summaries().at(0).doubts.empty());
}

TEST_CASE("for ranges, keys stay integers and queries are pairs") {
  const TempDir dir;
  KeySource::Options options = {.key_file = dir.Write("keys", "id\n9\n0x10\n9\n"),
                                .query_file = dir.Write("scans", "5,9\n1,2\n"),
                                .ranges = true};
  const KeySource source(options);
  CHECK(source.Stored(0).form == KeyForm::kRaw);
  CHECK(source.Stored(0).values == std::vector<uint64_t>{9, 16});
  CHECK(source.FileQueries().form == KeyForm::kRanges);
  CHECK(source.FileQueries().values == std::vector<uint64_t>{5, 9, 1, 2});
  CHECK(source.Summaries().at(1).rows == 2);
  options.hash = Hash::kXxh3;
  CHECK_THROWS_AS(KeySource{options}, BadInput);
}

TEST_CASE("generated keys are hashed as eight little-endian bytes") {
  const uint64_t key = PresentKeys(5, 1).front();
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(key >> (8 * i));
  CHECK(KeySource({5, Hash::kXxh64}).Stored(1).values.front() == HashBytes(Hash::kXxh64, bytes));
  CHECK(KeySource({5}).Stored(1).values.front() == key);
}

TEST_CASE("counts and sizes are read as people write them") {
  CHECK(ParseCount("1M") == 1000000);
  CHECK(ParseCount("1.5k") == 1500);
  CHECK(ParseCount("1e6") == 1000000);
  CHECK(ParseCount("18446744073709551615") == UINT64_MAX);
  CHECK(ParseBytes("16KiB") == 16384);
  CHECK(ParseBytes("0x10B") == 267);
  CHECK(ParseBytes("2MB") == 2000000);
  CHECK(ParseBytes("0.5gib") == 1 << 29);
  for (const char* text : {"", "k", "-1", "1.5", "nan", "inf", "1x", "1i", "18446744073709551616", "1e30"}) {
    CHECK_FALSE(ParseCount(text));
  }
  CHECK(BytesText(1000) == "1000 B");
  CHECK(BytesText(2000000) == "1.91 MiB");
}

}  // namespace lb
