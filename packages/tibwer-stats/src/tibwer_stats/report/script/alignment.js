// Draws a reference above its predictions.
//
// Each text is one paragraph, so that Copy and Find get it whole. The paragraphs lie on top of each
// other, a lane apart. Facing cells are padded to one width, so all wrap at the same places.

import { cells, findFolds } from "./cells.js";
import { arePages } from "./data.js";
import { button, element, Marks, number, span } from "./text.js";

const UNFOLDED = 800; // characters at each click
const CONTEXT = 20; // cells before a place that the reader is led to

/** One system's side of a sentence. `isSought` tells which of its edits are hits. */
export function makeLane(run, row, isSought) {
  const [reference, text, edits] = [run.reference(row), run.prediction(row), run.editsOf(row)];
  for (const edit of edits) edit.isHit = isSought?.(edit);
  return { run, row, reference, text, edits };
}

/** An edit is known by its place in the reference. Insertions at one place are numbered. */
function placesOf(edits) {
  let inserted = 0;
  return edits.map(({ op, refStart, isLine }, k) => {
    inserted = op !== "I" ? 0 : edits[k - 1]?.refStart === refStart ? inserted + 1 : 1;
    return `${refStart} ${inserted} ${isLine}`;
  });
}

function judge(edits, others, verdict) {
  const shared = new Set(placesOf(others));
  const dropped = others.filter((edit) => edit.isLine);
  const isDropped = ({ refStart: at }) =>
    dropped.some((one) => one.refStart <= at && at < one.refEnd);
  placesOf(edits).forEach((place, k) => {
    edits[k].verdict = shared.has(place) || isDropped(edits[k]) ? "shared" : verdict;
  });
  return edits.filter((edit) => edit.verdict === verdict).length;
}

/** Tells of each edit of two lanes whether the first fixed it or broke it, and counts them. */
export const compare = (lane, other) => ({
  fixed: judge(other.edits, lane.edits, "fixed"),
  broke: judge(lane.edits, other.edits, "broke"),
});

/** The marks of the reference, then of each lane. Many lanes would mark all of the reference. */
function mark(lanes, search, place) {
  const [{ reference, run, row }] = lanes;
  const marks = [reference, ...lanes.map((lane) => lane.text)].map((text) => new Marks(text));
  const looks = (text, start, end) => text.slice(start, end).normalize("NFKD");
  lanes.forEach((lane, k) => {
    Object.assign(lane, { marks: marks[k + 1], deleted: new Marks(reference) });
    for (const { op, verdict, isHit, isLine, refStart, refEnd, hypStart, hypEnd } of lane.edits) {
      const twin =
        op === "S" && looks(reference, refStart, refEnd) === looks(lane.text, hypStart, hypEnd);
      const kinds = [op, verdict, isHit && "hit", twin && "twin", isLine && "line"];
      if (lanes.length <= 2) marks[0].add(refStart, refEnd, ...kinds);
      if (op === "D" && (isLine || lanes.length > 1)) lane.deleted.add(refStart, refEnd, ...kinds);
      lane.marks.add(hypStart, hypEnd, ...kinds);
    }
  });
  for (const one of marks) {
    for (const [start, end] of search?.hits(one.text) ?? []) one.add(start, end, "hit");
  }
  for (const [start, end] of run.disputes(row, reference)) marks[0].add(start, end, "disputed");
  if (place) {
    // Where something is missing, the place is between two letters, and both are outlined.
    const reach = place.start === place.end ? 1 : 0;
    marks[0].add(place.start - reach, place.end + reach, "hit");
  }
  return marks;
}

const startsIn = (marks, kind, piece) => piece && marks.has(kind, piece.start, piece.start + 1);

/** Yields the cells, and gives each that starts a line of a page the name of that line. */
function* named(sequence, lanes) {
  // An e-text without line breaks takes those of the prediction.
  const leader = lanes[0].reference.trimEnd().includes("\n") ? 0 : 1;
  const texts = [lanes[0].reference, ...lanes.map((lane) => lane.text)];
  let [line, kind, hasEnded] = [0, "", true];
  for (const pieces of sequence) {
    const isDropped = lanes.some((lane) => startsIn(lane.deleted, "line", pieces[0]));
    const isAdded =
      !pieces[0] && lanes.some(({ marks }, k) => startsIn(marks, "line", pieces[k + 1]));
    const own = isAdded ? "added" : isDropped ? "dropped" : "";
    const starts = arePages && (hasEnded || own !== kind);
    if (starts && !isAdded) line++;
    const ends = (piece, k) => (isAdded || k === leader) && texts[k][piece?.end - 1] === "\n";
    [kind, hasEnded] = [own, pieces.some(ends)];
    yield { pieces, line: starts && (isAdded ? "added line" : `line ${line} ${kind}`.trim()) };
  }
}

/** Among several lanes, the reference cannot tell which of them deleted something. */
function drawDeletion({ deleted }, { start, end }) {
  const kinds = ["D", "fixed", "broke", "shared"].filter((kind) => deleted.has(kind, start, end));
  return kinds.length > 0 && element("mark", { className: `gap ${kinds.join(" ")}` });
}

/** What one of several lanes inserts is written small beneath it, where it takes no room. */
function drawAside(marks, { start, end, whole }) {
  const drawn = span(
    marks.has("hit", end, whole) ? "aside hit" : "aside",
    ...marks.draw(start, end),
  );
  if (end < whole) drawn.dataset.size = `+${number(whole - start)} `;
  return drawn;
}

