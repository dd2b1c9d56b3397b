// One sentence, opened to show every system.

import { change, view } from "./address.js";
import { drawAlignment, makeLane, pad } from "./alignment.js";
import { byId, element, span } from "./dom.js";
import { about } from "./listing.js";
import { drawMedia } from "./media.js";
import { openRun } from "./runs.js";
import { byReference, drawCounts, drawLabels, drawRate } from "./sentence.js";
import { visible } from "./spelling.js";

const dialog = byId("sentence");
dialog.onclose = () => {
  if (dialog.open) return;
  byId("systems").replaceChildren();
  if (view.open) change({ open: "" });
};
byId("close").onclick = () => dialog.close();

export async function showDialog({ metric, system, search }) {
  const open = view.open;
  const row = Number(open) - 1;
  if (about.ids[row] === undefined) return dialog.close();
  const runs = await Promise.all(metric.runs.map((run) => openRun(metric, run.system)));
  if (open !== view.open) return;
  const edits = (run) => (run.errors[row] < 0 ? 2 ** 31 : run.errors[row]);
  runs.sort((a, b) => edits(a) - edits(b));

  function heading(lane) {
    if (!lane) return element("p", { className: "about" }, span("name", "Reference"));
    const { run } = lane;
    const name = span(run.system === system ? "name of" : "name", run.system);
    const parts = [drawRate(run, row), name, drawCounts(run, row, metric.units)];
    return element("p", { className: "about" }, ...parts);
  }

  const [controls, source] = drawMedia(row);
  const alignments = byReference(runs.map((run) => makeLane(run, row))).map((lanes) => {
    const drawn = drawAlignment(lanes, { units: metric.units, search, opened: {}, heading });
    return Object.assign(drawn, { tabIndex: 0 });
  });
  byId("opened").textContent = visible(about.ids[row]);
  const details = element("p", { className: "about" }, ...drawLabels(row), ...controls);
  byId("systems").replaceChildren(details, source, ...alignments);
  if (!dialog.open) dialog.showModal();
  pad(dialog);
}
