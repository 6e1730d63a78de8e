// The model against measurements.

const MEASURED = { color: "#1f2933", size: 5, opacity: 0.7 };
const fitName = (fit) => (fit.experiment ? `${fit.experiment}: ${fit.output}` : fit.output);

// As dots, the extremes of a thinned series would look like all of its values.
const points = (fit, y, name, marker, more) =>
  isThinned(fit) ? curve(fit.along, y, name, { color: marker.color ?? BLUE, width: 1 }, { opacity: 0.7 }) : dots(fit.along, y, name, marker, more);

function seriesPanels(fit) {
  const x = fit.along;
  const bars = fit.sigma && x.length <= 100 ? { error_y: errorBars(fit.sigma) } : {};
  const own = (all) => all.find(({ output, experiment }) => output === fit.output && experiment === fit.experiment);
  const [whole, wild] = [own(figures.models), own(figures.outliers)];
  // At the model's value, since their own would stretch the axis.
  const marks = wild ? [dots(wild.along, wild.values, "outlier", { symbol: "x", color: "#b2182b", size: 7, opacity: 1 }, { hoverinfo: "x" })] : [];
  const modelled = whole?.values ?? fit.measured.map((value, i) => value + fit.residual[i]);
  const model = curve(whole?.along ?? x, modelled, "model", { color: ORANGE, width: isThinned(whole ?? fit) ? 1 : 2 });
  const level = (y, name, line) => curve(x, y, name, { color: isThinned(fit) ? MEASURED.color : GREY, width: 1, ...line }, { hoverinfo: "skip" });
  const sigmas = fit.sigma ? [2, -2].map((times) => level(fit.sigma.map((sigma) => times * sigma), "± 2 sigma", { dash: "dash" })) : [];
  const levels = [level(x.map(() => 0), ""), ...sigmas];
  const residuals = points(fit, fit.residual, "", { size: 5 });
  return [
    { title: fitName(fit), traces: [points(fit, fit.measured, "measured", MEASURED, bars), model, ...marks], x: timeAxis(fit.timed, fit.abscissa), y: axis(withUnit("output", fit.output)) },
    { traces: isThinned(fit) ? [residuals, ...levels] : [...levels, residuals], x: timeAxis(fit.timed, fit.abscissa), y: axis("residual: model − measured") },
  ];
}

function plainTable(headings, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((text, i) => element(tag, { className: i ? "" : "text" }, text)));
  return element("div", { className: "scroll" }, element("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells))));
}

const singleName = (fit) => (fit.experiment ? `${fit.experiment}: ` : "") + withUnit("output", fit.output);

// With experiments, the summary has each under the experiment's name.
const estimates = (name, table) =>
  !table ? [] : typeof table.value === "number" ? [[name, table]] : Object.entries(table).flatMap(([own, inner]) => estimates(`${name}, ${own}`, inner));
const nuisances = () => [...estimates("time shift", summary.time_shift), ...estimates("offset", summary.offsets)];
const shiftNote = () => nuisances().length > 0 && "The model is drawn with the time shift and the offsets that were fitted.";

function noiseSection() {
  const [all, outliers, fitted] = [figures.autocorrelations ?? [], summary.outliers ?? [], nuisances()];
  if (!all.length && !outliers.length && !fitted.length) return;
  const parent = section("The data");
  const error = (value) => (value === null ? "" : brief(Number(value.toPrecision(2))));
  if (fitted.length) parent.append(plainTable(["fitted", "value", "standard error"], fitted.map(([name, { value, stderr }]) => [name, brief(value), error(stderr)])));
  if (all.length) {
    const panel = ({ output, values, along, seen, assumed }) => {
      const reach = along.map(() => 2 / Math.sqrt(values));
      const traces = [band(along, reach.map((x) => -x), reach, "95% of white noise", "#2166ac22"), dots(along, seen, "residuals", MEASURED), curve(along, assumed, "noise model", { color: ORANGE })];
      return { title: output, traces, x: axis("lag in rows"), y: axis("autocorrelation") };
    };
    parent.append(note("How much each residual resembles its neighbours. The error bars allow for what the noise model shows."));
    pagedFigure(parent, all, (one) => one.output, panel, 6, { height: 200 });
  }
  if (!outliers.length) return;
  const place = ({ file, line, index }) => (file === null ? `value ${index}` : `${file}:${line}`);
  parent.append(note("These values jump far from their neighbours where the model is smooth.", summary.outlier_count > outliers.length && `The summary lists all ${summary.outlier_count}.`));
  parent.append(plainTable(["outlier", "output", "value", "fitted"], outliers.map((one) => [place(one), fitName(one), brief(one.value), one.set_aside ? "no" : "yes"])));
}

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
  parent.append(note("Residuals should scatter about zero. A pattern in them is something that the model lacks.", shiftNote(), thinnedNote([...series, ...figures.models])));
  pagedFigure(parent, series, fitName, seriesPanels, 4, { across: 2, height: 220, gap: [90, 76] });
}
