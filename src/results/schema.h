// Every type of record.
#pragma once

#include <map>

#include "results/record.h"

namespace lb {

bool IsKnownType(std::string_view type);

// Throws BadInput, naming the column, if no run could have given the record.
void CheckRecord(const Record& record);

// By column.
using Units = std::map<std::string, std::string_view>;
Units UnitsOf(std::string_view type);

// A table of every type's columns and their meanings.
std::vector<Record> DescribeColumns();

}  // namespace lb
