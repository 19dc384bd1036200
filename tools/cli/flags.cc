#include "tools/cli/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>

#include "base/units.h"
#include "bench/harness/cost.h"
#include "filters/registry.h"
#include "measure/counters/pmu.h"
#include "measure/cpus.h"
#include "measure/system_memory.h"
#include "plugins/load.h"
#include "tools/cli/key_files.h"

namespace lb {

namespace {

constexpr uint64_t kMostKeys = uint64_t{1} << 40;

std::vector<Flag> SharedFlags() {
  std::vector<std::string> isas(kIsaNames.begin(), kIsaNames.end());
  isas.insert(isas.end(), {"best", "all"});
  return {
      {"--filter", "SPEC", "a filter, as NAME[:key=value,...]; `linebench list` names them", "", {}, true},
      {"--plugin",
       "[LABEL=]FILE",
       "a shared library that adds filters; with a label they are named LABEL/NAME",
       "",
       {},
       true},
      {"--isa", "LIST", "instruction sets", "", isas},
      {"--size", "LIST", "filter sizes, such as 16KiB,512MiB"},
      {"--keys", "LIST", "numbers of keys, such as 524288 or 1M"},
      {"--bits-per-key", "LIST", "the memory budget, tables included", "16"},
      {"--seed", "N", "seed of the generated keys and queries", "1"},
      {"--pages", "KIND", "the pages to ask for", "huge", {"4k", "huge"}},
      {"--cpu", "N",
       "the CPU to pin to; by default the one that the run starts on, unless that is an efficiency core"},
      {"--repetitions", "N",
       "interleaved rounds in each trial; by default 9, and fewer of builds and large filters"},
      HashFlag("by default xxh3 for files and strings, and mix for generated integers"),
      {"--key-file", "FILE", "the keys to store, perhaps compressed; - is standard input"},
      {"--query-file", "FILE", "the keys to look up, in order"},
      {"--format", "FORM", "of standard output", "table", {"table", "csv", "json"}},
      {"--out", "DIR", "where to write results.json, results.csv, the report and experiment.toml"},
  };
}

// The flags that come with another.
std::vector<Flag> Companions(std::string_view name) {
  const std::vector<std::string> formats(kKeyFormatNames.begin(), kKeyFormatNames.end());
  const std::vector<std::string> quotes = {"csv", "none"};
  if (name == "--format") return {{"--verbose", "", "print every table and remark, not the main ones alone"}};
  if (name == "--repetitions") {
    return {{"--trials", "N",
             "trials, each with its own pages and tuning; by default 12, and more while a verdict that was "
             "asked for is unclear"}};
  }
  if (name == "--hash") {
    return {{"--key-bytes", "N", "generate strings of this length, whose hashing is timed too"},
            {"--key-bits",
             "N",
             "generate integers of this width, and ask for them in batches of that type",
             "",
             {"32", "64"}}};
  }
  if (name == "--key-file") {
    std::vector<Flag> flags = TextFlags();
    flags.insert(flags.begin(),
                 {"--key-format", "FORM", "how the keys are stored; by default lines of text", "", formats});
    return flags;
  }
  if (name == "--query-file") {
    return {{"--query-format", "FORM",
             "how the queries are stored; by default as the keys, and ranges as lines", "", formats},
            {"--query-column", "NAME", "the queries' column in a table; LOW,HIGH for ranges"},
            {"--query-separator", "CHAR", "as --separator, for the queries"},
            {"--query-quotes", "KIND", "as --quotes, for the queries", "", quotes},
            {"--query-comment", "PREFIX", "as --comment, for the queries"}};
  }
  return {};
}

std::vector<std::string> DefaultIsas() {
  const Isa lesser = IsSupported(Isa::kAvx512) ? Isa::kAvx2 : Isa::kScalar;
  return {std::string(IsaName(lesser)), std::string(IsaName(BestIsa()))};
}

// Exact, unlike BytesText.
std::vector<std::string> SizeTexts(const std::vector<uint64_t>& sizes) {
  std::vector<std::string> texts;
  for (const uint64_t bytes : sizes) {
    const int shift = bytes % (1 << 20) == 0 ? 20 : bytes % (1 << 10) == 0 ? 10 : 0;
    texts.push_back(fmt::format("{}{}", bytes >> shift, shift == 20 ? "MiB" : shift == 10 ? "KiB" : ""));
  }
  return texts;
}

std::vector<uint64_t> ParseSizes(const std::vector<std::string>& texts) {
  std::vector<uint64_t> sizes;
  for (const std::string& text : texts) {
    const std::optional<uint64_t> bytes = ParseBytes(text);
    if (!bytes || *bytes < kLineBytes) {
      throw BadInput(
          fmt::format("--size '{}': use a size of 64 bytes or more, such as 16KiB or 512MiB", text));
    }
    sizes.push_back(*bytes);
  }
  return sizes;
}

// In whole lines, and never less than the bits asked for.
Scale ScaleOfKeys(uint64_t keys, double bits_per_key) {
  const double lines = std::ceil(static_cast<double>(keys) * bits_per_key / kLineBits);
  return {keys, static_cast<uint64_t>(lines) * kLineBytes};
}

Scale ScaleOfBytes(uint64_t bytes, double bits_per_key) {
  const double keys = std::clamp(8 * static_cast<double>(bytes) / bits_per_key, 1.0, 0x1p60);
  return {static_cast<uint64_t>(keys), bytes};
}

void RefuseTogether(const Arguments& arguments, const std::vector<std::string>& names, const char* why) {
  if (std::ranges::all_of(names, [&](const std::string& name) { return arguments.Given(name); })) {
    throw BadInput(fmt::format("{} cannot go together: {}", fmt::join(names, " and "), why));
  }
}

}  // namespace

Flag HashFlag(const std::string& summary) {
  return {"--hash", "NAME", summary, "", {kHashNames.begin(), kHashNames.end()}};
}

std::vector<Flag> TextFlags() {
  return {{"--column", "NAME", "the keys' column in a table, by name or by number from 1"},
          {"--separator", "CHAR",
           "of a table's cells: any character, tab, or blanks; by default a comma, semicolon or tab"},
          {"--quotes", "KIND", "whether a table's quotes enclose cells, or are text", "", {"csv", "none"}},
          {"--comment", "PREFIX", "leave out the lines that start with it"}};
}

std::vector<Flag> Flags(std::initializer_list<std::string_view> shared, std::vector<Flag> own) {
  const std::vector<Flag> known = SharedFlags();
  std::vector<Flag> flags;
  const auto add = [&](Flag flag) {
    const std::vector<Flag> companions = Companions(flag.name);
    flags.push_back(std::move(flag));
    flags.insert(flags.end(), companions.begin(), companions.end());
  };
  for (const std::string_view text : shared) {
    const std::string_view name = text.substr(0, text.find('='));
    Flag flag = known.at(std::ranges::find(known, name, &Flag::name) - known.begin());
    if (name != text) flag.fallback = text.substr(name.size() + 1);
    add(std::move(flag));
    if (name == "--out")
      add({"--config", "FILE", "an experiment.toml to run again; other flags override it"});
  }
  for (Flag& flag : own) add(std::move(flag));
  return flags;
}

std::vector<std::string> LoadPlugins(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const std::string& text : arguments.All("--plugin")) {
    const PluginFile file = ParsePluginFile(text);
    for (const Design* design : LoadPlugin(file.path, file.label)) names.push_back(design->name);
  }
  return names;
}

