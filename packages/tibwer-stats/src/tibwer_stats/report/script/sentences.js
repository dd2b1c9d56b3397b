// The sentences: their list, and one that is opened to show every system.
// The list grows as the reader scrolls, and only what is on screen is aligned.

import { compare, drawAlignment, makeLane, pad } from "./alignment.js";
import { about, contents, openRecord, openRun } from "./data.js";
import { drawMedia } from "./media.js";
import { drawTick, showTicks } from "./tables.js";
import { button, byId, count, element, number, span, visible } from "./text.js";
import { change, keyOf, rowOf, view } from "./view.js";

const AT_ONCE = 30;
const MARGIN = 300; // pixels beyond the screen that count as on it
const MOST_PRINTED = 2000;
const MOST_PRINTED_CELLS = 2000; // of an open sentence, which is more than a page has

const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 }).format;

function drawRate({ rate, errors }, row) {
  const absent = errors[row] < 0 ? "not scored" : "no rate";
  return element("b", { className: "rate" }, rate[row] < 0 ? absent : percent(rate[row] / 1000));
}

const drawCounts = ({ errors, length }, row, units) =>
  errors[row] >= 0 &&
  span("note", `${count(errors[row], "edits")} in ${count(length[row], units)}`);

function drawName(name, search) {
  const shown = visible(name);
  return search?.inName.test(name) ? element("mark", { className: "hit" }, shown) : shown;
}

const drawLabels = (row, search) =>
  about.labels.map((label) => span("label", drawName(label[row], search)));

/** With alternatives, systems can be scored against different references. */
const byReference = (lanes) => [...Map.groupBy(lanes, (lane) => lane.reference).values()];

/** An item that shows its plain reference until `align` is called, and again after `release`. */
function drawSentence({ runs, metric, search, record, isSought }, row) {
  const [run, other] = runs;
  const [controls, source] = drawMedia(row, "list");
  const id = button(
    "id",
    () => change({ open: keyOf(row), place: "" }),
    drawName(about.ids[row], search),
  );
  id.title = "Show every system";
  const counts = span("counts", drawCounts(run, row, metric.units));
  const rates = span("", drawRate(run, row), other && " against ", other && drawRate(other, row));
  const heading = [rates, id, ...drawLabels(row, search), counts, ...controls];
  const plain = element("p", { className: "plain", lang: "bo" }, run.reference(row).slice(0, 5000));
  const texts = element("div", { className: "texts" }, plain);
  const item = element("li", {}, element("p", { className: "about" }, ...heading), source, texts);
  item.dataset.at = `row:${keyOf(row)}`;
  const opened = {};

  function align() {
    const lanes = runs.map((one) => makeLane(one, row, one === run ? isSought : null));
    const groups = byReference(lanes);
    if (other && groups.length === 1 && run.errors[row] >= 0 && other.errors[row] >= 0) {
      const verdicts = Object.entries(compare(...lanes)).filter(([, times]) => times);
      counts.replaceChildren(
        ...verdicts.map(([verdict, times]) =>
          element("mark", { className: verdict }, `${verdict} ${number(times)}`),
        ),
      );
    }
    const options = { units: metric.units, search, place: record?.place, opened };
    texts.replaceChildren(...groups.map((group) => drawAlignment(group, options)));
    if (groups.length > 1) texts.lastChild.classList.add("second");
    texts.style.height = "";
  }

  function release(height) {
    texts.style.height = `${height}px`;
    texts.replaceChildren(plain);
  }

  return { item, texts, align, release, isAligned: () => !plain.parentNode };
}

const list = byId("sentences");
const sentences = new Map();
let listing;
/** Where the list begins among the listed rows, since a reader may arrive far down it. */
let first;

const observer = new IntersectionObserver(
  (entries) => {
    const near = new Map(entries.map((entry) => [entry.target, entry.isIntersecting]));
    const known = (wanted) => [...near.keys()].filter((item) => near.get(item) === wanted);
    release(known(false).filter((item) => !item.contains(document.activeElement)));
    align(known(true));
    if (near.get(list.lastChild)) extend(sentences.size + AT_ONCE);
  },
  { rootMargin: `${MARGIN}px` },
);

function align(items) {
  const waiting = items.filter((item) => sentences.get(item)?.isAligned() === false);
  for (const item of waiting) sentences.get(item).align();
  pad(...waiting);
}

function release(items) {
  const aligned = items.map((item) => sentences.get(item)).filter((one) => one?.isAligned());
  const heights = aligned.map(({ texts }) => texts.getBoundingClientRect().height);
  for (const [k, sentence] of aligned.entries()) sentence.release(heights[k]);
}

function drawItems(start, end) {
  return listing.rows.slice(start, end).map((row) => {
    const sentence = drawSentence(listing, row);
    sentences.set(sentence.item, sentence);
    observer.observe(sentence.item);
    return sentence.item;
  });
}

const extend = (size) => list.append(...drawItems(first + sentences.size, first + size));

function beginAt(start) {
  first = Math.max(0, start);
  byId("earlier").hidden = first === 0;
  byId("earlier").textContent = `Show some of the ${number(first)} before these`;
}

