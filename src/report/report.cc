#include "report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/units.h"
#include "report/advice.h"
#include "report/chart/svg.h"
#include "report/charts.h"
#include "report/lines_tables.h"
#include "report/machines.h"
#include "report/picks.h"
#include "report/text.h"
#include "report/timing_tables.h"
#include "report/verdicts.h"

namespace lb {
namespace {

// Of a study that marks no finding as its answer, the first findings are, up to this many words.
constexpr size_t kMostPromotedWords = 90;
// Of several results, so many open the page with their own answers.
constexpr size_t kMostAnsweringRuns = 3;

constexpr const char* kSuiteName = "default suite";

// In the page's order. Any other topic goes in place of "", under its own name.
constexpr std::pair<std::string_view, const char*> kTopics[] = {
    {"advice", "Advice"},
    {"targets", "Targets"},
    {"wasted", "Wasted reads"},
    {"gain", "Gain"},
    {"threshold", "Threshold filters"},
    {"growth", "Growing filters"},
    {"range", "Range filters"},
    {"prefetch", "Prefetchers"},
    {"", "Other results"},
    {"timing", "Time"},
    {"rates", "False positives"},
    {"speedup", "Instruction sets"},
    {"lines", "Cache lines a lookup"},
    {"misses", "Misses by cache level"},
    {"calibration", "Calibration of the counters"}};

template <class T>
void Append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::string CommandName(const std::string& command) {
  const std::string words = command.substr(0, command.find(" -"));
  const size_t space = words.find(' ');
  return command.empty() ? "results" : space == std::string::npos ? kSuiteName : words.substr(space + 1);
}

std::string MachineLine(const Machine& machine) {
  Sentences parts;
  for (const auto& [bytes, name] :
       {std::pair{machine.l1d_bytes, "L1d"}, {machine.l2_bytes, "L2"}, {machine.l3_bytes, "L3"}}) {
    if (bytes != 0) parts.push_back(fmt::format("{} {}", name, BytesText(bytes)));
  }
  if (machine.family && machine.model)
    parts.insert(parts.begin(), fmt::format("family {} model {}", *machine.family, *machine.model));
  Append(parts, {machine.compiler, machine.version.empty() ? "" : "linebench " + machine.version,
                 machine.date.substr(0, 10)});
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string TrustSentence(const NamedRun& run) {
  const Records& records = run.results->records;
  Timings timed = run.timed;
  for (const AdviceRow& row : AdviceAndVariants(records)) {
    if (row.ns.value > 0) timed.push_back(row);
  }
  double noise = GreatestNoise(timed);
  for (const TargetRow& row : All<TargetRow>(records)) noise = std::fmax(noise, row.noise);
  for (const TableRow& row : All<TableRow>(records)) noise = std::fmax(noise, NoiseOf(row));
  const std::vector<LinesRow> lines = All<LinesRow>(records);
  const std::string counters = !timed.empty()   ? timed[0].counts.status
                               : !lines.empty() ? lines[0].counts.status
                                                : run.machine.counters;
  Sentences parts;
  if (!run.results->complete) parts.emplace_back("the run did not finish");
  if (timed.empty() && counters.empty() && std::isnan(noise) && parts.empty()) return "";
  if (run.machine.is_virtual)
    parts.emplace_back(*run.machine.is_virtual == 1 ? "a virtual machine" : "bare metal");
  if (!counters.empty()) parts.emplace_back(counters == "pmu" ? "hardware counters" : "no hardware counters");
  if (std::ranges::count(timed, 0, &TimingRow::trials) != 0)
    parts.emplace_back("no trials, so the intervals are too narrow for another run");
  if (!timed.empty() || !std::isnan(noise))
    parts.push_back("A/A noise " + std::string(std::isnan(noise) ? "" : "up to ") + NoiseText(noise));
  if (!timed.empty())
    parts.push_back(fmt::format("{} of {} times unstable",
                                std::ranges::count(timed, true, &TimingRow::unstable), timed.size()));
  if (const size_t count = All<Warning>(records).size(); count > 0)
    parts.push_back(fmt::format("{} warning{}", count, count == 1 ? "" : "s"));
  return fmt::format("How far to trust this: {}.", fmt::join(parts, "; "));
}

// Sorts what each run gives into the answer and the topics' sections.
class Composer {
 public:
  explicit Composer(std::span<const Results> all) : runs_(NamedRuns(all)) {
    for (const NamedRun& run : runs_) AddRun(run);
  }

  Page Compose(const std::set<std::string>& taken) {
    Page page = {Title(), Subtitle(), {answer_}};
    if (runs_.size() > 1) {
      Table fastest;
      page.sections.push_back(SideBySide(runs_, fastest));
      page.sections[0].tables = {fastest};
      Sentences agreement;
      page.sections.insert(page.sections.begin() + 1, ChangesBetweenRuns(runs_, agreement));
      page.sections[0].sentences.insert(page.sections[0].sentences.begin(), agreement.begin(),
                                        agreement.end());
    }
    for (auto& [place, section] : topics_) page.sections.push_back(std::move(section));
    Append(page.sections,
           {warnings_, {.heading = "Machine", .tables = MachineTables(runs_), .detail = true}, repeat_});
    for (Section& section : page.sections) {
      std::erase_if(section.tables, [](const Table& table) { return Columns(table.rows).empty(); });
      std::erase_if(section.charts, [](const Chart& chart) { return chart.series.empty(); });
    }
    std::erase_if(page.sections, [](const Section& section) {
      return !section.heading.empty() && section.sentences.size() + section.charts.size() +
                                                 section.tables.size() + section.remarks.size() +
                                                 section.commands.size() ==
                                             0;
    });
    NameAndColourCharts(page, taken);
    return page;
  }

 private:
  std::string Title() const {
    const auto commands = Group(runs_, [](const NamedRun& run) { return CommandName(run.machine.command); });
    Sentences cpus;
    for (const auto& alike : Group(runs_, [](const NamedRun& run) { return run.machine.cpu; })) {
      cpus.push_back(alike[0].machine.cpu.empty() ? "an unnamed CPU" : alike[0].machine.cpu);
    }
    return fmt::format("linebench {} on {}",
                       commands.size() == 1 ? CommandName(runs_[0].machine.command) : "report",
                       Listed(cpus, 2));
  }

  std::string Subtitle() const {
    Sentences names;
    for (const NamedRun& run : runs_) names.push_back(fmt::format("{} ({})", run.name, run.machine.date));
    return runs_.size() == 1 ? MachineLine(runs_[0].machine) : "Runs: " + Listed(names, 6);
  }

  Section& Topic(const std::string& name) {
    const auto find = [](std::string_view topic) {
      return std::ranges::find(kTopics, topic, [](const auto& known) { return known.first; });
    };
    const bool known = find(name) != std::end(kTopics);
    Section& section = topics_[{find(known ? name : "") - kTopics, name}];
    section.heading = known ? find(name)->second : name;
    section.heading[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(section.heading[0])));
    return section;
  }

  void Say(Sentences& where, const Sentences& texts) const {
    for (const std::string& text : texts) {
      if (!text.empty()) where.push_back(prefix_ + text);
    }
  }

  template <class Item>
  void Place(std::vector<Item> items, std::vector<Item> Section::*list) {
    for (Item& item : items) {
      item.title = prefix_ + item.title;
      (Topic(item.topic).*list).push_back(std::move(item));
    }
  }

  // Returns the findings that are answers.
  Sentences PlaceFindings(const std::vector<Finding>& findings, bool promote) {
    promote &= std::ranges::count(findings, kAnswerRole, &Finding::role) == 0;
    Sentences answers;
    size_t words = 0;
    for (const Finding& finding : findings) {
      const bool detail = finding.role == kDetailRole;
      if (!detail) words += std::ranges::count(finding.text, ' ') + 1;
      if (finding.role == kAnswerRole || (promote && !detail && words <= kMostPromotedWords)) {
        answers.push_back(finding.text);
      } else {
        Say(detail ? Topic(finding.topic).remarks : Topic(finding.topic).sentences, {finding.text});
      }
    }
    return answers;
  }

  void AddRun(const NamedRun& run) {
    prefix_ = runs_.size() > 1 ? run.name + ": " : "";
    const Records& records = run.results->records;
    const std::vector<LinesRow> lines = All<LinesRow>(records);
    std::vector<TableRow> rows = All<TableRow>(records);
    std::vector<Finding> findings = All<Finding>(records);
    // Version 1 stored as text what is now drawn from the rows of lines.
    std::erase_if(rows, [&](const TableRow& row) { return !lines.empty() && row.topic == "lines"; });
    std::erase_if(findings,
                  [&](const Finding& finding) { return !lines.empty() && finding.topic == "lines"; });
    for (const CalibrationRow& row : All<CalibrationRow>(records))
      rows.push_back({"calibration", "Counts for each step of the known loops", row});
    for (const TimingRow& row : run.timed) filters_.insert(row.filter);
    for (const AdviceRow& row : All<AdviceRow>(records)) filters_.insert(row.filter);

    const Verdicts verdicts = VerdictsOf(records, rows);
    Sentences answer = verdicts.tallies;
    const auto [advised, advice] = DrawAdvice(records, run.machine);
    Append(answer, advised.sentences);
    Append(answer, PlaceFindings(findings, run.timed.empty() && advised.sentences.empty()));
    std::vector<Table> small = {verdicts.misses};
    Append(small, advised.tables);
    const auto others = std::stable_partition(rows.begin(), rows.end(),
                                              [](const TableRow& row) { return row.role == kAnswerRole; });
    Append(small, TablesOf({rows.begin(), others}));
    std::erase_if(small, [](const Table& table) { return table.rows.empty(); });
    Sentences measured = SpeedSentences(run.timed);
    std::vector<Table> picks = PickTables(run.timed);
    // A command with an answer of its own has weighed its times already.
    const bool answered = !answer.empty();
    if (!measured.empty()) measured.push_back(IsaSentence(run.timed, run.machine));
    if (answered || runs_.size() > 1) Say(Topic("timing").sentences, measured);
    if (!answered) Append(answer, measured);
    if (!picks.empty() && !answered) small.push_back(picks[0]);
    if (!picks.empty()) Place({picks[1]}, &Section::tables);
    if (!lines.empty() && (answered || runs_.size() > 1))
      Say(Topic("lines").sentences, {LinesSummary(lines)});
    if (!lines.empty() && !answered) answer.push_back(LinesSummary(lines));

    if (runs_.size() == 1) {
      Say(answer_.sentences, answer);
      answer_.tables = small;
    } else {
      if (!answer.empty() && runs_.size() <= kMostAnsweringRuns) Say(answer_.sentences, {answer[0]});
      if (answered) Say(Topic("").sentences, answer);
      Place(small.empty() || !answered ? std::vector<Table>() : small, &Section::tables);
    }
    Say(answer_.doubts, advised.doubts);
    Say(answer_.doubts, {TrustSentence(run)});

    Say(Topic("advice").sentences, advice.sentences);
    Place(advice.charts, &Section::charts);
    Place(advice.tables, &Section::tables);
    if (advised.sentences.empty()) Place({LevelBitsTable(All<StoreLevel>(records))}, &Section::tables);
    Place(StoredCharts(records), &Section::charts);
    Place(MeasuredCharts(run.timed, lines, run.machine), &Section::charts);
    Place(verdicts.tables, &Section::tables);
    Place(TablesOf({others, rows.end()}), &Section::tables);
    Place(TimingTables(run.timed, All<ReaderRow>(records)), &Section::tables);
    if (!lines.empty()) Place(LinesTables(lines), &Section::tables);
    Say(Topic("lines").remarks, LinesRemarks(lines));

    if (run.machine.is_virtual == 1)
      Say(warnings_.sentences, {"A virtual machine's caches may be shared with others, or misreported."});
    for (const Warning& warning : All<Warning>(records)) Say(warnings_.sentences, {warning.text});
    if (!run.machine.command.empty()) {
      repeat_.commands.push_back((runs_.size() > 1 ? "# " + Printable(run.name) + '\n' : "") +
                                 RepeatCommand(run.machine.command));
    }
  }

  void NameAndColourCharts(Page& page, std::set<std::string> names) const {
    std::vector<Chart> charts;
    std::map<std::string, int> copies;
    for (Section& section : page.sections) {
      for (Chart& chart : section.charts) {
        const std::string stem = Slug(chart.name);
        for (chart.name = stem; !names.insert(chart.name).second;)
          chart.name = fmt::format("{}-{}", stem, 2 + copies[stem]++);
        charts.push_back(chart);
      }
    }
    page.palette = PaletteOf(charts, filters_);
  }

  std::vector<NamedRun> runs_;
  std::string prefix_;  // names the run that is being added, if there are others
  Section answer_;
  std::map<std::pair<size_t, std::string>, Section> topics_;
  Section warnings_ = {.heading = "Warnings", .detail = true};
  Section repeat_ = {.heading = "To repeat this",
                     .sentences = {"Where the run's folder holds experiment.toml, `linebench --config "
                                   "experiment.toml --out repeat` also fixes every default."},
                     .detail = true};
  std::set<std::string> filters_;
};

}  // namespace

Page ReportPage(std::span<const Results> all, const std::set<std::string>& taken) {
  return Composer(all).Compose(taken);
}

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
