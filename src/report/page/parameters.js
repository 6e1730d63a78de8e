// Parameters against an output: one by one, and as parallel coordinates.

const varied = () => parameters.filter((column) => column !== levelColumn);

// The share of the spread of the output's ranks that lies between groups of the parameter's values.
function influence(parameter, output, rows) {
  const rank = new Map([...rows].sort((a, b) => output.cells[a] - output.cells[b]).map((row, i) => [row, i - (rows.length - 1) / 2]));
  const sums = new Array(5).fill(0);
  [...rows].sort((a, b) => parameter.cells[a] - parameter.cells[b]).forEach((row, i) => (sums[Math.floor((5 * i) / rows.length)] += rank.get(row)));
  return sums.reduce((total, sum) => total + sum * sum, 0);
}

function byInfluence(output, rows, room) {
  const all = varied();
  if (all.length <= room) return all;
  const scores = new Map(all.map((column) => [column, influence(column, output, rows)]));
  return all.sort((a, b) => scores.get(b) - scores.get(a));
}

function scatterSection() {
  const choices = responses();
  if (!choices.length || !varied().length || !resultRows.length) return;
  const most = 9;
  const shown = sample(resultRows, Math.round(2400 / Math.min(varied().length, most)));
  let output = choices[0];
  const panel = (parameter) => ({
    traces: [
      trialDots(parameter, output, shown.filter(breaksLimit), "breaks a limit", BROKEN),
      trialDots(parameter, output, shown.filter((row) => !breaksLimit(row)), "trial"),
      trialDots(parameter, output, shown.filter(isWinner), summary.pareto ? "front" : "best", WINNER),
    ],
    x: columnAxis(parameter),
    y: axis(output.title, scaleFor(pick(output, shown))),
  });
  const parent = section("Parameters against outputs");
  parent.append(
    note(varied().length > most && `Those that seem to matter most for ${output.title} come first.`, levelNote, sampleNote(shown, resultRows)),
    menu("Output", choices, (column) => column.title, (column) => ((output = column), redraw())),
  );
  const shape = { across: varied().length === 4 ? 2 : 3, height: varied().length > 3 ? 190 : 260 };
  const redraw = pagedFigure(parent, byInfluence(output, shown, most), (column) => column.name, panel, most, shape);
}

// From 0 at the column's least to 1 at its greatest, with the labels for that axis.
function upright(column, rows) {
  const values = pick(column, rows);
  const log = column.role === "param" ? column.log : spansDecades(values);
  const [low, high] = extent(values);
  const along = (value) => (log ? Math.log(value / low) : value - low);
  const height = (value) => (high > low ? along(value) / along(high) : 0.5);
  const digits = Math.min(10, Math.max(3, 2 + Math.ceil(Math.log10(Math.max(-low, high) / (high - low || 1))) || 3));
  const marked = column.texts && column.texts.length <= 8 ? [...new Set(values)].filter(Number.isFinite) : [low, high].filter(Number.isFinite);
  const texts = column.texts ? choiceLabels(marked.map((value) => column.texts[value]), 14) : marked.map((value) => brief(Number(value.toPrecision(digits))));
  const labels = marked.map((value, i) => [height(value), texts[i]]);
  return { height: (row) => (column.has(row) ? height(column.cells[row]) : null), labels, log };
}

// Plotly's own parallel coordinates need WebGL.
function parallelPanel(output, rows, most) {
  const axes = [...byInfluence(output, rows, most).slice(0, most), output];
  const scales = axes.map((column) => upright(column, rows));
  const lines = (own, name, color, width, dash) => curve(
    own.flatMap(() => [...range(axes.length), null]),
    own.flatMap((row) => [...scales.map((scale) => scale.height(row)), null]),
    name, { color, width, dash }, { hoverinfo: "skip" });
  const ranked = rows.filter((row) => output.has(row) && !breaksLimit(row)).sort((a, b) => output.cells[a] - output.cells[b]);
  const quarter = (i) => ranked.slice(Math.round((i * ranked.length) / 4), Math.round(((i + 1) * ranked.length) / 4));
  const annotations = scales.flatMap((scale, x) => scale.labels.map(([y, text]) => (
    { x, y, text, showarrow: false, yshift: y === 0 ? -10 : y === 1 ? 10 : 0, bgcolor: "#ffffffcc", font: { size: 11 } })));
  const names = distinctLabels(axes.map((column) => (column.name === "objective" ? column.title : column.name)), Math.floor(140 / axes.length));
  const ticktext = names.map((name, i) => name + (scales[i].log ? "<br>(log)" : ""));
  return {
    traces: [
      lines(rows.filter(breaksLimit), "breaks a limit", "#aab2bd88", 1, "dot"),
      lines([...quarter(1), ...quarter(2)], "middle half", "#aab2bd66", 1),
      lines(quarter(3), "highest quarter", "#c2334d88", 1),
      lines(quarter(0), "lowest quarter", "#2166ac88", 1),
      lines(summary.pareto ? [] : rows.filter(isWinner), "best", ORANGE, grouped ? 1.5 : 3),
    ],
    x: axis("", { tickvals: range(axes.length), ticktext, tickangle: 0, range: [-0.25, axes.length - 0.75], gridcolor: "#5f6b7a", showline: false }),
    y: axis("", { visible: false, range: [-0.08, 1.08] }),
    annotations,
  };
}

function parallelSection() {
  const choices = responses();
  if (!choices.length || varied().length < 2 || resultRows.length < 4) return;
  const most = 11;
  const shown = sample(resultRows, 300);
  const parent = section("Parallel coordinates");
  parent.append(
    note("A line for each trial, coloured by the output on the right.",
      varied().length > most && `It shows the ${most} parameters that seem to matter most.`, levelNote, sampleNote(shown, resultRows)),
    menu("Output", choices, (column) => column.title, (column) => draw([parallelPanel(column, shown, most)])),
  );
  const draw = figure(parent, [parallelPanel(choices[0], shown, most)], { height: 320 });
}
