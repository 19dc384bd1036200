#include <array>
#include <stdexcept>

#include "keys/integer_file.h"
#include "keys/source.h"
#include "tests/fuzz/fuzz.h"
#include "tests/keys/key_files.h"

namespace lb {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kKeyTokens[] = {",",
                                           ";",
                                           "\t",
                                           " ",
                                           "\"",
                                           "\"\"",
                                           "\n",
                                           "\r",
                                           "\r\n",
                                           "\0"sv,
                                           "\xEF\xBB\xBF",
                                           "\xFF\xFE",
                                           "id",
                                           "ID",
                                           "low",
                                           "-",
                                           "0x",
                                           ".0",
                                           "E+1",
                                           "#",
                                           "§",
                                           "18446744073709551615",
                                           "18446744073709551616",
                                           "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF",
                                           "\0\0\0\0"sv};

struct KeySample {
  std::string bytes;
  std::optional<KeyFormat> format;
  Texts columns;
};

void Require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void ReadAsKeys(Hash hash, const KeyFileSpec& spec) {
  const KeySource source({1, hash, spec, spec});
  const FileSummary& summary = source.Summaries().at(0);
  Require(summary.distinct >= 1 && summary.distinct <= summary.rows, "the counts are wrong");
  Require(source.FileHitRate() == 1, "a file lacks its own keys");
  const KeyList hashes = source.Stored(0);
  const KeyList texts = source.Stored(0, true);
  for (size_t i = 0; i < texts.values.size() && !OfIntegers(hash); ++i) {
    Require(HashBytes(hash, *reinterpret_cast<const std::string_view*>(texts.values[i])) == hashes.values[i],
            "a key's text is not what was hashed");
  }
}

}  // namespace

TEST_CASE_FIXTURE(KeyFiles, "key and query files" * doctest::test_suite("fuzz")) {
  const std::vector<uint64_t> ids = {3, 70000, 1 << 20, 4000000000, 0, 10};
  std::vector<KeySample> samples = {
      {"12\n7\n\n900\n7\n"},
      {"apple\r\npear\r\n", KeyFormat::kLines},
      {"Scans\nlow,high\n1,2\n0x10 0x20\n"},
      {"Title;;\nid;low;High\n1;5;6\n\"2\";7;\"8\"\n3;9;9\n", {}, {"id", "high"}},
      {"name,id\n\"a,\n\"\"b\",1\nc,2\n", {}, {"2", "2"}},
      {"id\n1\n2\n", KeyFormat::kCsv},
      {"# n\n1.0 \"2 §\"§3 # c\n4\t5.5e+01§6\n", {}, {"1", "2"}},
      {ArrayBytes(ids, 8), KeyFormat::kU64},
      {ArrayBytes(ids, 4), KeyFormat::kU32},
      {SosdBytes(ids, 8), KeyFormat::kSosd},
      {SosdBytes(ids, 4), KeyFormat::kSosd}};
  for (const std::string program : {"gzip", "bzip2 -1", "xz -0", "zstd"}) {
    if (Shell("command -v " + program.substr(0, program.find(' '))).status != 0) continue;
    samples.push_back({Through(program, "1\n2\n") + Through(program, "3\n4\n")});
  }
  const KeySample* sample = nullptr;
  const auto make = [&](Random& random) {
    sample = &Pick(random, samples);
    std::string bytes = Mutated(random, sample->bytes, kKeyTokens);
    if (random.Below(4) == 0) sample = &Pick(random, samples);
    return bytes;
  };
  Fuzz(5000, make, [&](Random& random, const std::string& path) {
    KeyFileSpec spec = path;
    spec.format = sample->format;
    spec.columns = sample->columns;
    spec.memory = 64 << 20;
    if (!spec.columns.empty() && random.Below(2) == 0) {
      spec.separator = std::array<std::string_view, 3>{";", kBlanks, "§"}[random.Below(3)];
      spec.quotes = random.Below(2) == 0;
      spec.comment = "#";
    }
    FileSummary summary;
    const uint64_t reader = random.Below(5);
    if (reader < kHashNames.size()) return ReadAsKeys(static_cast<Hash>(reader), spec);
    const size_t rows = reader == 3 ? ReadIntegers(spec, &summary).size() : ReadRanges(spec, &summary).size();
    Require(rows != 0 && rows == summary.rows, "the count is wrong");
  });
}

}  // namespace lb
