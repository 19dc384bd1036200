// Commands as data. The parser, the help, the manual page and shell completion all come from these.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "keys/key_file.h"

namespace lb {

struct Flag {
  std::string name;   // "--size"; without dashes, a positional operand
  std::string value;  // "LIST", "N", "FILE", "DIR", ...; empty for a switch
  std::string summary;
  std::string fallback;              // the default, as a user would write it
  std::vector<std::string> choices;  // if any, the value (or each item of a LIST) must be one of them
  bool repeatable = false;           // a LIST always is
  bool required = false;
};

using FlagValues = std::map<std::string, std::vector<std::string>>;

// One call of a command, from the command line or an experiment file.
struct Call {
  std::string command;
  FlagValues given;
  FlagValues defaults;   // as an earlier run resolved them
  FlagValues checksums;  // of the files that it read
};

// What the user wrote, by flag name. Readers throw BadInput, naming the flag. A flag that the command
// does not have reads as not given. It notes what is read, so that no flag is ignored in silence. For one
// thread at a time.
class Arguments {
 public:
  Arguments(const std::vector<Flag>& flags, Call call, std::string command_line);

  // This reads a switch. Any other flag is read only when its value is.
  bool Given(const std::string& name) const;
  // Throws if any of these was given; `why` follows its name.
  void Refuse(std::initializer_list<const char*> names, const char* why) const;
  // Warns of each of these that was given: "--threads does not apply " and then `where`.
  void Unused(std::initializer_list<const char*> names, const std::string& where) const;

  // Every occurrence, or else the default; a LIST is split at its commas, and repeats are dropped.
  std::vector<std::string> All(const std::string& name) const;
  // The same with a default that the command works out, which the experiment file then keeps.
  std::vector<std::string> AllOr(const std::string& name, const std::vector<std::string>& computed) const;
  // The only value, or "".
  std::string Text(const std::string& name) const;

  // Whole numbers may end in k, M, G (powers of 1000) or Ki, Mi, Gi (of 1024).
  uint64_t Count(const std::string& name, uint64_t least, uint64_t most) const;
  std::vector<uint64_t> Counts(const std::string& name, uint64_t least, uint64_t most) const;
  // If `most` is at most 1 the number is a share, and "50%" is 0.5. A PERCENT may be "5" or "5%".
  double Number(const std::string& name, double least, double most) const;
  std::vector<double> Numbers(const std::string& name, double least, double most) const;

  // Keeps a file that a flag named, to be described to the user and in the result.
  void AddInput(const FileSummary& file) const;
  const std::vector<FileSummary>& Inputs() const { return use_->inputs; }

  // Says how the flags and files so far were read. Until then a refusal is the only line of output.
  void Explain() const;
  // The same when the work is done, with a warning for each flag that was given and never read.
  void ExplainUnread() const;

  // The call that repeats this one.
  Call Resolved() const;
  const std::string& CommandLine() const { return command_line_; }

 private:
  struct Use {
    std::set<std::string> read;
    FlagValues computed;  // the first default that AllOr got for each flag
    std::vector<FileSummary> inputs;
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
  };

  // Those given, or else the experiment file's default, or else the flag's.
  std::vector<std::string> Values(const Flag& flag) const;
  void Check(const Flag& flag) const;
  std::vector<double> ParseNumbers(const std::string& name, const std::vector<std::string>& texts,
                                   double least, double most) const;

  std::map<std::string, Flag> flags_;
  Call call_;
  std::string command_line_;
  std::shared_ptr<Use> use_ = std::make_shared<Use>();
};

struct Command {
  std::string name;  // "run", "study growth"
  std::string summary;
  std::vector<Flag> flags;
  // Returns the exit status. May throw BadInput (2) or Failure (1).
  std::function<int(const Arguments&)> action;
  std::vector<std::string> examples;  // whole command lines
};

// Each is defined in the file of its name.
Command SuiteCommand();  // what runs when no command is named
Command RunCommand();
Command LinesCommand();
Command PrefetchCommand();
Command TargetsCommand();
Command ThresholdStudyCommand();
Command IsaStudyCommand();
Command GrowthStudyCommand();
Command RangeStudyCommand();
Command DoctorCommand();
Command ListCommand();
Command ReportCommand();
Command CompareCommand();
Command AdviseCommand();
Command BuildCommand();
Command QueryCommand();
Command InspectCommand();

// All the named commands, in the order of the help.
std::vector<Command> Commands();

// How this binary was made.
extern const char* const kVersion;
extern const char* const kCommit;
extern const char* const kCompiler;
extern const char* const kBuildType;

}  // namespace lb
