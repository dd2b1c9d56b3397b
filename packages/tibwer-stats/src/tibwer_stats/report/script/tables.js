// The analyses: any table, with rows that lead to their sentences, and the audit with its ticks.

import { contents, json, openRecord } from "./data.js";
import { all, button, count, element, note, number, span } from "./text.js";
import { change, keyOf, memory, ticked, view, write } from "./view.js";

const SHORT = 30; // rows; a longer table shows the chosen system's alone, and only the first
const AT_FIRST = 12;
const LONG = 40; // characters; a longer cell may wrap
const ROLES = new Map(Object.entries({ system: "name system", id: "name" }));
const TIBETAN = /\p{Script=Tibetan}/u;
const ACROSS_SYSTEMS = ["by", "health"]; // tables that open with every system's rows
const EXAMPLES = 2; // places of one edit, until the reader asks for all

const audit = contents.tables.find(({ name }) => name === "audit");
const { keys: corrections = [], csv } = audit ? await json(audit.body) : {};
const boxes = new WeakMap();
let cleared = "";
let showAudit;

/** The address is the only record of what is ticked. Boxes and the saved file are read from it. */
function tick(keys, isTicked) {
  const others = [...ticked()].filter((key) => !keys.includes(key));
  change({ ticked: [...others, ...(isTicked ? keys : [])].join(" ") }, { replace: true });
}

/** One box for these corrections. `showTicks` fills it in. */
export function drawTick(keys, name) {
  const box = element("input", {
    type: "checkbox",
    className: "tick",
    ariaLabel: `Correct ${name}`,
  });
  box.onchange = () => tick(keys, box.checked);
  boxes.set(box, keys);
  return box;
}

/** Shows the ticks. Those that name no row of this report are kept, for when one has it again. */
export function showTicks() {
  const keys = ticked();
  const known = corrections.filter((key) => keys.has(key));
  view.ticked = [...new Set([...known, ...keys])].join(" ");
  showAudit?.(known, keys.size - known.length);
  for (const box of all(".tick")) {
    const own = boxes.get(box);
    box.checked = own.every((key) => keys.has(key));
    box.indeterminate = !box.checked && own.some((key) => keys.has(key));
  }
}

