// Which rows of two sides stand for the same measurement.
#pragma once

#include "results/advice.h"
#include "results/results.h"
#include "results/timing.h"

namespace lb {

// One or more results of the same code.
using Side = std::vector<Results>;

// A row of timings or of advice. In a result of `lines` alone it has no time.
struct ComparedRow : AdviceRow {
  bool advised = false;
  double lines_traced = NAN;
};
std::vector<ComparedRow> ComparedRows(const Results& results);

// A row from each result that has it. One side may have none.
struct Match {
  std::vector<ComparedRow> a;
  std::vector<ComparedRow> b;

  const ComparedRow& Either() const { return (a.empty() ? b : a).front(); }
  bool Paired() const { return !a.empty() && !b.empty(); }
};

// By RowKey. Each group is one setting, and A's order is kept.
std::vector<std::vector<Match>> MatchRows(const Side& a, const Side& b);

}  // namespace lb
