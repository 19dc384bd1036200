// results.json: Google Benchmark's two sections, for its compare.py, and beside them our own.
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "results/machine.h"
#include "results/results.h"
#include "results/schema.h"
#include "results/timing.h"
#include "results/version1.h"

namespace lb {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostBytes = size_t{256} << 20;
constexpr int kMostDepth = 32;
constexpr size_t kMostColumns = 1000;

Json ToObject(const Record& record, Json object) {
  for (const auto& [name, value] : record.fields) {
    object[name] = std::visit(
        []<class T>(const T& held) -> Json {
          if constexpr (std::is_same_v<T, std::monostate>) {
            return nullptr;
          } else {
            return held;
          }
        },
        value);
  }
  return object;
}

// Empty for what no column can hold.
std::optional<Value> ToValue(const Json& json) {
  if (json.is_null()) return Value();
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_boolean()) return uint64_t{json.get<bool>()};
  if (json.is_string()) return json.get<std::string>();
  if (!json.is_array() || !std::ranges::all_of(json, &Json::is_number)) return std::nullopt;
  return json.get<std::vector<double>>();
}

// `where` names the record in a message.
Record ToRecord(std::string type, const Json& object, const std::string& where) {
  Record record{std::move(type)};
  try {
    if (object.size() > kMostColumns) throw BadInput(fmt::format("it has over {} fields", kMostColumns));
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
      const std::optional<Value> held = ToValue(value);
      // A type from a later release may hold anything.
      if (!held && IsKnownType(record.type)) {
        throw BadInput(fmt::format("`{}` is not a number, a text or a list of numbers", name));
      }
      if (held && name != "type") record.fields.emplace_back(name, *held);
    }
    CheckRecord(record);
  } catch (const BadInput& fault) {
    throw BadInput(fmt::format("{} ({}): {}", where, record.type, fault.what()));
  }
  return record;
}

// "sectored/isa:avx2/op:lookup/...", as Google Benchmark would name it.
std::string BenchmarkName(const TimingRow& timing) {
#define LB_NAME(Type, name, ...) #name,
  constexpr const char* kColumns[] = {LB_TIMING_IDENTITY(LB_NAME) "load"};
#undef LB_NAME
  const Record record = timing;
  std::string name = timing.filter;
  for (const std::string column : std::span(kColumns).subspan(1)) {
    if (!record.Text(column).empty()) name += '/' + column + ':' + record.Text(column);
  }
  return name;
}

// One entry for each round, which compare.py's U test needs, and then their median.
void AddBenchmarks(const TimingRow& timing, Json& benchmarks) {
  // Rows from before CPU time was measured have no such entries.
  if (timing.samples.empty() || timing.cpu_samples.size() != timing.samples.size()) return;
  const std::string name = BenchmarkName(timing);
  const auto add = [&](const char* suffix, const char* run_type, double ns, double cpu_ns) -> Json& {
    return benchmarks.emplace_back(Json{{"name", name + suffix},
                                        {"run_name", name},
                                        {"run_type", run_type},
                                        {"repetitions", timing.samples.size()},
                                        {"threads", timing.threads},
                                        {"iterations", 1},
                                        {"real_time", ns},
                                        {"cpu_time", cpu_ns},
                                        {"time_unit", "ns"}});
  };
  for (size_t i = 0; i < timing.samples.size(); ++i) {
    add("", "iteration", timing.samples[i], timing.cpu_samples[i])["repetition_index"] = i;
  }
  add("_median", "aggregate", timing.ns.value, Median(timing.cpu_samples).value)
      .update({{"aggregate_name", "median"}, {"aggregate_unit", "time"}});
}

Json Context(const Record& stored) {
  const auto machine = Decode<Machine>(stored);
  Json caches = Json::array();
  int level = 0;
  for (const uint64_t size : {machine.l1d_bytes, machine.l2_bytes, machine.l3_bytes}) {
    ++level;
    if (size != 0)
      caches.push_back({{"type", level == 1 ? "Data" : "Unified"}, {"level", level}, {"size", size}});
  }
  return ToObject(stored, {{"executable", "linebench"},
                           {"num_cpus", std::max<uint64_t>(machine.cpus, 1)},
                           {"caches", caches},
                           {"json_schema_version", 1}});
}

Results FromJson(const Json& json, const std::string& path) {
  if (!json.contains("linebench")) throw BadInput(fmt::format("'{}' is not a linebench result", path));
  const Json& section = json.at("linebench");
  const Json& version = section.at("schema_version");
  if (version != 1 && version != kSchemaVersion) {
    throw BadInput(fmt::format("'{}' has schema version {}, and this linebench reads versions up to {}", path,
                               version.dump().substr(0, 20), kSchemaVersion));
  }
  Results results{ToRecord("machine", section.at("machine"), fmt::format("'{}'", path)),
                  {},
                  section.value("complete", true),
                  path};
  for (const Json& record : section.at("records").get_ref<const Json::array_t&>()) {
    const std::string where = fmt::format("'{}', record {}", path, results.records.size() + 1);
    results.records.push_back(ToRecord(record.at("type").get<std::string>(), record, where));
  }
  if (version != 1) return results;
  UpgradeVersion1(results.records);
  try {
    std::ranges::for_each(results.records, CheckRecord);
  } catch (const BadInput& fault) {
    throw BadInput(fmt::format("'{}' has a damaged target: {}", path, fault.what()));
  }
  return results;
}

}  // namespace

std::string ToJson(const Results& results) {
  Json benchmarks = Json::array();
  Json records = Json::array();
  for (const TimingRow& timing : All<TimingRow>(results.records)) AddBenchmarks(timing, benchmarks);
  for (const Record& record : results.records) records.push_back(ToObject(record, {{"type", record.type}}));
  const Json json = {{"context", Context(results.machine)},
                     {"linebench",
                      {{"schema_version", kSchemaVersion},
                       {"complete", results.complete},
                       {"machine", ToObject(results.machine, Json::object())},
                       {"records", records}}},
                     {"benchmarks", benchmarks}};
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Results ReadResults(const std::string& path) {
  std::error_code ignored;
  const std::string file = std::filesystem::is_directory(path, ignored)
                               ? (std::filesystem::path(path) / "results.json").string()
                               : path;
  const std::string text = ReadFile(file, kMostBytes);
  if (text.empty()) throw BadInput(fmt::format("'{}' is empty", file));
  // Copying a value recurses, so unlimited nesting could overflow the stack.
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kMostDepth) throw BadInput(fmt::format("'{}' is nested too deeply to be a result", file));
    return true;
  };
  try {
    return FromJson(Json::parse(text, shallow), file);
  } catch (const Json::parse_error& error) {
    throw BadInput(fmt::format("'{}' is not UTF-8 JSON, or is cut short (at byte {}); give a results.json",
                               file, error.byte));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw BadInput(fmt::format("'{}' is a damaged result: {}", file, cause.substr(cause.find("] ") + 2)));
  }
}

}  // namespace lb
