// Chooses, filters and orders the sentences.

const PAGE = 20;
const ORDERS = {
  worst: (a, b) => a.place - b.place,
  best: (a, b) => b.place - a.place,
  edits: (a, b) => b.edits - a.edits,
  input: (a, b) => a.row - b.row,
};

const byId = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const number = (n) => n.toLocaleString("en");
const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 });
const searchable = (text) => text.replaceAll("␣", " ").normalize("NFD").toLowerCase();

const packed = Uint8Array.from(atob(byId("data").textContent), (byte) => byte.charCodeAt(0));
const data = await new Response(
  new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();

let sentences = []; // of the chosen system and unit, worst first
let found = [];
let edit = null; // the number of the listed edit that was clicked

function unpack([row, rate, edits, length, pieces], place) {
  const side = (k) => pieces.map((piece) => (typeof piece === "string" ? piece : piece[k])).join("");
  const text = searchable([data.ids[row], data.labels[row], side(1), side(2)].join("\n"));
  return { row, rate, edits, length, pieces, place, text };
}

function drawSentence({ row, rate, edits, length, pieces }) {
  const units = data.units[byId("metric").value];
  const heading = element("p", "about",
    element("b", "rate", rate === null ? "no rate" : percent.format(rate)),
    element("span", "id", data.ids[row]),
    row in data.labels ? element("span", "label", data.labels[row]) : "",
    element("span", "note", `${number(edits)} edit${edits === 1 ? "" : "s"} in `
      + `${number(length)} ${length === 1 ? units.slice(0, -1) : units}`));
  return element("li", "", heading, drawAlignment(pieces, data.delimiters, edit));
}

function showMore() {
  const list = byId("sentences");
  list.append(...found.slice(list.children.length, list.children.length + PAGE).map(drawSentence));
  byId("more").hidden = list.children.length === found.length;
}

function filter() {
  const query = searchable(byId("search").value.trim());
  found = sentences
    .filter(({ text }) => text.includes(query))
    .filter(({ pieces }) => edit === null || pieces.some((piece) => holds(piece, edit)))
    .sort(ORDERS[byId("sort").value]);
  byId("status").textContent = `${number(found.length)} of ${number(sentences.length)} sentences`;
  byId("sentences").replaceChildren();
  showMore();
}

function chooseEdit(button) {
  edit = button ? Number(button.dataset.edit) : null;
  for (const other of all("[data-edit]")) other.setAttribute("aria-pressed", other === button);
  byId("clear").hidden = !button;
  if (button) {
    byId("clear").replaceChildren(
      `${button.dataset.verb} `, button.firstElementChild.cloneNode(true), " ×");
  }
  filter();
}

function chooseRun() {
  const [metric, system] = [byId("metric").value, byId("system").value];
  for (const panel of all("[data-metric]")) {
    panel.hidden = panel.dataset.metric !== metric || (panel.dataset.system ?? system) !== system;
  }
  for (const row of all("[data-choose]")) row.setAttribute("aria-current", row.dataset.choose === system);
  byId("chosen").textContent = byId("system").selectedOptions[0].text;
  sentences = data.sentences[metric][system].map(unpack);
  chooseEdit(null);
}

byId("metric").onchange = byId("system").onchange = chooseRun;
byId("search").oninput = byId("sort").onchange = filter;
byId("more").onclick = showMore;
byId("clear").onclick = () => chooseEdit(null);
for (const row of all("[data-choose]")) {
  row.onclick = () => {
    byId("system").value = row.dataset.choose;
    chooseRun();
  };
}
for (const button of all("[data-edit]")) {
  button.onclick = () => {
    byId("search").value = "";
    chooseEdit(button);
    byId("aligned").scrollIntoView();
  };
}
chooseRun();
