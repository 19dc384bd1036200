// Tables hold numbers, and become text here.
#pragma once

#include "results/results.h"
#include "results/schema.h"

namespace lb {

// A row's fields are its cells: `Record{}.Set("filter", name).Set("fpr", estimate)`. NAME, NAME_low and
// NAME_high are one cell, with its interval. A cell that was not measured reads "n/a", and one that its row
// lacks is blank.
struct Table {
  std::string topic;  // names its section of the report
  std::string title;
  Records rows;
  std::string note;     // a paragraph a line
  bool detail = false;  // the terminal shows it only with --verbose
  // A column without one is a fraction if it is named fpr*, *rate, *share or *noise, and a size if *bytes or
  // size.
  Units units;
  bool answer = false;  // it stands at the top of the page
  bool heat = false;    // its figures are ratios, and a page colours those that surely differ from 1
};

// With its unit, unless that is best left to a heading. Without an interval it has so many digits.
std::string FigureText(Estimate figure, std::string_view unit, int digits = 3);

struct TextColumn {
  std::string heading;
  std::vector<std::string> cells;
  std::vector<double> numbers;  // behind the cells; NaN for text
  bool figures = true;          // which line up on the right
};
std::vector<TextColumn> TextColumns(std::span<const Record> rows, const Units& units = {});

}  // namespace lb
