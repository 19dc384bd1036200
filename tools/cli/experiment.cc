#include "tools/cli/experiment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "plugins/load.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExperimentHeading = "# Written by linebench.";
constexpr size_t kMostExperimentBytes = 1 << 20;

// A flag on the command line also overrides those in the file that cannot go with it.
constexpr std::pair<const char*, const char*> kDisplaced[] = {{"--size", "--keys"},
                                                              {"--keys", "--size"},
                                                              {"--key-file", "--keys"},
                                                              {"--keys", "--key-file"},
                                                              {"--keys", "--key-format"},
                                                              {"--keys", "--column"},
                                                              {"--keys", "--query-file"},
                                                              {"--keys", "--query-format"},
                                                              {"--keys", "--query-column"},
                                                              {"--column", "--key-format"},
                                                              {"--query-column", "--query-format"}};

// And it voids the defaults that were worked out from the flag that it overrides.
constexpr std::pair<const char*, const char*> kDerived[] = {{"--keys", "--hash"},
                                                            {"--key-file", "--hash"},
                                                            {"--op", "--hash"},
                                                            {"--op", "--filter"},
                                                            {"--workload", "--filter"}};

// CLI11 2.1 has no escapes, and takes even a quoted # for a comment. TOML's \u0023 passes through it.
std::string EscapeToml(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    const bool plain = std::iscntrl(c) == 0 && std::string_view("#\"'\\").find(c) == std::string_view::npos;
    escaped += plain ? std::string(1, c) : fmt::format("\\u{:04X}", c);
  }
  return escaped;
}

std::string UnescapeToml(std::string text) {
  for (size_t at = text.find("\\u00"); at != std::string::npos && at + 6 <= text.size();
       at = text.find("\\u00", at + 1)) {
    char c = 0;
    const char* const end = text.data() + at + 6;
    if (const auto [stop, error] = std::from_chars(end - 2, end, c, 16); stop == end && error == std::errc())
      text.replace(at, 6, 1, c);
  }
  return text;
}

std::string TomlSection(std::string_view comment, std::string name, const FlagValues& flags) {
  CLI::App app;
  for (const auto& [flag, values] : flags) {
    CLI::Option* option = app.add_option(flag, CLI::callback_t{})->take_all();
    for (const std::string& value : values) option->add_result(EscapeToml(value));
  }
  std::ranges::replace(name, ' ', '.');
  return fmt::format("\n# {}\n[{}]\n{}", comment, name, app.config_to_str());
}

fs::path ExperimentFile(const std::string& path) {
  std::error_code absent;
  return fs::is_directory(path, absent) ? fs::path(path) / "experiment.toml" : fs::path(path);
}

void StartPathsAt(const fs::path& dir, FlagValues& given) {
  for (const char* flag : {"--key-file", "--query-file"}) {
    if (!given.contains(flag)) continue;
    for (std::string& path : given.at(flag))
      path = path == "-" || path.empty() ? path : (dir / path).string();
  }
  if (!given.contains("--plugin")) return;
  for (std::string& text : given.at("--plugin")) text = ParsePluginFile(text, dir).Text();
}

// Drops the switches that are off.
void FitToCommand(FlagValues& values, const Command& command, const std::string& path) {
  std::erase_if(values, [&](const auto& entry) {
    const auto& [name, texts] = entry;
    const auto flag = std::ranges::find(command.flags, name, &Flag::name);
    const auto fault = [&, &name = name](std::string_view why) {
      return BadInput(fmt::format("'{}': {} {}", path, Quoted(name.substr(2)), why));
    };
    if (flag == command.flags.end() || name == "--config")
      throw fault("is not a flag of this command; see --help");
    if (texts.empty()) throw fault("has no value");
    if (!flag->value.empty()) return false;
    if (texts.size() != 1 || (texts[0] != "true" && texts[0] != "false")) throw fault("takes true or false");
    return texts[0] == "false";
  });
}

}  // namespace

