// Scales, axes and the histogram. A chart is drawn at its size on the screen, so that its text is never stretched.

/** Maps `low` to 0 and `high` to 1. A logarithmic one has room for zero below `unit`. */
function scaleOf(low, high, unit = 0) {
  const bend = unit ? (value) => Math.log1p(value / unit) : (value) => value;
  const unbend = unit ? (value) => Math.expm1(value) * unit : (value) => value;
  if (high <= low) high = low + (Math.abs(low) || 1) / 10;
  const span = bend(high) - bend(low);
  const place = (value) => (bend(value) - bend(low)) / span;
  const ticks = (most) => {
    const rough = (high - low) / most;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
    const even = Array.from({ length: most + 2 }, (_, i) => Number(((Math.ceil(low / step) + i) * step).toPrecision(12)));
    const decades = Array.from({ length: 30 }, (_, i) => Number(`${i % 2 ? 3 : 1}e${(i >> 1) - 3}`));
    const inside = (unit ? [0, ...decades.filter((value) => value >= unit)] : even).filter((value) => value >= low && value <= high);
    return inside.length > most + 1 ? inside.filter((_, i) => i % 2) : inside;
  };
  return { place, ticks, value: (share) => unbend(bend(low) + share * span) };
}

/** `draw` gets the plot's x and y for a share of each axis. Returns the chart, and a function that draws it again. */
function chart(label, height, draw) {
  const element = svg("svg", { class: "chart", height, role: "img", "aria-label": label });
  const margin = { left: 44, right: 8, top: 6, bottom: 20 };
  const plot = {
    x: (share) => margin.left + share * plot.width,
    y: (share) => height - margin.bottom - share * (height - margin.top - margin.bottom),
    shareAt: (event) => (event.clientX - element.getBoundingClientRect().left - margin.left) / plot.width,
    axes: (across, up, upText) => [
      ...up.ticks(3).filter(upText).flatMap((value) => {
        const y = Math.round(plot.y(up.place(value))) + 0.5;
        return [svg("line", { class: "rule", x1: plot.x(0), x2: plot.x(1), y1: y, y2: y }),
          svg("text", { x: margin.left - 8, y: y + 4, "text-anchor": "end" }, upText(value))];
      }),
      ...across.ticks(Math.max(2, Math.floor(plot.width / 70))).map((value) =>
        svg("text", { x: plot.x(across.place(value)), y: height - 3, "text-anchor": "middle" }, value.toLocaleString("en", { maximumSignificantDigits: 8 }))),
    ],
  };
  const redraw = () => {
    plot.width = element.clientWidth - margin.left - margin.right;
    if (plot.width > 0) element.replaceChildren(...draw(plot));
  };
  new ResizeObserver(redraw).observe(element);
  return { element, plot, redraw };
}

/** Bars of `rows` by their value in `column`, stacked by tone. A click on one filters the gallery. */
function histogram({ name, rows, column, scale, toneOf, tones }) {
  const binCount = 48;
  const binOf = (row) => Math.max(0, Math.min(binCount - 1, Math.floor(scale.place(column[row]) * binCount)));
  const bins = Array.from({ length: binCount }, () => ({ all: 0 }));
  for (const row of rows) {
    const bin = bins[binOf(row)];
    bin.all += 1;
    bin[toneOf(row)] = (bin[toneOf(row)] ?? 0) + 1;
  }
  const up = scaleOf(0, Math.max(...bins.map((bin) => bin.all)));

  function bar(plot, bin, index) {
    const [x, width] = [plot.x(index / binCount), plot.width / binCount];
    const text = `${name} ${brief(scale.value(index / binCount))} to ${brief(scale.value((index + 1) / binCount))}`;
    const pick = () => {
      const members = new Set(rows.filter((row) => binOf(row) === index));
      change({ ...noFilters, range: { text, holds: (row) => members.has(row) } });
      byId("gallery").scrollIntoView();
    };
    let y = plot.y(0);
    const parts = tones.filter((tone) => bin[tone]).map((tone) => {
      // One part among thousands still shows.
      const height = Math.max(2, plot.y(0) - plot.y(up.place(bin[tone])));
      return svg("rect", { "data-tone": tone, x: x + 1, y: (y -= height), width: Math.max(1, width - 2), height, rx: 1 });
    });
    return svg("g", { class: "bin", "data-count": bin.all, click: pick }, svg("title", {}, `${text}: ${counted(bin.all, "image")}`),
      svg("rect", { class: "reach", x, width, y: plot.y(1), height: plot.y(0) - plot.y(1) }), parts);
  }

  return chart(`Histogram of ${name}`, 130, (plot) => [
    ...plot.axes(scale, up, (count) => (Number.isInteger(count) ? whole(count) : "")),
    ...bins.flatMap((bin, index) => (bin.all ? bar(plot, bin, index) : [])),
  ]).element;
}

const sortedValues = (rows, column) => Float64Array.from(rows, (row) => column[row]).sort();

/** Probabilities get round ends, and areas a logarithmic scale. */
function scoreScale(sorted) {
  const [low, high] = [sorted[0], sorted.at(-1)];
  if (data.score.isArea) return scaleOf(Math.min(1, high), high * 1.1, 1);
  const isShare = low >= 0 && high <= 1 && high > 0.3;
  return isShare ? scaleOf(Math.floor(low * 10) / 10, 1) : scaleOf(low, high + (high - low) / 50);
}
