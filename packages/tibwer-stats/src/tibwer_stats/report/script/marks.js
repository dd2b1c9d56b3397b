// Marks a text: its edits, their verdicts, and the hits of a search.

import { element } from "./dom.js";
import { codePoints, drawText } from "./spelling.js";

const KINDS = ["S", "I", "D", "fixed", "broke", "shared", "hit", "twin"];
const bit = (kind) => (kind ? 1 << KINDS.indexOf(kind) : 0);
const EDITED = bit("S") | bit("I") | bit("D");
const STACK = /\P{M}\p{M}*|\p{M}+/gu;

export class Marks {
  constructor(text) {
    this.text = text;
    this.bits = new Uint8Array(text.length);
  }

  add(start, end, ...kinds) {
    const bits = kinds.reduce((sum, kind) => sum | bit(kind), 0);
    for (let k = start; k < end; k++) this.bits[k] |= bits;
  }

  has(kind, start, end) {
    const wanted = bit(kind);
    return this.bits.subarray(start, end).some((bits) => bits & wanted);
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
      const nodes = drawText(text, { spaces: bits & EDITED });
      if (!bits) return nodes;
      const className = KINDS.filter((kind) => bits & bit(kind)).join(" ");
      const mark = element("mark", { className }, ...nodes);
      // Two encodings of the same letters are told apart by their code points.
      if (bits & bit("twin")) mark.dataset.spelled = codePoints(text);
      return mark;
    });
  }
}
