#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/cli/quick_run.h"
#include "tests/support/command.h"

namespace lb {
namespace {

struct Experiments {
  // Runs in the directory, and returns standard error.
  std::string Run(const std::string& arguments) const {
    const Outcome outcome =
        Shell(fmt::format("cd {} && '{}/linebench' {}", dir.Path(), BuildDir(), arguments));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.err;
  }
  Results Result(const std::string& name) const { return ReadResults(dir.Path(name)); }

  TempDir dir;
};

}  // namespace

TEST_CASE_FIXTURE(Experiments, "an experiment file repeats its run from anywhere, and overwrites nothing") {
  dir.Write("my \"keys\", #1\\.csv", "n,Order #\n1,a\n2,b\n3,c\n");
  Run("run --filter blocked:block=64,k=3 --filter split-block --repetitions 1 --trials 1 --seed 7 --hit-rate "
      "0,50% "
      "--key-file 'my \"keys\", #1\\.csv' --column 'order #' --out first");
  const std::string first = dir.Read("first/results.json");
  const std::string toml = dir.Read("first/experiment.toml");
  for (const char* line : {"[run]\n", "seed = 7\n", "bits-per-key = 16\n", "hash = \"xxh3\"\n",
                           "\nisa = ", "key-file = \"xxh3:"}) {
    CHECK_MESSAGE(Mentions(toml, line), toml);
  }
  const Outcome again =
      Linebench(fmt::format("--config {} --out {}", dir.Path("first/experiment.toml"), dir.Path("second")));
  REQUIRE_MESSAGE(again.status == 0, again.err);
  CHECK(again.out.starts_with("How fast are lookups in "));
  CHECK_FALSE(Mentions(again.err, "has changed"));
  CHECK_FALSE(Mentions(again.err, "does not apply"));
  CHECK(Untimed(Result("second")) == Untimed(Result("first")));
  CHECK(dir.Read("second/experiment.toml") == toml);

  dir.Write("my \"keys\", #1\\.csv", "n,Order #\n1,a\n2,b\n3,d\n");
  CHECK(Mentions(Run("run --config first --isa best --hit-rate 0"), "has changed since the experiment"));
  CHECK(dir.Read("first/results.json") == first);
}

TEST_CASE_FIXTURE(Experiments, "flags override an experiment file, and its defaults override today's") {
  dir.Write(
      "mine.toml",
      "\xEF\xBB\xBF# By hand.\r\n[run]\r\nsize = \"1KiB\"  # small\r\nrepetitions = 1\r\nseed = 3\r\n\r\n"
      "[defaults]\r\ncpu = 0\r\nbits-per-key = 8\r\nisa = \"scalar\"\r\nfilter = [\r\n  "
      "\"blocked:block=64,k=3\",\r\n]");
  CHECK(Mentions(Run("--config=mine.toml --keys 512 --seed 4 --out out"), "default for --cpu is not used"));
  REQUIRE(Untimed(Result("out")).size() == 1);
  CHECK(Untimed(Result("out"))[0].starts_with("blocked:block=64,k=3 scalar lookup mix 512 512 "));
  CHECK(Result("out").machine.Number("seed") == 4);
}

TEST_CASE_FIXTURE(Experiments,
                  "values that TOML cannot hold as they are run again, from an earlier release too") {
  dir.Write("keys",
            "n,Gr\xF6\xDF"
            "e #1\n1,a\n2,b\n3,c\n");
  const std::string earlier = SourceDir() + "/tests/fixtures/v2/folder";
  CHECK_FALSE(Mentions(Run("--config " + earlier + " --out first <keys"), "has changed"));
  Run("--config first --out second <keys");
  for (const char* name : {"first", "second"}) {
    CHECK(Result(name).machine.Get("seed") == Value(UINT64_MAX));
    const std::vector<std::string> rows = Untimed(Result(name));
    REQUIRE(rows.size() == 4);
    CHECK(rows[0].starts_with("blocked:block=64,k=3 scalar lookup xxh3 3 64 0.5 "));
  }
  CHECK(dir.Read("second/experiment.toml") == dir.Read("first/experiment.toml"));
}

TEST_CASE_FIXTURE(Experiments, "an experiment file is any TOML, and a choice may be in capitals") {
  dir.Write("a#b", "x\ny\n");
  dir.Write("mine.toml",
            "[ run ]  # here\nfilter = [  # two\n  'split-block',  # Parquet's\n  \"\"\"sectored\"\"\",\n]\n"
            "isa = \"BEST\"\nkey-file = \"a#b\"\n\"seed\" = 1_000\nhit-rate = 5e-1\nrepetitions = 0x1\n");
  Run("--config mine.toml --out out");
  const std::vector<Record> rows = OfType(Result("out").records, "timing");
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].Text("filter") == "sectored");
  CHECK(rows[1].Number("keys") == 2);
  CHECK(rows[1].Number("hit_rate") == 0.5);
  CHECK(Result("out").machine.Number("seed") == 1000);
}

