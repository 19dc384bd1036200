#include "tools/cli/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "keys/key_file.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

constexpr std::array kResultFiles = {"results.json", "results.csv", "report.md", "report.html"};
constexpr const char* kChartsFolder = "charts";
// A line for each chart that the last report wrote.
constexpr const char* kChartList = ".linebench-charts";
constexpr const char* kDraftFolder = ".linebench-draft";

// Empty for what is no small, readable file, and so none of ours.
std::string TextOrNothing(const fs::path& file) try {
  std::error_code absent;
  return fs::is_regular_file(fs::symlink_status(file, absent)) ? ReadFile(file, 256 << 20) : "";
} catch (const BadInput&) {
  return "";
}

std::vector<fs::path> EntriesOf(const fs::path& dir) {
  std::error_code absent;
  return {fs::directory_iterator(dir, absent), fs::directory_iterator()};
}

std::string ChartLine(const fs::path& chart) {
  return fmt::format("{} {}\n", Checksum(TextOrNothing(chart)), chart.filename().string());
}

std::vector<fs::path> OwnCharts(const fs::path& dir) {
  const std::string list = TextOrNothing(dir / kChartList);
  // Version 1.0 kept no list, but linked each chart from report.md and put its very bytes in report.html.
  const std::string markdown = list.empty() ? TextOrNothing(dir / "report.md") : "";
  const std::string html = list.empty() ? TextOrNothing(dir / "report.html") : "";
  std::vector<fs::path> charts = EntriesOf(dir / kChartsFolder);
  std::erase_if(charts, [&](const fs::path& chart) {
    if (chart.extension() != ".svg") return true;
    if (!list.empty()) return list.find(ChartLine(chart)) == std::string::npos;
    return markdown.find(fmt::format("](charts/{})", chart.filename().string())) == std::string::npos ||
           html.find("<figure>\n" + TextOrNothing(chart) + "<") == std::string::npos;
  });
  return charts;
}

void MoveFiles(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  for (const fs::path& entry : EntriesOf(from)) {
    fs::is_directory(entry) ? MoveFiles(entry, to / entry.filename())
                            : fs::rename(entry, to / entry.filename());
  }
}

}  // namespace

OutFolder::OutFolder(fs::path dir) : dir_(std::move(dir)) {
  const auto unusable = [&](const std::string& why) {
    return BadInput(fmt::format("--out '{}': {}", dir_.string(), why));
  };
  std::error_code error;
  fs::create_directories(dir_, error);
  if (error) throw unusable("cannot make the directory: " + error.message());
  if (access(dir_.c_str(), W_OK | X_OK) != 0) throw unusable("cannot write in that directory");
  for (const char* name : kResultFiles) {
    if (fs::is_directory(dir_ / name)) throw unusable(fmt::format("its {} is a directory", name));
  }
  if (fs::is_regular_file(dir_ / kChartsFolder)) throw unusable("its charts is a file, not a directory");
  // The lock ends with the process, however that ends. A file system without locks is used all the same.
  lock_ = open(dir_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw unusable("another linebench is writing there; wait for it, or use another directory");
  }
}

OutFolder::~OutFolder() {
  std::error_code ignored;
  fs::remove_all(dir_ / kDraftFolder, ignored);
  close(lock_);
}

bool OutFolder::HoldsResult() const {
  return std::ranges::any_of(kResultFiles, [&](const char* name) { return fs::exists(dir_ / name); });
}

void OutFolder::Replace(const std::function<void(const std::string& dir)>& write) const {
  const fs::path draft = dir_ / kDraftFolder;
  fs::remove_all(draft);
  fs::create_directory(draft);
  write(draft);
  std::string list = "The charts that linebench wrote here, and may replace:\n";
  for (const fs::path& chart : EntriesOf(draft / kChartsFolder)) list += ChartLine(chart);
  WriteFile(draft / kChartList, list);
  const std::vector<fs::path> earlier = OwnCharts(dir_);
  for (const fs::path& chart : earlier) fs::remove(chart);
  if (!earlier.empty()) rmdir((dir_ / kChartsFolder).c_str());
  MoveFiles(draft, dir_);
}

}  // namespace lb
