// One image with its layers: masks as pictures, and boxes and outlines as vectors, which stay sharp at any zoom.

function shapesOf({ size, boxes = [], regions = [], truthBoxes = [], truthPolygons = [], truthPoints = [] }, withCaptions) {
  const canvas = (name, shapes) => svg("svg", { class: name, viewBox: `0 0 ${size.join(" ")}`, preserveAspectRatio: "none" }, shapes);
  const rect = ([x, y, width, height], more) => svg("rect", { x, y, width, height, ...more });
  const polygon = (corners, more) => svg("polygon", { points: corners.join(" "), ...more });
  // A frame a little way off lets the eye find a defect of a few pixels.
  const gap = Math.max(...size) / 80;
  const around = ([x, y, width, height]) => [x - gap, y - gap, width + 2 * gap, height + 2 * gap];
  // A label starts at the top corner of a rotated box, since that of its bounds may lie far from it.
  const topCorner = (corners) => [0, 2, 4, 6].map((i) => corners.slice(i, i + 2)).sort((a, b) => a[1] - b[1] || a[0] - b[0])[0];
  const framed = [...boxes.map((item) => (item.corners ? { ...item, box: topCorner(item.corners) } : item)), ...regions.map((region) => ({ ...region, box: around(region.box) }))];
  const label = ({ label, score, colour, mm, box: [x, y] }) =>
    html("span", { class: y < size[1] / 25 ? "inside" : null, style: `left: ${(100 * Math.max(0, x)) / size[0]}%; top: ${(100 * Math.max(0, y)) / size[1]}%; background: ${colour}` },
      `${label} ${score.toFixed(2)}${mm ? ` · ${brief(mm.length)} mm` : ""}`);
  return [
    canvas("truth", [...truthBoxes.map((box) => rect(box)), ...truthPolygons.map((corners) => polygon(corners)), ...truthPoints.map(([cx, cy]) => svg("circle", { cx, cy, r: gap * 0.7 }))]),
    canvas("overlay", [
      ...boxes.map(({ box, corners, colour }) => (corners ? polygon : rect)(corners ?? box, { stroke: colour, "stroke-width": 2 })),
      ...boxes.flatMap(({ points = [], colour }) => points.map(([cx, cy, score]) => svg("circle", { cx, cy, r: gap * 0.4, stroke: colour, fill: score >= 0.5 ? colour : null }))),
      ...regions.map(({ box, colour }) => rect(around(box), { class: "bounds", stroke: colour, rx: gap / 2 })),
      ...regions.filter((region) => region.outline).map(({ outline, colour }) => polygon(outline, { stroke: colour })),
    ]),
    withCaptions && html("div", { class: "overlay" }, framed.slice(0, 20).reverse().map(label)),
  ];
}

/** Shows the first source that loads. The gallery prefers the small copy, and the viewer the input's own pixels. */
function showPicture(well, details, large) {
  const say = (text) => well.replaceChildren(html("p", {}, text));
  if (!details) return say(`This page needs its folder "${data.rows.folder.split("/")[0]}" beside it.`);
  const { picture, original, overlay, layer, truthLayer, size, error } = details;
  const sources = (large ? [original, picture, overlay] : [picture, original, overlay]).filter(Boolean);
  const lost = error ?? "No picture here. Add copies with --pictures N, where the inputs are.";
  if (!sources.length) return say(lost);

  const sheet = (path, name) => path && html("img", { class: name, src: address(path), alt: "", error: (event) => event.target.remove() });
  const layers = size ? [sheet(layer, "overlay"), sheet(truthLayer, "truth"), ...shapesOf(details, large)].filter(Boolean) : [];
  const frame = html("div", { class: "frame", style: `--ratio: ${size ? size[0] / size[1] : 4 / 3}` });
  const tryNext = () => {
    if (!frame.isConnected) return;
    const source = sources.shift();
    if (!source) return say(lost);
    const photo = html("img", { class: "photo", loading: large ? null : "lazy", src: address(source), alt: "", error: tryNext });
    // One from sconce run --overlays has the result drawn in already.
    frame.replaceChildren(photo, ...layers.filter((element) => source !== overlay || element.classList.contains("truth")));
  };
  well.replaceChildren(frame);
  tryNext();
}
