// Cuts a reference and its predictions into cells that face each other, of about a syllable each.
// Lines wrap between cells, never inside one. The long stretches of a collapsed output are folded.

import { contents } from "./data.js";
import { count } from "./text.js";

const LONGEST = 120; // characters that a prediction may add in one place
const KEPT = 30; // of a longer stretch
const SLACK = 2; // inserted characters that count as part of a misread syllable
const WIDEST = 12; // characters by which a misread syllable may outgrow the reference's

const GAP = `[\\s${contents.delimiters}]`;
const LETTER = `[^\\s${contents.delimiters}]`;
// The limits let text without tseks wrap too, and a vowel sign that repeats without end.
const SIGNS = "\\p{M}{0,16}";
const GAPS = `(?:(?!\\n)${GAP})`;
const CHUNK = new RegExp(
  `(?:(?:${LETTER}${SIGNS}){1,12}${GAPS}{0,6}|${GAPS}{1,6}|\\n)\\n{0,2}${SIGNS}`,
  "gu",
);
const MARKS = new RegExp(SIGNS, "uy");
const HAS_GAP = new RegExp(GAP);

const chunkStarts = (text) => [...Array.from(text.matchAll(CHUNK), (m) => m.index), text.length];

/** The first place from here on where a cut tears no stack. */
function stackEnd(text, at) {
  MARKS.lastIndex = at;
  return at && MARKS.test(text) ? MARKS.lastIndex : at;
}

/** For each cut of the reference, where the prediction stands before and after what it inserts. */
function facing(reference, cuts, { text, edits }, starts) {
  const after = [];
  const insertions = new Map();
  let [ref, hyp, start] = [0, 0, 0];
  /** Between edits, the texts differ only in what is not scored, which is mostly punctuation. */
  function match(refEnd, hypEnd) {
    while (ref < refEnd) {
      const isSame = reference[ref] === text[hyp];
      const isGap = !isSame && HAS_GAP.test(reference[ref]);
      const facesGap = !isSame && HAS_GAP.test(text[hyp] ?? "");
      const surplus = isSame || isGap ? 0 : facesGap ? 1 : hypEnd - hyp - (refEnd - ref);
      if (surplus > 0 && hyp < hypEnd) {
        hyp++;
        continue;
      }
      if (cuts[after.length] === ref++) after.push(hyp);
      if (surplus === 0 && (facesGap || !isGap) && hyp < hypEnd) hyp++;
    }
    hyp = hypEnd;
  }
  for (const { op, refStart, refEnd, hypStart, hypEnd } of edits) {
    if (op === "I" && !insertions.has(refStart)) insertions.set(refStart, hypStart);
    match(refStart, hypStart);
    // The syllables of a word pair off in order.
    while (starts[start] <= hypStart) start++;
    if (ref < refEnd && cuts[after.length] === ref) after.push(hyp);
    for (let k = start; cuts[after.length] < refEnd; k++)
      after.push(Math.min(starts[k] ?? hypEnd, hypEnd));
    [ref, hyp] = [refEnd, hypEnd];
  }
  match(reference.length, text.length);
  after.push(text.length);
  return cuts.flatMap((at, k) => [insertions.get(at) ?? after[k], after[k]]);
}

function* stretches(edits) {
  for (let first = 0, k = 1; k <= edits.length; k++) {
    const joins = edits[k]?.op === "I" && edits[first].op === "I";
    if (joins && edits[k].refStart === edits[first].refStart) continue;
    yield edits.slice(first, k);
    first = k;
  }
}

/**
 * A fold starts and ends where a unit does, so that it can say how many it hides. `unfolded` maps
 * its key to the characters that the reader has asked for.
 */
export function findFolds({ text, edits, run }, units, unfolded) {
  const folds = [];
  for (const own of stretches(edits)) {
    const [{ refStart, refEnd, hypStart }, { hypEnd }] = [own[0], own.at(-1)];
    const key = `${hypStart} ${run.system}`;
    const kept = hypStart + refEnd - refStart + KEPT + (unfolded[key] ?? 0);
    // A line that was added is shown whole, unless it is longer than any line.
    const hasLine = own.some((edit) => edit.isLine);
    if (hypEnd - kept < LONGEST * (hasLine ? 3 : 1)) continue;
    const clean = ({ hypStart: at }) => at >= kept && stackEnd(text, at) === at;
    const [first, last] = [own.findIndex(clean), own.findLastIndex(clean)];
    const inUnits = first < last && !hasLine && own[first].hypStart < kept + LONGEST;
    const [start, end] = inUnits
      ? [own[first].hypStart, own[last].hypStart]
      : [stackEnd(text, kept), hypEnd];
    const hidden = inUnits
      ? count(last - first, `more ${units}`)
      : count([...text.slice(start, end)].length, "more characters");
    folds.push({ start, end, key, label: `… ${hidden}` });
  }
  return folds;
}

/** Takes one prediction from its start to its end, piece by piece. */
class Reader {
  at = 0;
  next = 0;

  constructor(reference, cuts, lane) {
    Object.assign(this, { lane, starts: chunkStarts(lane.text), folds: lane.folds.toReversed() });
    this.places = facing(reference, cuts, lane, this.starts);
  }

  /** The chunks and folds of a step. Odd steps face the reference, and even ones are inserted. */
  take(step) {
    const { starts, folds } = this;
    const [pieces, end] = [[], this.endOf(step)];
    for (; this.at < end; this.at = pieces.at(-1).end) {
      while (starts[this.next] <= this.at) this.next++;
      while (folds.at(-1)?.start < this.at) folds.pop();
      const stop = Math.min(end, starts[this.next], folds.at(-1)?.start ?? end);
      pieces.push(stop > this.at ? { start: this.at, end: stop } : folds.pop());
    }
    return pieces;
  }

  /** The one piece of an odd step, which is to face `size` characters, with the rest set aside. */
  takeTight(step, size) {
    const { text, marks } = this.lane;
    const [from, faces, last] = [this.at, this.endOf(step - 1), this.endOf(step)];
    const isPrefix = faces - from <= SLACK && !HAS_GAP.test(text.slice(from, faces));
    const start = isPrefix ? from : faces;
    const inserted = marks.count("I", start, last);
    const end = Math.min(inserted > SLACK ? last - inserted : last, start + size + WIDEST);
    this.at = end > start ? Math.min(last, stackEnd(text, end)) : start;
    const shown = start - from > LONGEST ? stackEnd(text, from + KEPT) : start;
    const aside = start > from && { start: from, end: shown, whole: start };
    return { start, end: this.at, aside };
  }

  endOf(step) {
    return Math.max(this.at, stackEnd(this.lane.text, this.places[step + 1]));
  }
}

/**
 * Yields a cell as its pieces: the reference's, then each lane's. A missing one is undefined.
 * If `isTight`, what a lane inserts gets no cells before the reference has ended.
 */
export function* cells(reference, lanes, isTight) {
  const cuts = chunkStarts(reference);
  const readers = lanes.map((lane) => new Reader(reference, cuts, lane));
  for (let step = 0, last = 2 * cuts.length - 2; step <= last; step++) {
    const own = step % 2 ? { start: cuts[step >> 1], end: cuts[(step >> 1) + 1] } : undefined;
    if (isTight && step < last) {
      if (own) yield [own, ...readers.map((one) => one.takeTight(step, own.end - own.start))];
      continue;
    }
    const pieces = [own ? [own] : [], ...readers.map((one) => one.take(step))];
    const most = Math.max(...pieces.map((list) => list.length));
    for (let k = 0; k < most; k++) yield pieces.map((list) => list[k]);
  }
}
