#include "tools/cli/experiment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "plugins/load.h"

namespace lb {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostExperimentBytes = 1 << 20;

// A flag on the command line also overrides those in the file that cannot go with it.
void Displace(Call& experiment, const FlagValues& given) {
  const auto displace = [&](const std::string& flag, std::initializer_list<std::string> others) {
    for (const std::string& other : others) {
      if (given.contains(flag)) experiment.given.erase(other);
    }
  };
  displace("--size", {"--keys"});
  displace("--key-file", {"--keys", "--key-bytes", "--key-bits"});
  displace("--key-bytes", {"--key-bits"});
  displace("--key-bits", {"--key-bytes"});
  displace("--keys", {"--size", "--key-file", "--query-file"});
  for (const bool queries : {false, true}) {
    KeyFileSpec file;
    file.queries = queries;
    displace("--keys", {file.FormatFlag(), file.ColumnFlag(), file.SeparatorFlag(), file.QuotesFlag(),
                        file.CommentFlag()});
    for (const char* flag : {file.ColumnFlag(), file.SeparatorFlag(), file.QuotesFlag()})
      displace(flag, {file.FormatFlag()});
    const auto format_is = [&](const char* name) {
      return given.contains(file.FormatFlag()) && SameLetters(given.at(file.FormatFlag()).front(), name);
    };
    if (format_is("csv")) continue;
    displace(file.FormatFlag(), {file.ColumnFlag(), file.SeparatorFlag(), file.QuotesFlag()});
    if (!format_is("lines")) displace(file.FormatFlag(), {file.CommentFlag()});
  }
  // Any two of these fix the third.
  const auto either_has = [&](const char* flag) {
    return given.contains(flag) || experiment.given.contains(flag);
  };
  if (either_has("--key-file") && either_has("--size") && either_has("--bits-per-key")) {
    displace("--size", {"--bits-per-key"});
    for (const char* flag : {"--key-file", "--bits-per-key"}) displace(flag, {"--size"});
  }
  if (experiment.command != "study range") return;
  displace("--key-file", {"--part"});
  displace("--keys", {"--buffer", "--growth", "--bits-per-key", "--layout"});
}

// And it voids the defaults that were worked out from the flag that it overrides.
constexpr std::pair<const char*, const char*> kDerived[] = {
    {"--keys", "--hash"}, {"--key-file", "--hash"}, {"--key-bytes", "--hash"}, {"--key-bits", "--hash"},
    {"--op", "--hash"},   {"--op", "--filter"},     {"--workload", "--filter"}};

std::string TomlText(const toml::table& table) {
  std::ostringstream text;
  text << toml::toml_formatter(table,
                               toml::format_flags::allow_unicode_strings | toml::format_flags::indentation);
  return text.str();
}

// TOML's strings are Unicode, but a path or a column's name may be any bytes. Those are {bytes = [...]}.
void AppendValue(toml::array& values, const std::string& text) {
  const ParsedInteger integer = ParseInteger(text);
  if (text == "true" || text == "false") {
    values.push_back(text == "true");
  } else if (text == std::to_string(integer.magnitude) && integer.magnitude <= INT64_MAX) {
    values.push_back(static_cast<int64_t>(integer.magnitude));
  } else if (toml::parse(TomlText(toml::table{{"text", text}}))["text"] == text) {
    values.push_back(text);
  } else {
    toml::array bytes;
    for (const unsigned char byte : text) bytes.push_back(byte);
    toml::table value{{"bytes", bytes}};
    value.is_inline(true);
    values.push_back(value);
  }
}

std::string TomlSection(std::string_view comment, std::string name, const FlagValues& flags) {
  toml::table section;
  for (const auto& [flag, texts] : flags) {
    toml::array values;
    for (const std::string& text : texts) AppendValue(values, text);
    if (values.size() == 1) section.insert(flag.substr(2), values[0]);
    if (values.size() > 1) section.insert(flag.substr(2), values);
  }
  std::ranges::replace(name, ' ', '.');
  return fmt::format("\n# {}\n[{}]\n{}{}", comment, name, TomlText(section), section.empty() ? "" : "\n");
}

// As it would stand on the command line.
std::optional<std::string> FlagText(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* integer = value.as_integer()) return std::to_string(integer->get());
  if (const auto* real = value.as_floating_point()) return fmt::to_string(real->get());
  if (const auto* on = value.as_boolean()) return on->get() ? "true" : "false";
  const toml::array* bytes = value.at_path("bytes").as_array();
  if (bytes == nullptr) return std::nullopt;
  std::string text;
  for (const toml::node& byte : *bytes) text += static_cast<char>(byte.value_or(uint8_t{0}));
  return text;
}

