#include <fmt/core.h>

#include <algorithm>

#include "report/escape.h"
#include "report/review/page.h"

namespace lb {
namespace {

constexpr std::string_view kPageStyle = R"(
:root{color-scheme:light dark;--paper:#fff;--ink:#1f2328;--soft:#59636e;--rule:#d5d9de;--tint:#f4f6f8}
@media screen and (prefers-color-scheme:dark){
  :root{--paper:#14171c;--ink:#e6e9ed;--soft:#a3acb7;--rule:#39404a;--tint:#1d2229}}
body{max-width:860px;margin:2rem auto;padding:0 1rem;background:var(--paper);color:var(--ink);
  font:15px/1.5 Arial,Helvetica,"Liberation Sans",sans-serif;overflow-wrap:break-word}
h1{font-size:1.6rem;line-height:1.25}
h2{margin-top:2.4rem;padding-bottom:.2rem;border-bottom:1px solid var(--rule)}
h3{margin:1.5rem 0 .4rem;font-size:1rem}
ul{padding-left:1.2rem}li{margin:.35rem 0}
figure{margin:1.4rem 0}svg{display:block;max-width:100%;height:auto}
figcaption{max-width:740px;padding-left:10px;color:var(--soft);font-size:.87rem}
.table{overflow-x:auto;margin:.8rem 0}
table{border-collapse:collapse;font-size:.82rem;font-variant-numeric:tabular-nums}
th,td{padding:.2rem .55rem;text-align:left;vertical-align:top}
th{border-bottom:1px solid var(--soft);vertical-align:bottom}
tbody tr:nth-child(even){background:var(--tint)}.figure{text-align:right}td.figure{white-space:nowrap}
pre{padding:.7rem;background:var(--tint);white-space:pre-wrap;font-size:.82rem}
@page{margin:15mm}
@media print{body{margin:0;max-width:none;font-size:10pt}table{font-size:7.5pt}th,td{padding:.1rem .3rem}
  .table{overflow:visible}td.figure{white-space:normal}
  figure,tr,li,pre{break-inside:avoid}h2,h3{break-after:avoid}}
)";

std::string Element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, EscapeXml(text));
}

std::string Html(const Page::Heading& heading) {
  return Element(fmt::format("h{}", heading.level), heading.text);
}
std::string Html(const Page::Paragraph& paragraph) { return Element("p", paragraph.text); }
std::string Html(const Page::Code& code) { return Element("pre", code.text); }

std::string Html(const Page::List& list) {
  std::string html = "<ul>\n";
  for (const std::string& item : list.items) html += Element("li", item);
  return html + "</ul>\n";
}

std::string Html(const Page::Grid& grid) {
  std::vector<const char*> classes;
  for (size_t i = 0; i < grid.columns.size(); ++i)
    classes.push_back(HoldsFigures(grid, i) ? " class=figure" : "");
  const auto row = [&](std::string_view tag, const std::vector<std::string>& cells) {
    std::string html = "<tr>";
    for (size_t i = 0; i < cells.size(); ++i) {
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, classes[i], EscapeXml(cells[i]));
    }
    return html + "</tr>\n";
  };
  std::string html = "<div class=table><table>\n<thead>" + row("th", grid.columns) + "</thead><tbody>\n";
  for (const auto& cells : grid.rows) html += row("td", cells);
  return html + "</tbody></table></div>\n";
}

std::string Html(const Page::Figure& figure) {
  return "<figure>\n" + figure.svg + (figure.note.empty() ? "" : Element("figcaption", figure.note)) +
         "</figure>\n";
}

}  // namespace

bool HoldsFigures(const Page::Grid& grid, size_t column) {
  constexpr size_t kLongestFigure = 32;
  return std::ranges::all_of(grid.rows, [&](const std::vector<std::string>& row) {
    const std::string& cell = row[column];
    return cell.empty() || cell == "n/a" ||
           (cell.size() <= kLongestFigure && cell.find_first_of("0123456789") < 2);
  });
}

std::string PageHtml(const Page& page) {
  std::string html = fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n{}<style>{}</style>\n<body>\n{}",
      Element("title", page.title), kPageStyle, Element("h1", page.title));
  for (const Page::Block& block : page.blocks) {
    html += std::visit([](const auto& held) { return Html(held); }, block);
  }
  return html + "</body>\n</html>\n";
}

}  // namespace lb
