// A sentence's clip or scan. Nothing is fetched until the reader asks.

import { about } from "./data.js";
import { all, button, element, span, visible } from "./text.js";
import { keyOf, memory, savePlace } from "./view.js";

const EARLY = 0.03; // seconds by which a player may miss a time
const MOST_ZOOM = 16;

function clock(seconds) {
  const time = new Date(Math.round(10 * seconds) * 100).toISOString();
  return time.slice(seconds < 3600 ? 14 : 11, 21);
}

const drawLink = (href, text) => element("a", { href, target: "_blank", rel: "noreferrer" }, text);

function fail(source, address, why = "This could not be loaded") {
  source.replaceWith(span("note", `${why}: `, drawLink(address, address)));
}

/** A player that keeps to a row's stretch of its recording, whichever button starts it. */
function drawAudio(address, [start, end] = [0, Infinity]) {
  const audio = element("audio", { src: address, controls: true, preload: "auto" });
  let timer;
  function stopInTime() {
    clearTimeout(timer);
    const left = (end - audio.currentTime) / audio.playbackRate;
    if (left < EARLY) audio.pause();
    else if (!audio.paused && left < 1) timer = setTimeout(stopInTime, 1000 * left);
  }
  audio.ontimeupdate = stopInTime;
  audio.onerror = () => fail(audio, address);
  audio.onplay = () => {
    for (const other of all("audio")) if (other !== audio) other.pause();
    const isOutside = audio.currentTime < start - EARLY || audio.currentTime > end - 2 * EARLY;
    if (isOutside) audio.currentTime = start;
  };
  audio.onloadedmetadata = () => {
    const { seekable, duration } = audio;
    if (start >= duration) return fail(audio, address, `The recording ends at ${clock(duration)}`);
    if (start > 0 && !(seekable.length && seekable.end(seekable.length - 1) >= start)) {
      const cure = "Open the report as a file, or use a server with range requests";
      return fail(audio, address, `This server cannot skip to ${clock(start)}. ${cure}`);
    }
    audio.currentTime = start;
    // If the browser refuses, the player's own button is there.
    audio.play().catch(() => {});
  };
  return audio;
}

/** A scan to enlarge and move. `state` remembers how, and its shape, for when it is drawn again. */
function drawScan(address, name, state) {
  const image = element("img", { src: address, alt: `The page of ${name}`, draggable: false });
  const frame = element("div", { className: "frame", tabIndex: 0 }, image);
  const control = (label, ariaLabel, factor) =>
    Object.assign(
      button("", () => zoom(factor), label),
      { ariaLabel, title: ariaLabel },
    );
  const controls = [control("+", "Enlarge", 1.5), control("−", "Reduce", 1 / 1.5)];
  const scan = element("div", { className: "scan" }, frame, span("zoom", ...controls));
  function shape() {
    Object.assign(image.style, { width: `${100 * state.zoom}%`, aspectRatio: state.ratio });
    scan.classList.toggle("tall", state.ratio < 1.2);
  }
  function zoom(factor) {
    const before = state.zoom;
    const middle = [
      frame.scrollLeft + frame.clientWidth / 2,
      frame.scrollTop + frame.clientHeight / 2,
    ];
    state.zoom = Math.min(MOST_ZOOM, Math.max(1, before * factor));
    shape();
    const [x, y] = middle.map((at) => (at * state.zoom) / before);
    frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
  }
  image.onerror = () => fail(scan, address);
  image.onload = () => {
    state.ratio = image.naturalWidth / image.naturalHeight;
    shape();
    frame.scrollTo(state.left, state.top);
    frame.onscroll = () => Object.assign(state, { left: frame.scrollLeft, top: frame.scrollTop });
  };
  image.onpointerdown = ({ pointerId, clientX, clientY }) => {
    const [x, y] = [frame.scrollLeft + clientX, frame.scrollTop + clientY];
    image.setPointerCapture(pointerId);
    image.onpointermove = (event) => frame.scrollTo(x - event.clientX, y - event.clientY);
  };
  image.onlostpointercapture = () => {
    image.onpointermove = null;
  };
  shape();
  return scan;
}

/** What goes in a sentence's heading, and the place that the source will fill, in some `part`. */
export function drawMedia(row, part) {
  const times = about.times?.[row] ?? undefined;
  const stretch = times && span("note", times.map(clock).join(" – "));
  const place = element("div", { className: "source" });
  const [kind, address] = about.media?.[row] ?? ["text", ""];
  if (kind === "text") return [[stretch, address && span("note media", visible(address))], place];
  if (kind === "link") return [[stretch, drawLink(address, "Open the source")], place];
  if (kind === "audio") {
    const play = () => place.replaceChildren(drawAudio(address, times));
    return [[stretch, button("media", play, "▶ Play")], place];
  }
  const key = `${part} ${keyOf(row)}`;
  function show() {
    const state = memory.scans.get(key);
    place.replaceChildren(...(state ? [drawScan(address, keyOf(row), state)] : []));
    control.textContent = state ? "Hide the page" : "Show the page";
  }
  const control = button("media", () => {
    if (!memory.scans.delete(key)) memory.scans.set(key, { zoom: 1, left: 0, top: 0 });
    show();
    savePlace();
  });
  show();
  return [[stretch, control], place];
}
