#include "report/machines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/charts.h"
#include "report/compare/compare.h"
#include "report/picks.h"
#include "report/text.h"
#include "results/study.h"

namespace lb {
namespace {

constexpr size_t kMostSharedCases = 6;

// Rows that one run timed together.
struct RunRows {
  const NamedRun* run;
  Timings rows;
};

size_t RunsIn(const std::vector<RunRows>& sets) { return Group(sets, &RunRows::run).size(); }

void AddSharedCase(const std::vector<RunRows>& sets, const std::string& size, Section& section,
                   Table& fastest) {
  const TimingRow& first = sets[0].rows[0];
  const std::string title =
      fmt::format("{}, {} bits per key: {}", size, Digits(BitsAllowed(first)), ScenarioText(first));
  Chart chart = {"machines",
                 "",
                 title,
                 "Each filter is on its fastest instruction set. Whiskers are 95% intervals.",
                 Chart::kBars,
                 {},
                 {TimeLabel(first)}};
  chart.detail = !section.charts.empty();
  std::map<std::string, Record> lines;
  Record leaders = Record{}.Set(
      "at", fastest.title.ends_with(ScenarioText(first)) ? size : size + ", " + ScenarioText(first));
  for (const std::vector<RunRows>& of_run : Group(sets, &RunRows::run)) {
    const auto& [run, rows] = of_run[0];
    leaders.Set(run->name, LeadersText(Leaders(rows)));
    for (const TimingRow& row : BestOfEachFilter(rows)) {
      lines[row.filter]
          .Set("filter", row.filter)
          .Set(run->name,
               fmt::format("{} ns on {}, {}", IntervalText(row.ns), row.isa, BytesText(Budget(row))));
      chart.Add(run->name, {0, row.ns, row.filter});
    }
  }
  if (fastest.rows.size() < kMostSharedCases) fastest.rows.push_back(leaders);
  section.charts.push_back(std::move(chart));
  Table& table = section.tables.emplace_back(Table{"", title});
  for (const auto& [filter, line] : lines) table.rows.push_back(line);
}

void AddChanges(const NamedRun& a, const NamedRun& b, Section& section, Sentences& summary) {
  Comparisons rows = Compare({*a.results}, {*b.results});
  std::erase_if(rows, [](const Comparison& row) { return std::isnan(row.ratio.value); });
  if (rows.empty()) return;
  const size_t differing =
      std::stable_partition(rows.begin(), rows.end(), std::mem_fn(&Comparison::Differs)) - rows.begin();
  Table table = {"",
                 fmt::format("{} against {}", b.name, a.name),
                 {},
                 "The change is the later run's time over the first's, without the machine's own drift. ! "
                 "marks a row that differs.",
                 differing == 0};
  for (const Comparison& row : rows) {
    table.rows.push_back(Record{}
                             .Set("filter", row.Name())
                             .Set("verdict", (row.Differs() ? "! " : "") + Word(row.verdict))
                             .Set("change", row.change)
                             .Set("first ns", row.ns_a)
                             .Set("later ns", row.ns_b)
                             .Set("case", row.setting));
  }
  section.tables.push_back(std::move(table));
  std::string text = fmt::format("{} and {} ran on one kind of CPU, ", a.name, b.name);
  if (differing == 0) {
    text += fmt::format("and none of their {} shared times clearly differs.", rows.size());
  } else {
    const Comparison most = std::ranges::max(std::span(rows).first(differing), {}, [](const Comparison& row) {
      return std::abs(std::log(row.change.value));
    });
    text += fmt::format("yet disagree on {} of {} shared times: {} ({}) took {} as long in {}.", differing,
                        rows.size(), most.Name(), most.setting, RatioText(most.change), b.name);
  }
  if (std::ranges::count(rows, "median", &Comparison::basis) != 0)
    text += " Times without trials cannot be judged closely.";
  summary.push_back(text);
}

}  // namespace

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
  parts.insert(parts.end(), {machine.compiler, machine.version.empty() ? "" : "linebench " + machine.version,
                             machine.date.substr(0, 10)});
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string TrustSentence(const NamedRun& run) {
  std::string counters = run.machine.counters;
  double noise = NAN;
  size_t times = 0;
  size_t unstable = 0;
  bool lacks_trials = false;
  // Whatever its type, a record that was timed has the columns of a timing row.
  for (const Record& record : run.results->records) {
    noise = std::fmax(noise, record.Interval("noise").value);
    if (!record.Text("counters").empty() && counters != "pmu") counters = record.Text("counters");
    if (!record.Number("unstable") || !(record.Number("ns_per_op") > 0)) continue;
    ++times;
    unstable += record.Number("unstable") == 1;
    lacks_trials |= !record.Number("trials");
  }
  Sentences parts;
  if (!run.results->complete) parts.emplace_back("the run did not finish");
  if (times == 0 && counters.empty() && std::isnan(noise) && parts.empty()) return "";
  if (run.machine.is_virtual)
    parts.emplace_back(*run.machine.is_virtual == 1
                           ? "a virtual machine, whose caches may be shared or misreported"
                           : "bare metal");
  if (!counters.empty()) parts.emplace_back(counters == "pmu" ? "hardware counters" : "no hardware counters");
  if (lacks_trials) parts.emplace_back("no trials, so the intervals are too narrow for another run");
  if (times != 0 || !std::isnan(noise))
    parts.push_back("A/A noise " + std::string(std::isnan(noise) ? "" : "up to ") + NoiseText(noise));
  if (times != 0) parts.push_back(fmt::format("{} of {} times unstable", unstable, times));
  if (const size_t count = All<Warning>(run.results->records).size(); count > 0)
    parts.push_back(fmt::format("{} warning{}", count, count == 1 ? "" : "s"));
  return fmt::format("How far to trust this: {}.", fmt::join(parts, "; "));
}

std::vector<NamedRun> NamedRuns(std::span<const Results> all) {
  std::vector<NamedRun> runs;
  for (const Results& results : all) {
    const auto machine = Decode<Machine>(results.machine);
    runs.push_back({machine.cpu, machine, All<TimingRow>(results.records), &results});
  }
  const auto told_apart = [&] {
    return Group(runs, &NamedRun::name).size() == runs.size() &&
           std::ranges::count(runs, "", &NamedRun::name) == 0;
  };
  if (told_apart()) return runs;
  // Paths lose the folders that they all share.
  size_t shared = all[0].path.size();
  for (const Results& results : all) {
    shared =
        std::min<size_t>(shared, std::ranges::mismatch(results.path, all[0].path).in1 - results.path.begin());
  }
  shared = all[0].path.substr(0, shared).rfind('/') + 1;
  for (NamedRun& run : runs) {
    run.name = run.results->path.substr(shared);
    run.name = run.name.substr(0, run.name.rfind("/results.json"));
  }
  if (told_apart()) return runs;
  for (size_t i = 0; i < runs.size(); ++i) runs[i].name = fmt::format("result {}", i + 1);
  return runs;
}

std::vector<Table> MachineTables(std::span<const NamedRun> runs) {
  Records machines;
  Table inputs = {"", "Input files"};
  for (const NamedRun& run : runs) {
    Machine machine = run.machine;
    machine.command.clear();
    machines.push_back(machine);
    for (const Input& input : All<Input>(run.results->records)) {
      inputs.rows.push_back(input);
      if (runs.size() > 1) inputs.rows.back().Set("run", run.name);
    }
  }
  Table table = {"", "The machine and the build", {}, "", true};
  for (const TextColumn& field : TextColumns(machines)) {
    if (static_cast<size_t>(std::ranges::count(field.cells, "n/a")) == runs.size()) continue;
    Record& line = table.rows.emplace_back().Set("field", field.heading);
    for (size_t i = 0; i < runs.size(); ++i)
      line.Set(runs.size() == 1 ? "value" : runs[i].name, field.cells[i]);
  }
  return {table, inputs};
}

std::string RepeatCommand(const std::string& command, std::string folder) {
  // Words as a shell splits them, with their quotes.
  Sentences words(1);
  for (bool quoted = false, escaped = false; const char c : command) {
    c == ' ' && !quoted && !escaped ? words.emplace_back() : words.back() += c;
    quoted ^= c == '\'' && !escaped;
    escaped = c == '\\' && !quoted && !escaped;
  }
  // Removes a flag, and returns its value as a word.
  const auto take = [&](const std::string& flag) {
    std::string value;
    for (size_t i = 0; i < words.size(); ++i) {
      const size_t quote = words[i].starts_with('\'');
      const bool apart = words[i] == flag && i + 1 < words.size();
      if (!apart && !words[i].substr(quote).starts_with(flag + "=")) continue;
      value = apart ? words[i + 1] : words[i].erase(quote, flag.size() + 1);
      words.erase(words.begin() + i, words.begin() + i + 1 + apart);
      break;
    }
    return value;
  };
  const std::string out = take("--out");
  while (out.find(folder) != std::string::npos) folder += "-2";
  // The folder has its own experiment file, and the one that was given may be gone.
  if (!out.empty() && !take("--config").empty()) words = {words[0], "--config", out + "/experiment.toml"};
  return fmt::format("{} --out {}", fmt::join(words, " "), folder);
}

Section ChangesBetweenRuns(std::span<const NamedRun> runs, Sentences& summary) {
  // A cloud gives many generations of CPU one name.
  const auto cpu = [](const NamedRun& run) {
    return std::tie(run.machine.cpu, run.machine.family, run.machine.model);
  };
  Section section = {"Changes between runs"};
  for (const NamedRun& run : runs) {
    const NamedRun& first = *std::ranges::find(runs, cpu(run), cpu);
    if (&first != &run) AddChanges(first, run, section, summary);
  }
  return section;
}

Section SideBySide(std::span<const NamedRun> runs, Table& fastest) {
  std::vector<RunRows> sets;
  for (const NamedRun& run : runs) {
    for (Timings& rows : TimedTogether(run.timed)) sets.push_back({&run, std::move(rows)});
  }
  const auto alike_in = [](auto size) {
    return [size](const RunRows& set) {
      return std::tuple(ScenarioText(set.rows[0]), BitsAllowed(set.rows[0]), std::invoke(size, set.rows[0]));
    };
  };
  Section section = {"Side by side"};
  if (RunsIn(sets) < 2) return section;
  fastest.title = "The fastest filter in each run: " + ScenarioText(sets[0].rows[0]);
  std::vector<RunRows> unmatched;
  for (const std::vector<RunRows>& group : Group(sets, alike_in(Budget))) {
    if (RunsIn(group) > 1) {
      AddSharedCase(group, BytesText(Budget(group[0].rows[0])), section, fastest);
    }
    if (RunsIn(group) < RunsIn(sets)) unmatched.insert(unmatched.end(), group.begin(), group.end());
  }
  for (const std::vector<RunRows>& group : Group(unmatched, alike_in(&TimingRow::level))) {
    const bool sizes_differ = Group(group, alike_in(Budget)).size() > 1;
    if (RunsIn(group) > 1 && sizes_differ)
      AddSharedCase(group, "In " + group[0].rows[0].level, section, fastest);
  }
  return section;
}

}  // namespace lb
