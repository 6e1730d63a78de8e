// The model against measurements.

const MEASURED = { color: "#1f2933", size: 5, opacity: 0.7 };
const fitName = (fit) => (fit.experiment ? `${fit.experiment}: ${fit.output}` : fit.output);

// As dots, the extremes of a thinned series would look like all of its values.
const points = (fit, y, name, marker, more) =>
  isThinned(fit) ? curve(fit.along, y, name, { color: marker.color ?? BLUE, width: 1 }, { opacity: 0.7 }) : dots(fit.along, y, name, marker, more);

function seriesPanels(fit) {
  const x = fit.along;
  const bars = fit.sigma && x.length <= 100 ? { error_y: errorBars(fit.sigma) } : {};
  const whole = figures.models.find(({ output, experiment }) => output === fit.output && experiment === fit.experiment);
  const modelled = whole?.values ?? fit.measured.map((value, i) => value + fit.residual[i]);
  const model = curve(whole?.along ?? x, modelled, "model", { color: ORANGE, width: isThinned(whole ?? fit) ? 1 : 2 });
  const level = (y, name, line) => curve(x, y, name, { color: isThinned(fit) ? MEASURED.color : GREY, width: 1, ...line }, { hoverinfo: "skip" });
  const sigmas = fit.sigma ? [2, -2].map((times) => level(fit.sigma.map((sigma) => times * sigma), "± 2 sigma", { dash: "dash" })) : [];
  const levels = [level(x.map(() => 0), ""), ...sigmas];
  const residuals = points(fit, fit.residual, "", { size: 5 });
  return [
    { title: fitName(fit), traces: [points(fit, fit.measured, "measured", MEASURED, bars), model], x: timeAxis(fit.timed), y: axis(withUnit("output", fit.output)) },
    { traces: isThinned(fit) ? [residuals, ...levels] : [...levels, residuals], x: timeAxis(fit.timed), y: axis("residual: model − measured") },
  ];
}

function plainTable(headings, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((text, i) => element(tag, { className: i ? "" : "text" }, text)));
  return element("div", { className: "scroll" }, element("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells))));
}

const singleName = (fit) => (fit.experiment ? `${fit.experiment}: ` : "") + withUnit("output", fit.output);

function fitSection() {
  if (!figures.fits) return;
  const parent = section("The fit");
  const singles = figures.fits.filter((fit) => fit.measured.length === 1);
  const series = figures.fits.filter((fit) => fit.measured.length > 1);
  if (singles.length) {
    const cells = ({ measured: [value], residual: [miss], sigma: [sigma] = [] }) =>
      [brief(value), brief(value + miss), brief(Number(miss.toPrecision(3))), value ? `${brief(Number(((100 * miss) / value).toPrecision(2)))}%` : "", sigma ? (miss / sigma).toFixed(2) : ""];
    const headings = ["output", "measured", "model", "residual", "relative", singles[0].sigma ? "in sigmas" : ""];
    parent.append(plainTable(headings, singles.map((fit) => [singleName(fit), ...cells(fit)])));
  }
  if (!series.length) return;
  parent.append(note("Residuals should scatter about zero. A pattern in them is something that the model lacks.", thinnedNote([...series, ...figures.models])));
  pagedFigure(parent, series, fitName, seriesPanels, 4, { across: 2, height: 220, gap: [90, 76] });
}
