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
function patch(base, edits, added, starts) {
  const codes = new Uint16Array(starts.at(-1));
  let [from, to, next, origin] = [0, 0, 0, 0];
  const apply = (_, refStart, refEnd, hypStart, hypEnd) => {
    while (from < origin + refStart) codes[to++] = base.codes[from++];
    for (let k = hypStart; k < hypEnd; k++) codes[to++] = contents.alphabet[added[next++]];
    from = origin + refEnd;
  };
  for (let row = 0; row + 1 < starts.length; row++) {
    origin = base.starts[row];
    walk(edits, row, apply);
    while (from < base.starts[row + 1]) codes[to++] = base.codes[from++];
  }
  return codes;
}

const openTexts = remembered(async (index) => {
  const { base, edits, ...blobs } = contents.texts[index];
  const [{ lengths, added }, ...source] = await Promise.all([
    columns(blobs),
    ...(edits ? [openTexts(base), openEdits(edits)] : []),
  ]);
  const starts = offsets(lengths);
  const codes = edits
    ? patch(...source, added, starts)
    : new Uint16Array(added).map((letter) => contents.alphabet[letter]);
  // TextDecoder would replace a lone surrogate.
  let whole = "";
  for (let k = 0; k < codes.length; k += 8192) {
    whole += String.fromCharCode.apply(null, codes.subarray(k, k + 8192));
  }
  return { codes, starts, at: (row) => whole.slice(starts[row], starts[row + 1]) };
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
    reference: references.at,
    prediction: predictions.at,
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
