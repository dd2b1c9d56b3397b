// Opens the blobs that blobs.py wrote, each on first use.

import { byId } from "./dom.js";

export function remembered(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

function inflate(blob) {
  const binary = atob(byId(`blob-${blob}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = binary.charCodeAt(k);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

export const json = remembered((blob) => inflate(blob).json());

/** Integers: their width in bytes, then a plane for each byte. The lowest bit is the sign. */
export const column = remembered(async (blob) => {
  const bytes = new Uint8Array(await inflate(blob).arrayBuffer());
  const width = bytes[0];
  const size = (bytes.length - 1) / width;
  const values = new (width === 1 ? Int8Array : width === 2 ? Int16Array : Int32Array)(size);
  for (let k = 0; k < size; k++) {
    let value = 0;
    for (let plane = 0; plane < width; plane++) value |= bytes[1 + plane * size + k] << (8 * plane);
    values[k] = (value >>> 1) ^ -(value & 1);
  }
  return values;
});

/** {name: blob} as {name: integers}. */
export async function columns(blobs) {
  const opening = Object.entries(blobs).map(async ([name, blob]) => [name, await column(blob)]);
  return Object.fromEntries(await Promise.all(opening));
}

/** Where each of several stretches starts, and where the last ends. */
export function offsets(lengths) {
  const starts = new Int32Array(lengths.length + 1);
  for (let k = 0; k < lengths.length; k++) starts[k + 1] = starts[k] + lengths[k];
  return starts;
}

/** What the file holds, and in which blobs. */
export const contents = await json("contents");
