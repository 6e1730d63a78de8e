// Calibration: the draws in pairs, and the predictions over the data.

function drawColumn([name, values]) {
  const title = name.startsWith("noise.") ? `noise of ${name.slice(6)}` : withUnit("param", name);
  if (values.every((value) => typeof value === "number")) return { title, cells: values, log: onLogScale(name) && spansDecades(values) };
  const spelt = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  const texts = [...new Set(spelt)].sort();
  return { title, texts, cells: spelt.map((text) => texts.indexOf(text)) };
}

// The lower triangle of a matrix of panels. Only its edges are labelled.
function pairPanels(shown) {
  const draws = range(shown[0].cells.length).filter((i, _, all) => i % Math.ceil(all.length / (shown.length > 3 ? 400 : 1000)) === 0);
  const unlabelled = { title: { text: "" }, showticklabels: false };
  const along = (column) => {
    const [low, high] = extent(column.cells).map((end) => (column.log ? Math.log10(end) : end));
    const room = 0.05 * (high - low) || 0.5;
    return { range: [low - room, high + room], nticks: 5, ...columnAxis(column) };
  };
  return shown.flatMap((up, i) => shown.map((across, j) => {
    if (j > i) return null;
    const x = { ...along(across), ...(i < shown.length - 1 && unlabelled) };
    if (i === j) return { traces: [histogram(across.cells, across.log)], x, y: axis("", { visible: false }) };
    return { traces: [dots(pick(across, draws), pick(up, draws), "", { size: 4, opacity: 0.3 })], x, y: { ...along(up), ...(j > 0 && unlabelled) } };
  }));
}

function posteriorSection() {
  const all = Object.entries(figures.draws ?? {}).map(drawColumn);
  if (!all.length) return;
  const most = 6;
  const parent = section("The posterior");
  const shown = all.slice(0, most);
  parent.append(note("Each parameter's distribution, and draws of each pair. A slanted cloud means that the data fix a combination of the two.",
    all.length > most && `Pairs are shown for the first ${most}.`));
  figure(parent, pairPanels(shown), { across: shown.length, height: Math.max(130, 280 - 35 * shown.length), gap: [16, 12] });
  if (all.length <= most) return;
  const panel = (column) => ({ traces: [histogram(column.cells, column.log)], x: columnAxis(column), y: axis("draws") });
  pagedFigure(parent, all.slice(most), (column) => column.title, panel, 12, { across: 4, height: 140 });
}

function predictivePanels(fit) {
  const [x, across] = [fit.along, timeAxis(fit.timed, fit.abscissa)];
  const noisy = fit.measured ? [band(x, fit.measured_low, fit.measured_high, "95% with noise", "#2166ac22")] : [];
  const traces = [...noisy, band(x, fit.low, fit.high, "95% of the model", "#2166ac66"), curve(x, fit.median, "median", { width: 1.5 })];
  const y = axis(withUnit("output", fit.output));
  if (!fit.measured) return [{ title: `${fitName(fit)}, not measured`, traces, x: across, y }];
  const about = (values) => values.map((value, i) => fit.median[i] - value);
  return [
    { title: fitName(fit), traces: [...traces, points(fit, fit.measured, "measured", MEASURED)], x: across, y },
    {
      traces: [band(x, about(fit.measured_high), about(fit.measured_low), "95% with noise", "#2166ac22"), points(fit, fit.residual, "", { size: 5 })],
      x: across,
      y: axis("residual: median − measured"),
    },
  ];
}

function predictiveSection() {
  const all = figures.predictive ?? [];
  if (!all.length) return;
  const parent = section("Predictions");
  const series = all.filter((fit) => fit.length > 1).sort((a, b) => Boolean(b.measured) - Boolean(a.measured));
  if (series.length) {
    parent.append(note("The outputs over the posterior. About 95% of the measurements should lie in the band with noise.", shiftNote(), thinnedNote(series)));
    pagedFigure(parent, series, fitName, predictivePanels, 4, { across: 2, height: 220, gap: [90, 76] });
  }
  const cells = (fit) => [singleName(fit), brief(fit.measured?.[0] ?? null), brief(fit.median[0]), `${brief(fit.low[0])} to ${brief(fit.high[0])}`];
  const singles = all.filter((fit) => fit.length === 1);
  if (singles.length) parent.append(plainTable(["output", "measured", "median", "95% of the model"], singles.map(cells)));
}
