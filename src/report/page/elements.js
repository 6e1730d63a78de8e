// The page's elements. A study's text enters them only as text nodes, never as markup.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const byId = (id) => document.getElementById(id);
const note = (...sentences) => element("p", { className: "note" }, sentences.filter(Boolean).join(" "));

function section(title, parent = "figures") {
  return byId(parent).appendChild(element("section", {}, element("h2", {}, title)));
}

// A menu that calls `choose` with one of `items`. With one item there is nothing to show.
function menu(label, items, name, choose) {
  if (items.length < 2) return "";
  const options = items.map((item) => element("option", {}, name(item)));
  const onchange = (event) => choose(items[event.target.selectedIndex]);
  return element("label", {}, `${label} `, element("select", { onchange }, ...options));
}

const count = (number) => number.toLocaleString("en-US");
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function brief(number) {
  if (number === null || Number.isNaN(number)) return "";
  if (Number.isInteger(number) && Math.abs(number) < 1e10) return String(number);
  const rounded = Number(number.toPrecision(6));
  return Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e7 ? rounded.toExponential() : String(rounded);
}
