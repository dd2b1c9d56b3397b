// The controls: each changes the view, and shows what the view says.

import { change, view } from "./address.js";
import { contents } from "./blobs.js";
import { all, button, byId, count, goTo, number, span } from "./dom.js";
import { about } from "./listing.js";

const systems = contents.metrics[0].runs.map((run) => run.system);
const SELECTS = {
  metric: contents.metrics.map(({ name }) => name),
  system: systems,
  against: systems,
};

for (const [field, names] of Object.entries(SELECTS)) {
  byId(field).onchange = ({ target }) => change({ [field]: names[target.value] ?? "" });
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

const heading = (section) => byId(section).querySelector(":scope > h2");

addEventListener("click", async ({ target }) => {
  const { choose, edit, rows, of, against, section } =
    target.closest("[data-choose], [data-edit], [data-rows], [data-section]")?.dataset ?? {};
  if (section) {
    goTo(heading(section));
  } else if (choose) {
    await change({ system: systems[choose] });
    goTo(heading("errors"));
  } else if (edit) {
    await change({ edit: edit === view.edit ? "" : edit });
    if (view.edit) goTo(heading("aligned"));
  } else if (rows) {
    const pair = { system: of || view.system, against: against || view.against };
    await change({ ...pair, rows: rows === view.rows ? "" : rows });
    if (view.rows) goTo(heading("aligned"));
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

export function showControls(listing) {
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
