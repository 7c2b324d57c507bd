// The rows, what the reader has chosen to see of them, and the loading of their details. A row is its index.

const data = JSON.parse(byId("data").textContent);
const { columns, evaluation, words } = data;
const everyRow = Uint32Array.from(columns.name.keys());
const outcomes = columns.outcome.map((word) => words[word]);

const agreementName = evaluation?.image_means ? "Dice" : evaluation?.objects ? "F1" : "";
const hasVerdicts = !agreementName || evaluation.defective != null;
const kindNames = evaluation?.isInferred ? { defective: "with objects", good: "without objects" } : { defective: "defective", good: "good" };

/** The worst first. */
const outcomeNames = {
  error: "Did not run", fail: "Fail", escape: "Escape", rejected_elsewhere: "Rejected elsewhere",
  false_reject: "False reject", wrong_class: "Wrong class", found: "With findings", caught: "Caught", pass: "Pass",
  passed: "Good and passed", clear: "Nothing found", correct: "Correct", ran: "Ran",
};
const ranks = Object.fromEntries(Object.keys(outcomeNames).map((outcome, rank) => [outcome, rank]));
const scoreText = (score) => (data.score.isArea ? whole(Math.round(score)) : Math.abs(score) < 100 ? figure(score) : brief(score));

const noFilters = { search: "", outcome: "", label: "", truth: "", range: null };
const view = { ...noFilters, order: "worst", page: 0, threshold: evaluation?.thresholds?.chosen.threshold };
const watchers = [];

/** Calls `watcher` now, and whenever one of those keys of the view changes. */
function watch(keys, watcher) {
  watchers.push({ keys, watcher });
  watcher();
}

function change(changes) {
  Object.assign(view, { page: 0 }, changes);
  if ("threshold" in changes) judgeAgain();
  for (const { keys, watcher } of watchers) if (keys.some((key) => key in changes)) watcher();
}

/** As sconce eval does. A row that did not run stays an error at any threshold. */
function judgeAgain() {
  for (const row of everyRow) {
    if (outcomes[row] === "error") continue;
    const passes = columns.score[row] < view.threshold;
    if (passes === Boolean(columns.defective[row])) outcomes[row] = passes ? "escape" : "false_reject";
    else if (passes) outcomes[row] = "passed";
    else outcomes[row] = columns.scoreAtDefect[row] < view.threshold ? "rejected_elsewhere" : "caught";
  }
}

/** Rows without a value come last in either direction. */
function byColumn(column, sign) {
  const keys = Float64Array.from(column, (value) => (value == null ? Number.MAX_VALUE : sign * value));
  return (a, b) => keys[a] - keys[b] || a - b;
}

const orders = {
  worst: { title: hasVerdicts ? "Failures first" : "Worst first", compare: () => (hasVerdicts ? byColumn(columns.score, -1) : byColumn(columns.agreement, 1)) },
  ...(agreementName && { agreement: { title: `Lowest ${agreementName}`, compare: () => byColumn(columns.agreement, 1) } }),
  highest: { title: "Highest score", compare: () => byColumn(columns.score, -1) },
  lowest: { title: "Lowest score", compare: () => byColumn(columns.score, 1) },
  slowest: { title: "Slowest", compare: () => byColumn(columns.time, -1) },
  name: { title: "By name", compare: () => (a, b) => (columns.name[a] < columns.name[b] ? -1 : 1) },
};

let lowerNames;

function matchingRows() {
  const order = orders[view.order];
  order.rows ??= everyRow.slice().sort(order.compare());
  const search = view.search.trim().toLowerCase();
  if (search) lowerNames ??= columns.name.map((name) => name.toLowerCase());
  const rows = order.rows.filter(
    (row) =>
      (!view.outcome || outcomes[row] === view.outcome || (view.outcome === "wrong_class" && columns.wrongClass[row])) &&
      (!view.label || columns.labels[row].includes(Number(view.label))) &&
      (!view.truth || columns.truth[row] === Number(view.truth)) &&
      (!view.range || view.range.holds(row)) &&
      (!search || lowerNames[row].includes(search)),
  );
  if (view.order !== "worst") return rows;
  const groups = Object.keys(ranks).map(() => []);
  for (const row of rows) groups[ranks[outcomes[row]]].push(row);
  return groups.flat();
}

const detailFiles = new Map();
window.sconceRows = (number, list) => detailFiles.get(number).resolve(list);

/** Null if the page has been taken from its folder. */
async function detailsOf(row) {
  const number = Math.floor(row / data.rows.inAFile);
  if (!detailFiles.has(number)) {
    const file = {};
    file.list = new Promise((resolve) => (file.resolve = resolve));
    detailFiles.set(number, file);
    const done = (event) => (file.resolve(null), event.target.remove());
    document.head.append(html("script", { src: address(`${data.rows.folder}/${number}.js`), load: done, error: done }));
  }
  return (await detailFiles.get(number).list)?.[row % data.rows.inAFile] ?? null;
}
