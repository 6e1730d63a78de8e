// The array outputs of a few trials, and the best one's profiles.

const RUN_COLOURS = [BLUE, ...PALETTE, "#4fb3d9", "#8fb032", "#d4b106", "#000"];

function historiesSection() {
  const runs = figures.histories;
  const numbers = [...new Set(runs.map((run) => run.trial))].sort((a, b) => a - b);
  const line = ({ trial, along, values }) => {
    const row = own.trial?.cells.indexOf(trial) ?? -1;
    const style = numbers.length > 1 ? { color: RUN_COLOURS[numbers.indexOf(trial)], width: 1.2 } : {};
    const hover = { text: row < 0 ? `trial ${trial}` : hoverText(row), hoverinfo: "x+y+text" };
    return curve(along, values, `#${trial}`, style, { ...hover, ...(along.length === 1 && { mode: "markers" }) });
  };
  const profiles = (figures.profiles ?? []).map(({ output, profile, along, values }) => ({
    name: `${output}, at its knots`,
    traces: [curve(along, values, "", { color: ORANGE, shape: profile === "piecewise" ? "hv" : "linear" }, { mode: "lines+markers" })],
    timed: true,
  }));
  const arrays = [...new Set(runs.map((run) => run.output))].map((output) => {
    const drawn = runs.filter((run) => run.output === output);
    return { name: withUnit("output", output), traces: drawn.map(line), timed: drawn[0].timed };
  });
  const all = [...profiles, ...arrays];
  if (!all.length) return;

  const best = Boolean(own.winner) && !summary.pareto;
  const whose = !own.winner ? "complete trials" : summary.pareto ? "trials on the front" : summary.check?.trials ? "fresh runs of the best design" : "runs of the best design";
  const parent = section(!best ? "Histories" : grouped ? "The best design" : "The best trial");
  parent.append(note(
    numbers.length > 1 && (numbers.length < data.histories.trials ? `A random ${numbers.length} of the ${count(data.histories.trials)} ${whose}.` : `The ${whose}.`),
    !own.winner && levelNote,
    thinnedNote(runs),
    data.histories.more_outputs && "The JSON export has further outputs.",
  ));
  const panel = ({ name, traces, timed }) => ({ traces, x: timeAxis(timed), y: axis(name) });
  pagedFigure(parent, all, ({ name }) => name, panel, 6, { height: all.length > 3 ? 210 : 260 });
}
