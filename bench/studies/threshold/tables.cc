// What the built filters show, with no claim to judge.
#include <algorithm>

#include "bench/studies/threshold/study.h"

namespace lb::threshold {

Records CountedTables(SeededBuilds& builds) {
  Records records;
  for (const std::string layout : {"blocked:", "threshold-plain:", "threshold-plain:bits=3,",
                                   "threshold-carry:z=1,", "threshold-carry:builder=balanced,"}) {
    for (const char* width : {"block=64", "block=128", "block=256", "block=512"}) {
      builds.Rates(layout + width);
      records.push_back(builds.Row("widths", layout, width));
    }
  }
  for (const std::string& filter :
       {kWorst, kOverflow + "z=1", kFitted + "z=1", kReserve + "z=1", kCarry + "z=1"}) {
    if (!filter.starts_with(kFitted)) builds.Rates(filter);
    for (const auto& [size, keys] : kSizes) records.push_back(builds.Row("bits", filter, "", keys));
  }
  for (const char* filter :
       {"bloom", "blocked:block=512", "threshold-inline:lowest=28", "threshold-inline:lowest=24",
        "threshold-inline", "threshold-inline:builder=rate", "threshold-inline:levels=64,builder=rate",
        "two-choice:by=load", "two-choice:by=bits"}) {
    for (const uint64_t bits : {10, 16, 20}) {
      builds.Rates(filter, bits);
      records.push_back(builds.Row("no table", filter, "", kLarge, bits));
    }
  }
  return records;
}

Records BitsAgainstLines(SeededBuilds& builds) {
  std::vector<LayoutRow> rows = {builds.Row("along z", "threshold-plain:block=64"),
                                 builds.Row("along z", kWorst)};
  for (const std::string& layout : std::vector<std::string>{
           kOverflow, kFitted, kReserve, kCarry, "threshold-grouped:group=64,", "threshold-capped:cap=2,"}) {
    for (const std::string z : kZs) rows.push_back(builds.Row("along z", layout, "z=" + z));
  }
  Records records = PublishedPoints();
  records.insert(records.end(), rows.begin(), rows.end());
  std::ranges::stable_sort(rows, {}, [](const LayoutRow& row) { return row.table_bits.value; });
  for (double fewest = INFINITY; LayoutRow & row : rows) {
    if (row.lines.value >= fewest) continue;
    fewest = row.lines.value;
    row.table = "frontier";
    records.push_back(row);
  }
  return records;
}

}  // namespace lb::threshold
