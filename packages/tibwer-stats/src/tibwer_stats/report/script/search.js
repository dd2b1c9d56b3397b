// From what the reader typed to a pattern that runs on the texts themselves.

import { contents } from "./blobs.js";
import { anyOf, literal } from "./spelling.js";

const INSIDE = `[^\\s${contents.delimiters}]`;
const unseen = Object.keys(contents.spelled);
const formats = unseen.filter((character) => !/[\t-\r]/.test(character));
const SKIPPED = formats.length ? `${anyOf(formats)}*` : "";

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