/** Pads the facing cells of all alignments under these elements. It lays the page out once. */
export function pad(...parents) {
  const measured = parents
    .flatMap((parent) => [...parent.querySelectorAll(".lanes")])
    .map((lanes) => [...lanes.querySelectorAll(":scope > [lang=bo]")])
    .map((texts) => texts.map((text) => [...text.querySelectorAll(".cell")]))
    .map((rows) => [rows, rows.map((row) => row.map((c) => c.getBoundingClientRect().width))]);
  for (const [rows, widths] of measured) {
    const room = rows.map(() => 2 ** 10);
    for (let k = rows[0].length - 1; k >= 0; k--) {
      const widest = Math.ceil(Math.max(...widths.map((row) => row[k])));
      rows.forEach((row, lane) => {
        const missing = widest - widths[lane][k];
        if (missing) row[k].style.paddingRight = `${1 + missing}px`;
        // An aside reaches no further than the next.
        room[lane] += widest;
        const aside = row[k].querySelector(".aside");
        if (aside) [aside.style.maxWidth, room[lane]] = [`${room[lane]}px`, 0];
      });
    }
  }
}

/**
 * The lanes share one reference, in which `place` may be one to outline. `opened` remembers what
 * the reader unfolded, and `heading` gives what stands above a lane. Call `pad` once the result is
 * in the page.
 */
export function drawAlignment(lanes, { units, search, place, opened, heading }) {
  const { reference } = lanes[0];
  const outlined = place?.row === lanes[0].row && place.reference === reference ? place : null;
  const marks = mark(lanes, search, outlined);
  const sought = outlined?.start ?? lanes[0].edits.find((edit) => edit.isHit)?.refStart;
  const step = lanes.length > 2 ? 200 : 600;
  const drawn = element("div", { className: "alignment" });
  let shown;

  /** A button that changes what is opened, and takes the reader to the cell of this number. */
  function control(className, label, state, cell, lane = 0) {
    function redraw() {
      Object.assign(opened, { from: shown.from, to: shown.to }, state);
      draw();
      pad(drawn);
      const own = drawn.querySelectorAll(".lanes > [lang=bo]")[lane].querySelectorAll(".cell");
      const target = own[Math.max(0, cell - shown.from)] ?? own[0];
      Object.assign(target, { tabIndex: -1 }).focus({ preventScroll: true });
      target.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    return Object.assign(button(className, redraw, label), { lang: "en" });
  }

  function drawCell(pieces, k, index) {
    const [piece, lane] = [pieces[k], lanes[k - 1]];
    if (piece?.label) {
      const more = (opened.unfolded?.[piece.key] ?? 0) + UNFOLDED;
      const unfolded = { ...opened.unfolded, [piece.key]: more };
      const state = { unfolded, to: Math.max(shown.to, index + step) };
      const hit = marks[k].has("hit", piece.start, piece.end) ? " hit" : "";
      return span("cell", control(`fold${hit}`, piece.label, state, index, k));
    }
    const text = piece ? marks[k].draw(piece.start, piece.end) : [];
    const isDropped = lane && startsIn(lane.deleted, "line", pieces[0]);
    const deletion = lane && pieces[0] && !isDropped && drawDeletion(lane, pieces[0]);
    const kinds = `cell${text.length ? "" : " blank"}${isDropped ? " dropped" : ""}`;
    return span(kinds, piece?.aside && drawAside(marks[k], piece.aside), ...text, deletion);
  }

  /** The cells up to one past the last that is shown. At first, those include what is sought. */
  function choose() {
    for (const lane of lanes) lane.folds = findFolds(lane, units, opened.unfolded ?? {});
    const found = [];
    let { from = 0, to = sought === undefined ? step : Infinity } = opened;
    for (const cell of named(cells(reference, lanes, lanes.length > 1 && !opened.inLine), lanes)) {
      if (found.push(cell) > to) break;
      if (to === Infinity && cell.pieces[0]?.end >= Math.min(sought, reference.length)) {
        from = found.length + CONTEXT > step ? found.length - CONTEXT : 0;
        to = from + step;
      }
    }
    return { found, from, to: Math.min(to, from + found.length + step) };
  }

  function draw() {
    shown = choose();
    const { found, from, to } = shown;
    const texts = marks.map((_, k) =>
      element("p", { className: k ? "prediction" : "reference", lang: "bo" }),
    );
    const reached = marks.map(() => 0);
    found.slice(from, to).forEach(({ pieces, line }, index) => {
      texts.forEach((text, k) => {
        if (line) text.appendChild(span("starts")).dataset.line = k ? "" : line;
        text.append(drawCell(pieces, k, from + index), element("wbr"));
        reached[k] = pieces[k]?.end ?? reached[k];
      });
    });
    texts.forEach((text, k) => {
      text.style.setProperty("--lane", k);
      if (k) text.title = lanes[k - 1].run.system;
    });
    const headed = texts.flatMap((text, k) => [heading?.(lanes[k - 1]), text]);
    const stack = element("div", { className: "lanes" }, ...headed);
    stack.style.setProperty("--lanes", texts.length);
    const hit = marks.some((one, k) => one.has("hit", reached[k])) ? " hit" : "";
    const anew = { from: undefined, to: undefined, unfolded: undefined, inLine: false };
    const earlier = Math.max(0, from - step);
    const parts = [
      from > 0 && control("toggle more", "Show earlier", { from: earlier }, from - 1),
      stack,
      found.length > to && control(`toggle more${hit}`, "Show more", { to: to + step }, to),
      stack.querySelector(".aside") &&
        control("toggle", "Put the insertions in line", { ...anew, inLine: true }, 0),
      (opened.to || opened.inLine) && control("toggle", "Show less", anew, 0),
    ];
    drawn.replaceChildren(...parts.filter(Boolean));
  }

  draw();
  return drawn;
}