void AddFlag(FlagValues& flags, std::string_view name, const toml::node& value, const std::string& path) {
  std::vector<std::string>& texts = flags[fmt::format("--{}", name)];
  const auto add = [&](const toml::node& item) {
    const std::optional<std::string> text = FlagText(item);
    if (!text || text->find('\0') != std::string::npos) {
      throw BadInput(
          fmt::format("{}:{}: {} takes a text in quotes, a number, true or false, or a list of those", path,
                      item.source().begin.line, Quoted(name)));
    }
    texts.push_back(*text);
  };
  if (!value.is_array()) return add(value);
  for (const toml::node& item : *value.as_array()) add(item);
}

// `section` is empty at the top of the file.
void ReadSection(Call& call, const std::string& section, const toml::table& table, const std::string& path) {
  FlagValues& flags = section == "defaults"    ? call.defaults
                      : section == "checksums" ? call.checksums
                                               : call.given;
  const bool holds_sections = section.empty() || (section == "study" && !table.empty());
  if (&flags == &call.given && !holds_sections) {
    if (!call.command.empty()) {
      throw BadInput(fmt::format("'{}' has both {} and {}; an experiment is one command", path,
                                 Quoted(call.command), Quoted(section)));
    }
    call.command = section;
  }
  for (const auto& [name, value] : table) {
    if (holds_sections && value.is_table()) {
      ReadSection(call, fmt::format("{}{}{}", section, section.empty() ? "" : " ", name.str()),
                  *value.as_table(), path);
    } else {
      AddFlag(flags, name.str(), value, path);
    }
  }
}

// Earlier releases wrote lines of `name=value`, which are not always TOML: any bytes stood in quotes, and
// without them all that strtod reads, such as .5, 007 or a seed above 2^63. Each value is spelled anew.
std::string UpgradeLine(std::string line) {
  size_t at = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
  if (at == std::string::npos || line[at] != '=') return line;
  while ((at = line.find_first_not_of("=[], \t\r", at)) != std::string::npos && line[at] != '#') {
    const bool quoted = line[at] == '"' || line[at] == '\'';
    size_t end = quoted ? line.find(line[at], at + 1) : line.find_first_of("], \t\r#", at);
    end = end == std::string::npos ? line.size() : end + quoted;
    std::string value = line.substr(at, end - at);
    char* stop = nullptr;
    if (std::strtod(value.c_str(), &stop); stop == value.c_str() + value.size()) {
      value = '"' + value + '"';
    } else if (std::ranges::any_of(value, [](unsigned char c) { return c >= 0x80; }) && quoted) {
      std::vector<int> bytes;
      for (size_t i = 1; i + 1 < value.size(); ++i) {
        const bool escape = value.compare(i, 4, "\\u00") == 0 && i + 6 < value.size();
        bytes.push_back(escape ? static_cast<int>(ParseInteger("0x" + value.substr(i + 4, 2)).magnitude)
                               : static_cast<unsigned char>(value[i]));
        i += escape ? 5 : 0;
      }
      value = fmt::format("{{bytes = [{}]}}", fmt::join(bytes, ", "));
    }
    line.replace(at, end - at, value);
    at += value.size();
  }
  return line;
}

toml::table ParseExperiment(const std::string& path) try {
  std::string text = ReadFile(path, kMostExperimentBytes);
  if (text.find('\0') != std::string::npos) throw BadInput(fmt::format("'{}' is not UTF-8 text", path));
  if (text.starts_with(kExperimentHeading)) {
    std::istringstream lines(std::exchange(text, ""));
    for (std::string line; std::getline(lines, line);) text += UpgradeLine(line) + '\n';
  }
  return toml::parse(text);
} catch (const toml::parse_error& error) {
  throw BadInput(fmt::format("{}:{}: this is not TOML ({}); it must be UTF-8, with every text in quotes",
                             path, error.source().begin.line, error.description()));
}

fs::path ExperimentFile(const std::string& path) {
  std::error_code absent;
  return fs::is_directory(path, absent) ? fs::path(path) / "experiment.toml" : fs::path(path);
}

void StartPathsAt(const fs::path& dir, FlagValues& given) {
  for (const char* flag : kInputFlags) {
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
  call.given.erase("--config");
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
  const toml::table table = ParseExperiment(ExperimentFile(path));
  if (table.empty()) throw BadInput(fmt::format("'{}' holds no experiment", path));
  Call call;
  ReadSection(call, "", table, ExperimentFile(path));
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
  Displace(experiment, given);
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
  experiment.given["--config"] = {ExperimentFile(path)};

  const std::string out = std::ranges::find(command.flags, "--out", &Flag::name)->fallback;
  if (std::error_code absent;
      !out.empty() && fs::equivalent(ExperimentFile(out), ExperimentFile(path), absent)) {
    experiment.defaults["--out"] = {out + "-again"};
  }
  return experiment;
}

}  // namespace lb
