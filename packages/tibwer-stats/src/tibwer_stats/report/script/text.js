// Putting text on the page: elements, invisible characters, searches and marks.
// Text only ever enters the page as text nodes.

import { arePages, contents } from "./data.js";

export const byId = (id) => document.getElementById(id);
export const all = (selector) => document.querySelectorAll(selector);

/** Children that are false, null or empty are left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);
export const note = (...children) => element("p", { className: "note" }, ...children);
export const button = (className, onclick, ...children) =>
  element("button", { className, onclick }, ...children);

export const number = new Intl.NumberFormat("en").format;
export const count = (n, plural) => `${number(n)} ${n === 1 ? plural.slice(0, -1) : plural}`;

// Python decides which characters a reader could not see, and how they are spelled.

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const anyOf = (texts) => `(?:${texts.map(literal).join("|") || "[]"})`;

const UNSEEN = new RegExp(`(${anyOf(Object.keys(contents.spelled))})`, "gu");
const UNSEEN_OR_SPACE = new RegExp(`(${UNSEEN.source.slice(1, -1)}|\\s)`, "u");

const codePoints = (text) =>
  Array.from(text, (c) => c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0"))
    .map((digits) => `<U+${digits}>`)
    .join("");

export const visible = (text) => text.replace(UNSEEN, (unseen) => contents.spelled[unseen]);

/** The stylesheet draws the spelling, so that Copy and Find still get the text itself. */
function drawText(text, { spaces }) {
  return text.split(spaces ? UNSEEN_OR_SPACE : UNSEEN).map((part, k) => {
    if (k % 2 === 0) return part;
    const unseen = span(part === "\n" ? "unseen newline" : "unseen", part);
    unseen.dataset.spelled = contents.spelled[part] ?? (part === " " ? "␣" : codePoints(part));
    if (arePages && part === "\n") unseen.dataset.spelled = "↵";
    return unseen;
  });
}

// A search is a pattern that runs on the texts themselves.

const INSIDE = `[^\\s${contents.delimiters}]`;
const unseen = Object.keys(contents.spelled);
const formats = unseen.filter((character) => !/[\t-\r]/.test(character));
// A phrase runs on over the end of a page's line.
const skipped = arePages ? [...formats, "\n"] : formats;
const SKIPPED = skipped.length ? `${anyOf(skipped)}*` : "";

// Normalising the whole text would also reorder its vowels, and then a pasted query could miss.
const fold = (text) => Array.from(text, (one) => one.normalize("NFD").toLowerCase()).join("");

/** What can be typed for a character of the texts: its decomposition, or its spelling. */
const standsFor = new Map([
  ["␣", [" "]],
  [" ", unseen.filter((character) => !formats.includes(character))],
]);
for (const character of contents.characters) {
  const typed = fold(contents.spelled[character] ?? character);
  if (typed !== character) standsFor.set(typed, [...(standsFor.get(typed) ?? []), character]);
}
const longestFirst = [...standsFor.keys()].sort((a, b) => b.length - a.length);
const PART = new RegExp(`${anyOf(longestFirst)}|.`, "gsu");

/** Null for an empty query. With `whole`, a hit neither starts nor ends inside a syllable. */
export function makeSearch(typed, whole) {
  // trim() would also drop the invisible characters that a reader may be looking for.
  const query = fold(typed.replace(/^ +| +$/g, ""));
  if (!query) return null;
  const parts = query.match(PART).map((part) => {
    return standsFor.has(part) ? anyOf([part, ...standsFor.get(part)]) : literal(part);
  });
  const core = parts.join(SKIPPED);
  const spelledOut = unseen.some((one) => query === one || query === fold(contents.spelled[one]));
  const bounded = (edge) => whole && new RegExp(edge).test(query) && !spelledOut;
  // Looking behind only after a match lets the engine skip to the first letter.
  const before = bounded(`^${INSIDE}`) ? `(?<!${INSIDE}${core})` : "";
  const after = bounded(`${INSIDE}$`) ? `(?!${INSIDE})` : "";
  const inText = new RegExp(core + after + before, "i");
  const everywhere = new RegExp(inText, "gi");
  return {
    inText,
    inName: new RegExp(core, "i"),
    hits: (text) => Array.from(text.matchAll(everywhere), (m) => [m.index, m.index + m[0].length]),
  };
}

const KINDS = ["S", "I", "D", "fixed", "broke", "shared", "hit", "twin", "line", "disputed"];
const bit = (kind) => (kind ? 1 << KINDS.indexOf(kind) : 0);
const EDITED = bit("S") | bit("I") | bit("D");
const STACK = /\P{M}\p{M}*|\p{M}+/gu;

/** The marks of a text: its edits, their verdicts, and what the reader is looking for. */
export class Marks {
  constructor(text) {
    this.text = text;
    this.bits = new Uint16Array(text.length);
  }

  add(start, end, ...kinds) {
    const bits = kinds.reduce((sum, kind) => sum | bit(kind), 0);
    for (let k = start; k < end; k++) this.bits[k] |= bits;
  }

  has(kind, start, end) {
    const wanted = bit(kind);
    return this.bits.subarray(start, end).some((bits) => bits & wanted);
  }

  count(kind, start, end) {
    const wanted = bit(kind);
    return this.bits.subarray(start, end).filter((bits) => bits & wanted).length;
  }

  /** A stack is never split, so it takes the marks of all its characters. */
  draw(start, end) {
    const groups = [];
    for (const { 0: stack, index } of this.text.slice(start, end).matchAll(STACK)) {
      let bits = 0;
      for (let k = 0; k < stack.length; k++) bits |= this.bits[start + index + k];
      if (groups.at(-1)?.bits === bits) groups.at(-1).text += stack;
      else groups.push({ bits, text: stack });
    }
    return groups.flatMap(({ bits, text }) => {
      const nodes = drawText(text, { spaces: bits & EDITED && !(bits & bit("line")) });
      if (!bits) return nodes;
      const className = KINDS.filter((kind) => bits & bit(kind)).join(" ");
      const mark = element("mark", { className }, ...nodes);
      // Two encodings of the same letters are told apart by their code points.
      if (bits & bit("twin")) mark.dataset.spelled = codePoints(text);
      return mark;
    });
  }
}
