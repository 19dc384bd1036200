// Appended to a copy of report.html by tests/report_check. Writes what a reader would find wrong with the
// page as laid out, or "sound" and the colour scheme, into the page's title.
{
  const faults = [];
  const lightness = colour => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, c) => sum + c / 765, 0);
  const paper = lightness(getComputedStyle(document.body).backgroundColor);
  const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const charts = [...document.querySelectorAll('svg')];
  const colours = new Map();

  if (charts.length === 0) faults.push('no chart');
  if (document.querySelectorAll('script, link, img, iframe, object, [href], [src]').length !== 1) {
    faults.push('the page runs or loads something');
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push('the page is wider than its window');

  for (const chart of charts) {
    const fault = what => faults.push(`${chart.getAttribute('aria-label')}: ${what}`);
    const frame = chart.getBoundingClientRect();
    const file = new DOMParser().parseFromString(chart.outerHTML, 'image/svg+xml');
    if (file.querySelector('parsererror')) fault('not well-formed');

    const labels = [...chart.querySelectorAll('text')].filter(label => label.textContent.trim());
    labels.forEach((label, i) => {
      const box = label.getBoundingClientRect();
      const text = label.textContent;
      if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom) {
        fault(`"${text}" is cut off`);
      }
      if (Math.abs(lightness(getComputedStyle(label).fill) - paper) < 0.5) fault(`"${text}" is too faint`);
      for (const other of labels.slice(0, i)) {
        if (touch(box, other.getBoundingClientRect())) fault(`"${text}" overlaps "${other.textContent}"`);
      }
    });

    // A tooltip starts with the name of its series.
    for (const tip of chart.querySelectorAll('title')) {
      const series = tip.textContent.split(/[,:] /)[0];
      const colour = tip.parentNode.getAttribute('stroke');
      if ((colours.get(series) ?? colour) !== colour) fault(`${series} changes colour`);
      colours.set(series, colour);
    }
  }
  document.title = faults.join('; ') || `sound, ${paper < 0.5 ? 'dark' : 'light'}`;
}
