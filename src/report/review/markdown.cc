#include <fmt/core.h>

#include "report/escape.h"
#include "report/review/page.h"

namespace lb {
namespace {

std::string Markdown(const Page::Heading& heading) {
  return fmt::format("{} {}\n", std::string(heading.level, '#'), EscapeMarkdown(heading.text));
}

std::string Markdown(const Page::Paragraph& paragraph) { return EscapeMarkdown(paragraph.text) + "\n"; }

std::string Markdown(const Page::Code& code) {
  std::string fence = "```";
  while (code.text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0}\n{1}\n{0}\n", fence, code.text);
}

std::string Markdown(const Page::List& list) {
  std::string text;
  for (const std::string& item : list.items) text += "- " + EscapeMarkdown(item) + "\n";
  return text;
}

std::string Row(const std::vector<std::string>& cells) {
  std::string text = "|";
  for (const std::string& cell : cells) text += " " + EscapeMarkdown(cell) + " |";
  return text + "\n";
}

std::string Markdown(const Page::Grid& grid) {
  std::string text = Row(grid.columns) + "|";
  for (size_t i = 0; i < grid.columns.size(); ++i) text += HoldsFigures(grid, i) ? "--:|" : "---|";
  text += "\n";
  for (const auto& cells : grid.rows) text += Row(cells);
  return text;
}

std::string Markdown(const Page::Figure& figure) {
  return fmt::format("![{}]({})\n{}", EscapeMarkdown(figure.title), figure.file,
                     figure.note.empty() ? "" : "\n" + EscapeMarkdown(figure.note) + "\n");
}

}  // namespace

std::string PageMarkdown(const Page& page) {
  std::string text = Markdown(Page::Heading{1, page.title});
  for (const Page::Block& block : page.blocks) {
    text += "\n" + std::visit([](const auto& held) { return Markdown(held); }, block);
  }
  return text;
}

}  // namespace lb
