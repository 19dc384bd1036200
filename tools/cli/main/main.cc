// Parses the command line into one command's Arguments, and turns errors into exit statuses.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <span>

#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "tools/cli/command.h"
#include "tools/cli/experiment.h"

namespace lb {
namespace {

void Declare(CLI::App& app, const Command& command) {
  for (const Flag& flag : command.flags) {
    if (flag.value.empty()) {
      app.add_flag(flag.name, flag.summary)->disable_flag_override();
      continue;
    }
    std::string summary = flag.summary;
    if (!flag.choices.empty()) summary += fmt::format(": {}", fmt::join(flag.choices, ", "));
    if (!flag.fallback.empty()) summary += fmt::format(" (default {})", flag.fallback);
    CLI::Option* option = app.add_option(flag.name, CLI::callback_t{}, summary);
    option->type_name(flag.value)->required(flag.required)->take_all();
    if (flag.repeatable && !flag.name.starts_with('-')) option->expected(1, -1)->allow_extra_args();
  }
  app.footer(command.examples.empty() ? ""
                                      : fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
}

CLI::App* AddCommand(CLI::App& app, const Command& command) {
  constexpr std::string_view kStudy = "study ";
  if (!command.name.starts_with(kStudy)) return app.add_subcommand(command.name, command.summary);
  const auto found = app.get_subcommands([](CLI::App* sub) { return sub->get_name() == "study"; });
  CLI::App* study =
      found.empty()
          ? app.add_subcommand("study", "Answer one question on this CPU, and check published claims")
          : found.front();
  return study->add_subcommand(command.name.substr(kStudy.size()), command.summary);
}

// As a shell would take it back.
std::string CommandLine(const std::vector<std::string>& words) {
  std::string line = "linebench";
  for (const std::string& word : words) line += ' ' + ShellWord(word);
  return line;
}

FlagValues Given(const CLI::App& app, const Command& command) {
  FlagValues given;
  for (const Flag& flag : command.flags) {
    const CLI::Option* option = app.get_option(flag.name);
    if (option->count() != 0) given[flag.name] = option->results();
  }
  return given;
}

// The file that --config names, if any. It is read first, since it may say which command the flags are for.
std::optional<std::string> ConfigPath(const std::vector<std::string>& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("--config=")) return words[i].substr(words[i].find('=') + 1);
    if (words[i] == "--config" && i + 1 < words.size()) return words[i + 1];
  }
  return std::nullopt;
}

int Main(int argc, char** argv) {
  const Command suite = SuiteCommand();
  const std::vector<Command> commands = Commands();
  CLI::App app(suite.summary, "linebench");
  app.set_version_flag("--version", fmt::format("linebench {} ({})", kVersion, kCommit));
  app.require_subcommand(0, 1);
  std::vector<CLI::App*> parsers;
  for (const Command& command : commands) Declare(*parsers.emplace_back(AddCommand(app, command)), command);
  Declare(app, suite);

  std::vector<std::string> words(argv + 1, argv + argc);
  const std::optional<std::string> config = ConfigPath(words);
  const Call experiment = config ? ReadExperiment(*config) : Call();
  if (!experiment.command.empty() && words[0].starts_with('-')) {
    const std::vector<std::string> name = CLI::detail::split(experiment.command, ' ');
    words.insert(words.begin(), name.begin(), name.end());
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw BadInput(fmt::format("{}; see --help", error.what()));
  }

  const Command* command = &suite;
  FlagValues given = Given(app, suite);
  if (!app.get_subcommands().empty()) {
    if (!given.empty()) throw BadInput(fmt::format("put {} after the command's name", given.begin()->first));
    const auto parsed =
        std::ranges::find_if(parsers, [](const CLI::App* parser) { return parser->parsed(); });
    if (parsed == parsers.end()) throw BadInput("name a study: threshold, isa, growth or range");
    command = &commands[parsed - parsers.begin()];
    given = Given(**parsed, *command);
  }
  const Arguments arguments(
      command->flags, config ? Override(experiment, *config, *command, given) : Call{command->name, given},
      CommandLine(words));
  const int status = command->action(arguments);
  if (status == 0) arguments.ExplainUnread();
  return status;
}

}  // namespace
}  // namespace lb

int main(int argc, char** argv) {
  try {
    const int status = lb::Main(argc, argv);
    if (std::fflush(stdout) != 0) throw lb::Failure("cannot write to standard output");
    return status;
  } catch (const lb::BadInput& error) {
    lb::Note(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    lb::Note("out of memory");
  } catch (const std::exception& error) {
    lb::Note(error.what());
  }
  return 1;
}
