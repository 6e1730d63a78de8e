// Histograms and bands, Sobol indices, what a failure is due to, and a surrogate's predictions.

function histogramSection() {
  const shown = outputs.filter((column) => resultRows.some(column.has));
  if (!options.histograms || !shown.length || resultRows.length < 10) return;
  const panel = (column) => {
    const values = pick(column, resultRows.filter(column.has));
    const scale = scaleFor(values);
    const bars = histogram(values, scale.type === "log");
    const mark = (at, name, dash) => curve([at, at], [0, extent(bars.y)[1]], name, { color: ORANGE, dash, width: 1.5 });
    const stats = entry(summary.stats, column.name);
    const marks = stats ? [mark(stats.mean, "mean", "solid"), ...Object.values(stats.quantiles).map((at) => mark(at, "quantiles", "dot"))] : [];
    return { traces: [bars, ...marks], x: axis(column.title, scale), y: axis("trials") };
  };
  const parent = section("Outputs");
  parent.append(note("How often each value came up among the complete trials.", levelNote, sampleNote(resultRows, resultRows)));
  pagedFigure(parent, shown, (column) => column.name, panel, 9, { height: shown.length > 3 ? 170 : 240 });
}

function bandSection() {
  const bands = Object.entries(summary.bands ?? {});
  if (!bands.length) return;
  const panel = ([name, { time, along, index, mean, quantiles }]) => {
    const x = time ?? index;
    const levels = Object.keys(quantiles).sort((a, b) => a - b);
    const percent = (level) => `${brief(100 * level)}%`;
    const traces = levels.slice(0, Math.ceil(levels.length / 2)).map((low, i) => {
      const high = levels.at(-1 - i);
      return low === high
        ? curve(x, quantiles[low], percent(low), { width: 1 })
        : band(x, quantiles[low], quantiles[high], `${percent(low)} to ${percent(high)}`, "#2166ac33");
    });
    return { traces: [...traces, curve(x, mean, "mean", { color: ORANGE })], x: timeAxis(time, along), y: axis(withUnit("output", name)) };
  };
  pagedFigure(section("Bands"), bands, ([name]) => name, panel, 6, { height: 230 });
}

function sobolSection() {
  const names = Object.keys(summary.total ?? {});
  if (!names.length) return;
  const most = 15;
  const panel = (output) => {
    const total = summary.total[output];
    const ranked = Object.keys(total).sort((a, b) => total[b] - total[a]).slice(0, most);
    const bars = (key, name, color, offset) => {
      const x = ranked.map((parameter) => summary[key][output][parameter]);
      const ends = ranked.map((parameter) => summary[`${key}_ci`][output][parameter]);
      const error = errorBars(x.map((value, i) => ends[i][1] - value), x.map((value, i) => value - ends[i][0]));
      const shape = { type: "bar", orientation: "h", width: 0.38, offset, marker: { color }, hoverinfo: "x" };
      return { ...shape, x, y: range(x.length), name, error_x: { ...error, color: "#1f2933", width: 2 } };
    };
    const labels = { tickvals: range(ranked.length), ticktext: distinctLabels(ranked, 18), autorange: "reversed", showgrid: false };
    return {
      title: output,
      traces: [bars("first", "alone (first)", "#92c0e0", -0.38), bars("total", "with others (total)", BLUE, 0)],
      x: axis("share of the variance", { rangemode: "tozero" }),
      y: axis("", labels),
    };
  };
  const parameterCount = Object.keys(summary.total[names[0]]).length;
  const parent = section("Sobol indices");
  parent.append(note("The lines are 95% intervals.", parameterCount > most && `Each output's ${most} largest are shown.`));
  pagedFigure(parent, names, (name) => name, panel, 6, { across: 2, height: 50 + 30 * Math.min(parameterCount, most), gap: [150, 76] });
}

function reliabilitySection() {
  const points = (summary.design_points ?? []).slice(0, 6);
  if (!points.length) return;
  const most = 15;
  const panel = ({ limit, share, reliability_index: index, importance }) => {
    const ranked = Object.keys(importance).sort((a, b) => importance[b] - importance[a]).slice(0, most);
    const bars = { type: "bar", orientation: "h", marker: { color: BLUE }, hoverinfo: "x", x: ranked.map((name) => importance[name]), y: range(ranked.length) };
    return {
      title: `${clipped(limit ?? "a crash", 26)}: index ${index.toFixed(2)}, ${Math.round(100 * share)}% of the chance`,
      traces: [bars],
      x: axis("importance", { range: [0, 1] }),
      y: axis("", { tickvals: range(ranked.length), ticktext: distinctLabels(ranked, 18), autorange: "reversed", showgrid: false }),
    };
  };
  const parent = section("Ways to fail");
  parent.append(note(
    "Each parameter's share in the scatter of the limit, at the most likely point of each region of failure.",
    "The runs below were aimed at those regions, so far more of them fail than would by chance.",
  ));
  const rows = Math.min(Object.keys(summary.importance).length, most);
  figure(parent, points.map(panel), { across: 2, height: 50 + 26 * rows, gap: [150, 76] });
}

function surrogateSection() {
  const all = Object.entries(summary.held_out ?? figures.held_out ?? {});
  if (!all.length) return;
  const panel = ([output, { array, actual, predicted }]) => {
    const r2 = entry(summary.validation, output)?.r2;
    const ends = extent(actual);
    const less = array ? " − mean history" : "";
    return {
      title: `${clipped(output, 28)}: R² ${r2?.toFixed(4) ?? "?"}`,
      traces: [curve(ends, ends, "", { color: GREY, width: 1 }), dots(actual, predicted, "", { size: 5 })],
      x: axis(`actual ${withUnit("output", output)}${less}`),
      y: axis(`predicted${less}`),
    };
  };
  const parent = section("Predicted against actual");
  parent.append(note(
    "Each trial is predicted by a fit that was not shown it. R² and the RMS error come from these predictions.",
    (options.adaptive || options.data) && "After a search or adaptive sampling, crowded trials count for less in them.",
    all.some(([, { array }]) => array) && "For an array, a dot is one entry of one trial.",
    all.some(([, pairs]) => pairs.count > pairs.actual.length) && "Where there are many, a sample is shown.",
  ));
  pagedFigure(parent, all, ([output]) => output, panel, 6, { height: 250, gap: [92, 80] });
}
