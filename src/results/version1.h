// Results of version 1. Their tables were cells under a title, and their charts were lists of points. Nothing
// says what those figures are, so they are kept, and drawn, as they were stored.
#pragma once

#include "results/fields.h"
#include "results/results.h"

namespace lb {

// clang-format off
#define LB_STORED_ROW(F) \
  F(std::string, topic, kName, "version 1: the study or command") \
  F(std::string, table, kName, "the table's title") \
  F(Record, cells, kAny, "the table's own columns; NAME_low and NAME_high bound the interval of NAME") \
  F(std::string, role, kAny.Omitted(), "answer or detail")

#define LB_STORED_CHART(F) \
  F(std::string, name, kName.StoredAs("plate"), "version 1: a chart's name") \
  F(std::string, topic, kAny, "the study or command") \
  F(std::string, title, kAny, "its title") \
  F(std::string, kind, OneOf("lines|points|bars"), "lines, points or bars") \
  F(std::string, x_label, kText, "of the x axis") \
  F(std::string, y_label, kText, "of the y axis") \
  F(bool, x_log, kAny, "1 for a logarithmic x axis") \
  F(bool, y_log, kAny, "1 for a logarithmic y axis") \
  F(std::string, x_unit, kAny.Omitted(), "bytes, if x is a size") \
  F(bool, frontier, kAny, "1 to mark the points that no other beats on both axes") \
  F(std::string, note, kAny.Omitted(), "its caption")

#define LB_STORED_POINT(F) \
  F(std::string, chart, kName.StoredAs("plate"), "version 1: the chart that has this point") \
  F(std::string, series, kText, "the line or group that it belongs to") \
  F(double, x, kAny, "none for a bar") \
  F(Estimate, y, kAny.StoredAs("y", ""), "its height") \
  F(std::string, label, kAny.Omitted(), "beside the point, or under the bar") \
  F(bool, published, kAny, "1 for a published figure, which was not measured")

struct StoredRow { LB_RECORD(StoredRow, "ledger", "", LB_STORED_ROW) };
struct StoredChart { LB_RECORD(StoredChart, "plate", "", LB_STORED_CHART) };
struct StoredPoint { LB_RECORD(StoredPoint, "curve", "", LB_STORED_POINT) };
// clang-format on

// The one step from version 1 to 2, on records that have been checked.
void UpgradeVersion1(Records& records);

}  // namespace lb