std::vector<FilterSpec> ReadFilters(const Arguments& arguments, const std::vector<std::string>& fallback,
                                    const std::vector<std::string>& also) {
  const std::vector<std::string> plugged = LoadPlugins(arguments);
  std::vector<std::string> texts = arguments.AllOr("--filter", fallback);
  if (!arguments.Given("--filter")) texts.insert(texts.end(), plugged.begin(), plugged.end());
  std::ranges::copy_if(also, std::back_inserter(texts), std::not_fn(&std::string::empty));
  std::vector<FilterSpec> specs;
  for (const std::string& text : texts) {
    LoadPeerFor(text);
    if (std::ranges::count(specs, text, &FilterSpec::label) == 0) specs.push_back(ParseFilter(text));
  }
  const auto is_plugged = [&](const FilterSpec& spec) {
    return std::ranges::count(plugged, spec.design->name) != 0;
  };
  if (std::ranges::none_of(specs, is_plugged))
    arguments.Unused({"--plugin"}, "when --filter names none of its designs");
  return specs;
}

std::string ReadBaseline(const Arguments& arguments) {
  std::string text = arguments.Text("--baseline");
  const auto design = std::ranges::find(Designs(), text.substr(0, text.find(':')), &Design::name);
  if (design == Designs().end() || std::ranges::count(design->parameters, "calls", &Parameter::name) == 0 ||
      design->own_isa || text.find("calls=") != std::string::npos)
    return text;
  return text + (text.find(':') == std::string::npos ? ":" : ",") + "calls=engine";
}

std::vector<Isa> ReadIsas(const Arguments& arguments, const std::vector<std::string>& fallback) {
  const std::vector<std::string> names =
      arguments.AllOr("--isa", fallback.empty() ? DefaultIsas() : fallback);
  const auto named = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };
  std::vector<Isa> isas;
  std::vector<std::string_view> supported;
  for (const Isa isa : SupportedIsas()) {
    supported.push_back(IsaName(isa));
    if (named("all") || named(IsaName(isa)) || (named("best") && isa == BestIsa())) isas.push_back(isa);
  }
  for (const std::string_view name : kIsaNames) {
    if (!named(name) || std::ranges::count(supported, name) != 0) continue;
    throw BadInput(fmt::format("this CPU lacks {}; --isa can be {}", name, fmt::join(supported, ", ")));
  }
  return isas;
}

