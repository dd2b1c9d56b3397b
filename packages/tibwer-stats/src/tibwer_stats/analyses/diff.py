"""What a system fixed and what it broke, against a baseline."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole, option
from tibwer_stats.analyses.shared import change, counterparts, edit_of_unit, number, plain, rows_of
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.tables import Column, Table
from tibwer_stats.resampling.caveats import listed

_Line = tuple[Record, list[int]]
_BLANK = dict.fromkeys(("system", "kind", "reference", "output", "id", "count"))
_TOTALS = ("fixed", "broke", "insertions")
_MOST_IN_FULL = 4  # systems, the baseline included; each of the others takes some 23 rows


def diff(
    experiment: tibwer.Experiment,
    scorer: tibwer.Scorer,
    *,
    baseline: str | None = None,
    top: int = 5,
) -> Table:
    """A reference unit is fixed if only the baseline got it wrong, and broken if only the system.

    For each system: the totals, the `top` commonest of each, and the sentences that moved most.
    """
    check_whole("top", top, 0)
    baseline = _baseline(experiment) if baseline is None else str(baseline)
    old = experiment.edits(baseline, scorer)
    records, sentences, reworded = [], [], []
    for name in (name for name in experiment.systems if name != baseline):
        new = experiment.edits(name, scorer)
        scored = old.result.counted & new.result.counted
        same = counterparts(old.references, new.references)
        shared = np.flatnonzero((same >= 0) & scored[rows_of(old.references)])
        before, after = edit_of_unit(old)[shared], edit_of_unit(new)[same[shared]]
        if np.count_nonzero(same >= 0) < max(len(same), len(new.references.ids)):
            reworded.append(name)
        for record, rows in (
            *_units("fixed", old, before[(before >= 0) & (after < 0)], top),
            *_units("broke", new, after[(after >= 0) & (before < 0)], top),
            *_sentences(experiment, old, new, scored, top),
        ):
            records.append(_BLANK | record | {"system": name, "baseline": baseline})
            sentences.append(rows)
    note = (
        f"Fixed and broke count reference {scorer.units}, shown as reference→wrong output. "
        "The other rows count the change in edits."
    )
    columns = [plain("system"), plain("kind"), Column("what", _what, "left"), number("count")]
    title = f"Against {baseline}, by {scorer.settings.title}"
    caveats = [
        f"{listed(reworded)} took other alternatives than the baseline; "
        "a unit counts as fixed or broken only if both readings have it"
    ] * bool(reworded)
    totals = [k for k, record in enumerate(records) if record["kind"] in _TOTALS]
    excerpt = totals if len(experiment.systems) > _MOST_IN_FULL else None
    return Table(records, columns, note, caveats, title=title, sentences=sentences, excerpt=excerpt)


def _baseline(experiment: tibwer.Experiment) -> str:
    """The system of a further file, or else the first of two."""
    others = [name for name in experiment.systems if name not in experiment.subjects]
    if len(others) == 1 or len(experiment.systems) == 2:
        return (others or experiment.systems)[0]
    if len(experiment.systems) == 1:
        raise tibwer.InputError("diff compares systems, and there is only one; add a second")
    raise tibwer.InputError("diff needs a system to compare with; name it in ", option("baseline"))


def _units(kind: str, worse: tibwer.Edits, only: NDArray[np.intp], top: int) -> Iterator[_Line]:
    """`only` are the edits of one side at units that the other got right."""
    yield {"kind": kind, "count": len(only)}, np.unique(worse.sentence[only]).tolist()
    found = defaultdict(list)
    columns = (column[only].tolist() for column in (worse.ref, worse.hyp, worse.sentence))
    for ref, hyp, row in zip(*columns, strict=True):
        found[ref, hyp].append(row)
    units = [*worse.units, None]
    for (ref, hyp), rows in sorted(found.items(), key=lambda item: -len(item[1]))[:top]:
        edit = {"reference": units[ref], "output": units[hyp]}
        yield {"kind": f"{kind} most", **edit, "count": len(rows)}, sorted(set(rows))


def _sentences(
    experiment: tibwer.Experiment,
    old: tibwer.Edits,
    new: tibwer.Edits,
    scored: NDArray[np.bool_],
    top: int,
) -> Iterator[_Line]:
    before, after = old.result.counts, new.result.counts
    inserted = (after.insertions - before.insertions) * scored
    yield {"kind": "insertions", "count": int(inserted.sum())}, np.flatnonzero(inserted).tolist()
    moved = (after.edits - before.edits) * scored
    for kind, sign in (("improved", 1), ("worsened", -1)):
        for row in np.argsort(sign * moved, kind="stable")[:top].tolist():
            if sign * moved[row] < 0:
                id = str(experiment.corpus.ids[row])
                yield {"kind": kind, "id": id, "count": int(moved[row])}, [row]


def _what(row: Record) -> str:
    if row["reference"] is not None:
        return change(row["reference"], row["output"])
    return row["id"] or "in all"
