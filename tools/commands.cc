#include "tools/command.h"

namespace lb {

std::vector<Command> Commands() {
  std::vector<Command> commands;
  for (auto* make :
       {RunCommand, LinesCommand, PrefetchCommand, TargetsCommand, ThresholdStudyCommand, GrowthStudyCommand,
        RangeStudyCommand, DoctorCommand, ListCommand, ReportCommand, CompareCommand, AdviseCommand}) {
    if (make) commands.push_back(make());
  }
  return commands;
}

}  // namespace lb
