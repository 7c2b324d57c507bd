// Making elements and wording numbers. Text only ever becomes a text node, so no name or label is read as markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const caption = (text) => html("span", { class: "caption" }, text);
const tag = (tone, text) => html("span", { class: "tag", "data-tone": tone }, text);
const panel = (title, aside, ...content) =>
  html("section", { class: "panel" }, html("div", { class: "heading" }, html("h2", {}, title), aside), ...content);
const tableRow = (cells, attributes) => html("tr", attributes, cells.map((cell) => html("td", {}, cell)));
const table = (headings, lines, attributes) =>
  html("table", attributes, html("thead", {}, html("tr", {}, headings.map((text) => html("th", {}, text)))), html("tbody", {}, lines));
const scrolling = (content) => html("div", { class: "scroll" }, content);

const whole = new Intl.NumberFormat("en").format;
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const figure = (value) => (value == null ? "–" : value.toFixed(3));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** One escape in many must not read as none. */
function percent(part, all) {
  const share = (100 * part) / all;
  return all ? `${share > 0 && share < 1 ? Number(share.toPrecision(2)) : share.toFixed(1)}%` : "–";
}

/** With "./" before it, no path can name a scheme or a host. */
const address = (path) => "./" + path.split("/").map(encodeURIComponent).join("/");
