#include "tools/cli/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "keys/key_file.h"
#include "results/results.h"
#include "tools/cli/experiment.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

constexpr const char* kChartsFolder = "charts";
// Under a heading, the checksum and name of each chart and other file that linebench wrote.
constexpr const char* kWrittenList = ".linebench-charts";
constexpr const char* kDraftFolder = ".linebench-draft";

// A link counts, even to nothing.
bool IsThere(const fs::path& file) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(file, absent));
}

// Nothing for what is no small, readable file, and so none of ours.
std::optional<std::string> TextOfFile(const fs::path& file) try {
  std::error_code absent;
  if (!fs::is_regular_file(fs::symlink_status(file, absent))) return std::nullopt;
  return ReadFile(file, 256 << 20);
} catch (const BadInput&) {
  return std::nullopt;
}

std::vector<fs::path> EntriesOf(const fs::path& dir) {
  std::error_code absent;
  return {fs::directory_iterator(dir, absent), fs::directory_iterator()};
}

bool IsResultFile(const fs::path& file) try {
  return TextOfFile(file) && !ReadResults(file).path.empty();
} catch (const BadInput&) {
  return false;
}

// For a file that the list lacks, as in a copy of the folder or one that an earlier release wrote. A table
// and a Markdown report say too little of their origin, so they must match the file beside them.
bool LooksWrittenByUs(const fs::path& file, const std::string& text) {
  const fs::path kind = file.extension();
  const fs::path beside = fs::path(file).replace_extension(kind == ".csv" ? ".json" : ".html");
  const std::string other = TextOfFile(beside).value_or("");
  std::string first_line = text.substr(0, text.find('\n'));
  if (kind == ".json") return IsResultFile(file);
  if (kind == ".toml") return text.starts_with(kExperimentHeading);
  if (kind == ".csv") {
    std::istringstream header(first_line);
    for (std::string column; std::getline(header, column, ',');) {
      if (other.find('"' + column + "\":") == std::string::npos) return false;
    }
    return !first_line.empty() && IsResultFile(beside);
  }
  if (!other.starts_with("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n")) return false;
  if (kind == ".html") return text.find("<title>linebench ") != std::string::npos;
  std::erase(first_line, '\\');
  return kind == ".md" && first_line.starts_with("# linebench ") &&
         other.find("<title>" + first_line.substr(2) + "</title>") != std::string::npos;
}

}  // namespace

