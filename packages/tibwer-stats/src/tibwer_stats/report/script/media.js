// A sentence's clip or page. Nothing is fetched until the reader asks.

import { button, element, span } from "./dom.js";
import { about } from "./listing.js";
import { visible } from "./spelling.js";

function clock(seconds) {
  const time = new Date(Math.round(10 * seconds) * 100).toISOString();
  return time.slice(seconds < 3600 ? 14 : 11, 21);
}

function drawSource(kind, address, row) {
  const times = about.times?.[row];
  // The browser itself starts and stops at the times of a media fragment.
  const src = kind === "audio" && times ? `${address.split("#")[0]}#t=${times}` : address;
  const source =
    kind === "audio"
      ? element("audio", { src, controls: true, autoplay: true })
      : element("img", { src, alt: `The page of ${visible(about.ids[row])}` });
  source.onerror = () => source.replaceWith(span("note", "This could not be loaded: "), link);
  source.onplay = () => {
    for (const other of document.querySelectorAll("audio")) if (other !== source) other.pause();
  };
  const link = drawLink(address, address);
  return source;
}

const drawLink = (href, text) => element("a", { href, target: "_blank", rel: "noreferrer" }, text);

/** What goes in a sentence's heading, and the place under it that the source will fill. */
export function drawMedia(row) {
  const times = about.times?.[row] && span("note", about.times[row].map(clock).join(" – "));
  const place = element("div", { className: "source" });
  const [kind, address] = about.media?.[row] ?? ["text", ""];
  if (kind === "text") return [[times, address && span("note media", visible(address))], place];
  if (kind === "link") return [[times, drawLink(address, "Open the source")], place];
  const control = button("media", () => {
    const hide = kind === "image" && place.firstChild;
    place.replaceChildren(...(hide ? [] : [drawSource(kind, address, row)]));
    if (kind === "image") control.textContent = hide ? "Show the page" : "Hide the page";
  });
  control.textContent = kind === "image" ? "Show the page" : "▶ Play";
  return [[times, control], place];
}
