// Tables and charts as data: each says which records it shows, and how.
#pragma once

#include "report/page.h"

namespace lb {

// In any text here, {COLUMN} stands for a record's value with its unit. Records whose title differs get a
// table or chart of their own.
struct TableForm {
  std::string_view source;  // TOPIC/TABLE, or the topic alone for all its tables
  const char* title;
  // HEADING=COLUMN, split by '|'. Where a heading has a {COLUMN}, the records that agree in the cells before
  // it share a row. A column with no value is left out.
  const char* columns;
  const char* note = "";
  enum Place : uint8_t { kSection, kDetail, kAnswer } place = kSection;
};

struct ChartForm {
  std::string_view source;
  const char* name;  // of its file; forms of one name and title add to one chart
  const char* title;
  Chart::Kind kind;
  const char* x;  // LABEL=COLUMN; of bars, their category
  const char* y;
  const char* series;
  enum Option : uint8_t {
    kLogX = 1,
    kLogY = 2,
    kLabelled = 4
  };  // labelled points have their frontier marked
  int options = 0;
  const char* note = "";
};

std::span<const TableForm> TableForms();
std::span<const ChartForm> ChartForms();

// All that the records give, those of version 1 included.
std::vector<Table> DeclaredTables(std::span<const Record> records);
std::vector<Chart> DeclaredCharts(std::span<const Record> records);

}  // namespace lb
