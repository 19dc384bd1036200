// A stand-in for /sys and for perf_event_open.
#pragma once

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "measure/counters/counters.h"
#include "tests/support/command.h"

namespace lb {

class FakeRoot {
 public:
  std::string Path() const { return dir_.Path(); }
  void Write(const std::string& file, const std::string& line) const {
    std::filesystem::create_directories(std::filesystem::path(dir_.Path(file)).parent_path());
    dir_.Write(file, line + "\n");
  }
  void X86(unsigned vendor, unsigned family, unsigned model) const {
    Write("sys/devices/system/cpu/modalias",
          fmt::format("cpu:type:x86,ven{:04X}fam{:04X}mod{:04X}:feature:,0000", vendor, family, model));
  }

 private:
  TempDir dir_;
};

// Work calls Happen, and the open events of that config count it while their leader is on.
class FakePerf : public PerfCalls {
 public:
  int error = 0;                    // of every Open
  std::map<uint64_t, int> refused;  // errno by config
  size_t most_opened = 8;           // a larger group is EINVAL
  size_t most_scheduled = 8;        // a larger group opens, and never runs
  double running_share = 1;
  int64_t bytes_short = 0;
  std::vector<EventCode> opened;
  size_t largest_group = 0;

  void Happen(uint64_t config, uint64_t times) {
    for (auto& [leader, group] : groups_) {
      for (size_t i = 0; group.on && i < group.configs.size(); ++i) {
        if (group.configs[i] == config) group.counts[i] += times;
      }
    }
  }
  bool Counting() const {
    return std::ranges::any_of(groups_, [](const auto& group) { return group.second.on; });
  }
  int OpenNow() const { return open_now_; }

  int Open(const EventCode& event, int leader) override {
    if (error != 0) return -error;
    if (refused.contains(event.config)) return -refused[event.config];
    if (leader >= 0 && groups_.at(leader).configs.size() == most_opened) return -EINVAL;
    Group& group = groups_[leader < 0 ? next_ : leader];
    group.configs.push_back(event.config);
    group.counts.push_back(12345);  // so that only differences are right
    largest_group = std::max(largest_group, group.configs.size());
    opened.push_back(event);
    ++open_now_;
    return next_++;
  }

  int Switch(int leader, bool on) override {
    Group& group = groups_.at(leader);
    group.on = on;
    if (on) return 0;
    group.enabled += 1000;
    if (group.configs.size() <= most_scheduled) group.running += 1000 * running_share;
    return 0;
  }

  int64_t Read(int leader, std::span<uint64_t> words) override {
    const Group& group = groups_.at(leader);
    words[0] = group.counts.size();
    words[1] = group.enabled;
    words[2] = group.running;
    std::copy(group.counts.begin(), group.counts.end(), words.begin() + 3);
    return std::max<int64_t>(words.size_bytes() - bytes_short, 0);
  }

  void Close(int descriptor) override {
    groups_.erase(descriptor);
    --open_now_;
  }

 private:
  struct Group {
    std::vector<uint64_t> configs;
    std::vector<uint64_t> counts;
    uint64_t enabled = 700;
    uint64_t running = 300;
    bool on = false;
  };
  std::map<int, Group> groups_;
  int next_ = 3;
  int open_now_ = 0;
};

// What a sound PMU would read in the known loops.
inline Readings SoundReadings() {
  Readings readings;
  const auto set = [&](Loop loop, std::initializer_list<const char*> columns, double count) {
    for (const char* column : columns) readings[loop].values.Set(column, count);
  };
  for (Counts& counts : readings.by_loop) {
    counts.status = "pmu";
    for (const std::string_view column : kCounterColumns) counts.values.Set(column, 0.0);
  }
  for (const auto& [loop, lines] : {std::pair{Loop::kOneLine, 1.0}, {Loop::kTwoLines, 2.0}}) {
    set(loop, {"l1_fills", "l1_misses", "l2_fills", "l2_misses", "llc_misses", "fills_from_memory"}, lines);
  }
  set(Loop::kPrefetched, {"l1_fills", "l2_fills", "llc_misses", "fills_from_memory", "fills_software"}, 1);
  set(Loop::kPrefetchedL2, {"l1_fills", "l2_fills", "llc_misses"}, 1);
  set(Loop::kPrefetchedNta, {"l1_fills", "l2_fills", "llc_misses", "fills_from_memory"}, 1);
  set(Loop::kSweep, {"l1_fills", "fills_hardware", "l2_prefetches"}, 0.9);
  set(Loop::kInL2, {"fills_from_l2", "l1_fills", "l1_misses"}, 0.8);
  set(Loop::kInL3, {"fills_from_l3", "l1_fills", "l1_misses", "l2_fills", "l2_misses"}, 0.8);
  set(Loop::kPages, {"dtlb_misses"}, 1);
  set(Loop::kNops, {"cycles"}, 25);
  set(Loop::kNops, {"instructions"}, 102);
  set(Loop::kBranches, {"branch_misses"}, 0.5);
  return readings;
}

// An Emerald Rapids with a sound PMU, until a test changes it.
struct FakeMachine {
  FakeRoot root;
  FakePerf perf;
  Readings readings = SoundReadings();

  FakeMachine() { root.X86(0, 6, 0xcf); }
  Counters Open(const std::vector<std::string>& extra = {}) {
    return Counters(extra, {root.Path(), &perf, [this](const Counters& /*counters*/) { return readings; }});
  }
};

}  // namespace lb
