// One image at full size, with all that is known of it.

const viewer = { rows: [], place: 0, zoom: 1, x: 0, y: 0 };

function factsOf(row, details) {
  const facts = [
    ["Outcome", tag(outcomes[row], outcomeNames[outcomes[row]])],
    ["Truth", evaluation && words[columns.truth[row]]],
    ["Verdict", evaluation && details.verdict],
    [capital(data.score.name), columns.score[row] != null && scoreText(columns.score[row])],
    ...(details.facts ?? []),
    ["Size", details.size?.join(" × ")],
    ["Pixel", details.pixelSize && `${details.pixelSize.map(brief).join(" × ")} mm`],
    ["File", details.file],
  ];
  return html("dl", {}, facts.filter(([, value]) => value).flatMap(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]));
}

function describe(row, details) {
  const { error, reasons = [], classes = [], boxes = [], regions = [], timings = [], itemCount = 0 } = details;
  const found = [...boxes, ...regions];
  const name = (item) => (item.stage ? `${item.stage}: ${item.label}` : item.label);
  const swatch = (item) => html("span", { class: "tag", "data-tone": "", style: `--tone: ${item.colour}` }, name(item));
  const measures = details.pixelSize
    ? [["Length, mm", (item) => brief(item.mm?.length ?? 0)], ["mm²", (item) => brief(item.mm?.area ?? 0)]]
    : [["Pixels", (item) => whole(item.area ?? 0)]];
  if (found.some((item) => item.corners)) measures.push(["Angle", (item) => (item.corners ? `${item.angle}°` : "")]);
  return [
    error && html("p", { class: "reason", "data-tone": "error" }, error),
    ...reasons.map((reason) => html("p", { class: "reason", "data-tone": "fail" }, reason)),
    factsOf(row, details),
    classes.length && table(["Class", "Score"], classes.map((item) => tableRow([name(item), figure(item.score)]))),
    found.length && table(["Found", "Score", ...measures.map(([title]) => title)], found.map((item) => tableRow([swatch(item), figure(item.score), ...measures.map(([, text]) => text(item))]))),
    itemCount > found.length && caption(`and ${whole(itemCount - found.length)} more`),
    timings.length && table(["Stage", "ms"], timings.map(([stage, time]) => tableRow([stage, time.toFixed(2)]))),
  ].filter(Boolean);
}

function zoomTo(zoom, x, y) {
  Object.assign(viewer, zoom > 1 ? { zoom, x, y } : { zoom: 1, x: 0, y: 0 });
  byId("stage").style.cssText = `--zoom: ${viewer.zoom}; --x: ${viewer.x}px; --y: ${viewer.y}px`;
  const photo = byId("stage").querySelector(".photo");
  byId("stage").classList.toggle("close", photo?.clientWidth > 4 * photo?.naturalWidth);
}

async function openViewer(rows, place) {
  if (place < 0 || place >= rows.length) return;
  const row = rows[place];
  Object.assign(viewer, { rows, place });
  const details = await detailsOf(row);
  if (viewer.place !== place) return;
  byId("viewer-name").textContent = columns.name[row];
  byId("place").textContent = `${whole(place + 1)} of ${whole(rows.length)}`;
  byId("details").replaceChildren(...describe(row, details ?? {}));
  if (!byId("viewer").open) byId("viewer").showModal();
  zoomTo(1);
  showPicture(byId("stage"), details, true);
}

function prepareViewer() {
  const stage = byId("stage");
  const step = (by) => openViewer(viewer.rows, viewer.place + by);
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("close").onclick = () => byId("viewer").close();
  byId("viewer").onclick = (event) => event.target === byId("viewer") && byId("viewer").close();
  addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && byId("viewer").open) step(by);
  });

  // The point under the pointer stays where it is.
  const zoomAt = (event, wanted) => {
    const zoom = Math.min(64, wanted);
    const { left, top, width, height } = stage.getBoundingClientRect();
    const [x, y] = [event.clientX - left - width / 2, event.clientY - top - height / 2];
    zoomTo(zoom, x + ((viewer.x - x) * zoom) / viewer.zoom, y + ((viewer.y - y) * zoom) / viewer.zoom);
  };
  stage.addEventListener("wheel", (event) => (event.preventDefault(), zoomAt(event, viewer.zoom * Math.exp(-event.deltaY / 400))), { passive: false });
  stage.ondblclick = (event) => zoomAt(event, viewer.zoom > 1 ? 1 : 4);
  stage.onpointerdown = (event) => stage.setPointerCapture(event.pointerId);
  stage.onpointermove = (event) => stage.hasPointerCapture(event.pointerId) && zoomTo(viewer.zoom, viewer.x + event.movementX, viewer.y + event.movementY);
}
