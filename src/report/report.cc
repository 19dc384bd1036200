#include "report/report.h"

#include <filesystem>

#include "base/files.h"
#include "report/chart/svg.h"
#include "report/machines.h"

namespace lb {

void WriteReport(const std::vector<Results>& all, const std::string& dir,
                 const std::set<std::string>& taken) {
  Page page = ReportPage(all, taken);
  DefineTerms(page.sections);
  const std::filesystem::path top = dir;
  for (const Section& section : page.sections) {
    for (const Chart& chart : section.charts) {
      std::error_code left_to_write_file;
      std::filesystem::create_directory(top / "charts", left_to_write_file);
      WriteFile(top / "charts" / (chart.name + ".svg"), DrawSvg(chart, page.palette, kChartWidth));
    }
  }
  WriteFile(top / "report.md", PageMarkdown(page));
  WriteFile(top / "report.html", PageHtml(page));
}

std::string ToTerminal(const Results& results, bool verbose) {
  Page page = ReportPage({&results, 1});
  const std::string command = Decode<Machine>(results.machine).command;
  if (verbose || !results.complete || CommandName(command) != kSuiteName)
    return PageText(std::move(page), verbose);
  page.sections.resize(1);
  return PageText(std::move(page), false) +
         "The report has the charts and tables; --verbose prints the tables here.\n";
}

}  // namespace lb
