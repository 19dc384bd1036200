// Each of the checks that tools/lint adds to its programs' must be able to fail.
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/support/command.h"
#include "tests/support/skip.h"

namespace lb {
namespace {

Outcome ScriptIn(const TempDir& tree, const std::string& line) {
  return Shell("cd '" + tree.Path() + "' && '" + SourceDir() + "'/tools/scripts/" + line);
}

TEST_CASE("the check of layers refuses an include from below, and a measurement in a report") {
  const auto check = [](const std::string& folder, const std::string& header) {
    const TempDir tree;
    for (const char* top : {"kernels", "src", "bench", "tools"})
      std::filesystem::create_directory(tree.Path(top));
    std::filesystem::create_directories(tree.Path(folder));
    tree.Write(folder + "/a.cc", "#include " + header + "\n");
    const Outcome outcome = ScriptIn(tree, "layers");
    CHECK((outcome.status == 0) == outcome.out.empty());
    return outcome.out;
  };
  CHECK(check("src/plugins", "<linebench/plugin.h>") == "");
  CHECK(check("bench/studies/range", "\"bench/harness/plan.h\"") == "");
  CHECK(check("src/filters", "<linebench/plugin.h>") ==
        "src/filters/a.cc:1: src/filters may not include src/linebench\n");
  CHECK(check("kernels", "\"base/error.h\"") == "kernels/a.cc:1: kernels may not include src/base\n");
  CHECK(check("src/report/chart", "\"measure/cpus.h\"") ==
        "src/report/chart/a.cc:1: src/report may not include src/measure\n");
  CHECK(check("src/new", "\"base/error.h\"") ==
        "src/new/a.cc:1: src/new has no place in tools/scripts/layers\n");
}

TEST_CASE("a file that lacks an include does not get it from the files that it is checked with") {
  if (Shell("command -v clang++").status != 0) return Skip("clang is not installed");
  const TempDir tree;
  tree.Write("ours.h", "#pragma once\n#include <cstddef>\n");
  for (int i = 0; i < 12; ++i)
    tree.Write(std::to_string(i) + ".cc", "#include \"ours.h\"\n#include <climits>\nint x = INT_MAX;\n");
  CHECK(ScriptIn(tree, "compile_alone *.cc").status == 0);
  tree.Write("lacking.cc", "#include \"ours.h\"\nint x = INT_MAX;\n");
  const Outcome outcome = ScriptIn(tree, "compile_alone *.cc");
  CHECK(outcome.status == 1);
  CHECK(outcome.err.find("lacking.cc:2") != std::string::npos);
}

}  // namespace
}  // namespace lb
