#include <fmt/format.h>

#include "report/chart/svg.h"
#include "report/page.h"
#include "report/text.h"

namespace lb {
namespace {

constexpr std::string_view kPageStyle = R"(
:root{color-scheme:light dark;--paper:#fff;--ink:#1f2328;--soft:#59636e;--rule:#d5d9de;--tint:#f4f6f8;--link:#0b57c2}
@media screen and (prefers-color-scheme:dark){
  :root{--paper:#14171c;--ink:#e6e9ed;--soft:#a3acb7;--rule:#39404a;--tint:#1d2229;--link:#8ab8ff}}
body{max-width:960px;margin:1.2rem auto 3rem;padding:0 1rem;background:var(--paper);color:var(--ink);
  font:15px/1.45 Arial,Helvetica,"Liberation Sans",sans-serif;overflow-wrap:break-word}
h1{margin:0;font-size:1.5rem;line-height:1.2}h3{margin:1.1rem 0 .3rem;font-size:1em}
h2{margin:2.2rem 0 .6rem;padding-bottom:.2rem;border-bottom:1px solid var(--rule);font-size:1.25rem}
a{color:var(--link)}nav{display:flex;flex-wrap:wrap;gap:.3rem 1rem;margin:1rem 0}
ul{margin:.8rem 0;padding-left:1.1rem}li{margin:.3rem 0}
.doubt{margin:.5rem 0;padding:.45rem .7rem;border-left:4px solid #db7213;background:var(--tint)}
.note{margin:.25rem 0;color:var(--soft);font-size:13px}
figure{margin:1.2rem 0}svg{display:block;max-width:100%;height:auto}svg+svg{display:none;width:420px}
details{border-top:1px solid var(--rule)}summary{padding:.4rem 0;cursor:pointer}
.table{overflow-x:auto;margin:.4rem 0}
table{border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}
th,td{padding:.2rem .5rem;text-align:left;vertical-align:top}
th{border-bottom:1px solid var(--soft);vertical-align:bottom}
tr{background:var(--paper)}tbody tr:nth-child(even of :not([hidden])){background:var(--tint)}
.figure{text-align:right}td.figure,td:first-child:not(.long),.dense td:not(.long){white-space:nowrap}.long{min-width:14em}
th[tabindex]{cursor:pointer}th[tabindex]:after{content:"\a0↕";color:var(--soft)}
th[aria-sort=ascending]:after{content:"\a0↑"}th[aria-sort=descending]:after{content:"\a0↓"}
.save{font:inherit;font-size:13px;padding:0;margin-right:1rem;border:0;background:none;color:var(--link);text-decoration:underline;cursor:pointer}
label{display:inline-block;margin:.2rem 1rem .2rem 0;font-size:13px}select{font:inherit}
pre{padding:.7rem;background:var(--tint);white-space:pre-wrap;font-size:13px}
@media screen{tr>:first-child{position:sticky;left:0;background:inherit}}
@media screen and (max-width:740px){body{font-size:14px}h1{font-size:1.15rem}th,td{padding:.2rem .3rem}
  tr>:first-child{white-space:normal!important;min-width:6em!important;max-width:38vw}
  section:first-of-type td{white-space:normal!important}svg{display:none}svg+svg{display:block}}
.narrowest{width:min-content;font-size:8.5pt}.narrowest :is(th,td){padding:.1rem .2rem;white-space:normal!important;min-width:0!important}
@page{margin:15mm}
@media print{body{margin:0;padding:0;font-size:10pt}table{font-size:8.5pt;zoom:var(--fit,1)}th,td{padding:.1rem .2rem}
  .table{overflow:visible}.table td{white-space:normal!important;min-width:0}td,th{overflow-wrap:normal}
  svg{max-height:215mm}nav,label,.save,th[tabindex]:after{display:none}::details-content{content-visibility:visible}
  figure,tr,li,pre{break-inside:avoid}h2,h3,summary{break-after:avoid}}
)";

// Long tables sort by a column, and narrow by size, instruction set and rate; charts can be saved. Without it
// the page reads whole.
constexpr std::string_view kPageScript = R"(
const make = (tag, text) => Object.assign(document.createElement(tag), {textContent: text});
for (const table of document.querySelectorAll('table')) {
  const body = table.tBodies[0], rows = [...body.rows], heads = [...table.tHead.rows[0].cells], tests = [];
  if (rows.length < 8) continue;
  const none = Object.assign(make('p', 'No row meets these choices.'), {hidden: true, className: 'doubt none'});
  table.parentNode.after(none);
  heads.forEach((head, i) => {
    const name = head.textContent, text = row => row.cells[i].textContent;
    const number = row => parseFloat(row.cells[i].dataset.n ?? (head.className ? text(row) : ''));
    head.tabIndex = 0;
    head.onkeydown = event => event.key === 'Enter' && head.click();
    head.onclick = () => {
      const sign = head.ariaSort === 'ascending' ? -1 : 1;
      for (const other of heads) other.ariaSort = other !== head ? null : sign > 0 ? 'ascending' : 'descending';
      body.append(...rows.sort((a, b) => isNaN(number(a)) - isNaN(number(b)) ||
          sign * (number(a) - number(b) || text(a).localeCompare(text(b)))));
    };
    const rate = /^(rate|false-positive rate)$/.test(name) && rows.some(row => row.cells[i].dataset.n);
    const choices = rate ? ['1%', '0.3%', '0.1%', '0.03%', '0.01%', '0.001%'] : [...new Set(rows.map(text))];
    if (!(rate || /^(size|isa)$/.test(name)) || choices.length < 2) return;
    const label = make('label', rate ? 'false-positive rate at most ' : name + ' '), menu = label.appendChild(make('select', ''));
    menu.append(...['any', ...choices].map(choice => new Option(choice, choice)));
    tests.push(row => !menu.selectedIndex || (rate ? 100 * number(row) <= parseFloat(menu.value) : text(row) === menu.value));
    menu.onchange = () => {
      for (const row of rows) row.hidden = !tests.every(test => test(row));
      none.hidden = rows.some(row => !row.hidden);
    };
    table.parentNode.before(label);
  });
}
for (const figure of document.querySelectorAll('figure')) {
  const chart = figure.querySelector('svg');
  const source = () => 'data:image/svg+xml,' + encodeURIComponent(new XMLSerializer().serializeToString(chart));
  const picture = async () => {
    const image = Object.assign(new Image(), {src: source()});
    await image.decode();
    const canvas = Object.assign(make('canvas'), {width: 2 * image.width, height: 2 * image.height});
    canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
  };
  for (const [kind, address] of [['SVG', source], ['PNG', picture]]) {
    const link = Object.assign(figure.appendChild(make('button', 'Save as ' + kind)), {className: 'save'});
    link.onclick = async () => Object.assign(make('a'), {href: await address(), download: figure.id.slice(6) + '.' + kind.toLowerCase()}).click();
  }
}
// The browser would copy the dark scheme's pale text with it.
document.oncopy = event => {
  const chosen = getSelection().getRangeAt(0), copy = make('div');
  copy.append(chosen.cloneContents());
  for (let part = chosen.commonAncestorContainer; /^T(R|BODY|HEAD|ABLE)$/.test(part.nodeName); part = part.parentNode) {
    const around = part.cloneNode();
    around.append(...copy.childNodes);
    copy.append(around);
  }
  for (const part of copy.querySelectorAll('svg, .save, label, [hidden]')) part.remove();
  event.clipboardData.setData('text/html', copy.innerHTML);
  event.clipboardData.setData('text/plain', getSelection().toString());
  event.preventDefault();
};
// A table that is wider than the paper is shrunk, so that no word breaks.
onbeforeprint = () => {
  for (const fold of document.querySelectorAll('details')) fold.open = true;
  for (const table of document.querySelectorAll('table')) {
    table.className += ' narrowest';
    const width = table.offsetWidth;
    table.classList.remove('narrowest');
    table.style.setProperty('--fit', Math.min(1, 660 / width));
  }
};
)";

std::string Elements(std::string_view tag, const Sentences& texts) {
  std::string html;
  for (const std::string& text : texts) {
    html += fmt::format("<{}>{}</{}>\n", tag, EscapeXml(text), tag.substr(0, tag.find(' ')));
  }
  return html;
}

std::string HtmlList(const Sentences& items) {
  return items.empty() ? "" : "<ul>\n" + Elements("li", items) + "</ul>\n";
}

std::string HtmlFold(const std::string& title, const std::string& body) {
  return "<details>" + Elements("summary", {title}) + body + "</details>\n";
}

// Blue for a gain and orange for a loss, by the end of the interval that is nearer to 1.
std::string HeatStyle(const Estimate& ratio) {
  if (!ratio.Excludes(1) || !(ratio.low > 0)) return "";
  const double depth = std::min(std::abs(std::log2(ratio.low > 1 ? ratio.low : ratio.high)), 1.0);
  return fmt::format(" style=\"background:rgba({},{:.2f})\"", ratio.low > 1 ? "48,114,208" : "219,114,19",
                     0.06 + 0.4 * depth);
}

std::string HtmlTable(const Table& table) {
  const std::vector<TextColumn> columns = TextColumns(table.rows, table.units);
  std::string html =
      fmt::format("<div class=table><table{}>\n<thead><tr>", columns.size() > 4 ? " class=dense" : "");
  for (const TextColumn& column : columns)
    html += Elements(column.figures ? "th class=figure" : "th", {column.heading});
  html += "<tbody>";
  for (size_t i = 0; i < table.rows.size(); ++i) {
    html += "\n<tr>";
    for (const TextColumn& column : columns) {
      html += fmt::format("<td{}{}{}>{}</td>",
                          column.figures                ? " class=figure"
                          : column.cells[i].size() > 56 ? " class=long"
                                                        : "",
                          std::isnan(column.numbers[i]) ? "" : fmt::format(" data-n={}", column.numbers[i]),
                          table.heat ? HeatStyle(table.rows[i].Interval(column.heading)) : "",
                          EscapeXml(column.cells[i]));
    }
  }
  return html + "</table></div>\n" + Elements("p class=note", Paragraphs(table.note));
}

std::string HtmlSection(const Section& section, const Palette& palette) {
  std::string html =
      section.heading.empty() ? "" : Elements("h2 id=" + Slug(section.heading), {section.heading});
  html += HtmlList(section.sentences) + Elements("p class=doubt", section.doubts);
  for (const Chart& chart : section.charts) {
    const std::string figure = "<figure id=chart-" + chart.name + ">" + DrawSvg(chart, palette, kChartWidth) +
                               DrawSvg(chart, palette, kPhoneChartWidth) +
                               Elements("p class=note", Paragraphs(chart.note)) + "</figure>\n";
    html += chart.detail ? HtmlFold("Chart: " + chart.title, figure) : figure;
  }
  for (const Table& table : section.tables) {
    html += section.Folds(table) ? HtmlFold("Table: " + table.title, HtmlTable(table))
                                 : Elements("h3", {table.title}) + HtmlTable(table);
  }
  if (!section.remarks.empty()) html += HtmlFold("Remarks", HtmlList(section.remarks));
  html += Elements("pre", section.commands) + Elements("p class=note", section.definitions);
  return "<section>\n" + html + "</section>\n";
}

}  // namespace

std::string PageHtml(const Page& page) {
  std::string html = fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
      "{}<style>{}@media screen and (prefers-color-scheme:dark){{{}}}\n</style>\n<body>\n{}{}",
      Elements("title", {page.title}), kPageStyle, DarkChartStyle(), Elements("h1", {page.title}),
      Elements("p class=note", {page.subtitle}));
  for (const Section& section : page.sections) {
    html += HtmlSection(section, page.palette);
    if (!section.heading.empty()) continue;
    html += "<nav><b>Contents</b>\n";
    for (const Section& next : std::span(page.sections).subspan(1)) {
      html += Elements("a href=#" + Slug(next.heading), {next.heading});
    }
    html += "</nav>\n";
  }
  return fmt::format("{}<script>{}</script>\n</body>\n</html>\n", html, kPageScript);
}

}  // namespace lb
