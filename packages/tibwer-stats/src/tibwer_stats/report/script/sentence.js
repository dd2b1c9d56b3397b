// One sentence of the list: its name, its rates, and its alignment.

import { change } from "./address.js";
import { drawAlignment, makeLane } from "./alignment.js";
import { compare } from "./changes.js";
import { button, count, element, number, span } from "./dom.js";
import { about } from "./listing.js";
import { drawMedia } from "./media.js";
import { visible } from "./spelling.js";

const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 }).format;

export function drawRate({ rate, errors }, row) {
  const absent = errors[row] < 0 ? "not scored" : "no rate";
  return element("b", { className: "rate" }, rate[row] < 0 ? absent : percent(rate[row] / 1000));
}

export const drawCounts = ({ errors, length }, row, units) =>
  errors[row] >= 0 &&
  span("note", `${count(errors[row], "edits")} in ${count(length[row], units)}`);

function drawName(name, search) {
  const shown = visible(name);
  return search?.inName.test(name) ? element("mark", { className: "hit" }, shown) : shown;
}

export const drawLabels = (row, search) =>
  about.labels.map((label) => span("label", drawName(label[row], search)));

/** With alternatives, systems can be scored against different references. */
export const byReference = (lanes) => [...Map.groupBy(lanes, (lane) => lane.reference).values()];

/** An item that shows its plain reference until `align` is called, and again after `release`. */
export function drawSentence({ runs, metric, search, edit }, row) {
  const [run, other] = runs;
  const [controls, source] = drawMedia(row);
  const id = button("id", () => change({ open: `${row + 1}` }), drawName(about.ids[row], search));
  id.title = "Show every system";
  const counts = span("counts", drawCounts(run, row, metric.units));
  const rates = span("", drawRate(run, row), other && " against ", other && drawRate(other, row));
  const heading = [rates, id, ...drawLabels(row, search), counts, ...controls];
  const plain = element("p", { className: "plain", lang: "bo" }, run.reference(row).slice(0, 5000));
  const texts = element("div", { className: "texts" }, plain);
  const item = element("li", {}, element("p", { className: "about" }, ...heading), source, texts);
  const opened = {};

  function align() {
    const lanes = runs.map((one) => makeLane(one, row, one === run && edit));
    const groups = byReference(lanes);
    if (other && groups.length === 1 && run.errors[row] >= 0 && other.errors[row] >= 0) {
      const verdicts = Object.entries(compare(...lanes)).filter(([, times]) => times);
      counts.replaceChildren(
        ...verdicts.map(([verdict, times]) =>
          element("mark", { className: verdict }, `${verdict} ${number(times)}`),
        ),
      );
    }
    const options = { units: metric.units, search, opened };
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
