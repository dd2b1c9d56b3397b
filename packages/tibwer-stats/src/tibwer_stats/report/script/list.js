// The list of sentences. It grows as the reader scrolls, and only what is on screen is aligned.

import { pad } from "./alignment.js";
import { byId, number } from "./dom.js";
import { drawSentence } from "./sentence.js";

const AT_ONCE = 30;
const MARGIN = 300; // pixels beyond the screen that count as on it
const MOST_PRINTED = 2000;

const list = byId("sentences");
const sentences = new Map();
let listing;

const observer = new IntersectionObserver(
  (entries) => {
    const near = new Map(entries.map((entry) => [entry.target, entry.isIntersecting]));
    const known = (wanted) => [...near.keys()].filter((item) => near.get(item) === wanted);
    release(known(false).filter((item) => !item.contains(document.activeElement)));
    align(known(true));
    if (near.get(list.lastChild)) extend(sentences.size + AT_ONCE);
  },
  { rootMargin: `${MARGIN}px` },
);

function align(items) {
  const waiting = items.filter((item) => sentences.get(item)?.isAligned() === false);
  for (const item of waiting) sentences.get(item).align();
  pad(...waiting);
}

function release(items) {
  const aligned = items.map((item) => sentences.get(item)).filter((one) => one?.isAligned());
  const heights = aligned.map(({ texts }) => texts.getBoundingClientRect().height);
  for (const [k, sentence] of aligned.entries()) sentence.release(heights[k]);
}

function extend(size) {
  for (const row of listing.rows.slice(sentences.size, size)) {
    const sentence = drawSentence(listing, row);
    sentences.set(sentence.item, sentence);
    list.append(sentence.item);
    observer.observe(sentence.item);
  }
}

export function showList(shown) {
  listing = shown;
  observer.disconnect();
  sentences.clear();
  list.replaceChildren();
  extend(AT_ONCE);
  // The observer would answer a frame late, and the plain texts would flash.
  for (const item of list.children) {
    if (item.getBoundingClientRect().top > innerHeight) break;
    align([item]);
  }
  const cut = listing.rows.length > MOST_PRINTED;
  byId("printed").textContent = cut ? `Only the first ${number(MOST_PRINTED)} are printed.` : "";
}

/** Cells are padded in pixels, which a zoom changes. */
function realign() {
  const aligned = [...list.children].filter((item) => sentences.get(item).isAligned());
  release(aligned);
  align(aligned);
}

let zoom = devicePixelRatio;
addEventListener("resize", () => {
  if (zoom !== devicePixelRatio) realign();
  zoom = devicePixelRatio;
});

addEventListener("beforeprint", () => {
  observer.disconnect();
  extend(MOST_PRINTED);
  align([...list.children].slice(0, MOST_PRINTED));
  observer.disconnect();
});
addEventListener("afterprint", () => {
  for (const item of list.children) observer.observe(item);
});
