#include "keys/key_file.h"

#include <numeric>

#include "keys/generated.h"
#include "keys/integer_file.h"
#include "keys/source.h"
#include "tests/keys/key_files.h"
#include "tests/support/skip.h"

namespace lb {

using std::string_literals::operator""s;

TEST_CASE_FIXTURE(KeyFiles, "a file gives the same lines however it was saved") {
  for (const char* text :
       {"a b\n \ncaf\xE9\nz\n", "a b\r\n \r\ncaf\xE9\r\nz\r\n", "a b\r \rcaf\xE9\rz",
        "\357\273\277a b\n\n \r\n\r\ncaf\xE9\nz", "\n\na b\n \ncaf\xE9\n\xEF\xBB\xBFz\r"}) {
    CHECK(Values(Spec(text)) == Texts{"a b", "caf\xE9", "z"});
    CHECK(Values(Spec(text, KeyFormat::kLines)) == Texts{"a b", " ", "caf\xE9", "z"});
  }
}

TEST_CASE_FIXTURE(KeyFiles, "lines that were asked for may hold any bytes, and know their numbers") {
  const KeyFileSpec spec = Spec("one\n\nt\0o\nth\ree\n"s, KeyFormat::kLines);
  CHECK(Values(spec) == Texts{"one", "t\0o"s, "th\ree"});
  CHECK(KeyFile(spec).Where(2) == dir.Path("keys:4"));
}

TEST_CASE_FIXTURE(KeyFiles, "a file that is not lines of text is refused, with the flag that would read it") {
  std::vector<uint64_t> small(300);
  std::iota(small.begin(), small.end(), 1);
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"\xEF\xBB\xBF\r\n\n", "empty"},
      {"\xFF\xFEk\0\n\0"s, "UTF-16"},
      {"\xFE\xFF\0k\0\n"s, "UTF-16"},
      {"k\0\n\0y\0\n\0"s, "UTF-16"},
      {"\0k\0\r\0\n"s, "UTF-16"},
      {"k\0e\0y\0"s, "UTF-16"},
      {"\x1F\x8B\x08rest", "compressed"},
      {"PK\x03\x04rest", "zip archive"},
      {"PAR1\0PAR1"s, "Parquet"},
      {"one\0three\0"s, "tr '\\0'"},
      {"a\nb\rc\rd\n", "keys:2: a carriage return is inside the line; --key-format csv"},
      {SosdBytes(PresentKeys(1, 2000), 8), "--key-format sosd reads"},
      {SosdBytes(small, 4), "--key-format sosd reads"},
      {ArrayBytes(small, 8), "--key-format u64 or u32 reads"},
      {ArrayBytes({1, 2, 3}, 4), "--key-format u32 reads"}};
  for (const auto& [bytes, cause] : cases) CheckRefuses(Spec(bytes), cause);
  CheckRefuses(dir.Path("none"), "No such file");
  CheckRefuses(dir.Path(), "directory");
}

TEST_CASE_FIXTURE(KeyFiles,
                  "a file that is not the array asked for is refused, with the flag that would read it") {
  CheckRefuses(Spec("100\n200\n", KeyFormat::kU64), "is text");
  CheckRefuses(Spec(ArrayBytes({1, 2, 3}, 4), KeyFormat::kU64), "needs --key-format u32");
  CheckRefuses(Spec(ArrayBytes({1, 2, 3}, 4) + '\0', KeyFormat::kU32), "cut short");
  CheckRefuses(Spec(ArrayBytes({5, 2, 3}, 8), KeyFormat::kSosd), "needs --key-format u64 or u32");
  CheckRefuses(Spec(SosdBytes({1, 2, 3}, 4), KeyFormat::kU64), "needs --key-format sosd");
  CheckRefuses(Spec(ArrayBytes({(uint64_t{1} << 61) + 1, 7}, 8), KeyFormat::kSosd), "a count and that many");
  CheckRefuses(Spec(SosdBytes({}, 8), KeyFormat::kSosd), "empty");
  CheckRefuses(Spec("", KeyFormat::kU32), "empty");
  CHECK(Doubts(Spec(SosdBytes({7, 8, 9}, 8), KeyFormat::kU64)).at(0).ends_with("use --key-format sosd"));
  CHECK(Doubts(Spec(ArrayBytes({7, 8, 9}, 8), KeyFormat::kU64)).empty());
}

