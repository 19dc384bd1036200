// A document as data, from which both the HTML and the Markdown are written.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace lb {

struct Page {
  struct Heading {
    int level = 2;
    std::string text;
  };
  struct Paragraph {
    std::string text;
  };
  struct List {
    std::vector<std::string> items;
  };
  struct Code {
    std::string text;
  };
  struct Grid {
    std::vector<std::string> columns;
    std::vector<std::vector<std::string>> rows;
  };
  struct Figure {
    std::string title;
    std::string note;
    std::string file;  // relative to the page
    std::string svg;
  };
  using Block = std::variant<Heading, Paragraph, List, Code, Grid, Figure>;

  std::string title;
  std::vector<Block> blocks;
};

// One file that needs no other, and no network.
std::string PageHtml(const Page& page);
std::string PageMarkdown(const Page& page);

// Whether a column holds figures, which line up on the right.
bool HoldsFigures(const Page::Grid& grid, size_t column);

}  // namespace lb
