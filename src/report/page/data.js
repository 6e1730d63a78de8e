// The study, and its trials by column. A "row" is a position in the columns.

const data = JSON.parse(byId("data").textContent);
const { summary, figures, options } = data;

function decoded(id) {
  const text = byId(id).textContent;
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

// A user's name may be "constructor".
const entry = (table, name) => (table && Object.hasOwn(table, name) ? table[name] : undefined);

function withUnit(role, name) {
  const unit = entry(data.units[role], name);
  return unit && unit !== "1" ? `${name} (${unit})` : name;
}

const onLogScale = (name) => Object.hasOwn(options.logarithmic, name);

// `cells` has NaN where a trial has no value. With `texts`, it has positions among those.
function readColumn(stored, rows, buffer) {
  const Type = { u8: Uint8Array, u16: Uint16Array, f32: Float32Array, f64: Float64Array }[stored.type];
  const cells = Type ? new Float64Array(new Type(buffer, stored.offset, rows)) : new Float64Array(rows).fill(stored.constant);
  const absent = { u8: 255, u16: 65535 }[stored.type];
  for (let row = 0; absent && row < rows; row++) if (cells[row] === absent) cells[row] = NaN;
  return {
    ...stored,
    cells,
    varies: Boolean(Type),
    title: withUnit(stored.role, stored.name),
    log: stored.role === "param" && onLogScale(stored.name),
    has: (row) => !Number.isNaN(cells[row]),
    text: (row) => (stored.texts ? (stored.texts[cells[row]] ?? "") : brief(cells[row])),
  };
}

const layout = JSON.parse(byId("layout").textContent);
const packed = decoded("cells").buffer;
const columns = layout.columns.map((stored) => readColumn(stored, layout.rows, packed));
const ofRole = (role) => columns.filter((column) => column.role === role);
const own = Object.fromEntries(ofRole("own").map((column) => [column.name, column]));
const parameters = ofRole("param").filter((column) => column.varies);
const outputs = ofRole("output").filter((column) => column.varies);

const range = (length) => Array.from({ length }, (_, i) => i);
const allRows = range(layout.rows);
const completeRows = allRows.filter((row) => own.status.text(row) === "complete");
const trialsEnded = Object.values(summary.counts).reduce((a, b) => a + b, 0);
// With experiments or an ensemble, a point is a group of trials.
const grouped = options.grouped;
const isWinner = (row) => Boolean(own.winner?.has(row));
const breaksLimit = (row) => own.limits?.text(row) === "broken";
const pick = (column, rows) => rows.map((row) => column.cells[row]);

// Cheaper levels of fidelity are another model, and must not be taken for the real one.
const levelColumn = ofRole("param").find((column) => column.name === summary.fidelity?.parameter);
function atHighestLevel(row) {
  if (!levelColumn) return true;
  const highest = summary.fidelity.levels.at(-1);
  return levelColumn.text(row) === (typeof highest === "number" ? brief(highest) : String(highest));
}
const resultRows = completeRows.filter(atHighestLevel);
const levelNote = levelColumn ? `Only runs at the highest level of ${levelColumn.name} are shown.` : "";

// At most about `most`, and as many winners. The golden ratio falls in step with no design.
function sample(rows, most) {
  if (rows.length <= most) return rows;
  const winners = rows.filter(isWinner).length;
  return rows.filter((row, i) => (i * 0.6180339887498949) % 1 < most / (isWinner(row) ? winners : rows.length));
}

function sampleNote(shown, rows) {
  if (layout.rows < trialsEnded) return `A sample of ${count(shown.length)} trials is shown.`;
  return shown.length < rows.length ? `A sample of ${count(shown.length)} of the ${count(rows.length)} trials is shown.` : "";
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

function spansDecades(values) {
  const [low, high] = extent(values);
  if (!(low > 0 && high > 300 * low)) return false;
  // Values spread evenly from near zero also span decades, but only a few of them are small.
  return values.filter((value) => value < high / 30).length > values.filter(Number.isFinite).length / 8;
}

// What a trial is judged by, and then its other outputs.
function responses() {
  const judged = [...ofRole("objective"), own.objective].filter((column) => column?.varies);
  const repeats = (output) => judged.some((column) => completeRows.every((row) => column.cells[row] === output.cells[row]));
  const limited = (output) => data.options.limits.some((limit) => limit.split(/[^\p{L}\p{N}_]+/u).includes(output.name));
  return [...judged, ...outputs.filter((output) => !repeats(output)).sort((a, b) => limited(b) - limited(a))];
}

if (own.objective) {
  own.objective.title = options.objective ? withUnit("output", options.objective) : options.objective_title;
}
for (const column of ofRole("objective")) column.title = withUnit("output", column.name);
if (own.seconds) own.seconds.text = (row) => brief(Number(own.seconds.cells[row].toPrecision(3)));
