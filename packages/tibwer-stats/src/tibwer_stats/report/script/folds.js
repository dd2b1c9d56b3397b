// The stretches of a collapsed output that are hidden until the reader asks.

import { stackEnd } from "./cells.js";
import { count } from "./dom.js";

const LONGEST = 120; // characters that a prediction may add in one place
const KEPT = 30;

function* runs(edits) {
  for (let first = 0, k = 1; k <= edits.length; k++) {
    const joins = edits[k]?.op === "I" && edits[first].op === "I";
    if (joins && edits[k].refStart === edits[first].refStart) continue;
    yield edits.slice(first, k);
    first = k;
  }
}

/** A fold starts and ends where a unit does, so that it can say how many it hides. */
export function findFolds(text, edits, units) {
  const folds = [];
  for (const run of runs(edits)) {
    const [{ refStart, refEnd, hypStart }, { hypEnd }] = [run[0], run.at(-1)];
    const kept = hypStart + refEnd - refStart + KEPT;
    if (hypEnd - kept < LONGEST) continue;
    const clean = ({ hypStart: at }) => at >= kept && stackEnd(text, at) === at;
    const [first, last] = [run.findIndex(clean), run.findLastIndex(clean)];
    const [start, end] =
      first < last ? [run[first].hypStart, run[last].hypStart] : [stackEnd(text, kept), hypEnd];
    const hidden =
      first < last
        ? count(last - first, `more ${units}`)
        : count([...text.slice(start, end)].length, "more characters");
    if (start < end) folds.push({ start, end, label: `… ${hidden}` });
  }
  return folds;
}
