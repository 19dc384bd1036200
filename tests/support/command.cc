#include "tests/support/command.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "results/results.h"

namespace lb {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "linebench-XXXXXX") {
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::Write(const std::string& name, std::string_view bytes) const {
  WriteFile(Path(name), bytes);
  return Path(name);
}

std::string TempDir::Read(const std::string& name) const { return ReadFile(Path(name), SIZE_MAX); }

// Test programs are built in its tests/ folder.
std::string BuildDir() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string SourceDir() {
  const char* source = std::getenv("LINEBENCH_SOURCE");
  return source != nullptr ? source : fs::path(BuildDir()).parent_path();
}

Outcome Shell(const std::string& line) {
  const TempDir dir;
  const int status = std::system(
      fmt::format("({}\n) </dev/null >'{}' 2>'{}'", line, dir.Path("out"), dir.Path("err")).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), dir.Read("out"), dir.Read("err")};
}

Outcome Linebench(const std::string& arguments) {
  return Shell(fmt::format("'{}/linebench' {}", BuildDir(), arguments));
}

std::vector<Record> LinebenchRecords(const std::string& arguments, std::string_view type) {
  const Outcome outcome = Linebench(arguments + " --format json");
  REQUIRE_MESSAGE(outcome.status == 0, arguments, ": ", outcome.err);
  const TempDir dir;
  return OfType(ReadResults(dir.Write("results.json", outcome.out)).records, type);
}

void CheckRefused(const std::string& arguments, const std::string& cause) {
  const Outcome outcome = Linebench(arguments);
  INFO(arguments, " said: ", outcome.err);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  CHECK(outcome.err.find(cause) != std::string::npos);
}

}  // namespace lb
