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
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  writer.write(bytes);
  writer.close();
  return new Response(readable);
}

export const json = remembered((blob) => inflate(blob).json());

/** Integers: their width in bytes, then a plane of signed bytes for each, the lowest first. */
const column = remembered(async (blob) => {
  const bytes = new Int8Array(await inflate(blob).arrayBuffer());
  const size = (bytes.length - 1) / bytes[0];
  const plane = (k) => bytes.subarray(1 + k * size, 1 + (k + 1) * size);
  if (bytes[0] === 1) return plane(0);
  const values = new Int32Array(plane(0));
  for (let place = 1; place < bytes[0]; place++) {
    const digits = plane(place);
    for (let k = 0; k < size; k++) values[k] += digits[k] << (8 * place);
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
