// The tables of sconce eval: figures by class, and the confusion matrix.

const headline = (figures) =>
  html("span", { class: "legend" }, Object.entries(figures).map(([name, value]) => html("span", {}, caption(`${name} `), html("b", {}, figure(value)))));

/** `counts` and `shares` give the keys of each class by their headings. */
function classTable(classes, counts, shares) {
  const line = (entry) => tableRow([entry.label, ...Object.values(counts).map((key) => whole(entry[key])), ...Object.values(shares).map((key) => figure(entry[key]))]);
  return scrolling(table(["Class", ...Object.keys(counts), ...Object.keys(shares)], classes.map(line)));
}

/** The matrix of objects has a last row for false alarms, and its last column is for misses. */
function confusionPanel({ classes: known, confusion }, unit) {
  const ofObjects = confusion.length > known.length;
  const classes = ofObjects ? [...known, { label: "Nothing", truth: confusion.at(-1).reduce((a, b) => a + b) }] : known;
  const widestMatrix = 24;
  const found = [...classes.map((entry) => entry.label), ...(evaluation.failed && !ofObjects ? [outcomeNames.error] : [])];
  if (classes.length > widestMatrix) {
    const mistakes = confusion.flatMap((counts, i) => counts.flatMap((count, j) => (count && i !== j ? [{ i, j, count }] : [])));
    const lines = mistakes.sort((a, b) => b.count - a.count).slice(0, 100).map(({ i, j, count }) => tableRow([found[i], found[j], whole(count)]));
    return panel("Commonest confusions", null, scrolling(table(["Truth", "Found", capital(unit)], lines)));
  }
  const cell = (i, j) => {
    const [count, all] = [confusion[i][j], classes[i].truth];
    if (ofObjects && i === j && i === known.length) return html("td", {}, "–");
    const tone = i === j ? "correct" : j === classes.length ? "error" : "fail";
    return html("td", { "data-tone": tone, style: `--share: ${Math.sqrt(count / (all || 1))}`, title: `${percent(count, all)} of ${found[i]}` }, whole(count));
  };
  const lines = classes.map((entry, i) => html("tr", {}, html("th", { scope: "row" }, entry.label), found.map((_, j) => cell(i, j))));
  return panel("Confusion matrix", caption(`in ${unit}`), scrolling(table(["Truth ↓   Found →", ...found], lines, { class: "matrix", style: `--columns: ${found.length}` })));
}

function showFigures() {
  const { classification: images, segmentation: pixels, image_means: means, objects } = evaluation ?? {};
  const basics = { Precision: "precision", Recall: "recall" };
  if (images) {
    byId("figures").append(confusionPanel(images, "images"),
      panel("Classes", headline({ accuracy: images.accuracy, "mean F1": images.mean_f1 }), classTable(images.classes, { Images: "truth" }, { ...basics, F1: "f1" })));
  }
  if (pixels) {
    byId("figures").append(confusionPanel(pixels, "pixels"),
      panel(pixels.background == null ? "Masks" : "Masks: means without the background", headline({ "mean IoU": pixels.mean_iou, "mean Dice": pixels.mean_dice }), classTable(pixels.classes, { Pixels: "truth" }, { ...basics, Dice: "dice", IoU: "iou" })));
  }
  if (means?.images) {
    const unit = (name) => `${name}, ${means.unit}`;
    const lines = [["Mean Dice", means.dice], ["Median Dice", means.median_dice], [unit("Mean surface distance"), means.surface_distance], [unit("Mean Hausdorff 95"), means.hausdorff95], [unit("Mean Hausdorff"), means.hausdorff]];
    byId("figures").append(panel("Image by image", caption(`of ${counted(means.images, "image")}, ${whole(means.with_distance)} with distances`), table(["Figure", "Value"], lines.map(([name, value]) => tableRow([name, figure(value)])))));
  }
  if (objects) {
    byId("figures").append(
      panel(`Found ${whole(objects.matched)} of ${counted(objects.truth, "object")}`, caption(`at an IoU of ${objects.overlap} of their ${objects.of}`),
        classTable(objects.classes, { True: "truth", Found: "found", Matched: "matched", Covered: "covered" }, { ...basics, F1: "f1" })),
      confusionPanel(objects, "objects"));
  }
  for (const [key, title] of Object.entries({ detection: "Boxes", rotated_boxes: "Rotated boxes", instance_masks: "Masks of objects", keypoints: "Key points" })) {
    const own = evaluation?.[key];
    if (!own) continue;
    const figures = { mAP: own.map, mAP50: own.map50, mAP75: own.map75, small: own.map_small, medium: own.map_medium, large: own.map_large };
    byId("figures").append(panel(title, headline(figures), classTable(own.classes, { True: "truth", Found: "found" }, { AP: "ap", AP50: "ap50", AP75: "ap75", AR: "recall" })));
  }
}
