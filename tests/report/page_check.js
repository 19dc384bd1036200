// Runs in a page whose frames each hold one report at one width; tests/report_check makes that page. Writes
// what a reader would find wrong with them as laid out, or "sound" and the colour scheme, into its title.
const leastFontPixels = 11;
const leastContrast = 4.5;  // WCAG's, for text
const mostAnswerWords = 250;

const channels = colour => colour.match(/[\d.]+/g).map(Number);
const luminance = colour => channels(colour).slice(0, 3)
    .map(c => c <= 10.3 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
const contrast = (a, b) => Math.exp(Math.abs(Math.log((luminance(a) + 0.05) / (luminance(b) + 0.05))));
const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const all = (within, selector) => [...within.querySelectorAll(selector)];

function checkChart(chart, looks, fault) {
  const frame = chart.getBoundingClientRect();
  const scale = frame.width / chart.viewBox.baseVal.width;
  const paper = getComputedStyle(chart.querySelector('rect')).fill;
  const lines = all(chart, 'polyline[stroke-dasharray], polyline[stroke-width]');
  const boxes = [];
  for (const label of all(chart, 'text').filter(text => text.textContent.trim())) {
    const box = label.getBoundingClientRect(), text = `"${label.textContent}"`, style = getComputedStyle(label);
    if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom) {
      fault(`${text} is cut off`);
    }
    if (parseFloat(style.fontSize) * scale < leastFontPixels) fault(`${text} is too small`);
    if (contrast(style.fill, paper) < leastContrast) fault(`${text} is too faint`);
    for (const [other, name] of boxes) if (touch(box, other)) fault(`${text} overlaps ${name}`);
    boxes.push([box, text]);
    const {x, y, width, height} = label.getBBox();
    for (let along = 0; along < width; ++along) {
      const spot = new DOMPoint(x + along, y + height / 2);
      if (lines.some(line => line.isPointInStroke(spot))) fault(`${text} is struck through`);
    }
  }
  for (const whisker of all(chart, 'rect:has(title) + polyline[stroke-width]')) {
    const over = whisker.nextElementSibling;
    if (!(contrast(getComputedStyle(over).stroke, getComputedStyle(whisker).stroke) >= 3)) fault('a whisker is too faint');
  }
  if (all(chart.parentNode, '.save').length !== 2) fault('it cannot be saved');
  // A tooltip starts with the name of its series.
  const owners = new Map();
  for (const tip of all(chart, 'title')) {
    const series = tip.textContent.split(': ')[0], mark = tip.parentNode, colour = getComputedStyle(mark).stroke;
    if ((looks.get(series) ?? colour) !== colour) fault(`${series} changes colour`);
    looks.set(series, colour);
    if (contrast(colour, paper) < 3) fault(`${series} is too faint`);
    const look = colour + mark.getAttribute('d');
    if ((owners.get(look) ?? series) !== series) fault(`${series} looks like ${owners.get(look)}`);
    owners.set(look, series);
  }
}

function checkTable(table, fault) {
  const frame = table.parentNode, name = table.tBodies[0].rows[0].cells[0];
  frame.scrollLeft = frame.scrollWidth;
  if (name.getBoundingClientRect().left < frame.getBoundingClientRect().left - 1) fault("a row's name scrolls away");
  if (frame.scrollLeft > 0 && name.offsetWidth > 0.6 * frame.clientWidth) fault("a row's name hides its figures");
  const column = [...table.tHead.rows[0].cells].findIndex(head => head.className && head.hasAttribute('tabindex'));
  if (column < 0) return;
  table.tHead.rows[0].cells[column].click();
  const numbers = all(table, 'tbody tr').map(row => parseFloat(row.cells[column].dataset.n)).filter(n => !isNaN(n));
  if (numbers.some((n, i) => n < numbers[i - 1])) fault('a table does not sort');
  const menus = [];
  for (let label = frame.previousElementSibling; label?.localName === 'label'; label = label.previousElementSibling) menus.push(label.lastChild);
  for (const each of menus) each.selectedIndex = each.length - 1, each.onchange();
  if (menus.length > 0 && frame.nextElementSibling.hidden !== (all(table, 'tbody tr:not([hidden])').length > 0)) fault('an empty table says nothing');
  for (const each of menus) each.selectedIndex = 0, each.onchange();
  const menu = table.parentNode.previousElementSibling?.querySelector('select');
  if (!menu || menu.parentNode.textContent.startsWith('false-positive')) return;
  menu.selectedIndex = 1;
  menu.onchange();
  if (all(table, 'tbody tr[hidden]').length === 0) fault('a table does not narrow');
}

function checkPage(frame, fault) {
  const page = frame.contentDocument;
  if (all(page, 'link, img, iframe, object, [src], [href]:not([href^="#"])').length > 0) fault('it loads something');
  const answer = all(page.querySelector('section'), 'li, .doubt:not(.none)').map(part => part.textContent).join(' ');
  if (answer.split(/\s+/).length > mostAnswerWords) fault('the answer is too long');
  for (const fold of all(page, 'details')) fold.open = true;
  if (page.documentElement.scrollWidth > frame.width) fault('it is wider than its window');
  const paper = getComputedStyle(page.body).backgroundColor;
  for (const part of all(page, 'h1, li, p, a, th')) {
    if (contrast(getComputedStyle(part).color, paper) < leastContrast) fault(`<${part.localName}> is too faint`);
  }
  const looks = new Map();
  const charts = all(page, 'svg').filter(chart => chart.checkVisibility());
  if (charts.length !== all(page, 'figure').length) fault('a figure does not show one chart');
  for (const chart of charts) checkChart(chart, looks, what => fault(`${chart.ariaLabel}: ${what}`));
  for (const table of all(page, 'table')) checkTable(table, fault);
  const table = page.querySelector('table'), copied = new frame.contentWindow.DataTransfer();
  if (table) {
    page.getSelection().selectAllChildren(table.tBodies[0]);
    page.dispatchEvent(new frame.contentWindow.ClipboardEvent('copy', {clipboardData: copied}));
    if (!/^<table.*<td/s.test(copied.getData('text/html')) || /color:/.test(copied.getData('text/html'))) fault('a table pastes badly');
  }
  return luminance(paper) < 0.5 ? 'dark' : 'light';
}

onload = () => {
  const faults = new Set(), schemes = new Set();
  for (const frame of all(document, 'iframe')) {
    schemes.add(checkPage(frame, what => faults.add(`${frame.getAttribute('src')} at ${frame.width}: ${what}`)));
  }
  document.title = [...faults].join('; ') || `sound, ${[...schemes]}`;
};
