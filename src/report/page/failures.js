// Why trials gave no result, and where in the space.

const isLost = (row) => !["complete", "pruned"].includes(own.status.text(row));

// The commonest first. Those beyond the palette are taken together.
function causes() {
  const groups = new Map();
  for (const row of allRows.filter(isLost)) {
    const name = `${own.status.text(row)}: ${own.cause?.text(row) ?? ""}`;
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(row);
  }
  const ranked = [...groups].sort((a, b) => b[1].length - a[1].length);
  const others = ranked.splice(PALETTE.length - 1).flatMap(([, rows]) => rows);
  return others.length ? [...ranked, ["other causes", others]] : ranked;
}

function failureMap(parent) {
  const groups = causes();
  if (!groups.length || !parameters.length) return;
  // How far the failures sit from the other trials, along one parameter.
  const tried = sample(allRows, 2000);
  const lost = { cells: Float64Array.from(allRows, (row) => isLost(row) + ((row * 0.618034) % 1) / 2) };
  const scores = new Map(parameters.map((column) => [column, influence(column, lost, tried)]));
  const ranked = [...parameters].sort((a, b) => scores.get(b) - scores.get(a));
  const choices = [...ranked, own.trial];
  let [across, up] = choices;
  const shown = [sample(completeRows, 800), ...groups.map(([, rows]) => sample(rows, 1200 / groups.length))];
  const panels = () => [{
    traces: [
      trialDots(across, up, shown[0], "complete", { color: GREY }),
      ...groups.map(([name], i) => trialDots(across, up, shown[i + 1], name, { color: PALETTE[i], symbol: "x", size: 7, opacity: 0.85 })),
    ],
    x: columnAxis(across),
    y: columnAxis(up),
  }];
  const title = (column) => column.title;
  parent.append(
    note("Where they lie, along the parameters that set them apart most.", sampleNote(shown.flat(), [...completeRows, ...groups.flatMap(([, rows]) => rows)])),
    menu("Across", choices, title, (column) => ((across = column), draw(panels()))),
    menu("Up", [up, across, ...choices.slice(2)], title, (column) => ((up = column), draw(panels()))),
  );
  const draw = figure(parent, panels(), { height: 340 });
}

function failureSection(drawing) {
  if (!summary.failures.length) return;
  const parent = section("Failures", "running");
  for (const { status, count: cases, trial, error, log } of summary.failures) {
    const line = `${count(cases)} ${status}: ${clipped(error.trimEnd().split("\n").at(-1), 200)}`;
    const first = `Trial ${trial}:\n${error}${log ? `\n\nIts last output:\n${log}` : ""}`;
    parent.append(element("details", { open: !completeRows.length }, element("summary", {}, line), element("pre", {}, first)));
  }
  if (drawing) failureMap(parent);
}
