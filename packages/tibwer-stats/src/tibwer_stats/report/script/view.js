// The view lives in the address, so that Reload, Back and a shared link restore it: what is listed,
// what is ticked, and where the reader is.

import { about, contents, json, openRecord, openRun } from "./data.js";
import { all, makeSearch, visible } from "./text.js";

const FIELDS = "metric system against q match sort edit rows open place at ticked".split(" ");
const READING_LINE = 100; // pixels from the top of the screen, just under the navigation

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((field) => [field, given.get(field) ?? ""]));
}

/** Every field is a string, and the empty one stands for the default. */
export const view = read();

/** What survives a reload but is not worth sharing: how far tables and scans are opened. */
export const memory = history.state?.memory ?? { tables: new Map(), scans: new Map() };

/** How far down the screen the part that `view.at` names begins. A link does not say. */
let offset = history.state?.offset;
let hasArrived = false;
let scrolling;
let notify;

/** Writes the view to the address. */
export function write(method = "replaceState") {
  clearTimeout(scrolling);
  scrolling = undefined;
  const fields = new URLSearchParams(Object.entries(view).filter(([, value]) => value));
  history[method]({ offset, memory }, "", `#${fields}`);
}

/** Changes the view. A step that is not worth a Back, such as a keystroke, replaces the last. */
export function change(fields, { replace = false } = {}) {
  if (scrolling && !replace) savePlace();
  Object.assign(view, fields);
  write(replace ? "replaceState" : "pushState");
  return notify();
}

export const ticked = () => new Set(view.ticked.split(" ").filter(Boolean));

/** Calls `listener` now, and whenever the view changes. */
export function watch(listener) {
  notify = listener;
  history.scrollRestoration = "manual";
  addEventListener("scroll", saveSoon, { capture: true });
  addEventListener("popstate", ({ state }) => {
    // Ticks are the reader's work, which Back must not undo. A pasted address, which has no state
    // yet, adds its own.
    const arrived = read();
    const ticks = state ? view.ticked : `${view.ticked} ${arrived.ticked}`;
    [offset, hasArrived] = [state?.offset, false];
    change({ ...arrived, ticked: ticks }, { replace: true });
  });
  return notify();
}

/** Notes what the reader is looking at: an open scan, or else what lies under the reading line. */
export function notePlace() {
  if (!hasArrived) return;
  const parts = [...all("[data-at]:not([hidden])")].map((one) => [
    one,
    one.getBoundingClientRect(),
  ]);
  const hasScan = ([one, { top, bottom }]) =>
    top < innerHeight && bottom > 2 * READING_LINE && one.matches("li:has(.scan)");
  const [part, box] =
    parts.find(hasScan) ?? parts.findLast(([, { top }]) => top <= READING_LINE) ?? parts[0];
  [view.at, offset] = [part.dataset.at, box.top];
}

export function savePlace() {
  notePlace();
  write();
}

function saveSoon() {
  clearTimeout(scrolling);
  scrolling = setTimeout(savePlace, 150);
}

/** Returns to the reader's place. A link without one leads to the sentences, if it chooses some. */
export function restorePlace() {
  const find = (name) => [...all("[data-at]")].find((one) => one.dataset.at === name);
  const chooses = offset === undefined && (view.q || view.edit || view.rows || view.against);
  const part = find(view.at || (chooses ? "aligned" : ""));
  const { top, height } = (part ?? find("aligned")).getBoundingClientRect();
  // A part may have become shorter than what the reader had scrolled of it.
  const wanted = Math.max((part && offset) ?? READING_LINE - 12, READING_LINE / 2 - height);
  if (Math.abs(top - wanted) >= 1) scrollBy(0, top - wanted);
  hasArrived = true;
}

const rowsByKey = new Map();
const keys = about.ids.map((id, row) => {
  let key = visible(id) || "~";
  if (rowsByKey.has(key)) key += `~${row}`;
  rowsByKey.set(key, row);
  return key;
});

/** The address names a sentence by its id, with its number if another has the same. */
export const keyOf = (row) => keys[row];
export const rowOf = (key) => rowsByKey.get(key);

// Insertions against an empty reference have no rate, and are as bad as it gets.
const badness = ({ rate, errors }, row) => (rate[row] < 0 && errors[row] > 0 ? 2 ** 31 : rate[row]);
const gain = ([run, other], row) => other.errors[row] - run.errors[row];

/** The sentence with the lowest rank comes first. */
const ORDERS = {
  worst: (runs, row) => -badness(runs[0], row) - runs[0].errors[row] / 2 ** 21,
  edits: ([run], row) => -run.errors[row],
  best: (runs, row) => (runs[0].errors[row] < 0 ? 2 ** 32 : -ORDERS.worst(runs, row)),
  input: (_, row) => row,
  broke: gain,
  fixed: (runs, row) => -gain(runs, row),
};

/** What a view's fields stand for. A name that this file does not know gets the default. */
function resolve(fields) {
  const metric = contents.metrics.find(({ name }) => name === fields.metric) ?? contents.metrics[0];
  const known = (name) => metric.runs.some((run) => run.system === name);
  const system = known(fields.system) ? fields.system : contents.best;
  const against =
    fields.against && known(fields.against) && fields.against !== system && fields.against;
  const sorts = Object.keys(ORDERS).slice(0, against ? 6 : 4);
  const sort = sorts.includes(fields.sort) ? fields.sort : against ? "broke" : "worst";
  const match = ["whole", "anywhere"].includes(fields.match) ? fields.match : metric.match;
  return { metric, system, against, sort, match };
}

/** The sentences that a view lists, in order, and all that is needed to show them. */
export async function makeListing(fields) {
  const chosen = resolve(fields);
  const { metric, system, against } = chosen;
  const search = makeSearch(fields.q, chosen.match === "whole");
  const edit = fields.edit;
  const [record, panel, ...runs] = await Promise.all([
    openRecord(fields.rows, metric, system),
    json(metric.runs.find((run) => run.system === system).panel),
    openRun(metric, system),
    ...(against ? [openRun(metric, against)] : []),
  ]);
  const listed = runs[0].commonest.indexOf(edit) + 1;

  let rows = record?.rows ?? about.ids.map((_, row) => row);
  if (listed) rows = rows.filter((row) => runs[0].holds(row, listed));
  if (search) {
    const names = [about.ids, ...about.labels];
    rows = rows.filter(
      (row) =>
        runs.some((run) => run.matches(row, search.inText)) ||
        names.some((name) => search.inName.test(name[row])),
    );
  }
  const ranks = new Float64Array(about.ids.length);
  const rankOf = ORDERS[chosen.sort];
  for (const row of rows) ranks[row] = rankOf(runs, row);
  rows.sort((a, b) => ranks[a] - ranks[b]);
  const isSought = (one) =>
    (listed > 0 && one.listed === listed) || (record?.unit >= 0 && one.unit === record.unit);
  // Without a search, the hits are the term that a table's row is about.
  const marked = search ?? makeSearch(record?.sought ?? "", true);
  return {
    ...chosen,
    runs,
    panel,
    rows,
    search: marked,
    record,
    isSought,
    edit: listed ? edit : "",
  };
}
