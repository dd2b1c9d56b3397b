// Characters that a reader could not see. Python decides which they are and how they are spelled.

import { contents } from "./blobs.js";
import { span } from "./dom.js";

export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
export const anyOf = (texts) => `(?:${texts.map(literal).join("|") || "[]"})`;

const UNSEEN = new RegExp(`(${anyOf(Object.keys(contents.spelled))})`, "gu");
const UNSEEN_OR_SPACE = new RegExp(`(${UNSEEN.source.slice(1, -1)}|\\s)`, "u");

export const codePoints = (text) =>
  Array.from(text, (c) => c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0"))
    .map((digits) => `<U+${digits}>`)
    .join("");

export const visible = (text) => text.replace(UNSEEN, (unseen) => contents.spelled[unseen]);

/** The stylesheet draws the spelling, so that Copy and Find still get the text itself. */
export function drawText(text, { spaces }) {
  return text.split(spaces ? UNSEEN_OR_SPACE : UNSEEN).map((part, k) => {
    if (k % 2 === 0) return part;
    const unseen = span("unseen", part);
    unseen.dataset.spelled = contents.spelled[part] ?? (part === " " ? "␣" : codePoints(part));
    return unseen;
  });
}