std::string ExperimentText(Call call) {
  for (FlagValues* flags : {&call.given, &call.defaults}) flags->erase("--out");
  // So that the file runs from any directory.
  StartPathsAt(fs::current_path(), call.given);
  std::string text =
      fmt::format("{} To run it again: linebench --config experiment.toml --out DIR\n", kExperimentHeading);
  text += TomlSection("The command, and the flags that it was given.",
                      call.command.empty() ? "suite" : call.command, call.given);
  text += TomlSection(fmt::format("What the other flags came to, in version {}.", kVersion), "defaults",
                      call.defaults);
  if (!call.checksums.empty())
    text += TomlSection("Of the inputs, after any decompression.", "checksums", call.checksums);
  return text;
}

Call ReadExperiment(const std::string& path) {
  std::string text = ReadFile(ExperimentFile(path), kMostExperimentBytes);
  if (text.find('\0') != std::string::npos) throw BadInput(fmt::format("'{}' is not UTF-8 text", path));
  // CLI11 2.1 sees an array only if an item follows the bracket on its line.
  for (const char* opening : {"[\r\n", "[\n"}) text = CLI::detail::find_and_replace(text, opening, "[");
  std::istringstream stream(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  Call call;
  bool has_content = false;
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(stream)) {
    // These open and close a section; [study.growth] opens [study] first.
    if (item.name == "--" || (item.name == "++" && item.parents == std::vector<std::string>{"study"}))
      continue;
    has_content = true;
    const std::string section = fmt::format("{}", fmt::join(item.parents, " "));
    FlagValues& flags = section == "defaults"    ? call.defaults
                        : section == "checksums" ? call.checksums
                                                 : call.given;
    if (&flags == &call.given && !section.empty()) {
      if (!call.command.empty() && call.command != section) {
        throw BadInput(fmt::format("'{}' has both {} and {}; an experiment is one command", path,
                                   Quoted(call.command), Quoted(section)));
      }
      call.command = section;
    }
    if (item.name == "++") continue;
    std::ranges::transform(item.inputs, std::back_inserter(flags["--" + item.name]), UnescapeToml);
  }
  if (!has_content) throw BadInput(fmt::format("'{}' holds no experiment", path));
  if (call.command == "suite") call.command.clear();
  StartPathsAt(ExperimentFile(path).parent_path(), call.given);
  return call;
}

Call Override(Call experiment, const std::string& path, const Command& command, const FlagValues& given) {
  if (!experiment.command.empty() && experiment.command != command.name) {
    throw BadInput(fmt::format("'{}' is an experiment of {}, not of '{}'", path, Quoted(experiment.command),
                               command.name));
  }
  if (!given.contains("--config") || given.at("--config").size() != 1) throw BadInput("give --config once");
  experiment.command = command.name;
  for (FlagValues* flags : {&experiment.given, &experiment.defaults, &experiment.checksums})
    FitToCommand(*flags, command, path);
  for (const auto& [flag, displaced] : kDisplaced) {
    if (given.contains(flag)) experiment.given.erase(displaced);
  }
  for (const auto& [flag, derived] : kDerived) {
    if (given.contains(flag)) experiment.defaults.erase(derived);
  }
  // A default that is no longer the flag's own counts as given, since a command may assume its own.
  for (const auto& [name, values] : experiment.defaults) {
    const std::string& own = std::ranges::find(command.flags, name, &Flag::name)->fallback;
    if (!own.empty() && own != fmt::format("{}", fmt::join(values, ",")))
      experiment.given.emplace(name, values);
  }
  for (const auto& [flag, values] : given) experiment.given[flag] = values;
  experiment.given.erase("--config");

  const std::string out = std::ranges::find(command.flags, "--out", &Flag::name)->fallback;
  if (std::error_code absent;
      !out.empty() && fs::equivalent(ExperimentFile(out), ExperimentFile(path), absent)) {
    experiment.defaults["--out"] = {out + "-again"};
  }
  return experiment;
}

void RequireNoUsersExperiment(const std::string& path) {
  if (!fs::exists(path) || ReadFile(path, kMostExperimentBytes).starts_with(kExperimentHeading)) return;
  throw BadInput(
      fmt::format("--out would replace '{}', which linebench did not write; use another directory", path));
}

}  // namespace lb
