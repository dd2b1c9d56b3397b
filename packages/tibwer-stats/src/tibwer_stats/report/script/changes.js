// What one system fixed and what it broke, against another with the same reference.

/** An edit is known by its place in the reference. Insertions at one place are numbered. */
function places(edits) {
  let inserted = 0;
  return edits.map(({ op, refStart }, k) => {
    inserted = op !== "I" ? 0 : edits[k - 1]?.refStart === refStart ? inserted + 1 : 1;
    return `${refStart} ${inserted}`;
  });
}

function judge(edits, others, verdict) {
  const shared = new Set(places(others));
  places(edits).forEach((place, k) => {
    edits[k].verdict = shared.has(place) ? "shared" : verdict;
  });
  return edits.filter((edit) => edit.verdict === verdict).length;
}

/** Gives each edit of the two lanes its verdict, and counts them. */
export const compare = (lane, other) => ({
  fixed: judge(other.edits, lane.edits, "fixed"),
  broke: judge(lane.edits, other.edits, "broke"),
});