/** Python wrote the lines of the CSV, and has already made their formulas text. */
function save() {
  const keys = ticked();
  const lines = csv.filter((_, k) => k === 0 || keys.has(corrections[k - 1]));
  // Without a byte order mark, Excel misreads Tibetan.
  const file = new Blob(["\ufeff", [...lines, ""].join("\r\n")], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
}

/** What stands above the audit. `state.only` holds the rows that are listed alone, if any are. */
function drawTickBar(state, show) {
  const status = element("span", { role: "status" });
  const only = element("input", { type: "checkbox", checked: Boolean(state.only) });
  only.onchange = () => show({ only: only.checked && ticked() });
  const saving = button("toggle", save, "Save the ticked rows as CSV");
  const clear = button("toggle", () => {
    const restored = view.ticked ? "" : cleared;
    cleared = view.ticked;
    change({ ticked: restored }, { replace: true });
  });
  showAudit = (keys, stale) => {
    const others = stale ? `, and ${number(stale)} that this report no longer suggests` : "";
    status.textContent = `${number(keys.length)} ticked${others}`;
    clear.textContent = view.ticked || !cleared ? "Clear the ticks" : "Undo the clearing";
    [saving.disabled, clear.disabled] = [!keys.length, !view.ticked && !cleared];
    if (state.only && keys.some((key) => !state.only.has(key))) show({ only: new Set(keys) });
  };
  const listing = element("label", {}, only, "List only the ticked");
  return element("div", { className: "save" }, status, listing, saving, clear);
}

/** A row's id opens its sentence over the table, so that the reader can listen and then tick. */
function drawId(id, leads) {
  async function open() {
    const { rows, place } = await openRecord(leads.rows, contents.metrics[0], leads.of);
    change({ open: keyOf(rows[0]), place: place?.key ?? "" });
  }
  const link = Object.assign(button("link", open, id), { title: "Show every system" });
  return element("td", { className: "name" }, link);
}

function drawTable(table, { cells, keys, names, sizes, system: systems, against }, system) {
  if (!memory.tables.has(table.name)) {
    const whole = ACROSS_SYSTEMS.includes(table.name);
    memory.tables.set(table.name, { size: AT_FIRST, whole, expanded: [] });
  }
  const state = memory.tables.get(table.name);
  const narrows =
    systems?.includes(system) && cells.length > Math.max(SHORT, new Set(systems).size);
  const cell = (tag) => (text, k) => {
    const role = ROLES.get(table.headings[k]) ?? (text.length > LONG ? "long" : "");
    const lang = TIBETAN.test(text) ? "bo" : "en";
    return element(tag, { className: `${table.aligns[k]} ${role}`, lang }, text);
  };

  function drawRow(k) {
    const rows = `${table.name}:${keys[k]}`;
    const leads = { rows, of: systems?.[k] ?? "", against: against?.[k] ?? "" };
    const link = sizes?.[k] > 0 && button("link", null, number(sizes[k]));
    if (link) {
      link.ariaLabel = `${sizes[k]}: show the ${contents.noun}s of ${names[k]}`;
      Object.assign(link.dataset, leads);
    }
    const drawCell = (text, column) =>
      table.headings[column] === "id" && sizes?.[k] === 1
        ? drawId(text, leads)
        : cell("td")(text, column);
    const box = table === audit && element("td", {}, drawTick([keys[k]], names[k]));
    const last = sizes && element("td", { className: "right show" }, link);
    return element("tr", {}, box, ...cells[k].map(drawCell), last);
  }

  /** The heading of all the places of one edit, with one tick for them. */
  function drawGroup([edit, records]) {
    const isOpen = state.expanded.includes(edit);
    const expanded = [...state.expanded.filter((one) => one !== edit), ...(isOpen ? [] : [edit])];
    const places = count(records.length, "places");
    function toggle() {
      const index = row.sectionRowIndex;
      show({ expanded, size: state.size + (isOpen ? 0 : Math.min(records.length, SHORT)) });
      body.rows[index].querySelector("button").focus();
    }
    const hasMore = records.length > EXAMPLES;
    const size = hasMore ? button("link", toggle, places) : span("", places);
    if (hasMore) size.ariaExpanded = isOpen;
    const box = drawTick(
      records.map((k) => keys[k]),
      `all ${places} of ${edit}`,
    );
    const parts = [element("td", {}, box), element("td", {}, size), cell("td")(edit, 1)];
    const row = element("tr", { className: "group" }, ...parts, element("td", { colSpan: 3 }));
    return row;
  }

  /** Each row to show: the number of a record, or in the audit also an edit with its places. */
  function entries() {
    const records = [...cells.keys()];
    if (table !== audit)
      return records.filter((k) => !narrows || state.whole || systems[k] === system);
    if (state.only) return records.filter((k) => state.only.has(keys[k]));
    const groups = [...Map.groupBy(records, (k) => cells[k][1])];
    groups.sort((a, b) => b[1].length - a[1].length);
    return groups.flatMap(([edit, own]) =>
      own.length > 1
        ? [[edit, own], ...(state.expanded.includes(edit) ? own : own.slice(0, EXAMPLES))]
        : own,
    );
  }

  const headings = [
    table === audit && element("th", {}, "tick"),
    ...table.headings.map((heading, k) => cell(heading ? "th" : "td")(heading, k)),
    sizes && element("th", { className: "right show" }, "show"),
  ];
  const body = element("tbody");
  const grid = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  const more = button("toggle more", () => resize(Math.min(4 * state.size, state.size + 300)));
  const less = button("toggle", () => resize(AT_FIRST), "Show fewer");
  function draw() {
    grid.classList.toggle("narrowed", Boolean(narrows && !state.whole));
    const listed = entries();
    const size = listed.length <= SHORT ? SHORT : state.size;
    const rows = listed.slice(0, size).map((one) => (one.length ? drawGroup(one) : drawRow(one)));
    body.replaceChildren(...rows);
    more.textContent =
      table === audit ? "Show more" : `Show more of the ${number(listed.length)} rows`;
    [more.hidden, less.hidden] = [
      size >= listed.length,
      listed.length <= SHORT || size <= AT_FIRST,
    ];
  }
  function show(changes) {
    Object.assign(state, changes);
    draw();
    showTicks();
    write();
  }
  /** The focus goes to the first new row, where the button was. */
  function resize(size) {
    const before = body.rows.length;
    show({ size });
    Object.assign(body.rows[before] ?? more, { tabIndex: body.rows[before] ? -1 : 0 }).focus();
  }
  draw();
  const everySystem = element("input", { type: "checkbox", checked: state.whole });
  everySystem.onchange = () => show({ whole: everySystem.checked });

  const drawn = element(
    "div",
    { className: "analysis" },
    element("h3", {}, table.title),
    narrows && element("label", {}, everySystem, `Every system, not only ${system}`),
    table === audit && cells.length > 0 && drawTickBar(state, show),
    cells.length ? element("div", { className: "scroll", tabIndex: 0 }, grid) : note("None."),
    more,
    less,
    ...table.notes.map((text) => note(text)),
  );
  drawn.dataset.at = table.name;
  return drawn;
}

/** Gives a function that draws the tables. One system's slices are already among its errors. */
export async function openTables({ metric, system }) {
  const tables = [...contents.tables, metric.runs.length > 1 && metric.slices].filter(Boolean);
  const bodies = await Promise.all(tables.map((table) => json(table.body)));
  return () => tables.map((table, k) => drawTable(table, bodies[k], system));
}
