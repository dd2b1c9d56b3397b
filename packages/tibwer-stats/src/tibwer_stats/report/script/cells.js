// Cuts a reference and its predictions into cells that face each other, of about a syllable each.
// Lines wrap between cells, never inside one.

import { contents } from "./blobs.js";

const BETWEEN = `\\s${contents.delimiters}`;
// The limits let text without tseks wrap too.
const CHUNK = new RegExp(
  `(?:(?:[^${BETWEEN}]\\p{M}*){1,12}[${BETWEEN}]{0,6}|[${BETWEEN}]{1,6})\\p{M}*`,
  "gu",
);
const MARKS = /\p{M}*/uy;

const chunkStarts = (text) => [...Array.from(text.matchAll(CHUNK), (m) => m.index), text.length];

/** The first place from here on where a cut tears no stack. */
export function stackEnd(text, at) {
  MARKS.lastIndex = at;
  return at && MARKS.test(text) ? MARKS.lastIndex : at;
}

/** For each cut of the reference, where the prediction stands before and after what it inserts. */
function facing(reference, cuts, { text, edits }, starts) {
  const after = [];
  const insertions = new Map();
  let [ref, hyp, cut, start] = [0, 0, 0, 0];
  function advance(refEnd, hypEnd, isEdit) {
    const [firstCut, firstStart] = [cut, start];
    while (cuts[cut] < refEnd) cut++;
    while (starts[start] < hypEnd) start++;
    const same = firstCut < cut && reference.slice(ref, refEnd) === text.slice(hyp, hypEnd);
    for (let k = firstCut; k < cut; k++) {
      // Where punctuation differs the syllables still pair off, counted from the end.
      const partner = start - (cut - k);
      if (same) after.push(hyp + cuts[k] - ref);
      else after.push(partner < firstStart || (isEdit && cuts[k] === ref) ? hyp : starts[partner]);
    }
    [ref, hyp] = [refEnd, hypEnd];
  }
  for (const { op, refStart, refEnd, hypStart, hypEnd } of edits) {
    if (op === "I" && !insertions.has(refStart)) insertions.set(refStart, hypStart);
    advance(refStart, hypStart, false);
    advance(refEnd, hypEnd, true);
  }
  advance(reference.length, text.length, false);
  after.push(text.length);
  return cuts.flatMap((at, k) => [insertions.get(at) ?? after[k], after[k]]);
}

/** A function that takes the prediction up to a place, as chunks and folds. */
function reader({ text, folds }, starts) {
  let [at, next, fold] = [0, 0, 0];
  return (place) => {
    const pieces = [];
    for (const end = stackEnd(text, place); at < end; at = pieces.at(-1).end) {
      while (starts[next] <= at) next++;
      const stop = Math.min(end, starts[next], folds[fold]?.start ?? end);
      pieces.push(stop > at ? { start: at, end: stop } : folds[fold++]);
    }
    return pieces;
  };
}

/** Yields a cell as its pieces: the reference's, then each lane's. A missing one is undefined. */
export function* cells(reference, lanes) {
  const cuts = chunkStarts(reference);
  const sides = lanes.map((lane) => {
    const starts = chunkStarts(lane.text);
    return { places: facing(reference, cuts, lane, starts), take: reader(lane, starts) };
  });
  // Odd steps are the reference's chunks, and even ones what is inserted around them.
  for (let step = 0; step < 2 * cuts.length - 1; step++) {
    const own = step % 2 ? [{ start: cuts[step >> 1], end: cuts[(step >> 1) + 1] }] : [];
    const pieces = [own, ...sides.map(({ places, take }) => take(places[step + 1]))];
    const most = Math.max(...pieces.map((list) => list.length));
    for (let k = 0; k < most; k++) yield pieces.map((list) => list[k]);
  }
}
