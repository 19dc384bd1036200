// How much a row's time changed between runs, apart from what the machine did to it.
#pragma once

#include "report/compare/matching.h"

namespace lb {

// Without trials nothing shows how far a time moves between runs, so it is judged only to within this factor.
inline constexpr double kReachWithoutTrials = 1.5;

// Whether the row has its trials' times, and the fixed loops' beside them.
bool HasTrials(const TimingRow& row);

struct TimeChange {
  Estimate change;  // B's time over A's, without the drift; no interval if the runs give none
  Estimate drift;   // the machine's part of that ratio
  std::string basis;
};

// Both sides have a time.
TimeChange ChangeBetweenRuns(const Match& match);

}  // namespace lb
