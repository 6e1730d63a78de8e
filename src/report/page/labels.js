// A study's names and choices, as labels that fit and that Plotly leaves alone.

// Names differ at their ends as often as at their starts, so the middle goes.
function abridged(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const tail = Math.floor((most - 1) / 3);
  return `${letters.slice(0, most - 1 - tail).join("")}…${letters.slice(letters.length - tail).join("")}`;
}

// Plotly reads tags, entities and $mathematics$ in every label.
const plain = (text, most = 60) =>
  abridged(String(text), most).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("$", "&#36;");

// Labels of about `most` letters that still tell the texts apart. Where cutting the middle would
// make two alike, each shows the part where it leaves the other that is most like it.
function distinctLabels(texts, most) {
  const short = texts.map((text) => abridged(text, most));
  const shared = (a, b) => range(a.length + 1).findIndex((i) => i === a.length || a[i] !== b[i]);
  const labels = texts.map((text, i) => {
    if (text === short[i] || short.every((other, j) => other !== short[i] || j === i)) return short[i];
    const parting = Math.max(...texts.map((other, j) => (j === i ? 0 : shared(text, other))));
    const wordStart = text.slice(0, parting).search(/[^\W_]*$/);
    const from = Math.max(wordStart, parting - Math.floor(most / 2));
    return clipped(from ? `…${text.slice(from)}` : text, most);
  });
  const numbered = (label, i) => (labels.indexOf(label) === labels.lastIndexOf(label) ? label : `${label} (${i + 1})`);
  return labels.map((label, i) => plain(numbered(label, i), Infinity));
}

// The folders that all the paths are in say nothing.
function choiceLabels(texts, most) {
  const folder = (text) => text.slice(0, text.lastIndexOf("/") + 1);
  const needless = texts.some((text) => text.length > most) && texts.every((text) => folder(text) === folder(texts[0]));
  return distinctLabels(needless ? texts.map((text) => text.slice(folder(text).length)) : texts, most);
}
