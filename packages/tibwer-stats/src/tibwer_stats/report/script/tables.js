// The analyses: any table, with rows that lead to their sentences.

import { change } from "./address.js";
import { drawSave, drawTick } from "./audit.js";
import { columns, contents, json, offsets } from "./blobs.js";
import { button, byId, element, note, number } from "./dom.js";

const SHORT = 30; // rows; a longer table shows the chosen system's alone, and only the first
const AT_FIRST = 12;
const LONG = 40; // characters; a longer cell may wrap
const ROLES = new Map(Object.entries({ system: "name system", id: "name" }));
const TIBETAN = /\p{Script=Tibetan}/u;

/** The name and sentences of a table's record, from a key such as "2.14". Null if there is none. */
export async function openRecord(key) {
  const [index, record] = key.split(".").map(Number);
  const table = contents.tables[index];
  if (!table?.sentences || !Number.isInteger(record)) return null;
  const [{ names, sought }, { counts, steps }] = await Promise.all([
    json(table.body),
    columns(table.sentences),
  ]);
  if (names[record] === undefined) return null;
  const starts = offsets(counts);
  const rows = [...offsets(steps.subarray(starts[record], starts[record + 1])).subarray(1)];
  return { name: names[record], sought: sought?.[record], rows };
}

/** A row's id opens its sentence over the table, so that the reader can listen and then tick. */
function drawId(id, key) {
  const open = async () => change({ open: `${(await openRecord(key)).rows[0] + 1}` });
  const link = Object.assign(button("link", open, id), { title: "Show every system" });
  return element("td", { className: "name" }, link);
}

async function drawTable(table, index, system) {
  const { cells, names, sizes, system: systems, against, csv } = await json(table.body);
  const keyOf = (record) => `${index}.${record}`;
  const narrows =
    systems?.includes(system) && cells.length > Math.max(SHORT, new Set(systems).size);
  const cell = (tag) => (text, k) => {
    const role = ROLES.get(table.headings[k]) ?? (text.length > LONG ? "long" : "");
    const lang = TIBETAN.test(text) ? "bo" : "en";
    return element(tag, { className: `${table.aligns[k]} ${role}`, lang }, text);
  };

  function drawRow(k) {
    const link = sizes?.[k] > 0 && button("link", null, number(sizes[k]));
    if (link) {
      link.ariaLabel = `${sizes[k]}: show the ${contents.noun}s of ${names[k]}`;
      const leads = { rows: keyOf(k), of: systems?.[k] ?? "", against: against?.[k] ?? "" };
      Object.assign(link.dataset, leads);
    }
    const drawCell = (text, column) =>
      table.headings[column] === "id" && sizes?.[k] === 1
        ? drawId(text, keyOf(k))
        : cell("td")(text, column);
    const tick = csv && element("td", {}, drawTick(keyOf(k), names[k]));
    const last = sizes && element("td", { className: "right show" }, link);
    return element("tr", {}, tick, ...cells[k].map(drawCell), last);
  }

  const headings = [
    csv && element("th", {}, "tick"),
    ...table.headings.map((heading, k) => cell(heading ? "th" : "td")(heading, k)),
    sizes && element("th", { className: "right show" }, "show"),
  ];
  const body = element("tbody");
  const grid = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  const more = button("toggle more", () => show(4 * body.children.length));
  const less = button("toggle", () => show(AT_FIRST), "Show fewer");
  function show(size) {
    const hadFocus = [more, less].includes(document.activeElement);
    const narrowed = grid.classList.toggle("narrowed", Boolean(narrows && !table.whole));
    const records = [...cells.keys()].filter((k) => !narrowed || systems[k] === system);
    table.size = size;
    const isShort = records.length <= SHORT;
    body.replaceChildren(...records.slice(0, isShort ? SHORT : size).map(drawRow));
    more.textContent = `Show more of the ${number(records.length)} rows`;
    [more.hidden, less.hidden] = [isShort || size >= records.length, isShort || size <= AT_FIRST];
    if (hadFocus) (more.hidden ? less : more).focus();
  }
  show(table.size ?? AT_FIRST);
  const everySystem = element("input", { type: "checkbox", checked: table.whole });
  everySystem.onchange = () => {
    table.whole = everySystem.checked;
    show(table.size);
  };

  return element(
    "div",
    { className: "analysis" },
    element("h3", {}, table.title),
    narrows && element("label", {}, everySystem, `Every system, not only ${system}`),
    cells.length ? element("div", { className: "scroll", tabIndex: 0 }, grid) : note("None."),
    more,
    less,
    csv && cells.length > 0 && drawSave(csv, keyOf),
    ...table.notes.map((text) => note(text)),
  );
}

let latest;

export async function showTables({ metric, system }) {
  const key = `${metric.name} ${system}`;
  if (latest === key) return;
  latest = key;
  const drawing = metric.tables.map((index) => drawTable(contents.tables[index], index, system));
  const drawn = await Promise.all(drawing);
  if (latest === key) byId("tables").replaceChildren(...drawn);
}
