#include <fmt/format.h>

#include "results/machine.h"
#include "results/results.h"
#include "tests/cli/quick_run.h"
#include "tests/keys/key_files.h"

namespace lb {

TEST_CASE_FIXTURE(KeyFiles, "every form of a file gives the clean file's row, and says what was read") {
  std::vector<uint64_t> ids;
  std::string lines;
  std::string table = "Export\r\nname;ID\r\n";
  for (uint64_t id = 1000; id < 3000; ++id) {
    ids.push_back(id * 7);
    lines += fmt::format("{}\n", id * 7);
    table += fmt::format("\"a;\nb\";{}\r\n", id * 7);
  }
  const auto run = [&](const std::string& feed, const std::string& flags) {
    const Outcome outcome = Shell(fmt::format("{} '{}/linebench' {} --bits-per-key 6 --format json {}", feed,
                                              BuildDir(), kQuickRun, flags));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(Mentions(outcome.err, "2000 rows, 2000 distinct, the first '7000'"));
    return ReadResults(dir.Write("results.json", outcome.out));
  };
  const Results clean = run("", "--key-file " + dir.Write("lines", lines));
  const Input input = All<Input>(clean.records).at(0);
  CHECK(std::tie(input.flag, input.name, input.bytes, input.checksum) ==
        std::tuple("--key-file", dir.Path("lines"), lines.size(), Checksum(lines)));
  for (const Results& other :
       {run("", "--column id --key-file " + dir.Write("table", table)),
        run("", "--key-format sosd --key-file " + dir.Write("sosd", SosdBytes(ids, 4))),
        run("gzip <" + dir.Path("lines") + " |", "--key-file -")}) {
    CHECK(Untimed(other) == Untimed(clean));
  }
}

TEST_CASE("queries are stored as the keys are, unless their own flags say otherwise") {
  const TempDir dir;
  const std::string keys = dir.Write("keys", "n,id\n1,a\n2,b\n");
  const std::string run = fmt::format("{} --key-file {} --column id --query-file ", kQuickRun, keys);
  const auto hit_rate = [&](const std::string& rest) {
    return LinebenchRecords(run + rest, "timing").at(0).Number("hit_rate");
  };
  CHECK(hit_rate(keys) == 1);
  CHECK(hit_rate(keys + " --query-column n") == 0);
  CHECK(hit_rate(dir.Write("queries", "a\nx\n") + " --query-format lines") == 0.5);
  CheckRefused(run + dir.Path("queries"), "--query-format");
}

TEST_CASE("separators, quotes and comments have flags, which queries share unless they have their own") {
  const TempDir dir;
  const auto hit_rate = [&](const char* keys, const char* queries, const char* flags) {
    const std::string run = fmt::format("{} --key-file {} --query-file {} {}", kQuickRun,
                                        dir.Write("keys", keys), dir.Write("queries", queries), flags);
    return LinebenchRecords(run, "timing").at(0).Number("hit_rate");
  };
  CHECK(hit_rate("AAAA:3\nBBBB:4\n", "AAAA\nCCCC\n", "--separator : --column 1") == 0.5);
  CHECK(hit_rate("# Ads\n0.0.0.0 a.org\n", "# Mine\na.org\n",
                 "--separator blanks --column 2 --comment '#' --query-format lines") == 1);
  CHECK(hit_rate(" 17\n100\n", "17\n", "--separator blanks") == 1);
  CHECK(hit_rate("a¦b\n1¦2\n", "a¦b\n2¦3\n", "--separator ¦ --column b --query-column a") == 1);
  CHECK(hit_rate("a\tb\n1\t\"x\n", "%\nb|a\n\"\"\"x\"|1\n",
                 "--separator tab --column b --quotes none --query-separator '|' --query-quotes csv "
                 "--query-comment %") == 1);
  const std::string run = "run --key-file " + dir.Path("keys");
  CheckRefused(run + " --separator ::", "one character");
  CheckRefused(run + " --key-format lines --separator :", "--separator is for csv");
  CheckRefused(run + " --key-format u64 --comment x", "--comment is for text");
  CheckRefused(run + " --query-comment x", "needs --query-file");
}

TEST_CASE("lines --op range reads a key file as run does") {
  const TempDir dir;
  std::string keys = "id\n";
  for (uint64_t i = 1; i <= 2000; ++i) keys += fmt::format("{}\n", i * i * 7919);
  const auto rows =
      LinebenchRecords("lines --op range --filter grafite --key-file " + dir.Write("keys", keys), "lines");
  CHECK(rows.at(0).Text("op") == "range");
  CHECK(rows.at(0).Number("keys") == 2000);
}

TEST_CASE("every command that takes a key file takes its format") {
  const TempDir dir;
  const std::string keys = " --key-file " + dir.Write("keys", "a,b\n1,2\n");
  for (const std::string command : {"", "run", "lines", "advise --fpr 1%", "study growth", "study range"}) {
    CheckRefused(command + keys + " --column c", "1 'a', 2 'b'");
    CheckRefused(command + keys + " --key-format u64", "is text");
  }
  CheckRefused("run --column a", "--column needs --key-file");
  CheckRefused("run --key-format u32 --column a" + keys, "--column is for csv");
}

TEST_CASE("a share may be a percentage") {
  const auto rows =
      LinebenchRecords(fmt::format("{} --keys 1k --hit-rate 0.7%,0.007,50%", kQuickRun), "timing");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].Number("hit_rate") == 0.007);
  CHECK(rows[1].Number("hit_rate") == 0.5);
  CheckRefused("run --hit-rate 150%", "or a percentage");
  CheckRefused("run --bits-per-key 50%", "use a number");
}

TEST_CASE("a list that looks like one number says how it was read") {
  const Outcome outcome = Linebench(fmt::format("{} --keys 1,500", kQuickRun));
  CHECK(outcome.status == 0);
  CHECK(Mentions(outcome.err, "--keys 1,500 is read as a list, 1 and 500; for one number, write 1500"));
  CHECK_FALSE(Mentions(Linebench(fmt::format("{} --keys 1000,500", kQuickRun)).err, "as a list"));
  CheckRefused("run --keys 1,000,000", "write 1000000");
}

TEST_CASE("a flag that nothing reads is named, in the result too") {
  const TempDir dir;
  const std::string keys = dir.Write("keys", "a\nb\n");
  const auto warnings = [&](const std::string& flags) {
    std::string all;
    for (const Record& warning : LinebenchRecords(fmt::format("{} {}", kQuickRun, flags), "warning"))
      all += warning.Text("text");
    return all;
  };
  CHECK(Mentions(warnings(fmt::format("--key-file {0} --query-file {0} --hit-rate 0.5", keys)),
                 "--hit-rate does not apply"));
  CHECK_FALSE(
      Mentions(warnings("--keys 1k --hit-rate 0.5 --pages 4k --seed 3 --hash xxh3"), "does not apply"));
}

}  // namespace lb
