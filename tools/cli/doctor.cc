#include "bench/survey/checkup.h"
#include "bench/survey/evidence.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace lb {
namespace {

int DoctorAction(const Arguments& arguments) {
  PinToCpu(arguments);
  Output output(arguments, "check");
  const Counters counters;
  output.Add(Diagnose(Examine(counters), counters));
  if (!arguments.Text("--out").empty()) {
    output.Add(CalibrationRows(counters));
    output.Add(CounterEvidence(counters));
  }
  output.Finish();
  return 0;
}

}  // namespace

Command DoctorCommand() {
  return {"doctor",
          "Say what this machine can measure, what will disturb it, and how to mend that",
          Flags({"--cpu", "--format", "--out"}),
          DoctorAction,
          {"linebench doctor", "linebench doctor --out counters"}};
}

}  // namespace lb
