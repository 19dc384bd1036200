// What the built filters show, with no claim to judge.
#include <fmt/format.h>

#include <algorithm>

#include "bench/studies/threshold/study.h"

namespace lb::threshold {
namespace {

TableRow WidthRow(Trials& trials, int block) {
  TableRow row = {kTopic, "False positives in %, counted at 16 bits a key, by block width"};
  row.Add("block", block);
  const std::string width = fmt::format("block={}", block);
  for (const auto& [column, filter] : {std::pair{"no threshold", "blocked:"},
                                       {"plain 4-bit", "threshold-plain:"},
                                       {"plain 3-bit", "threshold-plain:bits=3,"},
                                       {"carry", "threshold-carry:z=1,"},
                                       {"carry, balanced", "threshold-carry:builder=balanced,"}}) {
    row.Add(column, Mean(trials.Rates(filter + width)));
  }
  return row.Add("closed, %", Spread(100.0 * trials.Of(kCarry + "z=1," + width, &Built::ClosedShare)))
      .Add("k", Mean(trials.Of(kCarry + "z=1," + width, &Built::k)));
}

TableRow BitsRow(Trials& trials, const std::string& filter) {
  if (!filter.starts_with(kFitted)) trials.Rates(filter);
  return TableRow{kTopic, "Where a block's bits go, in the large table; and their sum in smaller ones"}
      .Add("table layout", ShortName(filter))
      .Add("need", Mean(trials.Of(filter, &Built::Need)))
      .Add("room", Mean(trials.Of(filter, &Built::Room)))
      .Add("field", Mean(trials.Of(filter, &Built::Field)))
      .Add("outside", Mean(trials.Of(filter, &Built::Outside)))
      .Add("large", Spread(trials.Bits(filter)))
      .Add("middle", Spread(trials.Bits(filter, kMiddle)))
      .Add("small", Spread(trials.Bits(filter, kSmall)));
}

TableRow NoTableRow(Trials& trials, const std::string& filter) {
  TableRow row = {kTopic,
                  "Without a table: false positives in %, counted, and lines a lookup, by bits a key"};
  row.Add("filter", filter);
  for (const uint64_t bits : {10, 16, 20}) {
    row.Add(fmt::format("{} bits", bits), Mean(trials.Rates(filter, bits)));
    row.Add(fmt::format("lines at {}", bits), Mean(trials.Of(filter, &Built::lines, kLarge, bits)));
  }
  return row;
}

}  // namespace

Records CountedTables(Trials& trials) {
  Records records;
  for (const int block : {64, 128, 256, 512}) records.push_back(WidthRow(trials, block));
  for (const std::string& filter :
       {kWorst, kOverflow + "z=1", kFitted + "z=1", kReserve + "z=1", kCarry + "z=1"})
    records.push_back(BitsRow(trials, filter));
  for (const char* filter :
       {"bloom", "blocked:block=512", "threshold-inline:lowest=28", "threshold-inline:lowest=24",
        "threshold-inline", "threshold-inline:builder=rate", "threshold-inline:levels=64,builder=rate",
        "two-choice:by=load", "two-choice:by=bits"}) {
    records.push_back(NoTableRow(trials, filter));
  }
  return records;
}

Records BitsAgainstLines(Trials& trials) {
  // Each with its series.
  std::vector<std::pair<std::string, std::string>> filters = {{"threshold-plain:block=64", "threshold-plain"},
                                                              {kWorst, "threshold-worst"}};
  for (const std::string& table : std::vector<std::string>{
           kOverflow, kFitted, kReserve, kCarry, "threshold-grouped:group=64,", "threshold-capped:cap=2,"}) {
    for (const char* z : kZs) filters.emplace_back(table + "z=" + z, table.substr(0, table.size() - 1));
  }
  std::ranges::stable_sort(filters, {}, [&](const auto& filter) { return Mean(trials.Bits(filter.first)); });

  const StoredChart chart = {
      .name = "threshold.frontier",
      .topic = kTopic,
      .title = "Bits a block against lines a lookup, along z",
      .kind = "lines",
      .x_label = "lines a lookup above two",
      .y_label = "table bits a block",
      .x_log = true,
      .note = fmt::format("The plain and worst-line tables read exactly two lines, for 4 and {:.2f} bits.",
                          Mean(trials.Bits(kWorst)))};
  const std::string title = fmt::format(
      "The frontier: of {} layouts, those whose means no other beats on both bits and lines", filters.size());
  Records records = {chart};
  double fewest = INFINITY;
  for (const auto& [filter, series] : filters) {
    const Estimate bits = Spread(trials.Bits(filter));
    const Estimate lines = Spread(trials.Lines(filter));
    records.push_back(StoredPoint{chart.name, series, lines.value - 2, bits});
    if (lines.value >= fewest) continue;
    fewest = lines.value;
    records.push_back(TableRow{kTopic, title}
                          .Add("layout", ShortName(filter))
                          .Add("bits a block", bits)
                          .Add("lines a lookup", lines));
  }
  std::ranges::copy(PublishedPoints(chart.name), std::back_inserter(records));
  return records;
}

}  // namespace lb::threshold