OutFolder::OutFolder(fs::path dir, std::vector<std::string> names, std::vector<std::string> inputs)
    : dir_(std::move(dir)), names_(std::move(names)), inputs_(std::move(inputs)) {
  names_.insert(names_.end(), {"report.md", "report.html"});
  const auto unusable = [&](const std::string& why) {
    close(lock_);
    return BadInput(fmt::format("--out '{}': {}", dir_.string(), why));
  };
  std::error_code error;
  fs::create_directories(dir_, error);
  if (error) throw unusable("cannot make the directory: " + error.message());
  if (access(dir_.c_str(), W_OK | X_OK) != 0) throw unusable("cannot write in that directory");
  if (IsThere(dir_ / kChartsFolder) && !fs::is_directory(dir_ / kChartsFolder, error))
    throw unusable("its charts is a file, not a directory");
  // The lock ends with the process, however that ends. A file system without locks is used all the same.
  lock_ = open(dir_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw unusable("another linebench is writing there; wait for it, or use another directory");
  const Checksums list = ReadList();
  for (const std::string& name : names_) {
    if (const std::string why = ReasonToKeep(dir_ / name, list); !why.empty())
      throw unusable(fmt::format("that would replace {}, {}; move it, or use another directory", name, why));
  }
}

OutFolder::~OutFolder() {
  std::error_code ignored;
  fs::remove_all(dir_ / kDraftFolder, ignored);
  close(lock_);
}

bool OutFolder::HoldsResult() const {
  return std::ranges::any_of(std::array{"results.json", "results.csv", "report.md", "report.html"},
                             [&](const char* name) { return IsThere(dir_ / name); });
}

std::set<std::string> OutFolder::UsersCharts() const {
  const Checksums list = ReadList();
  std::set<std::string> names;
  for (const fs::path& chart : EntriesOf(dir_ / kChartsFolder)) {
    if (chart.extension() == ".svg" && !ReasonToKeep(chart, list).empty()) names.insert(chart.stem());
  }
  return names;
}

void OutFolder::Replace(const Writer& write) const {
  const Checksums list = ReadList();
  std::vector<fs::path> earlier = EntriesOf(dir_ / kChartsFolder);
  std::erase_if(earlier, [&](const fs::path& chart) {
    return chart.extension() != ".svg" || !list.contains(chart.filename());
  });
  const bool had_charts = !earlier.empty();
  for (const std::string& name : names_) earlier.push_back(dir_ / name);
  Write(write, std::move(earlier));
  if (had_charts) rmdir((dir_ / kChartsFolder).c_str());
}

OutFolder::Checksums OutFolder::ReadList() const {
  std::istringstream lines(TextOfFile(dir_ / kWrittenList).value_or(""));
  std::string heading;
  std::getline(lines, heading);
  Checksums list;
  for (std::string checksum, name; lines >> checksum >> name;) {
    if (IsThere(dir_ / name) || IsThere(dir_ / kChartsFolder / name)) list.emplace(name, checksum);
  }
  return list;
}

std::string OutFolder::ReasonToKeep(const fs::path& file, const Checksums& list) const {
  if (!IsThere(file)) return "";
  std::error_code absent;
  for (const std::string& input : inputs_) {
    if (fs::equivalent(input == "-" ? "/dev/stdin" : input, file, absent)) return "which is an input";
  }
  if (fs::is_directory(file, absent)) return "which is a directory";
  const std::optional<std::string> text = TextOfFile(file);
  // Nothing is lost with an empty file, such as the shell makes for a redirection.
  if (text && text->empty()) return "";
  const auto [first, last] = list.equal_range(file.filename());
  if (first == last) return text && LooksWrittenByUs(file, *text) ? "" : "which linebench did not write";
  const std::string checksum = Checksum(text.value_or(""));
  return text && std::any_of(first, last, [&](const auto& entry) { return entry.second == checksum; })
             ? ""
             : "which has changed since linebench wrote it";
}

void OutFolder::Write(const Writer& write, std::vector<fs::path> earlier) const {
  const fs::path draft = dir_ / kDraftFolder;
  fs::remove_all(draft);
  fs::create_directory(draft);
  write(draft);
  std::vector<fs::path> written;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(draft)) {
    if (!entry.is_directory()) written.push_back(entry.path().lexically_relative(draft));
  }

  // Checked again, since a run is long enough for somebody to edit a file.
  Checksums list = ReadList();
  std::erase_if(earlier, [&](const fs::path& file) { return !ReasonToKeep(file, list).empty(); });
  for (const fs::path& file : written) {
    if (const std::string why = ReasonToKeep(dir_ / file, list); !why.empty())
      throw Failure(fmt::format("cannot replace '{}', {}", (dir_ / file).string(), why));
    std::erase(earlier, dir_ / file);
    // With both its old and its new checksum, a file is ours at whatever moment the run is killed.
    list.erase(file.filename());
    for (const fs::path& place : {dir_, draft}) {
      if (const auto text = TextOfFile(place / file)) list.emplace(file.filename(), Checksum(*text));
    }
  }
  std::string lines = "The files that linebench wrote here, and may replace:\n";
  for (const auto& [name, checksum] : list) lines += fmt::format("{} {}\n", checksum, name);
  WriteFile(dir_ / kWrittenList, lines);

  for (const fs::path& file : written) {
    fs::create_directories((dir_ / file).parent_path());
    fs::rename(draft / file, dir_ / file);
  }
  for (const fs::path& file : earlier) fs::remove(file);
}

}  // namespace lb