TEST_CASE_FIXTURE(KeyFiles, "the same integers are the same keys in every format, under every hash") {
  const std::vector<uint64_t> ids = {4294967295, 0, 10, 70000, 10};
  const std::string lines = "4294967295\n0\n10\n70000\n10\n";
  const std::pair<std::string, KeyFormat> files[] = {{"id\n" + lines, KeyFormat::kCsv},
                                                     {ArrayBytes(ids, 8), KeyFormat::kU64},
                                                     {ArrayBytes(ids, 4), KeyFormat::kU32},
                                                     {SosdBytes(ids, 8), KeyFormat::kSosd},
                                                     {SosdBytes(ids, 4), KeyFormat::kSosd}};
  const auto spelled = [](const KeyList& keys) {
    Texts texts;
    for (const uint64_t key : keys.values)
      texts.emplace_back(*reinterpret_cast<const std::string_view*>(key));
    return texts;
  };
  for (const Hash hash : {Hash::kMix, Hash::kXxh3, Hash::kXxh64}) {
    const KeySource clean({1, hash, Spec(lines)});
    for (const auto& [bytes, format] : files) {
      const KeySource source({1, hash, Spec(bytes, format)});
      CHECK(source.Stored(0).values == clean.Stored(0).values);
      if (hash != Hash::kMix) CHECK(spelled(source.Stored(0, true)) == spelled(clean.Stored(0, true)));
      const FileSummary& summary = source.Summaries().at(0);
      CHECK(std::tie(summary.rows, summary.distinct, summary.first) == std::tuple(5, 4, "4294967295"));
      CHECK(ReadIntegers(Spec(bytes, format)) == ids);
    }
  }
}

TEST_CASE_FIXTURE(KeyFiles, "compressed files are read whole or not at all") {
  for (const char* program : {"gzip", "bzip2", "xz", "zstd"}) {
    CAPTURE(program);
    if (Shell("command -v "s + program).status != 0) return Skip(program + " is not installed"s);
    const std::string first = Through(program, "alpha\nbe");
    const std::string both = first + Through(program, "ta\ngamma\n");
    CHECK(Values(Spec(both)) == Texts{"alpha", "beta", "gamma"});
    const FileSummary summary = KeyFile(Spec(both)).Summary(0, 0, "");
    CHECK(summary.bytes == 17);
    CHECK(summary.checksum == Checksum("alpha\nbeta\ngamma\n"));
    CHECK(Values(Spec(Through(program, SosdBytes({5, 6}, 4)), KeyFormat::kSosd)) == Texts{"5", "6"});
    for (size_t length = 7; length < both.size(); ++length) {
      CAPTURE(length);
      if (length != first.size()) CheckRefuses(Spec(both.substr(0, length)), "cut short");
    }
    // A changed bit may be in a field that means nothing, but it never changes a key.
    for (size_t at = 10; at < first.size(); ++at) {
      std::string changed = first;
      changed[at] ^= 1;
      try {
        const Texts values = Values(Spec(changed));
        CHECK(values == Texts{"alpha", "be"});
      } catch (const BadInput& refusal) {
        CHECK(std::string_view(refusal.what()).find("damaged") != std::string_view::npos);
      }
    }
    CheckRefuses(Spec(Through(program, "")), "empty");
    KeyFileSpec large = Spec(Through(program, std::string(400000, 'x')));
    large.memory = 900000;
    CheckRefuses(large, "expands to more than");
  }
}

TEST_CASE_FIXTURE(KeyFiles, "every member of a gzip file has its CRC checked") {
  const std::string rest = Through("gzip", "b\n") + Through("gzip", "");
  std::string first = Through("gzip", "a\n");
  CHECK(Values(Spec(first + rest)) == Texts{"a", "b"});
  CHECK(Values(Spec(Through("gzip", first + rest))) == Texts{"a", "b"});
  first[first.size() - 8] ^= 1;
  CheckRefuses(Spec(first + rest), "damaged (incorrect data check)");
  CheckRefuses(Spec(Through("gzip", first + rest)), "damaged (incorrect data check)");
}

TEST_CASE_FIXTURE(KeyFiles, "zstd files may have long windows and skipped frames") {
  if (Shell("command -v zstd").status != 0) return Skip("zstd is not installed");
  // From a pipe, the size is unknown and the window is not cut down to it.
  const std::string stored = Through("sh -c 'cat | zstd --long=31'", "a\nb\n");
  CHECK(Values(Spec(stored)) == Texts{"a", "b"});
  CHECK(Values(Spec("\x50\x2A\x4D\x18\1\0\0\0x"s + stored)) == Texts{"a", "b"});
  for (const size_t size : {1 << 16, 1 << 18, 300000}) {
    for (const char* program : {"zstd", "gzip"})
      CHECK(Values(Spec(Through(program, std::string(size, 'x')))).at(0).size() == size);
  }
}

TEST_CASE_FIXTURE(KeyFiles, "containers are refused by name, in every format") {
  std::string numpy = "\x93NUMPY\1\0\x76\0{'descr': '<u8', 'fortran_order': False, 'shape': (2,), }"s;
  numpy.resize(127, ' ');
  const std::string member = dir.Write("member", ArrayBytes({7, 8}, 8));
  const std::pair<std::string, const char*> cases[] = {
      {numpy + '\n' + ArrayBytes({7, 8}, 8), "is a NumPy file; numpy.load"},
      {Shell("tar -czf - --format=gnu " + member).out, "tar -xOf"},
      {Shell("tar -cf - --format=pax " + member).out, "tar -xOf"},
      {"ARROW1\0\0"s + ArrayBytes({7}, 8), "Arrow"},
      {"SQLite format 3\0"s, "SQLite"}};
  for (const auto& [bytes, cause] : cases) {
    CheckRefuses(Spec(bytes), cause);
    CheckRefuses(Spec(bytes, KeyFormat::kU64), cause);
  }
}

