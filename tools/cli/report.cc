// `linebench report FILE...`: the review document, from stored results.
#include "report/report.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder.h"

namespace lb {
namespace {

// More would not fit side by side on a page.
constexpr size_t kMostFiles = 64;

int ReportAction(const Arguments& arguments) {
  const std::vector<std::string> paths = arguments.All("FILE");
  if (paths.size() > kMostFiles) throw BadInput(fmt::format("a report takes at most {} results", kMostFiles));
  std::vector<Results> all;
  all.reserve(paths.size());
  for (const std::string& path : paths) all.push_back(ReadResults(path));

  const OutFolder folder(arguments.Text("--out"), {}, paths);
  folder.Replace([&](const std::string& dir) { WriteReport(all, dir, folder.UsersCharts()); });
  Note(fmt::format("wrote {} and {}", (folder.Path() / "report.html").native(),
                   (folder.Path() / "report.md").native()));
  return 0;
}

}  // namespace

Command ReportCommand() {
  return {"report",
          "Write the document for a design review; several results are set side by side",
          {{.name = "FILE",
            .value = "FILE",
            .summary = "a results.json, or its directory",
            .repeatable = true,
            .required = true},
           {"--out", "DIR", "where to write report.html, report.md and charts/", "."}},
          ReportAction,
          {"linebench report zen4/results.json icelake/results.json --out review"}};
}

}  // namespace lb
