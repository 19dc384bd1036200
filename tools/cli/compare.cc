// `linebench compare A B`: what changed between results, and whether that fails a build.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "results/study.h"
#include "tools/cli/flags.h"
#include "tools/cli/gate.h"

namespace lb {
namespace {

// A result, or a directory of them, each a JSON file or a run's own directory.
std::vector<std::string> ResultsIn(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto is_run = [&](const fs::path& dir) { return fs::exists(dir / "results.json", error); };
  if (is_run(path)) return {path};
  std::vector<std::string> found;
  for (const fs::path& entry : fs::directory_iterator(path, error)) {
    if (entry.extension() == ".json" || is_run(entry)) found.push_back(entry);
  }
  std::ranges::sort(found);
  return found.empty() ? std::vector{path} : found;
}

Side ReadComparedSide(const std::string& path) {
  constexpr size_t kMostResults = 100;
  const std::vector<std::string> files = ResultsIn(path);
  if (files.size() > kMostResults) {
    throw BadInput(
        fmt::format("'{}' holds {} results, and a side takes at most {}", path, files.size(), kMostResults));
  }
  Side side;
  // A copy would pass for a second run that agrees exactly.
  std::map<std::string, std::string> contents;
  for (const std::string& file : files) {
    const Results& results = side.emplace_back(ReadResults(file));
    if (ComparedRows(results).empty())
      throw BadInput(fmt::format("'{}' holds no timings to compare", results.path));
    const auto [first, fresh] = contents.emplace(ToCsv(results.records), results.path);
    if (fresh) continue;
    Warn(fmt::format("'{}' is a copy of '{}', and counts once", Printable(results.path),
                     Printable(first->second)));
    side.pop_back();
  }
  return side;
}

std::string PathsOf(const Side& side) {
  std::vector<std::string> paths;
  for (const Results& results : side) paths.push_back(Printable(results.path));
  return fmt::to_string(fmt::join(paths, ", "));
}

int CompareAction(const Arguments& arguments) {
  arguments.Unused({"--verbose"}, "to compare, which prints every row");
  const Gate gate = ReadGate(arguments);
  const Side a = ReadComparedSide(arguments.Text("A"));
  const Side b = ReadComparedSide(arguments.Text("B"));
  const Comparisons comparisons = Compare(a, b, gate.slower.value_or(0), gate.rate.value_or(0));
  const std::vector<std::string> failures =
      GateFailures(gate, comparisons, "time both sides in one run, with --baseline");
  for (const std::string& warning : ComparisonWarnings(a, b)) Warn(warning);
  const Records rows(comparisons.begin(), comparisons.end());
  Results compared = {b.front().machine, rows};
  for (const std::string& warning : Warnings()) compared.records.push_back(Warning{warning});
  const std::string format = arguments.Text("--format");
  if (format == "table") {
    fmt::print("A: {}\nB: {}\n{}", PathsOf(a), PathsOf(b), ComparisonText(comparisons));
  } else {
    fmt::print("{}", format == "csv" ? ToCsv(rows) : ToJson(compared));
  }
  if (std::fflush(stdout) != 0) throw Failure("cannot write to standard output");
  std::ranges::for_each(failures, Note);
  return failures.empty() ? 0 : 1;
}

}  // namespace

Command CompareCommand() {
  return {"compare",
          "Show what changed between results, in time, rate, size and lines, and gate a build on it",
          Flags({"--format"},
                WithGateFlags(
                    {{.name = "A",
                      .value = "FILE",
                      .summary = "the earlier results.json, its directory, or a directory of several results",
                      .required = true},
                     {.name = "B", .value = "FILE", .summary = "the later one, or ones", .required = true}})),
          CompareAction,
          {"linebench compare before after --fail-slower 5",
           "linebench compare before after --fail-slower 5% --fail-rate 10% --fail-larger 0 --fail-missing"}};
}

}  // namespace lb
