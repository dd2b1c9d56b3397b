// Draws a reference above its predictions.
//
// Each text is one paragraph, so that Copy and Find get it whole. The paragraphs lie on top of each
// other, a lane apart. Facing cells are padded to one width, so all wrap at the same places.

import { cells } from "./cells.js";
import { button, element, span } from "./dom.js";
import { findFolds } from "./folds.js";
import { Marks } from "./marks.js";

const cellsAtFirst = (lanes) => (lanes.length > 2 ? 200 : 600);

/** One system's side of a sentence. `edit` names a common edit, whose places are hits. */
export function makeLane(run, row, edit) {
  const [reference, text, edits] = [run.reference(row), run.prediction(row), run.editsOf(row)];
  return { run, row, reference, text, edits, listed: run.commonest.indexOf(edit) + 1 };
}

/** The marks of the reference, then of each lane. Many lanes would mark all of the reference. */
function mark(reference, lanes, search) {
  const marks = [reference, ...lanes.map((lane) => lane.text)].map((text) => new Marks(text));
  lanes.forEach((lane, k) => {
    lane.deleted = new Marks(reference);
    for (const { op, verdict, listed, refStart, refEnd, hypStart, hypEnd } of lane.edits) {
      const looks = (text, start, end) => text.slice(start, end).normalize("NFKD");
      const twin =
        op === "S" && looks(reference, refStart, refEnd) === looks(lane.text, hypStart, hypEnd);
      const kinds = [op, verdict, listed && listed === lane.listed && "hit", twin && "twin"];
      if (lanes.length <= 2) marks[0].add(refStart, refEnd, ...kinds);
      if (lanes.length > 1 && op === "D") lane.deleted.add(refStart, refEnd, op, verdict);
      marks[k + 1].add(hypStart, hypEnd, ...kinds);
    }
  });
  for (const one of marks) {
    for (const [start, end] of search?.hits(one.text) ?? []) one.add(start, end, "hit");
  }
  return marks;
}

/** Among several lanes, the reference cannot tell which of them deleted something. */
function drawDeletion({ deleted }, { start, end }) {
  const kinds = ["D", "fixed", "broke", "shared"].filter((kind) => deleted.has(kind, start, end));
  return kinds.length > 0 && element("mark", { className: `gap ${kinds.join(" ")}` });
}

/** Pads the facing cells of all alignments under these elements. It lays the page out once. */
export function pad(...parents) {
  const measured = parents
    .flatMap((parent) => [...parent.querySelectorAll(".lanes")])
    .map((lanes) => [...lanes.querySelectorAll(":scope > [lang=bo]")])
    .map((texts) => texts.map((text) => [...text.querySelectorAll(".cell")]))
    .map((rows) => [rows, rows.map((row) => row.map((c) => c.getBoundingClientRect().width))]);
  for (const [rows, widths] of measured) {
    rows[0].forEach((_, k) => {
      const widest = Math.ceil(Math.max(...widths.map((row) => row[k])));
      rows.forEach((row, lane) => {
        const missing = widest - widths[lane][k];
        if (missing) row[k].style.paddingRight = `${1 + missing}px`;
      });
    });
  }
}

/**
 * The lanes share one reference. `opened` remembers how much the reader unfolded, and `heading`
 * gives what stands above a lane. Call `pad` once the result is in the page.
 */
export function drawAlignment(lanes, { units, search, opened, heading }) {
  const { reference } = lanes[0];
  const marks = mark(reference, lanes, search);
  const drawn = element("div", { className: "alignment" });

  const redraw = (state) => () => {
    Object.assign(opened, state);
    draw();
    pad(drawn);
    const toggle = [...drawn.querySelectorAll(".toggle, .fold")].at(-1);
    toggle.focus({ preventScroll: true });
    if (!state.limit) drawn.scrollIntoView({ block: "nearest" });
  };

  function drawPiece(piece, k) {
    if (!piece?.label) return piece ? marks[k].draw(piece.start, piece.end) : [];
    const hit = marks[k].has("hit", piece.start, piece.end) ? " hit" : "";
    const unfold = redraw({ unfolded: true, limit: opened.limit ?? cellsAtFirst(lanes) });
    return [Object.assign(button(`fold${hit}`, unfold, piece.label), { lang: "en" })];
  }

  function draw() {
    const limit = opened.limit ?? cellsAtFirst(lanes);
    for (const lane of lanes) {
      lane.folds = opened.unfolded ? [] : findFolds(lane.text, lane.edits, units);
    }
    const texts = marks.map((_, k) =>
      element("p", { className: k ? "prediction" : "reference", lang: "bo" }),
    );
    const reached = marks.map(() => 0);
    let shown = 0;
    for (const pieces of cells(reference, lanes)) {
      if (shown++ === limit) break;
      pieces.forEach((piece, k) => {
        const deletion = k > 0 && pieces[0] && drawDeletion(lanes[k - 1], pieces[0]);
        texts[k].append(span("cell", ...drawPiece(piece, k), deletion), element("wbr"));
        reached[k] = piece?.end ?? reached[k];
      });
    }
    texts.forEach((text, k) => {
      text.style.setProperty("--lane", k);
      if (k) text.title = lanes[k - 1].run.system;
    });
    const headed = texts.flatMap((text, k) => [heading?.(lanes[k - 1]), text]);
    const stack = element("div", { className: "lanes" }, ...headed);
    stack.style.setProperty("--lanes", texts.length);
    const hit = marks.some((one, k) => one.has("hit", reached[k])) ? " hit" : "";
    const more = button(`toggle more${hit}`, redraw({ limit: 4 * limit }), "Show more");
    const less = button("toggle", redraw({ limit: undefined, unfolded: false }), "Show less");
    drawn.replaceChildren(...[stack, shown > limit && more, opened.limit && less].filter(Boolean));
  }

  draw();
  return drawn;
}
