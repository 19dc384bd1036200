// experiment.toml: a call as a file, read and written by toml++. docs/inputs.md describes it.
#pragma once

#include <array>
#include <string_view>

#include "tools/cli/command.h"

namespace lb {

// How every experiment file that linebench wrote begins.
inline constexpr std::string_view kExperimentHeading = "# Written by linebench.";
// The flags whose values are paths of keys.
inline constexpr std::array kInputFlags = {"--key-file", "--query-file"};

// Leaves out --out, so that running the file again overwrites nothing.
std::string ExperimentText(Call call);

// Reads a file, or the experiment.toml in a directory. Throws BadInput.
Call ReadExperiment(const std::string& path);

// The experiment read from `path`, under the flags `given` to `command`. Throws BadInput if it is another
// command's, or has a flag that this one lacks. --config then names the file, not its directory.
Call Override(Call experiment, const std::string& path, const Command& command, const FlagValues& given);

}  // namespace lb
