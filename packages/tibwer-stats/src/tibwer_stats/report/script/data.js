// Opens what contents.py and texts.py packed, each part on first use.

function memoized(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

function inflate(blob) {
  const binary = atob(document.getElementById(`blob-${blob}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = binary.charCodeAt(k);
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  writer.write(bytes);
  writer.close();
  return new Response(readable);
}

export const json = memoized((blob) => inflate(blob).json());

/** Integers: their width in bytes, then a plane of signed bytes for each, the lowest first. */
const column = memoized(async (blob) => {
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
async function columns(blobs) {
  const opening = Object.entries(blobs).map(async ([name, blob]) => [name, await column(blob)]);
  return Object.fromEntries(await Promise.all(opening));
}

/** Where each of several stretches starts, and where the last ends. */
function offsets(lengths) {
  const starts = new Int32Array(lengths.length + 1);
  for (let k = 0; k < lengths.length; k++) starts[k + 1] = starts[k] + lengths[k];
  return starts;
}

/** What the file holds, and in which blobs. */
export const contents = await json("contents");

/** The ids, labels, times and media of the sentences. */
export const about = await json(contents.about);

export const arePages = contents.noun === "page";

async function openEdits(blobs) {
  const edits = await columns(blobs);
  return { ...edits, starts: offsets(edits.counts) };
}

/** Calls `visit` with the index and the two spans of each edit of a sentence. */
function walk({ starts, op, gap, ref, skew, hyp }, row, visit) {
  let refEnd = 0;
  let hypEnd = 0;
  for (let k = starts[row]; k < starts[row + 1]; k++) {
    const refStart = refEnd + gap[k];
    const hypStart = hypEnd + gap[k] + skew[k];
    refEnd = refStart + ref[k] + (op[k] !== 1);
    hypEnd = hypStart + hyp[k] + (op[k] !== 2);
    visit(k, refStart, refEnd, hypStart, hypEnd);
  }
}

/** Texts are stored as the edits that make them from other texts, and what those edits add. */
function patcher(base, edits, added) {
  const brought = new Int32Array(edits.counts.length);
  for (let row = 0, k = 0; row < brought.length; row++) {
    for (; k < edits.starts[row + 1]; k++) brought[row] += edits.hyp[k] + (edits.op[k] !== 2);
  }
  const [addedStarts, { alphabet }, source] = [offsets(brought), contents, base.codes()];
  return (row, codes, at) => {
    const origin = base.starts[row];
    let [from, to, next] = [origin, at, addedStarts[row]];
    walk(edits, row, (_, refStart, refEnd, hypStart, hypEnd) => {
      while (from < origin + refStart) codes[to++] = source[from++];
      for (let k = hypStart; k < hypEnd; k++) codes[to++] = alphabet[added[next++]];
      from = origin + refEnd;
    });
    while (from < base.starts[row + 1]) codes[to++] = source[from++];
  };
}

const speller = (letters, starts) => (row, codes, at) => {
  for (let k = starts[row], to = at; k < starts[row + 1]; k++) {
    codes[to++] = contents.alphabet[letters[k]];
  }
};

/** TextDecoder would replace a lone surrogate. */
function decode(codes) {
  let text = "";
  for (let k = 0; k < codes.length; k += 8192) {
    text += String.fromCharCode.apply(null, codes.subarray(k, k + 8192));
  }
  return text;
}

/** `one` builds a single text, to draw it. `each` builds them all on first use, for a search. */
const openTexts = memoized(async (index) => {
  const { base, edits, ...blobs } = contents.texts[index];
  const [{ lengths, added }, ...source] = await Promise.all([
    columns(blobs),
    ...(edits ? [openTexts(base), openEdits(edits)] : []),
  ]);
  const starts = offsets(lengths);
  const fill = edits ? patcher(...source, added) : speller(added, starts);
  function build(first, end) {
    const codes = new Uint16Array(starts[end] - starts[first]);
    for (let row = first; row < end; row++) fill(row, codes, starts[row] - starts[first]);
    return codes;
  }
  const codes = memoized(() => build(0, lengths.length));
  let whole;
  function each(row) {
    whole ??= decode(build(0, lengths.length));
    return whole.slice(starts[row], starts[row + 1]);
  }
  return { starts, codes, each, one: (row) => decode(build(row, row + 1)) };
});

const open = memoized(async (run) => {
  const [references, predictions, edits, scores, disputes] = await Promise.all([
    openTexts(run.references),
    openTexts(run.predictions),
    openEdits(run.edits),
    columns(run.scores),
    openDisputes(contents.metrics.find(({ runs }) => runs.includes(run))),
  ]);
  return {
    ...run,
    ...scores,
    disputes,
    reference: references.one,
    prediction: predictions.one,
    matches: (row, pattern) =>
      pattern.test(references.each(row)) || pattern.test(predictions.each(row)),
    /** Whether a sentence has the edit that is listed under this number. */
    holds: (row, listed) =>
      edits.listed.subarray(edits.starts[row], edits.starts[row + 1]).includes(listed),
    editsOf(row) {
      const found = [];
      walk(edits, row, (k, refStart, refEnd, hypStart, hypEnd) => {
        const [op, listed, unit] = ["SID"[edits.op[k]], edits.listed[k], edits.unit?.[k]];
        found.push({ op, listed, unit, isLine: listed < 0, refStart, refEnd, hypStart, hypEnd });
      });
      return found;
    },
  };
});

export const openRun = (metric, system) => open(metric.runs.find((run) => run.system === system));

const idle = () => new Promise((done) => (globalThis.requestIdleCallback ?? setTimeout)(done));

/** Opens a metric's runs while the reader reads, so that a switch or a search has less to do. */
export async function prepare(metric, first) {
  for (const system of new Set([first, ...metric.runs.map((run) => run.system)])) {
    await idle();
    const run = await openRun(metric, system);
    await idle();
    run.matches(0, /(?!)/);
  }
}

/** The stretches of a reference that are disputed, if it is a consensus. */
async function openDisputes({ disputed }) {
  if (!disputed) return () => [];
  const [texts, edits] = await Promise.all([openTexts(disputed.texts), openEdits(disputed.edits)]);
  return (row, reference) => {
    const found = [];
    if (texts.one(row) === reference) walk(edits, row, (_, ...span) => found.push(span));
    return found;
  };
}

/** A table's record as the address names it, such as "units:ཀ". Null if the system has none. */
export async function openRecord(address, metric, system) {
  // The analyses were made with the first metric.
  const tables = [metric.slices, ...(metric === contents.metrics[0] ? contents.tables : [])];
  const table = tables.find((one) => one?.sentences && address.startsWith(`${one.name}:`));
  if (!table) return null;
  const [body, { counts, steps }] = await Promise.all([json(table.body), columns(table.sentences)]);
  const key = address.slice(table.name.length + 1);
  const k = body.keys.findIndex((own, k) => own === key && (body.system?.[k] ?? system) === system);
  if (k < 0) return null;
  const starts = offsets(counts);
  const rows = [...offsets(steps.subarray(starts[k], starts[k + 1])).subarray(1)];
  const [name, sought, unit] = [body.names[k], body.sought?.[k], body.units?.[k]];
  if (!body.places || !rows.length) return { name, rows, sought, unit };
  const [reader, start, end] = body.places[k];
  const reference = (await openRun(metric, reader)).reference(rows[0]);
  const [, edit, votes] = body.cells[k];
  return { name, rows, place: { key, name, row: rows[0], reference, start, end, edit, votes } };
}