Isa ReadOneIsa(const Arguments& arguments) {
  const std::vector<Isa> isas = ReadIsas(arguments);
  if (isas.size() != 1) throw BadInput("--isa: this command takes one instruction set");
  return isas.front();
}

KeySource ReadKeySource(const Arguments& arguments, bool ranges) {
  RefuseTogether(arguments, {"--keys", "--key-file"}, "the file fixes the keys");
  for (const char* flag : {"--key-bytes", "--key-bits"})
    RefuseTogether(arguments, {flag, "--key-file"}, "the file fixes the keys");
  const uint64_t key_bytes =
      arguments.Given("--key-bytes") ? arguments.Count("--key-bytes", 8, KeySource::kMostKeyBytes) : 0;
  const bool has_file = arguments.Given("--key-file");
  const std::string hash =
      arguments.AllOr("--hash", {(has_file || key_bytes != 0) && !ranges ? "xxh3" : "mix"}).front();
  const KeySource::Options options{ReadSeed(arguments),
                                   HashNamed(hash),
                                   KeyFileOf(arguments),
                                   ranges ? RangeFileOf(arguments) : QueryFileOf(arguments),
                                   ranges,
                                   key_bytes,
                                   arguments.Text("--key-bits") == "32"};
  if (!has_file) return KeySource(options);
  if (arguments.Given("--query-file"))
    arguments.Unused({"--hit-rate"}, "with --query-file, whose queries decide it");
  // The default suite asks twice, and a pipe can be read only once.
  static std::optional<KeySource> source;
  if (!source) {
    for (const FileSummary& file : source.emplace(options).Summaries()) arguments.AddInput(file);
  }
  return *source;
}

std::vector<Scale> ReadScales(const Arguments& arguments, const KeySource& source,
                              const std::vector<uint64_t>& fallback_bytes) {
  RefuseTogether(arguments, {"--size", "--keys"}, "either sets the other, through --bits-per-key");
  RefuseTogether(arguments, {"--size", "--key-file", "--bits-per-key"}, "the first two fix the bits per key");
  std::vector<double> budgets = arguments.Numbers("--bits-per-key", 0.125, 1024);
  if (budgets.empty()) budgets = {16};
  const std::optional<uint64_t> file_keys = source.FileKeys();
  const std::vector<uint64_t> counts =
      file_keys ? std::vector{*file_keys} : arguments.Counts("--keys", 1, kMostKeys);
  const bool by_keys = !arguments.Given("--size") && (file_keys || arguments.Given("--keys") ||
                                                      (!counts.empty() && arguments.All("--size").empty()));
  const std::vector<uint64_t> sizes =
      by_keys ? std::vector<uint64_t>() : ParseSizes(arguments.AllOr("--size", SizeTexts(fallback_bytes)));

  std::vector<Scale> scales;
  for (size_t i = 0; i < (sizes.empty() ? counts : sizes).size(); ++i) {
    for (const double bits : budgets) {
      Scale scale = sizes.empty() ? ScaleOfKeys(counts[i], bits) : ScaleOfBytes(sizes[i], bits);
      scale.keys = file_keys.value_or(scale.keys);
      RequireMemory(static_cast<double>(scale.bytes) + 8 * static_cast<double>(scale.keys),
                    fmt::format("a filter of {} with its {} keys", BytesText(scale.bytes), scale.keys));
      if (std::ranges::count(scales, scale) == 0) scales.push_back(scale);
    }
  }
  return scales;
}

uint64_t ReadSeed(const Arguments& arguments) {
  return arguments.All("--seed").empty() ? 1 : arguments.Count("--seed", 0, UINT64_MAX);
}

Pages ReadPages(const Arguments& arguments) {
  return arguments.Text("--pages") == "4k" ? Pages::k4k : Pages::kHuge;
}

Schedule ReadSchedule(const Arguments& arguments) {
  Schedule schedule = {.seed = ReadSeed(arguments)};
  if (arguments.Given("--trials")) schedule.trials = static_cast<int>(arguments.Count("--trials", 1, 1000));
  if (arguments.Given("--repetitions"))
    schedule.rounds = static_cast<int>(arguments.Count("--repetitions", 1, 10000));
  return schedule;
}

void ReadSchedule(const Arguments& arguments, Plan& plan) {
  const Schedule schedule = ReadSchedule(arguments);
  if (arguments.Given("--trials")) plan.trials = schedule.trials;
  if (arguments.Given("--repetitions")) plan.repetitions = schedule.rounds;
}

void CheckCpu(const Arguments& arguments) {
  std::async(std::launch::async, PinToCpu, std::cref(arguments)).get();
}

int PinToCpu(const Arguments& arguments) {
  const int cpu = arguments.Given("--cpu") ? static_cast<int>(arguments.Count("--cpu", 0, 1 << 20))
                                           : FirstPerformanceCore(CpusFrom(CurrentCpu()));
  PinThread(cpu);
  return cpu;
}

}  // namespace lb
