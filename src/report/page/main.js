// Puts the page together, and then draws its figures.

function studySection() {
  const when = (seconds) => new Date(1000 * seconds).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
  const describe = ({ started, version, workers, stop_reason: reason }) =>
    `${when(started)}, chronofleet ${version}, ${workers} worker${workers === 1 ? "" : "s"}${reason ? `, ${reason}` : ""}`;
  const facts = [
    ...(summary.note ? [["note", summary.note]] : []),
    ["model", summary.model.command?.join(" ") ?? summary.model],
    ...Object.entries(data.provenance),
    ["method", [summary.workflow, summary.search ?? summary.design ?? summary.kind].filter(Boolean).join(", ")],
    ["seed", data.seed],
    ["folder", data.folder],
    ...data.runs.map((run, i) => [data.runs.length > 1 ? `run ${i + 1}` : "run", describe(run)]),
    ["this report", `${when(data.written)}, chronofleet ${data.version}`],
    ["study file", data.file || "none: the study was given in code, and stands below as JSON"],
  ];
  byId("study").querySelector("dl").append(...facts.flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, fact)]));
}

function pictureSection() {
  const parent = byId("pictures");
  const pictures = [...parent.querySelectorAll("figure")];
  parent.hidden = !pictures.length && !data.more_pictures;
  if (data.more_pictures) parent.firstChild.after(note(data.more_pictures));
  for (const picture of pictures) {
    const row = own.trial?.cells.indexOf(Number(picture.dataset.trial)) ?? -1;
    const values = row < 0 ? [] : parameters.slice(0, 4).map((column) => `${column.name} = ${column.text(row)}`);
    picture.lastChild.append(row >= 0 && isWinner(row) ? (summary.pareto ? ", on the front" : ", the best") : "", values.length ? ` (${values.join(", ")})` : "");
    const image = picture.firstChild;
    const widen = () => picture.classList.toggle("wide", image.naturalWidth > 3 * image.naturalHeight);
    image.complete ? widen() : image.addEventListener("load", widen);
  }
}

// Buttons, because a link to "#..." would lead a notebook's frame away from the report.
function navigation() {
  for (const heading of document.querySelectorAll("section:not([hidden]) > h2")) {
    document.querySelector("nav").append(element("button", { onclick: () => heading.scrollIntoView() }, heading.textContent));
  }
}

function whyNoFigures() {
  if (!byId("plotly").textContent) {
    return "There are no figures, because chronofleet was built without plotly.js. Install the Python package plotly, install chronofleet again, and run chronofleet report.";
  }
  return window.DecompressionStream ? "" : "There are no figures, because this browser is too old. Any from mid-2023 on will do.";
}

async function loadPlotly() {
  const inflated = new Blob([decoded("plotly")]).stream().pipeThrough(new DecompressionStream("gzip"));
  document.head.append(element("script", { textContent: await new Response(inflated).text() }));
}

// One part's fault must not take the others with it.
async function attempt(part) {
  try {
    await part();
  } catch (error) {
    console.error(error);
    byId("answer").append(element("p", { className: "notice fault" }, `Part of this report could not be drawn: ${error}`));
  }
}

async function main() {
  const obstacle = whyNoFigures();
  if (obstacle) byId("answer").append(element("p", { className: "notice" }, obstacle));
  if (data.figures_left_out) byId("answer").append(note("To stay small, this report draws only the first outputs. The summary and the export have them all."));
  const loading = obstacle ? null : attempt(loadPlotly);
  const drawn = (...parts) => (obstacle ? [] : parts);
  const parts = [
    ...drawn(frontSection, posteriorSection, predictiveSection, fitSection, noiseSection, progressSection),
    ...drawn(reliabilitySection, sobolSection, surrogateSection, histogramSection, bandSection, historiesSection, scatterSection, parallelSection),
    pictureSection,
    () => failureSection(!obstacle),
    ...drawn(timelineSection),
    tableSection,
    studySection,
    navigation,
  ];
  for (const part of parts) await attempt(part);
  performance.mark("text and tables");
  await loading;
  for (const draw of undrawn) {
    await attempt(draw);
    performance.mark("figure");
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.ready = "true";
}

main();