TEST_CASE_FIXTURE(Experiments, "a flag displaces those in the file that cannot go with it, and no others") {
  dir.Write("keys", "# ids\nid:n\n1:5\n2:5\n");
  dir.Write("e.toml",
            "[run]\nfilter='split-block'\nisa='best'\nrepetitions=1\nkey-file='keys'\ncolumn='id'\n"
            "separator=':'\nquotes='none'\ncomment='#'\nsize='1KiB'\n");
  const auto row = [&](const std::string& flags) {
    return LinebenchRecords(fmt::format("--config {} {}", dir.Path("e.toml"), flags), "timing").at(0);
  };
  CHECK(row("--key-format csv").Number("keys") == 2);
  CHECK(row("--key-format lines").Number("keys") == 3);
  CHECK(row("--key-format u32 --key-file " + dir.Write("array", {"\1\0\0\0", 4})).Number("keys") == 1);
  CHECK(row("--keys 100").Number("keys") == 100);
  CHECK(row("--bits-per-key 512").Number("bytes") == 128);
}

TEST_CASE_FIXTURE(Experiments, "the default suite, repeated, keeps clear of its own result") {
  Run("--filter split-block --isa best --keys 20k --repetitions 1 --trials 1");
  const std::string first = dir.Read("results/results.json");
  Run("--config results/experiment.toml");
  CHECK(dir.Read("results/results.json") == first);
  CHECK(Untimed(Result("results-again")) == Untimed(Result("results")));
}

TEST_CASE_FIXTURE(Experiments, "a wrong experiment file is refused with the cause") {
  const std::pair<const char*, const char*> cases[] = {{"", "holds no experiment"},
                                                       {"[run]\nsizes=1\n", "'sizes' is not a flag"},
                                                       {"[run]\nconfig=\"x\"\n", "'config' is not a flag"},
                                                       {"[run]\nisa=[]\n", "'isa' has no value"},
                                                       {"[run]\nisa=\"avx9\"\n", "avx9"},
                                                       {"[run]\n[defaults]\npages=\"big\"\n", "big"},
                                                       {"[lines]\nprobe=2\n", "true or false"},
                                                       {"[study.growth]\nforecast=0\n", "--forecast"},
                                                       {"[run]\n[lines]\n", "one command"},
                                                       {"[run]\n\nisa=best\n", "x.toml:3: this is not TOML"},
                                                       {"[run]\nseed=1\nseed=2\n", "x.toml:3"},
                                                       {"[run]\nseed=2024-05-01\n", "x.toml:2: 'seed' takes"},
                                                       {"[run.more]\n", "'more' takes"},
                                                       {"[frobnicate]\n", "frobnicate"}};
  for (const auto& [text, cause] : cases) CheckRefused("--config " + dir.Write("x.toml", text), cause);
  CheckRefused("lines --config " + dir.Write("x.toml", "[run]\n"), "an experiment of 'run'");
  CheckRefused("--config " + dir.Path("none"), "No such file");
}

}  // namespace lb