byId("earlier").onclick = () => {
  const end = first;
  beginAt(first - 3 * AT_ONCE);
  list.prepend(...drawItems(first, end));
  list.children[end - first - 1].querySelector(".id").focus();
};

/** Lists the sentences, around the one at which the reader is. */
export function showList(shown) {
  const here = view.at.startsWith("row:") ? shown.rows.indexOf(rowOf(view.at.slice(4))) : 0;
  if (shown === listing && here >= first && here < first + sentences.size) return;
  listing = shown;
  observer.disconnect();
  sentences.clear();
  list.replaceChildren();
  beginAt(here < 3 * AT_ONCE ? 0 : here - AT_ONCE / 3);
  extend(here - first + AT_ONCE);
  align([list.children[here - first]]);
  const cut = listing.rows.length > MOST_PRINTED;
  byId("printed").textContent = cut ? `Only the first ${number(MOST_PRINTED)} are printed.` : "";
}

/** Aligns what is on screen now. The observer would answer a frame late, and the page would jump. */
export function alignVisible() {
  for (const item of list.children) {
    const { top, bottom } = item.getBoundingClientRect();
    if (top > innerHeight) break;
    if (bottom > -MARGIN) align([item]);
  }
}

/** Cells are padded in pixels, which a zoom changes. */
function realign() {
  const aligned = [...list.children].filter((item) => sentences.get(item).isAligned());
  release(aligned);
  align(aligned);
}

let zoom = devicePixelRatio;
addEventListener("resize", () => {
  if (zoom !== devicePixelRatio) realign();
  zoom = devicePixelRatio;
});

addEventListener("beforeprint", () => {
  if (dialog.open) return redrawDialog({ to: MOST_PRINTED_CELLS });
  observer.disconnect();
  extend(MOST_PRINTED);
  align([...list.children].slice(0, MOST_PRINTED));
  observer.disconnect();
});
addEventListener("afterprint", () => {
  if (dialog.open) redrawDialog();
  for (const item of list.children) observer.observe(item);
});

const dialog = byId("sentence");
let openedView = "";
let redrawDialog;
dialog.onclose = () => openedView && !dialog.open && change({ open: "", place: "" });
byId("close").onclick = () => dialog.close();

/** Gives a function that shows the sentence that the view opens, or closes the one that is open. */
export async function openSentence({ metric, system, search, record }) {
  const row = rowOf(view.open);
  if (row === undefined) return closeDialog;
  const [audited, ...runs] = await Promise.all([
    openRecord(`audit:${view.place}`, contents.metrics[0]),
    ...metric.runs.map((run) => openRun(metric, run.system)),
  ]);
  const place = [audited?.place, record?.place].find((one) => one?.row === row);
  const wanted = JSON.stringify([row, place?.key, metric.name, system, view.q]);
  return () => {
    redrawDialog = (opened) => {
      drawDialog(row, runs, { metric, system, search, place, opened });
      showTicks();
    };
    if (wanted !== openedView || !dialog.open) redrawDialog();
    openedView = wanted;
  };
}

function closeDialog() {
  [openedView, view.open, view.place] = ["", "", ""];
  byId("systems").replaceChildren();
  byId("suggestion").replaceChildren();
  dialog.close();
}

function drawDialog(row, runs, { metric, system, search, place, opened }) {
  const edits = (run) => (run.errors[row] < 0 ? 2 ** 31 : run.errors[row]);
  runs.sort((a, b) => edits(a) - edits(b));

  function heading(lane) {
    if (!lane) return element("p", { className: "about" }, span("name", byId("upper").textContent));
    const { run } = lane;
    const name = span(run.system === system ? "name of" : "name", run.system);
    const dropped = lane.edits.filter(({ isLine, op }) => isLine && op === "D").length;
    const parts = [drawRate(run, row), name, drawCounts(run, row, metric.units)];
    if (dropped) parts.push(span("note", `${count(dropped, "lines")} dropped`));
    return element("p", { className: "about" }, ...parts);
  }

  const [controls, source] = drawMedia(row, "dialog");
  const alignments = byReference(runs.map((run) => makeLane(run, row))).map((lanes) => {
    const options = { units: metric.units, search, place, opened: { ...opened }, heading };
    const drawn = drawAlignment(lanes, options);
    return Object.assign(drawn, { tabIndex: 0 });
  });
  byId("opened").textContent = visible(about.ids[row]);
  const edit = place && element("span", { lang: "bo" }, place.edit);
  const box = place && drawTick([place.key], place.name);
  const votes = place && `as ${place.votes} of ${runs.length} systems have it`;
  byId("suggestion").replaceChildren(
    place ? element("label", {}, box, "Correct", edit, votes) : "",
  );
  const details = element("p", { className: "about" }, ...drawLabels(row), ...controls);
  const texts = element("div", { className: "texts" }, ...alignments);
  byId("systems").replaceChildren(details, source, texts);
  if (!dialog.open) dialog.showModal();
  pad(dialog);
  dialog.querySelector(".reference .hit")?.scrollIntoView({ block: "nearest", inline: "center" });
}
