#include "bench/workloads/registry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"

namespace lb {

// Each is defined in its own file.
WorkloadKind UniformWorkload();
WorkloadKind SkewedWorkload();
WorkloadKind ManyWorkload();
WorkloadKind LsmWorkload();
WorkloadKind JoinWorkload();
WorkloadKind BuildOperation();
WorkloadKind InsertOperation();
WorkloadKind DeleteOperation();
WorkloadKind RangeOperation();

const std::vector<WorkloadKind>& Workloads() {
  static const std::vector<WorkloadKind> kinds = {
      UniformWorkload(), SkewedWorkload(),  ManyWorkload(),    LsmWorkload(),    JoinWorkload(),
      BuildOperation(),  InsertOperation(), DeleteOperation(), RangeOperation(),
  };
  return kinds;
}

namespace {

std::vector<std::string> SplitAt(std::string_view text, char separator) {
  std::vector<std::string> items(1);
  for (const char c : text) {
    if (c == separator) items.emplace_back();
    if (c != separator && c != ' ') items.back() += c;
  }
  return items;
}

// A design's parser checks the names and the ranges.
void SetParameter(Job& job, const std::string& setting, std::vector<std::string>& given) {
  const WorkloadKind& kind = *job.kind;
  const std::string name = setting.substr(0, setting.find('='));
  std::vector<std::string> values = SplitAt(setting.substr(std::min(setting.size(), name.size() + 1)), '/');
  for (std::string& value : values) {
    if (const std::optional<uint64_t> count = ParseBytes(value)) value = std::to_string(*count);
    ParseSettings({.name = kind.name, .parameters = kind.parameters}, name + '=' + value);
  }
  if (std::ranges::count(given, name) != 0)
    throw BadInput(fmt::format("{}: {} is given twice", kind.name, name));
  if (values.size() > 1 && std::ranges::count(kind.lists, name) == 0) {
    throw BadInput(fmt::format("{}: {} takes one value", kind.name, name));
  }
  given.push_back(name);
  job.values[name] = values;
}

Job ParseJob(const std::string& flag, const std::string& label) {
  const std::string name = label.substr(0, label.find(':'));
  std::vector<std::string> names;
  if (flag == "--op") names.emplace_back("lookup");
  for (const WorkloadKind& kind : Workloads()) {
    if ((kind.op == "lookup") != (flag == "--workload")) continue;
    names.push_back(kind.name);
    if (kind.name != name) continue;
    Job job = {&kind, label};
    std::vector<std::string> given;
    for (const Parameter& parameter : kind.parameters) {
      SetParameter(job, parameter.name + '=' + parameter.fallback, given);
    }
    given.clear();
    if (name == label) return job;
    for (const std::string& setting : SplitAt(label.substr(name.size() + 1), ','))
      SetParameter(job, setting, given);
    return job;
  }
  throw BadInput(fmt::format("unknown {} '{}'; use {}", flag, label, fmt::join(names, ", ")));
}

}  // namespace

std::vector<Job> ParseJobs(const std::string& flag, std::string_view text, std::span<const Job> lookups) {
  std::vector<std::string> labels;
  for (const std::string& item : SplitAt(text, ',')) {
    const bool continues =
        !labels.empty() && item.find('=') < item.find(':') && labels.back().find(':') != std::string::npos;
    if (continues) labels.back() += ',' + item;
    if (!continues) labels.push_back(item);
  }
  std::vector<Job> jobs;
  for (auto label = labels.begin(); label != labels.end(); ++label) {
    if (std::find(labels.begin(), label, *label) != label) continue;
    if (flag == "--op" && *label == "lookup") {
      jobs.insert(jobs.begin(), lookups.begin(), lookups.end());
    } else {
      jobs.push_back(ParseJob(flag, *label));
    }
  }
  return jobs;
}

}  // namespace lb
