#include "tools/cli/command.h"

namespace lb {

std::vector<Command> Commands() {
  return {
      RunCommand(),      LinesCommand(),       PrefetchCommand(),   TargetsCommand(), ThresholdStudyCommand(),
      IsaStudyCommand(), GrowthStudyCommand(), RangeStudyCommand(), DoctorCommand(),  ListCommand(),
      ReportCommand(),   CompareCommand(),     AdviseCommand(),     BuildCommand(),   QueryCommand(),
      InspectCommand()};
}

}  // namespace lb
