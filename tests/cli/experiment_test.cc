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
  Run("run --filter blocked:block=64,k=3 --filter split-block --repetitions 1 --seed 7 --hit-rate 0,50% "
      "--key-file 'my \"keys\", #1\\.csv' --column 'order #' --out first");
  const std::string first = dir.Read("first/results.json");
  const std::string toml = dir.Read("first/experiment.toml");
  for (const char* line :
       {"[run]\n", "seed=7\n", "bits-per-key=16\n", "hash=\"xxh3\"\n", "\nisa=", "key-file=\"xxh3:"}) {
    CHECK_MESSAGE(Mentions(toml, line), toml);
  }
  const Outcome again =
      Linebench(fmt::format("--config {} --out {}", dir.Path("first/experiment.toml"), dir.Path("second")));
  REQUIRE_MESSAGE(again.status == 0, again.err);
  CHECK(again.out.starts_with("linebench run on "));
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

TEST_CASE_FIXTURE(Experiments, "the default suite, repeated, keeps clear of its own result") {
  Run("--filter split-block --isa best --keys 20k --repetitions 1");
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
                                                       {"[frobnicate]\n", "frobnicate"}};
  for (const auto& [text, cause] : cases) CheckRefused("--config " + dir.Write("x.toml", text), cause);
  CheckRefused("lines --config " + dir.Write("x.toml", "[run]\n"), "an experiment of 'run'");
  CheckRefused("--config " + dir.Path("none"), "No such file");
}

}  // namespace lb
