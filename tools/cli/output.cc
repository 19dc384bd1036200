#include "tools/cli/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <mutex>

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "bench/survey/machine.h"
#include "plugins/fault.h"
#include "report/report.h"
#include "results/machine.h"
#include "results/study.h"
#include "tools/cli/experiment.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder.h"
#include "tools/cli/interrupt.h"

namespace lb {

namespace fs = std::filesystem;

namespace {

Machine DescribeRun(const Arguments& arguments) {
  const std::time_t now = std::time(nullptr);
  char date[32];
  std::strftime(date, sizeof date, "%FT%TZ", std::gmtime(&now));
  Machine machine = DescribeMachine();
  machine.compiler = kCompiler;
  machine.build_type = kBuildType;
  machine.version = kVersion;
  machine.commit = kCommit;
  machine.command = arguments.CommandLine();
  machine.date = date;
  machine.seed = ReadSeed(arguments);
  return machine;
}

// A result that stands beside an earlier one has this before each file's extension.
constexpr std::string_view kPartial = ".partial";

std::vector<std::string> InputPaths(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.All("--config");
  // Asking for a flag's value would count as using it.
  FlagValues given = arguments.Resolved().given;
  for (const char* flag : kInputFlags) paths.insert(paths.end(), given[flag].begin(), given[flag].end());
  return paths;
}

}  // namespace

struct Output::State {
  Arguments arguments;
  std::string format;
  std::string csv_type;
  Machine machine;
  std::vector<Record> records;
  std::vector<Record> inputs;
  std::string experiment;
  std::optional<OutFolder> folder;
  std::string_view draft_mark;  // kPartial, if the folder holds an earlier result
  bool verbose = false;
  bool complete = false;
  bool closed = false;
  mutable std::mutex mutex;
  std::optional<InterruptWatch> watch;

  // Copies what the flags' readers have found, since the thread that handles an interrupt must not ask them.
  void TakeArguments() {
    inputs.clear();
    for (const FileSummary& file : arguments.Inputs()) {
      inputs.push_back(Input{file.flag, file.path, file.bytes, file.checksum, file.format, file.rows,
                             file.distinct, file.first});
    }
    experiment = ExperimentText(arguments.Resolved());
  }

  Results Whole() const {
    Results results = {machine, records, complete};
    results.records.insert(results.records.end(), inputs.begin(), inputs.end());
    for (const std::string& text : Warnings()) results.records.push_back(Warning{text});
    return results;
  }

  static std::array<fs::path, 3> Files(const fs::path& dir, std::string_view mark) {
    return {dir / fmt::format("results{}.json", mark), dir / fmt::format("results{}.csv", mark),
            dir / fmt::format("experiment{}.toml", mark)};
  }

  void Save(const fs::path& dir, std::string_view mark) const {
    const auto [json, csv, toml] = Files(dir, mark);
    WriteFile(toml, experiment);
    WriteFile(json, ToJson(Whole()));
    WriteFile(csv, ToCsv(OfType(records, csv_type)));
  }

  void SaveDraft() const {
    if (folder) folder->Add([&](const std::string& dir) { Save(dir, draft_mark); });
  }

  void Print() const {
    const std::string text = format == "csv"    ? ToCsv(OfType(records, csv_type))
                             : format == "json" ? ToJson(Whole())
                                                : ToTerminal(Whole(), verbose);
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
      throw Failure(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
    }
  }

  // Saving comes first, since a closed pipe ends the process; but a full disk must not lose the table.
  template <class Saving>
  void Close(Saving save) {
    closed = true;
    try {
      save();
    } catch (...) {
      Print();
      throw;
    }
    Print();
  }

  void Abandon() noexcept {
    if (closed || records.empty()) return;
    try {
      Close([&] { SaveDraft(); });
      if (folder) Note("the finished rows are in " + Files(folder->Path(), draft_mark)[0].string());
    } catch (const std::exception& error) {
      Note(error.what());
    }
  }
};

Output::Output(const Arguments& arguments, std::string csv_type)
    : state_(new State{arguments, arguments.Text("--format"), std::move(csv_type), DescribeRun(arguments)}) {
  State& state = *state_;
  state.verbose = arguments.Given("--verbose");
  if (state.format != "table")
    arguments.Unused({"--verbose"}, "to --format csv or json, which hold every row");
  const std::vector<std::string> inputs = InputPaths(arguments);
  if (const fs::path dir = arguments.Text("--out"); !dir.empty()) {
    std::vector<std::string> names;
    for (const std::string_view mark : {std::string_view(), kPartial})
      std::ranges::copy(State::Files("", mark), std::back_inserter(names));
    state.folder.emplace(dir, names, inputs);
    if (state.folder->HoldsResult()) state.draft_mark = kPartial;
  }
  state.TakeArguments();
  arguments.Explain();
  state.watch.emplace([&state] {
    // Never unlocked: the measuring thread must not start another file while the process ends.
    state.mutex.lock();
    Note("interrupted");
    state.Abandon();
  });
  OnPluginFault([&state] {
    state.mutex.lock();
    state.Abandon();
  });
}

Output::~Output() {
  OnPluginFault({});
  const std::lock_guard lock(state_->mutex);
  state_->Abandon();
}

void Output::Add(Record record) {
  const std::lock_guard lock(state_->mutex);
  state_->records.push_back(std::move(record));
}

void Output::Add(std::vector<Record> records) { Replace(SIZE_MAX, std::move(records)); }

void Output::Replace(size_t first, std::vector<Record> records) {
  const std::lock_guard lock(state_->mutex);
  if (records.empty()) return;
  state_->records.resize(std::min(first, state_->records.size()));
  std::ranges::move(records, std::back_inserter(state_->records));
  state_->SaveDraft();
}

void Output::Describe(const std::function<void(Machine&)>& change) {
  const std::lock_guard lock(state_->mutex);
  change(state_->machine);
}

std::vector<Record> Output::Records() const {
  const std::lock_guard lock(state_->mutex);
  return state_->records;
}

void Output::Finish(bool whole) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  state.TakeArguments();
  if (!whole) return state.Abandon();
  state.arguments.ExplainUnread();
  state.complete = true;
  state.Close([&] {
    if (!state.folder) return;
    // First, so that a report that cannot be written loses no row.
    state.SaveDraft();
    state.folder->Replace([&](const std::string& dir) {
      state.Save(dir, "");
      WriteReport({state.Whole()}, dir, state.folder->UsersCharts());
    });
  });
  if (state.folder) Note("results and report are in " + state.folder->Path().string());
}

}  // namespace lb
