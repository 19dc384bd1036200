// Sorts what each run gives into the answer and the topics' sections.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/units.h"
#include "report/advice.h"
#include "report/charts.h"
#include "report/isas.h"
#include "report/lines_tables.h"
#include "report/machines.h"
#include "report/picks.h"
#include "report/report.h"
#include "report/text.h"
#include "report/timing_tables.h"
#include "report/verdicts.h"
#include "report/views.h"
#include "results/study.h"

namespace lb {
namespace {

// Of several results, so many open the page with their own answers.
constexpr size_t kMostAnsweringRuns = 3;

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
    {"speedup", "Instruction sets"},
    {"timing", "Time"},
    {"rates", "False positives"},
    {"lines", "Cache lines per lookup"},
    {"misses", "Misses by cache level"},
    {"calibration", "Calibration of the counters"}};

// What each command's page answers, before "on THIS CPU?".
constexpr std::pair<std::string_view, const char*> kQuestions[] = {
    {"lines", "Does a lookup read the cache lines that its design says"},
    {"prefetch", "What do adjacent lines and the prefetchers cost or save"},
    {"targets", "Do linebench's kernels meet their targets"},
    {"doctor", "What can linebench measure"},
    {"study threshold", "Which threshold table should you take"},
    {"study isa", "Is AVX-512 worth it"},
    {"study growth", "Which way should a filter grow"},
    {"study range", "How should range filters share a store's memory"}};

std::string QuestionOf(const NamedRun& run) {
  const std::string command = CommandName(run.machine.command);
  for (const auto& [name, question] : kQuestions) {
    if (name == command) return question;
  }
  const std::vector<AdviceRow> advised = All<AdviceRow>(run.results->records);
  for (const Question& asked : All<Question>(run.results->records)) {
    const std::string workload = advised.empty() ? "" : advised.front().workload;
    const std::string use = fmt::format("{} keys{}", asked.keys,
                                        asked.growth > 0               ? " that may grow"
                                        : workload.starts_with("lsm")  ? " in an LSM store"
                                        : workload.starts_with("join") ? " in a hash join"
                                                                       : "");
    return asked.baseline.empty() ? "Which filter should hold " + use
                                  : fmt::format("Should you leave {} for {}",
                                                asked.baseline.substr(0, asked.baseline.find(':')), use);
  }
  if (command != "run" || run.timed.empty()) return "Which filter is fastest";
  Sentences filters;
  for (const Timings& rows : Group(run.timed, &TimingRow::filter)) filters.push_back(rows[0].filter);
  return fmt::format("How fast are {}s in {}", run.timed[0].op == "range" ? "range lookup" : run.timed[0].op,
                     Listed(filters, 3));
}

template <class T>
void Append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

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
      for (const Chart& chart : std::exchange(section.charts, {}))
        Append(section.charts, FittingAPage(chart));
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
    Sentences cpus;
    for (const auto& alike : Group(runs_, [](const NamedRun& run) { return run.machine.cpu; })) {
      cpus.push_back(alike[0].machine.cpu.empty() ? "an unnamed CPU" : alike[0].machine.cpu);
    }
    const auto questions = Group(runs_, QuestionOf);
    return fmt::format("{} on {}?",
                       runs_.size() == 1 || (questions.size() == 1 && cpus.size() > 1)
                           ? QuestionOf(runs_[0])
                           : fmt::format("How do {} runs compare", runs_.size()),
                       Listed(cpus, 2));
  }

  std::string Subtitle() const {
    Sentences names;
    for (const NamedRun& run : runs_) names.push_back(fmt::format("{} ({})", run.name, run.machine.date));
    return runs_.size() == 1 ? fmt::format("From linebench's {}; {}", CommandName(runs_[0].machine.command),
                                           MachineLine(runs_[0].machine))
                             : "Runs: " + Listed(names, 6);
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

  void AddRun(const NamedRun& run) {
    prefix_ = runs_.size() > 1 ? run.name + ": " : "";
    const Records& records = run.results->records;
    const std::vector<LinesRow> lines = All<LinesRow>(records);
    for (const TimingRow& row : run.timed) filters_.insert(row.filter);
    for (const AdviceRow& row : All<AdviceRow>(records)) filters_.insert(row.filter);

    const Verdicts verdicts = VerdictsOf(records);
    const auto [advised, advice] = DrawAdvice(records, run.machine);
    Sentences answer = advised.sentences;
    for (const Finding& finding : All<Finding>(records))
      finding.role == kAnswerRole ? answer.push_back(finding.text)
                                  : Say(Topic(finding.topic).sentences, {finding.text});
    Append(answer, verdicts.tallies);
    std::vector<Table> small = {verdicts.misses};
    Append(small, advised.tables);
    std::vector<Table> declared = DeclaredTables(records);
    std::ranges::copy_if(declared, std::back_inserter(small), &Table::answer);
    std::erase_if(declared, std::mem_fn(&Table::answer));
    std::erase_if(small, [](const Table& table) { return table.rows.empty(); });
    const bool of_isas = CommandName(run.machine.command) == "study isa";
    if (of_isas) Append(answer, {IsaSentence(run.timed, run.machine), ClockSentence(run.timed)});
    Sentences measured = SpeedSentences(run.timed);
    std::vector<Table> picks = PickTables(run.timed);
    // A command with an answer of its own has weighed its times already.
    const bool answered = !answer.empty();
    if (!measured.empty() && !of_isas)
      Append(measured, {IsaSentence(run.timed, run.machine), TablesSentence(run.timed, lines)});
    if (!of_isas) Say(Topic("speedup").remarks, {ClockSentence(run.timed)});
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
    Place(DeclaredCharts(records), &Section::charts);
    Place(MeasuredCharts(run.timed, lines, run.machine), &Section::charts);
    Place(verdicts.tables, &Section::tables);
    Place(declared, &Section::tables);
    Place(IsaTables(run.timed), &Section::tables);
    Place({Table{"calibration", "Counts per iteration of the loops whose true counts are known",
                 OfType(records, CalibrationRow::kType)}},
          &Section::tables);
    Place(TimingTables(run.timed, All<ReaderRow>(records)), &Section::tables);
    if (!lines.empty()) Place(LinesTables(lines), &Section::tables);
    Say(Topic("lines").remarks, LinesRemarks(lines));

    for (const Warning& warning : All<Warning>(records)) Say(warnings_.sentences, {warning.text});
    if (!run.machine.command.empty()) {
      repeat_.commands.push_back(
          (runs_.size() > 1 ? "# " + Printable(run.name) + '\n' : "") +
          RepeatCommand(run.machine.command,
                        runs_.size() > 1 ? fmt::format("repeat-{}", repeat_.commands.size() + 1) : "repeat"));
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

}  // namespace lb
