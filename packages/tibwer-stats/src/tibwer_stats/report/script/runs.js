// The texts and edits of one system under one metric, as sentences.py packed them.

import { columns, contents, offsets, remembered } from "./blobs.js";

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
const openTexts = remembered(async (index) => {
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
  const codes = remembered(() => build(0, lengths.length));
  let whole;
  function each(row) {
    whole ??= decode(build(0, lengths.length));
    return whole.slice(starts[row], starts[row + 1]);
  }
  return { starts, codes, each, one: (row) => decode(build(row, row + 1)) };
});

const open = remembered(async (run) => {
  const [references, predictions, edits, scores] = await Promise.all([
    openTexts(run.references),
    openTexts(run.predictions),
    openEdits(run.edits),
    columns(run.scores),
  ]);
  return {
    ...run,
    ...scores,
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
        const [op, listed] = ["SID"[edits.op[k]], edits.listed[k]];
        found.push({ op, listed, refStart, refEnd, hypStart, hypEnd });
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