TEST_CASE_FIXTURE(KeyFiles, "ids that were saved as floats are the integers, or are refused if rounded") {
  const Texts ids = {"10000", "10001", "-7", "10003"};
  CHECK(Values(Spec("10000\n10001.0\n-7.00\n1.000300000000000000e+04\n")) == ids);
  CHECK(Values(Table("id,n\n10000.0,1\n10001.0,2\n-7.0,3\n10003.0,4\n", "id")) == ids);
  CHECK(Values(Table("n;id\n1;10000,0\n2;10001\n3;-7\n4;10003\n", "id")) == ids);
  CHECK(Values(Spec("1\n2\n3\n10.000\n5,0\n12e3\n")) == Texts{"1", "2", "3", "10.000", "5,0", "12e3"});
  CHECK(Values(Spec("1.0\n1.1\n1.2\n")) == Texts{"1.0", "1.1", "1.2"});
  CHECK(Values(Spec("a\nb\n1.2E+17\n")) == Texts{"a", "b", "1.2E+17"});
  CHECK(Values(Spec("1\n2.0\n1.2E+17\n", KeyFormat::kLines)) == Texts{"1", "2.0", "1.2E+17"});

  for (const char* text :
       {"id\n4.00071E+15\n4.00071E+15\n7\n", "id\n4.00071E+15\n", "id;n\n4,00071E+15;1\n7;2\n",
        "id\n1E+16\n1\n2\n3\n4\n5\n6\n", "id\n9007199254740992.0\n7.0\n", "id\n1.20E+16\n12AB\n13CD\n"}) {
    INFO(std::string(text));
    CheckRefuses(Table(text, "id"), "has rounded");
  }
  CheckRefuses(Spec("7\n4.00071e+15\n"), "keys:2: '4.00071e+15' is a number that a spreadsheet");
  CHECK_THROWS_WITH_AS(ReadIntegers(Spec("7\n4.00071E+15\n", KeyFormat::kLines)),
                       doctest::Contains("rounded"), BadInput);
}

TEST_CASE_FIXTURE(KeyFiles, "a file whose rows would not fit in memory is refused") {
  for (const KeyFormat format : {KeyFormat::kLines, KeyFormat::kCsv, KeyFormat::kU32}) {
    std::string bytes;
    for (int i = 0; i < 100; ++i) bytes += format == KeyFormat::kU32 ? "\1\0\0\0"s : "100\n";
    KeyFileSpec spec = Spec(bytes, format);
    spec.memory = 2000;
    CheckRefuses(spec, "of memory");
  }
}

TEST_CASE_FIXTURE(KeyFiles, "integers and ranges may have a title and a header, columns, or be arrays") {
  const std::vector<uint64_t> ids = {7, 255};
  CHECK(ReadIntegers(Spec("id\n7\n0xff\n")) == ids);
  CHECK(ReadIntegers(Spec("Export of 2024-05-01;\r\n;\r\n\"ID\";\r\n7;\r\n\"ID\";\r\n255;")) == ids);
  CHECK(ReadIntegers(Table("name;ID\na;7\nb;0xFF\n", "id")) == ids);
  CHECK_THROWS_WITH_AS(ReadIntegers(Spec("id,name\n7,a\n")), doctest::Contains("--column"), BadInput);
  CHECK_THROWS_WITH_AS(ReadIntegers(Table("a,id\n\"x\ny\",7\nz,-1", "id")), doctest::Contains("keys:4"),
                       BadInput);

  const auto ends = [](const KeyFileSpec& spec) {
    std::vector<uint64_t> all;
    for (const Range& range : ReadRanges(spec)) all.insert(all.end(), {range.low, range.high});
    return all;
  };
  const std::vector<uint64_t> pairs = {1, 2, 30, 40};
  CHECK(ends(Spec("Scans on 1 May\nlow high\n1 2\n30 40\n")) == pairs);
  CHECK(ends(Spec("To,who,From\n2,a,1\n40,b,30\n", {}, {"from", "to"})) == pairs);
  CHECK(ends(Spec("low;high\n1;2\n30;40\n", KeyFormat::kCsv)) == pairs);
  CHECK(ends(Spec(ArrayBytes(pairs, 8), KeyFormat::kU64)) == pairs);
  CHECK_THROWS_WITH_AS(ends(Spec(ArrayBytes(pairs, 8))), doctest::Contains("--query-format u64"), BadInput);
  CHECK_THROWS_WITH_AS(ends(Spec(ArrayBytes({1, 2, 3}, 8), KeyFormat::kU64)), doctest::Contains("odd"),
                       BadInput);
  CHECK_THROWS_WITH_AS(ends(Spec(ArrayBytes({2, 1}, 8), KeyFormat::kU64)), doctest::Contains("low above"),
                       BadInput);
}

}  // namespace lb
