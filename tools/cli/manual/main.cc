// Writes the manual page or a shell's completion from the commands' own data, so that neither can go stale.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "filters/registry.h"
#include "tools/cli/command.h"

namespace lb {
namespace {

bool IsOperand(const Flag& flag) { return !flag.name.starts_with("-"); }

std::string Roff(std::string_view text) {
  std::string roff = "\\&";
  for (const char c : text) {
    if (c == '-') {
      roff += "\\-";
    } else if (c == '\\') {
      roff += "\\e";
    } else if (c == '\'') {
      roff += "\\(aq";
    } else {
      roff += c;
    }
  }
  return roff;
}

std::string Entry(std::string_view term, std::string_view operand, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", Roff(term), Roff(operand), Roff(text));
}

std::string ManualSection(const Command& command, std::string_view heading) {
  std::string roff = fmt::format(".SS \"{}\"\n{}\n", Roff(heading), Roff(command.summary));
  for (const Flag& flag : command.flags) {
    std::string text = flag.summary;
    if (!flag.choices.empty()) text += fmt::format(" ({})", fmt::join(flag.choices, ", "));
    if (!flag.fallback.empty()) text += "; default " + flag.fallback;
    roff += Entry(flag.name, IsOperand(flag) ? "" : flag.value, text);
  }
  for (const std::string& example : command.examples) roff += fmt::format(".PP\n$ {}\n", Roff(example));
  return roff;
}

std::string Manual() {
  std::string roff = fmt::format(R"(.TH LINEBENCH 1 "" "linebench {}" "User Commands"
.nh
.ad l
.SH NAME
linebench \- measure filters that live in cache lines
.SH SYNOPSIS
.B linebench
.RI [ command "] [" flags ]
.SH DESCRIPTION
Tells which membership filter to use on this CPU: its time, cache lines and false positives on each
instruction set. Results go to standard output, progress and warnings to standard error.
.SH COMMANDS
)",
                                 kVersion);
  roff += ManualSection(SuiteCommand(), "linebench");
  for (const Command& command : Commands()) roff += ManualSection(command, "linebench " + command.name);
  roff += ".SH FILTERS\n" + Roff("--filter takes NAME[:key=value,...].") + "\n";
  for (const Design& design : Designs()) {
    roff += Entry(design.name, "", design.summary) + ".RS\n";
    for (const Parameter& parameter : design.parameters) {
      roff +=
          Entry(parameter.name, parameter.Allowed(), parameter.summary + "; default " + parameter.fallback);
    }
    roff += ".RE\n";
  }
  return roff + ".SH \"EXIT STATUS\"\n" + Entry("0", "", "done") +
         Entry("1", "", "a check failed, or the work could not be done") +
         Entry("2", "", "a wrong call or bad input");
}

// What to offer after a flag, as the `compgen` arguments of one case of a `case`.
std::string ValueCase(const Flag& flag) {
  std::vector<std::string> words = flag.choices;
  if (flag.name == "--filter") {
    for (const Design& design : Designs()) words.push_back(design.name);
  }
  if (flag.value.ends_with("FILE") || flag.value == "DIR")
    return fmt::format("    {}) files=1 words= ;;\n", flag.name);
  return fmt::format("    {}) files= words='{}' ;;\n", flag.name, fmt::join(words, " "));
}

std::string CommandCase(const Command& command, std::string_view pattern, std::vector<std::string> words) {
  std::string values;
  for (const Flag& flag : command.flags) {
    if (IsOperand(flag)) continue;
    words.push_back(flag.name);
    if (!flag.value.empty()) values += ValueCase(flag);
  }
  return fmt::format("  {})\n    words='{} --help' files={}\n    case $3 in\n{}    esac ;;\n", pattern,
                     fmt::join(words, " "), std::ranges::any_of(command.flags, IsOperand) ? "1" : "", values);
}

std::string BashCompletion() {
  std::string cases;
  std::vector<std::string> first_words;
  std::map<std::string, std::string> second_words;
  for (const Command& command : Commands()) {
    cases += CommandCase(command, fmt::format("'{} '*", command.name), {});
    const std::string first = command.name.substr(0, command.name.find(' '));
    if (std::ranges::count(first_words, first) == 0) first_words.push_back(first);
    if (first != command.name) second_words[first] += command.name.substr(first.size());
  }
  for (const auto& [first, seconds] : second_words) {
    cases += fmt::format("  '{} '*) words='{}' ;;\n", first, seconds);
  }
  first_words.emplace_back("--version");
  const Command suite = SuiteCommand();
  cases += CommandCase(suite, "' '", first_words) + CommandCase(suite, "*", {});
  return fmt::format(R"(# shellcheck shell=bash disable=SC1007
_linebench() {{
  local words files=
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{}  esac
  if [[ $files && $2 != -* ]]; then
    compopt -o default
  else
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
  fi
}}
complete -F _linebench linebench
)",
                     cases);
}

}  // namespace
}  // namespace lb

int main(int argc, char** argv) try {
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what != "man" && what != "bash") throw lb::BadInput("say man or bash");
  fmt::print("{}", what == "man" ? lb::Manual() : lb::BashCompletion());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
