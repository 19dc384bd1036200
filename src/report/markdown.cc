#include <fmt/format.h>

#include "report/page.h"
#include "report/text.h"

namespace lb {
namespace {

std::string MarkdownLines(const Sentences& texts, const char* before, const char* after = "\n") {
  std::string lines;
  for (const std::string& text : texts) lines += before + EscapeMarkdown(text) + after;
  return lines.empty() || lines.ends_with("\n\n") ? lines : lines + '\n';
}

std::string MarkdownFold(const std::string& title, const std::string& body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", EscapeXml(title), body);
}

std::string MarkdownTable(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 2, "|");
  for (const TextColumn& column : TextColumns(table.rows, table.units)) {
    lines[0] += ' ' + EscapeMarkdown(column.heading) + " |";
    lines[1] += column.figures ? "--:|" : "---|";
    for (size_t i = 0; i < column.cells.size(); ++i)
      lines[i + 2] += ' ' + EscapeMarkdown(column.cells[i]) + " |";
  }
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text + '\n' + MarkdownLines(Paragraphs(table.note), "", "\n\n");
}

std::string MarkdownSection(const Section& section) {
  std::string text = section.heading.empty() ? "" : MarkdownLines({section.heading}, "## ");
  text += MarkdownLines(section.sentences, "- ") + MarkdownLines(section.doubts, "> ", "\n\n");
  for (const Chart& chart : section.charts) {
    const std::string image =
        fmt::format("![{}](charts/{}.svg)\n\n", EscapeMarkdown(chart.title), chart.name) +
        MarkdownLines(Paragraphs(chart.note), "", "\n\n");
    text += chart.detail ? MarkdownFold("Chart: " + chart.title, image) : image;
  }
  for (const Table& table : section.tables) {
    text += section.Folds(table) ? MarkdownFold("Table: " + table.title, MarkdownTable(table))
                                 : MarkdownLines({table.title}, "### ") + MarkdownTable(table);
  }
  if (!section.remarks.empty()) text += MarkdownFold("Remarks", MarkdownLines(section.remarks, "- "));
  for (const std::string& command : section.commands) {
    size_t ticks = 3;
    for (size_t run = 0; const char c : command) ticks = std::max(ticks, 1 + (run = c == '`' ? run + 1 : 0));
    text += fmt::format("{0}\n{1}\n{0}\n\n", std::string(ticks, '`'), command);
  }
  return text + MarkdownLines(section.definitions, "*", "*\n\n");
}

}  // namespace

std::string PageMarkdown(const Page& page) {
  std::string text = MarkdownLines({page.title}, "# ") + MarkdownLines({page.subtitle}, "");
  for (const Section& section : page.sections) {
    text += MarkdownSection(section);
    if (!section.heading.empty()) continue;
    text += "Contents:";
    for (const Section& next : std::span(page.sections).subspan(1)) {
      text += fmt::format(" [{}](#{}){}", EscapeMarkdown(next.heading), Slug(next.heading),
                          &next == &page.sections.back() ? "\n\n" : " ·");
    }
  }
  return text.substr(0, text.size() - 1);
}

}  // namespace lb
