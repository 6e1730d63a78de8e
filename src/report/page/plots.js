// What all figures share. Every trace is SVG, since remote desktops often have no WebGL.

const BLUE = "#2166ac";
const ORANGE = "#e07b00";
const GREY = "#aab2bd";
const PALETTE = ["#d1352b", "#7b4fa3", "#e07b00", "#1b8a72", "#8c613c", "#d65db1", "#4d5560"];

function axis(title, more = {}) {
  const lines = { gridcolor: "#e9edf1", linecolor: GREY, showline: true, zeroline: false };
  return { title: { text: plain(title), standoff: 6 }, exponentformat: "e", minexponent: 5, ...lines, ...more };
}

// Within two decades, Plotly would label every digit, and the labels would run together.
function roundTicks(low, high) {
  const decades = range(4).map((i) => Math.floor(Math.log10(low)) - 1 + i);
  const within = (leads) => decades.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`))).filter((at) => at > 0.97 * low && at < 1.03 * high);
  const tickvals = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]].map(within).find((ticks) => ticks.length <= 5) ?? [];
  const label = (at) => (at >= 1e5 || at < 1e-3 ? at.toExponential() : String(at));
  return tickvals.length < 3 ? { nticks: 4 } : { tickvals, ticktext: tickvals.map(label) };
}

// Logarithmic if the values span decades, or their distribution is.
function scaleFor(values, log = false) {
  if (!log && !spansDecades(values)) return { type: "linear" };
  const [low, high] = extent(values);
  const decades = Math.log10(high / low);
  if (!(decades >= 2)) return { type: "log", minorloglabels: "complete", ...roundTicks(low, high) };
  return { type: "log", exponentformat: "power", minexponent: 3, dtick: Math.ceil(decades / 7) };
}

function columnAxis(column) {
  if (!column.texts) return axis(column.title, column.log ? scaleFor(column.cells, true) : { type: "linear" });
  const tickvals = range(column.texts.length).filter((i) => i % Math.ceil(column.texts.length / 12) === 0);
  const ticktext = choiceLabels(tickvals.map((i) => column.texts[i]), 14);
  return axis(column.title, { tickvals, ticktext, range: [-0.5, column.texts.length - 0.5] });
}

function hoverText(row) {
  const shown = [...ofRole("objective"), own.objective, ...parameters.slice(0, 8), own.error];
  const lines = shown.filter((column) => column?.has(row)).map((column) => `${plain(column.name)}: ${plain(column.text(row))}`);
  return [`trial ${own.trial.cells[row]}`, ...lines].join("<br>");
}

function dots(x, y, name, marker = {}, more = {}) {
  const size = x.length > 600 ? 4 : 6;
  const style = { color: BLUE, size, opacity: x.length > 100 ? 0.55 : 0.8, ...marker };
  return { type: "scatter", mode: "markers", x, y, name: plain(name, 100), marker: style, hoverinfo: "x+y", ...more };
}

const trialDots = (across, up, rows, name, marker) =>
  dots(pick(across, rows), pick(up, rows), name, marker, { text: rows.map(hoverText), hoverinfo: "text" });

const BROKEN = { color: GREY, symbol: "x", opacity: 0.9 };
const WINNER = { color: ORANGE, size: 10, opacity: 1, symbol: "diamond", line: { color: "#fff", width: 1 } };

function curve(x, y, name, line = {}, more = {}) {
  return { type: "scatter", mode: "lines", x, y, name: plain(name), line: { color: BLUE, width: 2, ...line }, hoverinfo: "x+y", ...more };
}

const band = (x, low, high, name, fillcolor) =>
  curve([...x, ...[...x].reverse()], [...low, ...[...high].reverse()], name, { width: 0 }, { fill: "toself", fillcolor, hoverinfo: "skip" });

const errorBars = (array, arrayminus = array) => ({ type: "data", symmetric: false, array, arrayminus, color: "#7b8794", thickness: 1, width: 0 });

// Equal bins along the scale, as the outline of a filled area.
function histogram(values, log = false) {
  const along = log ? values.map(Math.log10) : values;
  let [low, high] = extent(along);
  let bins = Math.max(5, Math.min(40, Math.round(Math.sqrt(values.length))));
  if (low === high || (!log && high - low < 40 && values.every(Number.isInteger))) {
    [low, high, bins] = [low - 0.5, high + 0.5, Math.round(high - low) + 1];
  }
  const counts = new Array(bins).fill(0);
  for (const value of along) counts[Math.min(bins - 1, Math.floor(((value - low) / (high - low)) * bins))]++;
  const edge = (i) => ((at) => (log ? 10 ** at : at))(low + ((high - low) * i) / bins);
  const x = range(bins + 1).flatMap((i) => [edge(i), edge(i)]);
  const y = [0, ...counts.flatMap((n) => [n, n]), 0];
  return curve(x, y, "", { width: 1.5 }, { fill: "tozeroy", fillcolor: "#2166ac55" });
}

// Panels in rows, as one figure. A panel has `traces`, the axes `x` and `y`, and perhaps a `title`;
// null leaves a gap. Traces with one name share an entry in the legend.
function panelFigure(panels, width, { across = 3, height = 250, gap = [92, 62] }) {
  across = Math.max(1, Math.min(across, panels.length));
  const down = Math.ceil(panels.length / across);
  const names = new Set();
  const traces = [];
  const total = down * height + (down - 1) * gap[1];
  const [dx, dy] = [Math.min(gap[0] / width, 0.5 / across), gap[1] / total];
  const span = (i, n, d) => [(i * (1 + d)) / n, ((i + 1) * (1 + d)) / n - d].map((at) => Math.max(0, Math.min(1, at)));
  const placed = { annotations: [] };
  panels.forEach((panel, i) => {
    if (!panel) return;
    const id = i ? i + 1 : "";
    const [x, y] = [span(i % across, across, dx), span(down - 1 - Math.floor(i / across), down, dy)];
    placed[`xaxis${id}`] = { automargin: i >= panels.length - across, ...panel.x, domain: x, anchor: `y${id}` };
    placed[`yaxis${id}`] = { automargin: i % across === 0, ...panel.y, domain: y, anchor: `x${id}` };
    const where = { xref: "paper", yref: "paper", x: x[0], y: y[1], xanchor: "left", yanchor: "bottom" };
    if (panel.title) placed.annotations.push({ text: `<b>${plain(panel.title, 120 / across)}</b>`, showarrow: false, ...where });
    for (const trace of panel.traces.filter((each) => each.x.length)) {
      const showlegend = Boolean(trace.name) && !names.has(trace.name);
      if (trace.name) names.add(trace.name);
      traces.push({ ...trace, showlegend, legendgroup: trace.name, xaxis: `x${id}`, yaxis: `y${id}` });
    }
    placed.annotations.push(...(panel.annotations ?? []));
  });
  const showlegend = names.size > 1;
  const titled = panels.some((panel) => panel?.title) ? 22 : 0;
  const margin = { l: 70, r: 30, t: titled + (showlegend ? 46 : 26), b: 48 };
  const legend = { orientation: "h", x: 0, y: 1 + (titled + 4) / total, yanchor: "bottom", itemsizing: "constant", tracegroupgap: 0 };
  const font = { family: "system-ui, sans-serif", size: 12, color: "#1f2933" };
  const hoverlabel = { bgcolor: "#fff", align: "left", font };
  return [traces, { ...placed, height: total + margin.t + margin.b, margin, showlegend, legend, font, hoverlabel, hovermode: "closest" }];
}

// Drawn one after another once the page is up, so that the answer never waits for them.
const undrawn = [];

// Adds a figure to `parent`, and returns the function that puts other panels in it.
function figure(parent, panels, shape = {}) {
  const holder = parent.appendChild(element("div", { className: "plot" }));
  const buttons = [["toImage", "zoom2d", "pan2d", "resetScale2d"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  const draw = (shown) => Plotly.react(holder, ...panelFigure(shown, holder.clientWidth || 1000, shape), config);
  undrawn.push(() => draw(panels));
  return draw;
}

// A figure of `panelsOf(item)` for many items: `most` at a time, with a menu for the others.
function pagedFigure(parent, items, name, panelsOf, most, shape) {
  const pages = range(Math.ceil(items.length / most)).map((i) => items.slice(i * most, (i + 1) * most));
  const label = (page) => name(page[0]) + (page.length > 1 ? ` … ${name(page.at(-1))}` : "");
  let shown = pages[0];
  const redraw = () => draw(shown.flatMap(panelsOf));
  parent.append(menu("Show", pages, label, (page) => ((shown = page), redraw())));
  const draw = figure(parent, shown.flatMap(panelsOf), shape);
  return redraw;
}

function timeAxis(timed, abscissa) {
  const name = abscissa || "time";
  const title = withUnit("output", name);
  return axis(!timed ? "position" : title === "time" || title === "t" ? "time (s)" : title);
}
const isThinned = (series) => series.along.length < series.length;
const thinnedNote = (all) =>
  all.some(isThinned) && "A long series is drawn as a line through the lowest and highest values of each short stretch, so zooming in shows no more.";
