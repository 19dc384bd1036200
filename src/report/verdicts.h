// Published claims and our own targets, with their verdicts. What failed comes first.
#pragma once

#include "report/page.h"

namespace lb {

struct Verdicts {
  Sentences tallies;
  Table misses;  // the targets that were missed by the most
  std::vector<Table> tables;
};

Verdicts VerdictsOf(std::span<const Record> records);

}  // namespace lb
