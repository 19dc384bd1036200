// `linebench lines`: one filter's model, trace and observed lines, side by side.
#pragma once

#include "filters/design.h"
#include "keys/ranges.h"
#include "keys/source.h"
#include "measure/lines/observe.h"
#include "results/lines.h"

namespace lb {

// Completes `known`, which names the filter and its keys, for these queries on options.isa. They are absent
// keys, or ranges. The model is the filter's, unless `known` has one. Pin the thread first.
LinesRow CheckLines(LinesRow known, const Filter& filter, Keys queries, const Counters& counters,
                    const LinesOptions& options);

struct Survey {
  FilterSpec spec;
  Scale scale;
  std::vector<Isa> isas;
  std::optional<RangeShape> ranges;  // to ask for, in place of absent keys
};

// Builds the filter, and gives a row for each instruction set. Throws BadInput if it cannot be built.
std::vector<LinesRow> SurveyLines(const Survey& survey, const KeySource& source, const Counters& counters,
                                  LinesOptions options);

}  // namespace lb
