#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>

#include "tests/cli/quick_run.h"
#include "tests/support/command.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

void RunInto(const TempDir& dir, const std::string& flags) {
  const Outcome outcome = Linebench(fmt::format("{} --out {} {}", kQuickRun, dir.Path(), flags));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
}

std::string FilesIn(const TempDir& dir) {
  return Shell("cd " + dir.Path() + " && find . -type f | sort").out;
}

}  // namespace

TEST_CASE("a reused --out holds what a new one would, and all that linebench did not write") {
  const TempDir fresh;
  const TempDir reused;
  RunInto(fresh, "--keys 1k --op build");
  RunInto(reused, "--filter sectored --size 1KiB,2KiB,4KiB");
  std::vector<fs::path> stale;
  for (const auto& chart : fs::directory_iterator(reused.Path("charts"))) {
    if (!fs::exists(fresh.Path("charts") / chart.path().filename())) stale.push_back(chart);
  }
  REQUIRE(stale.size() >= 2);
  fs::create_directories(fresh.Path("charts"));
  for (const TempDir* dir : {&fresh, &reused}) {
    dir->Write("notes.txt", "mine");
    fs::copy_file(stale[0], dir->Path("charts/copy.svg"));
    dir->Write("charts/" + stale[1].filename().string(), "<svg>edited</svg>");
  }
  RunInto(reused, "--keys 1k --op build");
  CHECK(FilesIn(reused) == FilesIn(fresh));
}

TEST_CASE("a new chart takes another name where the user has a file") {
  const TempDir dir;
  RunInto(dir, "--size 1KiB,2KiB,4KiB");
  const std::string name = fs::directory_iterator(dir.Path("charts"))->path().stem();
  dir.Write("charts/" + name + ".svg", "<svg>edited</svg>");
  RunInto(dir, "--size 1KiB,2KiB,4KiB");
  REQUIRE(Linebench(fmt::format("report {0} --out {0}", dir.Path())).status == 0);
  CHECK(dir.Read("charts/" + name + ".svg") == "<svg>edited</svg>");
  CHECK(Mentions(dir.Read("charts/" + name + "-2.svg"), "<svg xmlns"));
  CHECK(Mentions(dir.Read("report.md"), "(charts/" + name + "-2.svg)"));
  CHECK_FALSE(Mentions(dir.Read("report.md"), "(charts/" + name + ".svg)"));
}

TEST_CASE("a file that linebench did not write, or that was edited, stops a run before it measures") {
  const TempDir written;
  RunInto(written, "--keys 1k");
  for (const std::string name : {"results.json", "results.csv", "experiment.toml", "report.md", "report.html",
                                 "results.partial.json", "results.partial.csv", "experiment.partial.toml"}) {
    CAPTURE(name);
    const TempDir dir;
    const std::string run = fmt::format("{} --keys 1k --out {}", kQuickRun, dir.Path());
    const std::string report = fmt::format("report {} --out {}", written.Path(), dir.Path());
    dir.Write(name, "# linebench on my laptop\n");
    CheckRefused(run, name + ", which linebench did not write");
    if (name.starts_with("report")) CheckRefused(report, name + ", which linebench did not write");
    CHECK(FilesIn(dir) == "./" + name + "\n");
    CHECK(dir.Read(name) == "# linebench on my laptop\n");
    if (!fs::exists(written.Path(name))) continue;

    fs::copy(written.Path(), dir.Path(), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    dir.Write(name, written.Read(name) + "\n");
    // A report replaces only a report, and must not forget what was edited.
    CHECK(Linebench(report).status == (name.starts_with("report") ? 2 : 0));
    CheckRefused(run, name + ", which has changed since");
    fs::remove(dir.Path(name));
    fs::create_symlink("nowhere", dir.Path(name));
    CheckRefused(run, name);
  }
}

TEST_CASE("a file that is edited during a run is not replaced either") {
  const TempDir dir;
  // Far more rows than can end before the edit, which is repeated in case it meets a save.
  const Outcome outcome =
      Shell(fmt::format("'{0}/linebench' {1} --keys 1k --batch $(seq -s, 1000 1900) --out {2} & "
                        "while kill -0 $!; do [ -s {3} ] && echo mine >>{3}; sleep 0.01; done; wait $!",
                        BuildDir(), kQuickRun, dir.Path(), dir.Path("results.csv")));
  CHECK(outcome.status == 1);
  CHECK(Mentions(outcome.err, "results.csv', which has changed since linebench wrote it"));
  CHECK(dir.Read("results.csv").ends_with("mine\n"));
}

TEST_CASE("no input is replaced, even one that linebench wrote") {
  const TempDir dir;
  RunInto(dir, "--keys 1k");
  const std::string before = dir.Read("results.csv");
  fs::create_symlink("results.csv", dir.Path("link"));
  const std::string run = fmt::format("{} --out {} --column filter --key-file ", kQuickRun, dir.Path());
  CheckRefused(run + dir.Path("link"), "results.csv, which is an input");
  CheckRefused(run + "- <" + dir.Path("results.csv"), "results.csv, which is an input");
  CheckRefused(fmt::format("--config {0} --out {0}", dir.Path()), "experiment.toml, which is an input");
  CHECK(dir.Read("results.csv") == before);
}

TEST_CASE("a folder from an earlier release is reused, but for a file that the user has put there") {
  const std::string earlier = SourceDir() + "/tests/fixtures/v2/folder";
  const TempDir fresh;
  RunInto(fresh, "--keys 1k --op build");
  for (const std::string mine : {"", "results.csv", "report.md", "report.html"}) {
    const TempDir dir;
    fs::copy(earlier, dir.Path(), fs::copy_options::recursive);
    if (mine.empty()) {
      RunInto(dir, "--keys 1k --op build");
      CHECK(FilesIn(dir) == FilesIn(fresh));
    } else {
      dir.Write(mine, mine == "report.md" ? "# linebench on my laptop\n" : "id,filter\n1,a\n");
      CheckRefused(fmt::format("{} --keys 1k --out {}", kQuickRun, dir.Path()),
                   "which linebench did not write");
    }
  }
}

TEST_CASE("a folder that another run is writing is refused") {
  const TempDir dir;
  const std::string run = fmt::format("{} --keys 1k --out {}", kQuickRun, dir.Path());
  const Outcome second = Shell(fmt::format("flock {} '{}/linebench' {}", dir.Path(), BuildDir(), run));
  CHECK(second.status == 2);
  CHECK(Mentions(second.err, "another linebench is writing there"));
}

}  // namespace lb
