// One image with its layers: masks as pictures, and boxes and outlines as vectors, which stay sharp at any zoom.

function shapesOf({ size, boxes = [], regions = [], truthBoxes = [] }, withCaptions) {
  const canvas = (name, shapes) => svg("svg", { class: name, viewBox: `0 0 ${size.join(" ")}`, preserveAspectRatio: "none" }, shapes);
  const rect = ([x, y, width, height], more) => svg("rect", { x, y, width, height, ...more });
  // A frame a little way off lets the eye find a defect of a few pixels.
  const gap = Math.max(...size) / 80;
  const around = ([x, y, width, height]) => [x - gap, y - gap, width + 2 * gap, height + 2 * gap];
  const framed = [...boxes, ...regions.map((region) => ({ ...region, box: around(region.box) }))];
  const label = ({ label, score, colour, box: [x, y] }) =>
    html("span", { class: y < size[1] / 25 ? "inside" : null, style: `left: ${(100 * Math.max(0, x)) / size[0]}%; top: ${(100 * Math.max(0, y)) / size[1]}%; background: ${colour}` },
      `${label} ${score.toFixed(2)}`);
  return [
    canvas("truth", truthBoxes.map((box) => rect(box))),
    canvas("overlay", [
      ...boxes.map(({ box, colour }) => rect(box, { stroke: colour, "stroke-width": 2 })),
      ...regions.map(({ box, colour }) => rect(around(box), { class: "bounds", stroke: colour, rx: gap / 2 })),
      ...regions.filter((region) => region.outline).map(({ outline, colour }) => svg("polygon", { points: outline.join(" "), stroke: colour })),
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
