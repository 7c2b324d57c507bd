// Escapes and false rejects against the threshold, which the reader can move.

function countBelow(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function curvePanel() {
  const scored = everyRow.filter((row) => columns.score[row] != null);
  const [good, defective] = [0, 1].map((kind) => sortedValues(scored.filter((row) => columns.defective[row] === kind), columns.score));
  // A good part that did not run has no score, and is rejected at any threshold.
  const rates = {
    escape: (threshold) => countBelow(defective, threshold) / evaluation.defective,
    false_reject: (threshold) => (evaluation.good - countBelow(good, threshold)) / evaluation.good,
  };
  if (!evaluation.defective) delete rates.escape;
  if (!evaluation.good) delete rates.false_reject;
  const scores = Float64Array.from([...good, ...defective, view.threshold]).sort();
  const scale = scoreScale(data.score.ofFindings && scores.at(-1) > data.score.floor ? scores.filter((score) => score > data.score.floor) : scores);

  const { element, plot, redraw } = chart("Escapes and false rejects against the threshold", 230, () => {
    const shares = Array.from({ length: Math.round(plot.width) + 1 }, (_, i) => i / Math.round(plot.width));
    const x = plot.x(Math.max(0, Math.min(1, scale.place(view.threshold) || 0)));
    return [
      ...plot.axes(scale, scaleOf(0, 100), (value) => `${value}%`),
      ...Object.entries(rates).map(([tone, rate]) =>
        svg("polyline", { class: "curve", "data-tone": tone, points: shares.map((share) => [plot.x(share), plot.y(rate(scale.value(share)))]).join(" ") })),
      svg("g", { class: "marker" }, svg("line", { x1: x, x2: x, y1: plot.y(0), y2: plot.y(1) }),
        Object.entries(rates).map(([tone, rate]) => svg("circle", { "data-tone": tone, cx: x, cy: plot.y(rate(view.threshold)), r: 5.5 }))),
    ];
  });
  const drag = (event) => {
    if (event.type === "pointerdown") element.setPointerCapture(event.pointerId);
    if (!element.hasPointerCapture(event.pointerId)) return;
    const share = Math.max(0, Math.min(1, plot.shareAt(event)));
    const decimals = data.score.isArea ? 0 : Math.ceil(-Math.log10(scale.value(1 / plot.width) - scale.value(0)));
    change({ threshold: Number(scale.value(share).toFixed(Math.max(0, Math.min(20, decimals)))) });
  };
  filled(element, { id: "curve", pointerdown: drag, pointermove: drag }, []);

  const typed = () => Number.isFinite(field.valueAsNumber) && change({ threshold: field.valueAsNumber });
  const field = html("input", { id: "threshold", type: "number", step: "any", input: typed });
  watch(["threshold"], () => {
    if (field.valueAsNumber !== view.threshold) field.value = view.threshold;
    redraw();
  });
  return panel("Escapes and false rejects", caption(`AUROC ${figure(evaluation.thresholds.auroc)}`), element,
    html("div", { class: "legend" }, html("label", {}, `Reject when the ${data.score.name} is at least`, field),
      html("span", { class: "legend" }, tag("escape", "Escapes"), tag("false_reject", "False rejects"))));
}

function thresholdTablePanel() {
  const { table: points, chosen, choice } = evaluation.thresholds;
  const anyElsewhere = [...points, evaluation.verdicts].some((point) => point?.rejected_elsewhere);
  const cells = (point) => [
    [whole(point.escapes), caption(percent(point.escapes, evaluation.defective))],
    point.escape_rate_bound == null ? "–" : percent(point.escape_rate_bound, 1),
    [whole(point.false_rejects), caption(percent(point.false_rejects, evaluation.good))],
    ...(anyElsewhere ? [whole(point.rejected_elsewhere)] : []),
  ];
  const lines = points.map((point) => {
    const click = () => change({ threshold: point.threshold });
    const line = tableRow([String(point.threshold), ...cells(point)], { tabindex: 0, click, keydown: (event) => event.key === "Enter" && click() });
    watch(["threshold"], () => line.setAttribute("aria-current", point.threshold === view.threshold));
    return line;
  });
  if (evaluation.verdicts) lines.unshift(tableRow(["The model's rules", ...cells(evaluation.verdicts)]));
  return panel("Thresholds", caption(`${chosen.threshold}: ${choice}`),
    scrolling(table(["Threshold", "Escapes", "At most, with 95% confidence", "False rejects", ...(anyElsewhere ? ["Rejected elsewhere"] : [])], lines)));
}

function showThresholds() {
  if (evaluation?.thresholds) byId("thresholds").append(curvePanel(), thresholdTablePanel());
}
