#include "measure/control_group.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/progress.h"
#include "measure/system_files.h"

namespace lb {
namespace {

bool ListHas(const std::string& list, const std::string& item) {
  return ("," + list + ",").find("," + item + ",") != std::string::npos;
}

// cgroups(7): lines are ID:CONTROLLERS:PATH, and version 2's has no controllers.
std::filesystem::path OwnGroup(const std::string& root, const std::string& controller) {
  std::ifstream lines(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (ListHas(controllers, controller)) return path;
  }
  return {};
}

// The folders of this process's groups, and of all above them that it can see. A container's mount starts
// below the top, which proc(5)'s mountinfo tells: ID PARENT DEVICE TOP FOLDER ... - TYPE SOURCE OPTIONS.
std::vector<std::filesystem::path> GroupFolders(const std::string& root, const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::string skipped, top, folder, type, options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> folder;
    std::istringstream(line.substr(line.find(" - ") + 1)) >> skipped >> type >> skipped >> options;
    if (type != "cgroup2" && !(type == "cgroup" && ListHas(options, controller))) continue;
    folders.emplace_back(root + folder);
    for (const auto& part : OwnGroup(root, type == "cgroup" ? controller : "").lexically_relative(top)) {
      if (part == "." || part == "..") break;
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

uint64_t ThrottledPeriods(const std::string& root) {
  uint64_t periods = 0;
  for (const auto& group : GroupFolders(root, "cpu"))
    periods += SystemNumber(group / "cpu.stat", "nr_throttled ").value_or(0);
  return periods;
}

}  // namespace

// The kernel gives a group's page cache back before it kills anything, so only anonymous memory is in use.
uint64_t GroupMemoryRoom(const std::string& root) {
  uint64_t room = UINT64_MAX;
  for (const auto& group : GroupFolders(root, "memory")) {
    const std::string stat = group / "memory.stat";
    const auto heed = [&](std::optional<uint64_t> limit, const char* used) {
      if (limit) room = std::min(room, *limit - std::min(*limit, SystemNumber(stat, used).value_or(0)));
    };
    heed(SystemNumber(group / "memory.max"), "anon ");
    heed(SystemNumber(group / "memory.high"), "anon ");
    heed(SystemNumber(stat, "hierarchical_memory_limit "), "total_rss ");
  }
  return room;
}

// Without a quota, version 2 has "max" and version 1 has -1.
std::optional<double> CpuQuota(const std::string& root) {
  std::optional<double> cpus;
  for (const auto& group : GroupFolders(root, "cpu")) {
    std::istringstream numbers(fmt::format("{} {} {}", SystemSetting(group / "cpu.max"),
                                           SystemSetting(group / "cpu.cfs_quota_us"),
                                           SystemSetting(group / "cpu.cfs_period_us")));
    double quota = 0;
    double period = 0;
    if (numbers >> quota >> period && quota > 0)
      cpus = std::min(cpus.value_or(quota / period), quota / period);
  }
  return cpus;
}

void WarnOfCpuQuota(uint64_t threads, const std::string& root) {
  if (const std::optional<double> cpus = CpuQuota(root); cpus && threads > *cpus) {
    Warn(
        fmt::format("this process's control group has a quota of {:.3g} CPUs, and the run needs {}; its "
                    "times will include the waits",
                    *cpus, threads));
  }
}

ThrottleWatch::ThrottleWatch(std::string root) : root_(std::move(root)), periods_(ThrottledPeriods(root_)) {}

ThrottleWatch::~ThrottleWatch() {
  if (const uint64_t periods = ThrottledPeriods(root_); periods > periods_) {
    Warn(fmt::format(
        "a CPU quota stopped this process's control group in {} periods of the run, so times may be too long",
        periods - periods_));
  }
}

}  // namespace lb
