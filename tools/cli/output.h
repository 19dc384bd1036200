// Where a command's records go: standard output in --format, and the files of --out.
#pragma once

#include <memory>

#include "results/results.h"
#include "tools/cli/command.h"

namespace lb {

struct Machine;

// Make it after reading the other flags and before the long work: it takes --out for this run, and
// says how the flags and files were read. The result gets the inputs and warnings by itself.
// If the command is interrupted or throws, the records so far are still printed and saved, marked
// incomplete, and beside an earlier result instead of over it. One at a time.
class Output {
 public:
  // CSV holds the records of type `csv_type`, or without one the tables' rows; JSON holds all; the table is
  // report/terminal.h's.
  Output(const Arguments& arguments, std::string csv_type = "");
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void Add(Record record);
  // Also saves to --out, so that even a killed run keeps them.
  void Add(std::vector<Record> records);
  // The same, in place of the records from number `first` on.
  void Replace(size_t first, std::vector<Record> records);
  // Changes the machine's description.
  void Describe(const std::function<void(Machine&)>& change);

  std::vector<Record> Records() const;

  // Prints everything, and writes results.json, results.csv, the report and experiment.toml.
  // A result that is not `whole` is marked incomplete, and replaces no earlier one.
  void Finish(bool whole = true);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lb
