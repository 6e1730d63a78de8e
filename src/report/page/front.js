// The Pareto front, for each pair of objectives.

function frontSection() {
  const objectives = ofRole("objective");
  if (objectives.length < 2) return;
  const members = sample(completeRows.filter(isWinner), objectives.length > 2 ? 500 : 1500);
  const rest = completeRows.filter((row) => !isWinner(row));
  const shown = sample(rest, objectives.length > 2 ? 500 : 1500);
  const towards = (column) => axis(`${column.title}, ${summary.objectives[column.name]}`, scaleFor(column.cells));
  const metrics = ({ name }) => summary.pareto.map((member) => member.objectives[name]);
  const designs = (across, up) => dots(metrics(across), metrics(up), "front", WINNER);
  const panel = ([across, up]) => ({
    traces: [
      trialDots(across, up, shown.filter(breaksLimit), "breaks a limit", BROKEN),
      trialDots(across, up, shown.filter((row) => !breaksLimit(row)), "other trials"),
      grouped ? designs(across, up) : trialDots(across, up, members, "front", { ...WINNER, size: members.length > 60 ? 7 : 10 }),
    ],
    x: towards(across),
    y: towards(up),
  });
  const pairs = objectives.flatMap((across, i) => objectives.slice(i + 1).map((up) => [across, up]));
  const parent = section("The Pareto front");
  parent.append(note(
    grouped ? `The small dots are single runs. Each design on the front is drawn at the ${summary.metric} of its own.`
      : "No trial beats one on the front in every objective. Point at one for its parameters.",
    sampleNote([...shown, ...members], completeRows)));
  pagedFigure(parent, pairs, (pair) => pair.map(({ name }) => name).join(" and "), panel, 6, { height: pairs.length > 1 ? 280 : 420 });
}
