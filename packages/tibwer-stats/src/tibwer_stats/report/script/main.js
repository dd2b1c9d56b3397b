// The controls, each of which changes the view, and showing the view whenever it changes.

import { about, contents, prepare } from "./data.js";
import { alignVisible, openSentence, showList } from "./sentences.js";
import { openTables, showTicks } from "./tables.js";
import { all, button, byId, count, number, span } from "./text.js";
import { change, makeListing, notePlace, restorePlace, savePlace, view, watch } from "./view.js";

const systems = contents.metrics[0].runs.map((run) => run.system);
const SELECTS = {
  metric: contents.metrics.map(({ name }) => name),
  system: systems,
  against: systems,
};

/** Choosing the system that is being compared with swaps the two. */
const choose = (system) => ({
  system,
  against: system === view.against ? shown.listing.system : view.against,
});

byId("system").onchange = ({ target }) => change(choose(systems[target.value]));
for (const field of ["metric", "against"]) {
  byId(field).onchange = ({ target }) => change({ [field]: SELECTS[field][target.value] ?? "" });
}
for (const field of ["sort", "match"]) {
  byId(field).onchange = ({ target }) => change({ [field]: target.value });
}

// A burst of typing is one step for Back.
let typing = false;
byId("search").oninput = ({ target }) => {
  change({ q: target.value }, { replace: typing });
  typing = true;
};
byId("search").onblur = () => {
  typing = false;
};

/** Takes the reader, and a keyboard's focus, to a section. */
function goTo(section) {
  const heading = byId(section).querySelector(":scope > h2");
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
  alignVisible();
  savePlace();
}

/** Applies a filter, and leads to its first hit. A filter that is already applied is cleared. */
async function filter(field, value, others) {
  const isApplied =
    view[field] === value && [undefined, shown.listing.system].includes(others?.system);
  await change({ ...others, [field]: isApplied ? "" : value });
  if (!view[field]) return;
  goTo("aligned");
  const hit = document.querySelector("#sentences > :first-child .texts .hit");
  if (!(hit?.getBoundingClientRect().bottom > innerHeight)) return;
  Object.assign(hit, { tabIndex: -1 }).focus({ preventScroll: true });
  hit.scrollIntoView({ block: "center" });
  savePlace();
}

addEventListener("click", async ({ target }) => {
  const leads = target.closest("[data-choose], [data-edit], [data-rows], [data-section]")?.dataset;
  if (leads?.section) {
    goTo(leads.section);
  } else if (leads?.choose) {
    await change(choose(systems[leads.choose]));
    goTo("errors");
  } else if (leads?.edit) {
    filter("edit", leads.edit);
  } else if (leads?.rows) {
    // The analyses were made with the first metric.
    const metric = leads.rows.startsWith("by:") ? view.metric : "";
    const pair = leads.of ? { system: leads.of, against: leads.against || view.against } : {};
    filter("rows", leads.rows, { metric, ...pair });
  }
});
// The address holds the view, so a link to a section must leave it alone.
for (const link of all("[data-section]")) link.onclick = (event) => event.preventDefault();

function drawFilter(field, ...children) {
  const clear = () => change({ [field]: "" }).then(() => byId("search").focus());
  return Object.assign(button("filter", clear, ...children, " ×"), { title: "Clear this filter" });
}

/** In how many of the listed sentences the chosen system makes fewer edits, and more. */
function tally({ runs: [{ errors }, other], rows }) {
  if (!other || !rows.length) return "";
  const scored = rows.filter((row) => errors[row] >= 0 && other.errors[row] >= 0);
  const [better, worse] = [-1, 1].map(
    (sign) => scored.filter((row) => Math.sign(errors[row] - other.errors[row]) === sign).length,
  );
  return `: ${number(better)} better, ${number(worse)} worse`;
}

let shownPanel;

function showControls(listing) {
  const { metric, system, against, sort, match, edit, record, panel, rows } = listing;
  const chosen = { metric: metric.name, system, against };
  for (const [field, names] of Object.entries(SELECTS)) {
    byId(field).value = names.indexOf(chosen[field]);
  }
  [byId("sort").value, byId("match").value] = [sort, match];
  if (byId("search").value !== view.q) byId("search").value = view.q;

  const [unit, index] = [byId("metric").value, byId("system").value];
  for (const part of all("[data-metric]")) part.hidden = part.dataset.metric !== unit;
  // errors.html made this markup, and escaped the texts in it.
  if (shownPanel !== panel) byId("panel").innerHTML = shownPanel = panel;
  for (const part of all("[data-paired]")) {
    part.hidden = part.disabled = part.dataset.paired !== String(Boolean(against));
  }
  // Arrow keys pass over an option that is disabled.
  for (const option of byId("against").options) option.disabled = option.value === index;
  for (const row of all("[data-choose]")) row.ariaCurrent = row.dataset.choose === index;
  for (const name of all(".chosen")) name.textContent = system;
  for (const name of all(".other")) name.textContent = against || "";

  const edits = [...all("[data-edit]")];
  for (const one of edits) one.ariaPressed = one.dataset.edit === edit;
  const pressed = edits.find((one) => one.dataset.edit === edit);
  const filters = [
    pressed && drawFilter("edit", `${pressed.dataset.verb} `, pressed.children[0].cloneNode(true)),
    record && drawFilter("rows", span("", record.name)),
  ];
  byId("filters").replaceChildren(...filters.filter(Boolean));

  const hint = view.q && match === "whole" && !rows.length ? ", matching whole syllables" : "";
  const total = count(about.ids.length, `${contents.noun}s`);
  byId("status").textContent = `${number(rows.length)} of ${total}${hint}${tally(listing)}`;
}

/** Keys that are already waiting go first, so that fast typing is drawn once. */
const afterKeys = () => new Promise((done) => setTimeout(done));

// Opening a sentence or ticking a row leaves the list as it is.
const listedView = () => JSON.stringify({ ...view, open: "", place: "", at: "", ticked: "" });

let shown = {};
let latest = 0;

/** Unpacks all that the view needs, and then changes the page at once. */
async function show() {
  const mine = ++latest;
  document.body.ariaBusy = true;
  await afterKeys();
  if (mine !== latest) return;
  const listing = listedView() === shown.view ? shown.listing : await makeListing({ ...view });
  const [drawTables, showSentence] = await Promise.all([
    openTables(listing),
    openSentence(listing),
  ]);
  if (mine !== latest) return;

  notePlace();
  if (listing !== shown.listing) {
    // A filter that does not apply to this system and unit is gone, and does not come back.
    const { metric, system, against, edit, record } = listing;
    Object.assign(view, { against: against || "", edit, rows: record ? view.rows : "" });
    showControls(listing);
    if (metric !== shown.listing?.metric || system !== shown.listing.system) {
      byId("tables").replaceChildren(...drawTables());
    }
    prepare(metric, system);
  }
  showList(listing);
  restorePlace();
  alignVisible();
  restorePlace();
  showSentence();
  showTicks();
  savePlace();
  shown = { view: listedView(), listing };
  document.body.ariaBusy = false;
}

await watch(show);
