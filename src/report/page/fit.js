// The model against measurements, and the best trial's histories.

const MEASURED = { color: "#1f2933", size: 5, opacity: 0.7 };
const fitName = (fit) => (fit.experiment ? `${fit.experiment}: ${fit.output}` : fit.output);
const timeAxis = (timed) => axis(timed ? "time (s)" : "position");

// Where a series has no times. One that was thinned no longer knows its positions.
function positions({ length }) {
  if (length !== data.longest_list) return [range(length), timeAxis(false)];
  return [range(length).map((i) => (100 * i) / (length - 1)), axis("position (% of the array)")];
}

// The best trial's own history has the model between the measurements too.
function modelCurve(fit, x, atMeasurements) {
  const returned = fit.experiment ? entry(summary.best?.outputs, fit.experiment) : summary.best?.outputs;
  const [times, values] = [entry(returned, "time"), entry(returned, fit.output)];
  const whole = fit.time.length && Array.isArray(values) && times?.length === values.length;
  return whole ? curve(times, values, "model", { color: ORANGE }) : curve(x, atMeasurements, "model", { color: ORANGE });
}

function seriesPanels(fit) {
  const timed = fit.time.length > 0;
  const x = timed ? fit.time : fit.position.length ? fit.position : range(fit.measured.length);
  const bars = fit.sigma.length && x.length <= 100 ? { error_y: errorBars(fit.sigma) } : {};
  const model = modelCurve(fit, x, fit.measured.map((value, i) => value + fit.residual[i]));
  const level = (y, name, line) => curve(x, y, name, { color: GREY, width: 1, ...line }, { hoverinfo: "skip" });
  const sigmas = [2, -2].map((times) => level(fit.sigma.map((sigma) => times * sigma), "± 2 sigma", { dash: "dash" }));
  return [
    { title: fitName(fit), traces: [dots(x, fit.measured, "measured", MEASURED, bars), model], x: timeAxis(timed), y: axis(withUnit("output", fit.output)) },
    {
      traces: [level(x.map(() => 0), ""), ...(fit.sigma.length ? sigmas : []), dots(x, fit.residual, "", { size: 5 })],
      x: timeAxis(timed),
      y: axis("residual: model − measured"),
    },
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
    const cells = ({ measured: [value], residual: [miss], sigma: [sigma] }) =>
      [brief(value), brief(value + miss), brief(Number(miss.toPrecision(3))), value ? `${brief(Number(((100 * miss) / value).toPrecision(2)))}%` : "", sigma ? (miss / sigma).toFixed(2) : ""];
    const headings = ["output", "measured", "model", "residual", "relative", singles[0].sigma.length ? "in sigmas" : ""];
    parent.append(plainTable(headings, singles.map((fit) => [singleName(fit), ...cells(fit)])));
  }
  if (!series.length) return;
  parent.append(note("Residuals should scatter about zero. A pattern in them is something that the model lacks.", thinnedNote(series.map((fit) => fit.measured))));
  pagedFigure(parent, series, fitName, seriesPanels, 4, { across: 2, height: 220, gap: [90, 76] });
}

function historiesSection() {
  if (!["optimize", "robust"].includes(summary.workflow) || !summary.best) return;
  const { params, outputs: returned } = summary.best;
  const profiles = Object.entries(params).filter(([, value]) => value?.profile && value.times).map(([name, { profile, times, values }]) => ({
    name: `${name}, at its knots`,
    trace: curve(times, values, "", { color: ORANGE, shape: profile === "piecewise" ? "hv" : "linear" }, { mode: "lines+markers" }),
    x: timeAxis(true),
  }));
  const arrays = Object.entries(returned).filter(([name, values]) => name !== "time" && values?.length > 1).map(([name, values]) => {
    const [along, x] = returned.time?.length === values.length ? [returned.time, timeAxis(true)] : positions(values);
    return { name: withUnit("output", name), trace: curve(along, values, ""), x };
  });
  const all = [...profiles, ...arrays];
  if (!all.length) return;
  const parent = section("The best trial");
  parent.append(note(thinnedNote(all.map(({ trace }) => trace.y))));
  const panel = ({ name, trace, x }) => ({ traces: [trace], x, y: axis(name) });
  pagedFigure(parent, all, ({ name }) => name, panel, 6, { height: 210 });
}
