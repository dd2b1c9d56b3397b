// Which sentences a view lists, and in what order.

import { contents, json } from "./blobs.js";
import { openRun } from "./runs.js";
import { makeSearch } from "./search.js";
import { openRecord } from "./tables.js";

/** The ids, labels, times and media of the sentences. */
export const about = await json(contents.about);

// Insertions against an empty reference have no rate, and are as bad as it gets.
const badness = ({ rate, errors }, row) => (rate[row] < 0 && errors[row] > 0 ? 2 ** 31 : rate[row]);
const gain = ([run, other], row) => other.errors[row] - run.errors[row];

/** The sentence with the lowest key comes first. */
const ORDERS = {
  worst: (runs, row) => -badness(runs[0], row) - runs[0].errors[row] / 2 ** 21,
  edits: ([run], row) => -run.errors[row],
  best: (runs, row) => (runs[0].errors[row] < 0 ? 2 ** 32 : -ORDERS.worst(runs, row)),
  input: (_, row) => row,
  broke: gain,
  fixed: (runs, row) => -gain(runs, row),
};

/** What a view's fields stand for. A name that this file does not know gets the default. */
function resolve(view) {
  const metric = contents.metrics.find(({ name }) => name === view.metric) ?? contents.metrics[0];
  const known = (name) => metric.runs.some((run) => run.system === name);
  const system = known(view.system) ? view.system : contents.best;
  const against = view.against && known(view.against) && view.against !== system && view.against;
  const sorts = Object.keys(ORDERS).slice(0, against ? 6 : 4);
  const sort = sorts.includes(view.sort) ? view.sort : against ? "broke" : "worst";
  const match = ["whole", "anywhere"].includes(view.match) ? view.match : metric.match;
  return { metric, system, against, sort, match };
}

export async function makeListing(view) {
  const chosen = resolve(view);
  const { metric, system, against } = chosen;
  const search = makeSearch(view.q, chosen.match === "whole");
  const edit = view.edit;
  const [record, panel, ...runs] = await Promise.all([
    openRecord(view.rows),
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
  const keys = new Float64Array(about.ids.length);
  const keyOf = ORDERS[chosen.sort];
  for (const row of rows) keys[row] = keyOf(runs, row);
  rows.sort((a, b) => keys[a] - keys[b]);
  // Without a search, the hits are the unit or the term that a table's row is about.
  const marked = search ?? makeSearch(record?.sought ?? "", chosen.match === "whole");
  return { ...chosen, runs, panel, rows, search: marked, record, edit: listed ? edit : "" };
}
