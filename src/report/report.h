// The report of one result or several. docs/report.md describes it.
#pragma once

#include <set>

#include "report/page.h"

namespace lb {

// The answer and how far to trust it; charts and tables by topic; the warnings, the machines, and the
// commands that repeat the runs. Its terms are not yet defined. No chart gets a name that is `taken`.
Page ReportPage(std::span<const Results> all, const std::set<std::string>& taken = {});

// Writes report.html, report.md and charts/*.svg into the directory, which exists. Throws Failure.
void WriteReport(const std::vector<Results>& all, const std::string& dir,
                 const std::set<std::string>& taken = {});

// Unless `verbose`, it leaves out detail; of the default suite, that is all but the answer.
std::string ToTerminal(const Results& results, bool verbose = false);

}  // namespace lb
