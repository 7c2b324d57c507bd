// The top of the page: what ran, the totals, and the histograms.

function showHeader() {
  const { name, sha256, task, device, precision } = data.model;
  const kind = evaluation ? "evaluation" : "report";
  document.title = `${data.title} · Sconce ${kind}`;
  byId("kind").textContent = `Sconce ${kind}`;
  byId("title").textContent = data.title;
  const truth = evaluation && { folders: "class folders", masks: "mask images", yolo: "YOLO labels", coco: "COCO labels", voc: "Pascal VOC labels", labelme: "LabelMe labels" }[evaluation.truth.kind];
  const facts = [["Model", name], ["SHA-256", sha256.slice(0, 12), sha256], ["Task", task],
    ["Ran on", [device, precision].filter(Boolean).join(", ")], ["Stage", evaluation?.stage], ["Truth", truth, evaluation?.truth.folder],
    ["Class names", evaluation?.truth.names.join(", ")], ["Sconce", data.version]];
  byId("facts").append(...facts.filter(([, text]) => text).map(([term, text, title]) => html("div", { title }, html("dt", {}, term), html("dd", {}, text))));
  byId("notes").append(...data.notes.map((note) => html("p", {}, note)));
}

/** Those that occur, and those whose absence is news. */
function countOutcomes() {
  const counts = { error: 0 };
  for (const outcome of outcomes) counts[outcome] = (counts[outcome] ?? 0) + 1;
  const expected = evaluation?.thresholds || evaluation?.verdicts || evaluation?.findings ? ["escape", "false_reject", "caught", "passed"] : counts.pass ? ["fail"] : counts.clear ? ["found"] : [];
  for (const outcome of expected) counts[outcome] ??= 0;
  return Object.entries(counts).sort(([a], [b]) => ranks[a] - ranks[b]);
}

function showTotals() {
  const counts = countOutcomes();
  const share = (outcome, count) => {
    if (["escape", "rejected_elsewhere", "caught"].includes(outcome)) return `${percent(count, evaluation.defective)} ${evaluation.isInferred ? "" : "of "}${kindNames.defective}`;
    if (outcome === "false_reject" || outcome === "passed") return `${percent(count, evaluation.good)} ${evaluation.isInferred ? "" : "of "}${kindNames.good}`;
    return percent(count, everyRow.length);
  };
  const total = (outcome, name, count, more) => {
    const click = () => change({ ...noFilters, outcome: view.outcome === outcome ? "" : outcome });
    return html("button", { type: "button", id: `total-${outcome || "all"}`, "data-tone": outcome || null, "aria-pressed": view.outcome === outcome, click },
      tag(outcome || null, name), html("b", {}, whole(count)), more && caption(more));
  };
  const plurals = { escape: "Escapes", false_reject: "False rejects" };
  const focused = byId("totals").querySelector(":focus")?.id;
  byId("totals").replaceChildren(total("", "Images", everyRow.length, null),
    ...counts.map(([outcome, count]) => total(outcome, plurals[outcome] ?? outcomeNames[outcome], count, share(outcome, count))));
  if (focused) byId(focused)?.focus({ preventScroll: true });
  byId("shares").replaceChildren(...counts.filter(([, count]) => count).map(([outcome, count]) => html("i", { "data-tone": outcome, style: `flex: ${count}` })));
}

function scorePanel() {
  const scored = everyRow.filter((row) => columns.score[row] != null);
  const rows = data.score.ofFindings ? scored.filter((row) => columns.score[row] > data.score.floor) : scored;
  if (!rows.length) return [];
  const toneOf = evaluation?.thresholds ? (row) => (columns.defective[row] ? "defective" : "good") : (row) => outcomes[row];
  const tones = [...new Set(Array.from(rows, toneOf))];
  const legend = html("span", { class: "legend" },
    rows.length < scored.length && caption(`without the ${whole(scored.length - rows.length)} where nothing was found`),
    tones.length > 1 && tones.map((tone) => tag(tone, outcomeNames[tone] ?? capital(kindNames[tone]))));
  const name = capital(data.score.name);
  return [panel(name, legend, histogram({ name, rows, column: columns.score, scale: scoreScale(sortedValues(rows, columns.score)), toneOf, tones }))];
}

function agreementPanel() {
  const rows = agreementName ? everyRow.filter((row) => columns.agreement[row] != null) : [];
  if (!rows.length) return [];
  const name = `${agreementName} of each image`;
  return [panel(name, null, histogram({ name: agreementName, rows, column: columns.agreement, scale: scaleOf(0, 1), toneOf: () => "time", tones: ["time"] }))];
}

function latencyPanel() {
  const rows = everyRow.filter((row) => columns.time[row] != null);
  if (!rows.length) return [];
  const sorted = sortedValues(rows, columns.time);
  const at = (share) => sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)];
  // One stall must not press all other frames into a single bar.
  const scale = scaleOf(at(0), at(1), at(1) > 5 * at(0.5) ? Math.max(at(0) / 10, 0.001) : 0);
  const figures = [["median", 0.5], ["p99", 0.99], ["slowest", 1]].map(([name, share]) => html("span", {}, caption(`${name} `), html("b", {}, brief(at(share)))));
  return [panel("Latency in ms", html("span", { id: "latency", class: "legend" }, figures),
    histogram({ name: "Latency", rows, column: columns.time, scale, toneOf: () => "time", tones: ["time"] }))];
}

function showOverview() {
  showHeader();
  watch(["outcome", "threshold"], showTotals);
  byId("histograms").append(...(hasVerdicts ? scorePanel() : []), ...agreementPanel(), ...latencyPanel());
}
