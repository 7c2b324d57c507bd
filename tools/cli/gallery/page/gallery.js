// The filters, and one page of cards. Only that page is ever in the document, however many rows there are.

const cardsOnAPage = 60;
let shownRows = [];

function card(row, place) {
  const well = html("div", { class: "well" });
  detailsOf(row).then((details) => well.isConnected && showPicture(well, details, false));
  const score = columns.score[row];
  const agreement = columns.agreement?.[row];
  const number = !hasVerdicts ? agreement != null && `${agreementName} ${figure(agreement)}` : score != null && (score > data.score.floor || !data.score.ofFindings) && scoreText(score);
  const found = columns.labels[row].map((word) => words[word]).join(", ");
  const truth = evaluation && words[columns.truth[row]];
  const missed = evaluation && columns.defective[row] ? `${truth}, unseen` : "";
  const summary = !found ? missed : columns.wrongClass?.[row] ? `${truth}, taken for ${found}` : found;
  return html("button", { class: "card", type: "button", title: columns.name[row], click: () => openViewer(shownRows, place) }, well,
    html("span", { class: "line" }, html("span", { class: "name" }, html("bdi", { dir: "ltr" }, columns.name[row])),
      number && html("span", {}, number)),
    html("span", { class: "line" }, tag(outcomes[row], outcomeNames[outcomes[row]]), caption(summary)));
}

function showCards() {
  const pages = Math.ceil(shownRows.length / cardsOnAPage);
  view.page = Math.max(0, Math.min(view.page, pages - 1));
  const first = view.page * cardsOnAPage;
  byId("cards").replaceChildren(...Array.from(shownRows.slice(first, first + cardsOnAPage), (row, i) => card(row, first + i)));
  byId("nothing").hidden = pages > 0;
  byId("pages").hidden = pages < 2;
  Object.assign(byId("page"), { value: view.page + 1, max: pages });
  byId("page-count").textContent = `of ${whole(pages)}`;
  byId("earlier").disabled = view.page === 0;
  byId("later").disabled = view.page >= pages - 1;
}

function applyFilters() {
  shownRows = matchingRows();
  const filtered = Object.keys(noFilters).some((key) => view[key]);
  byId("matches").textContent = (filtered ? `${whole(shownRows.length)} of ` : "") + counted(everyRow.length, "image");
  byId("clear").hidden = !filtered;
  byId("clear").textContent = `${view.range?.text ?? "Clear"} ×`;
  for (const key of ["search", "outcome", "label", "truth"]) if (byId(key).value !== view[key]) byId(key).value = view[key];
  showCards();
}

function offer(key, choices) {
  byId(key).append(...choices.map(([value, text]) => html("option", { value }, text)));
  byId(key).hidden = choices.length < 2;
  byId(key).onchange = () => change({ [key]: byId(key).value });
}

function prepareSwitches() {
  const show = (layer, shown) => {
    document.body.classList.toggle(`without-${layer}`, !shown);
    for (const box of document.querySelectorAll(`[data-layer=${layer}]`)) box.checked = shown;
  };
  for (const box of document.querySelectorAll("[data-layer]")) {
    box.onchange = () => show(box.dataset.layer, box.checked);
    box.parentElement.hidden = box.dataset.layer === "truth" && (evaluation?.truth.kind ?? "folders") === "folders";
  }
  addEventListener("keydown", (event) => {
    const layer = { o: "overlay", t: "truth" }[event.key.toLowerCase()];
    const typing = event.target.matches("select, input:not([type=checkbox])") || event.ctrlKey || event.metaKey || event.altKey;
    if (layer && !typing) show(layer, document.body.classList.contains(`without-${layer}`));
  });
}

function showGallery() {
  const named = (used) => [...new Set(used)].map((word) => [word, words[word]]).sort((a, b) => a[1].localeCompare(b[1]));
  const possible = new Set(countOutcomes().map(([outcome]) => outcome));
  if (evaluation?.thresholds && evaluation.truth.kind !== "folders") possible.add("rejected_elsewhere");
  if (columns.wrongClass?.includes(1)) possible.add("wrong_class");
  offer("outcome", [["", "Any outcome"], ...Object.entries(outcomeNames).filter(([outcome]) => possible.has(outcome))]);
  offer("label", [["", "Any label"], ...named(columns.labels.flat())]);
  offer("truth", [["", "Any truth"], ...named(columns.truth ?? [])]);
  offer("order", Object.entries(orders).map(([key, { title }]) => [key, title]));
  byId("search").oninput = () => change({ search: byId("search").value });
  byId("clear").onclick = () => change(noFilters);
  byId("filters").onsubmit = (event) => event.preventDefault();

  const turnTo = (page) => {
    view.page = page;
    showCards();
    byId("gallery").scrollIntoView();
  };
  byId("earlier").onclick = () => turnTo(view.page - 1);
  byId("later").onclick = () => turnTo(view.page + 1);
  byId("page").onchange = () => turnTo(Math.floor(byId("page").valueAsNumber || 1) - 1);
  prepareSwitches();
  watch([...Object.keys(noFilters), "order", "threshold"], applyFilters);
}
