#include "tools/cli/gate.h"

#include <fmt/format.h>

#include "base/progress.h"

namespace lb {

std::vector<Flag> WithGateFlags(std::vector<Flag> flags) {
  flags.insert(
      flags.end(),
      {{"--fail-slower", "PERCENT",
        "exit with status 1 if a row is surely slower than A's by more than this"},
       {"--fail-rate", "PERCENT", "the same if its false-positive rate surely grew by more than this share"},
       {"--fail-larger", "PERCENT", "the same if its memory grew by more than this"},
       {"--fail-missing", "", "the same if a row of A has no counterpart"},
       {"--fail-inconclusive", "", "the same if the data cannot tell whether a row passes"}});
  return flags;
}

Gate ReadGate(const Arguments& arguments) {
  const auto share = [&](const char* flag) {
    return arguments.Given(flag) ? std::optional(arguments.Number(flag, 0, 1e6) / 100) : std::nullopt;
  };
  return {share("--fail-slower"), share("--fail-rate"), share("--fail-larger"),
          arguments.Given("--fail-missing"), arguments.Given("--fail-inconclusive")};
}

std::vector<std::string> GateFailures(const Gate& gate, const Comparisons& comparisons,
                                      std::string_view remedy) {
  const GateOutcome outcome = ApplyGate(gate, comparisons);
  if (outcome.in_doubt != 0) {
    Warn(
        fmt::format("inconclusive: the data cannot tell whether {} of {} rows are within the limits; {}, or "
                    "give --fail-inconclusive to fail on such rows",
                    outcome.in_doubt, comparisons.size(), remedy));
  }
  return outcome.failures;
}

}  // namespace lb
