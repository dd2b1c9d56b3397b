// Draws one alignment. Text only ever enters the page as text nodes.

const LONGEST_CELL = 24; // characters, so that text without tseks still wraps
const LONGEST_INSERTION = 24; // cells in a row, when a collapsed model inserts thousands
const CELLS_AT_ONCE = 600;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Groups pieces into cells of about a syllable. Lines wrap between cells, never inside one. */
function toCells(pieces, delimiters) {
  const between = `[\\s␣${delimiters}]|\\\\n`;
  const ends = new RegExp(`(^|${between})$`, "u");
  const starts = new RegExp(`^(${between})`, "u");
  const syllables = new RegExp(
    `(?:(?!${between}).){1,${LONGEST_CELL}}\\p{M}*|(?:${between}){1,${LONGEST_CELL}}\\p{M}*`, "gu");
  const cells = [];
  for (const piece of pieces) {
    const parts = typeof piece === "string"
      ? piece.match(syllables).map((text) => ["M", text, text])
      : [piece];
    for (const part of parts) {
      const [, reference, prediction] = part;
      let cell = cells.at(-1);
      const boundary = cell && ends.test(cell.reference) && ends.test(cell.prediction)
        && !starts.test(reference) && !starts.test(prediction);
      if (!cell || boundary || Math.max(cell.reference.length, cell.prediction.length) >= LONGEST_CELL) {
        cells.push(cell = { parts: [], reference: "", prediction: "" });
      }
      cell.parts.push(part);
      cell.reference += reference;
      cell.prediction += prediction;
    }
  }
  return cells;
}

const holds = (piece, edit) => typeof piece !== "string" && piece.includes(edit, 3);

/** Spelled-out characters, such as \n and <U+200B>, are set small. */
const drawText = (text) => text.split(/(␣|\\[nrt]|<U\+[0-9A-F]+>)/)
  .map((part, k) => (k % 2 ? element("small", "", part) : part));

function drawCell(cell, edit) {
  const [above, below] = [1, 2].map((side) => cell.parts.filter((part) => part[side]).flatMap((part) => {
    const text = drawText(part[side]);
    return "SID".includes(part[0]) ? element("mark", part[0], ...text) : text;
  }));
  const drawn = element("span", "cell",
    element("span", "reference", ...above), element("span", "prediction", ...below));
  drawn.classList.toggle("hit", cell.parts.some((part) => holds(part, edit)));
  return drawn;
}

/** A button that turns into the cells it stands for. */
function fold(cells, edit, label) {
  const button = element("button", "fold", label);
  button.lang = "en";
  button.onclick = () => button.replaceWith(...drawCells(cells, edit, false));
  return button;
}

function drawCells(cells, edit, foldInsertions = true) {
  const drawn = [];
  let at = 0;
  while (at < cells.length && drawn.length < CELLS_AT_ONCE) {
    let end = at;
    while (foldInsertions && end < cells.length && !cells[end].reference) end++;
    if (end - at > LONGEST_INSERTION) {
      const shown = at + LONGEST_INSERTION / 3;
      const hidden = cells.slice(shown, end);
      const edits = hidden.flatMap((cell) => cell.parts).filter((part) => part[0] === "I").length;
      drawn.push(...cells.slice(at, shown).map((cell) => drawCell(cell, edit)),
        fold(hidden, edit, `${edits.toLocaleString("en")} more inserted…`));
      at = end;
    } else {
      drawn.push(drawCell(cells[at++], edit));
    }
  }
  if (at < cells.length) drawn.push(fold(cells.slice(at), edit, "Show more of this text…"));
  return drawn;
}

function drawAlignment(pieces, delimiters, edit) {
  const alignment = element("div", "alignment", ...drawCells(toCells(pieces, delimiters), edit));
  alignment.lang = "bo";
  return alignment;
}
