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

TEST_CASE("the charts of version 1.0, which kept no list of them, go too") {
  const TempDir dir;
  fs::create_directories(dir.Path("charts"));
  dir.Write("report.md", "![a](charts/old.svg)\n![b](charts/mine.svg)\n");
  dir.Write("report.html", "<figure>\n<svg>old</svg>\n</figure>");
  dir.Write("charts/old.svg", "<svg>old</svg>\n");
  dir.Write("charts/mine.svg", "<svg>mine</svg>\n");
  RunInto(dir, "--keys 1k");
  CHECK_FALSE(fs::exists(dir.Path("charts/old.svg")));
  CHECK(fs::exists(dir.Path("charts/mine.svg")));
}

TEST_CASE("a folder that another run is writing, or that holds the user's own experiment, is refused") {
  const TempDir dir;
  const std::string run = fmt::format("{} --keys 1k --out {}", kQuickRun, dir.Path());
  const Outcome second = Shell(fmt::format("flock {} '{}/linebench' {}", dir.Path(), BuildDir(), run));
  CHECK(second.status == 2);
  CHECK(Mentions(second.err, "another linebench is writing there"));
  dir.Write("experiment.toml", "# Mine.\n[run]\n");
  CheckRefused(run, "which linebench did not write");
  CHECK(FilesIn(dir) == "./experiment.toml\n");
}

}  // namespace lb
