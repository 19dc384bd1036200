// `linebench lines`: one filter on one instruction set before the witnesses, and the tables of many.
#pragma once

#include "filters/design.h"
#include "keys/source.h"
#include "measure/lines/witnesses.h"

namespace lb {

// One `lines` record for each instruction set. Throws BadInput if the filter cannot be built.
std::vector<Record> SurveyLines(const FilterSpec& spec, const KeySource& source, Scale scale,
                                std::span<const Isa> isas, const Counters& counters, WitnessOptions options);

// The ledgers and findings that `lines` records come to.
std::vector<Record> ExplainLines(std::span<const Record> lines);

}  // namespace lb
