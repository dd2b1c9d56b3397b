"""Setting systems side by side, unit by unit: what one fixed or broke, and what they dispute."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import ne

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole, option, spell_out
from tibwer_stats.profile import INSERTION
from tibwer_stats.tables import Column, Record, Table, listed, number_column, text_column

Line = tuple[Record, list[int]]
"""A record, and the rows of the corpus behind it."""

_BLANK = dict.fromkeys(("system", "kind", "reference", "output", "id", "count"))
_TOTALS = ("fixed", "broke", "insertions")
_MOST_IN_FULL = 4  # systems, the baseline included; each of the others takes some 23 rows
_DISPUTING = 0.2  # of the systems; on real speech this marks 32% of the syllables and 71% of errors
# A choice and its branches, in either markup.
_CHOICE, _BRANCH = re.compile(r"[({][^(){}]*[/,][^(){}]*[)}]"), re.compile(r"[^(){}/,]+")


def diff(
    experiment: tibwer.Experiment,
    scorer: tibwer.Scorer,
    *,
    baseline: str | None = None,
    top: int = 5,
) -> Table:
    """List what each system fixed and broke, and the sentences that moved most.

    A reference unit is fixed if only the baseline got it wrong, and broken if only the system did.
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
        before, after = _edit_of_unit(old)[shared], _edit_of_unit(new)[same[shared]]
        if np.count_nonzero(same >= 0) < max(len(same), len(new.references.ids)):
            reworded.append(name)
        for record, rows in (
            *_changed_units("fixed", old, before[(before >= 0) & (after < 0)], top),
            *_changed_units("broke", new, after[(after >= 0) & (before < 0)], top),
            *_changed_sentences(experiment, old, new, scored, top),
        ):
            records.append(_BLANK | record | {"system": name, "baseline": baseline})
            sentences.append(rows)
    note = (
        f"Fixed and broke count reference {scorer.units}, shown as reference→wrong output. "
        "The other rows count the change in edits."
    ) + consensus_note(scorer)
    columns = [
        text_column("system"),
        text_column("kind"),
        Column("what", _what, "left"),
        number_column("count"),
    ]
    title = f"Against {baseline}, by {scorer.settings.title}"
    note += (
        f" {listed(reworded)} took other alternatives than the baseline, and "
        "a unit counts as fixed or broken only if both readings have it."
    ) * bool(reworded)
    totals = [k for k, record in enumerate(records) if record["kind"] in _TOTALS]
    excerpt = totals if len(experiment.systems) > _MOST_IN_FULL else None
    return Table(records, columns, note, [], title=title, sentences=sentences, excerpt=excerpt)


def _baseline(experiment: tibwer.Experiment) -> str:
    """Choose the baseline: the system of a further file, or else the first of two."""
    others = [name for name in experiment.systems if name not in experiment.subjects]
    if len(others) == 1 or len(experiment.systems) == 2:
        return (others or experiment.systems)[0]
    if len(experiment.systems) == 1:
        raise tibwer.InputError("diff compares systems, and there is only one; add a second")
    raise tibwer.InputError("diff needs a system to compare with; name it in ", option("baseline"))


def _changed_units(
    kind: str, worse: tibwer.Edits, only: NDArray[np.intp], top: int
) -> Iterator[Line]:
    """Total and list the edits `only`, which one side made at units that the other got right."""
    yield {"kind": kind, "count": len(only)}, np.unique(worse.sentence[only]).tolist()
    found = defaultdict(list)
    columns = (column[only].tolist() for column in (worse.ref, worse.hyp, worse.sentence))
    for ref, hyp, row in zip(*columns, strict=True):
        found[ref, hyp].append(row)
    units = [*worse.units, None]
    for (ref, hyp), rows in sorted(found.items(), key=lambda item: -len(item[1]))[:top]:
        edit = {"reference": units[ref], "output": units[hyp]}
        yield {"kind": f"{kind} most", **edit, "count": len(rows)}, sorted(set(rows))


def _changed_sentences(
    experiment: tibwer.Experiment,
    old: tibwer.Edits,
    new: tibwer.Edits,
    scored: NDArray[np.bool_],
    top: int,
) -> Iterator[Line]:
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
        return spell_edit(row["reference"], row["output"])
    return row["id"] or "in all"


def disputed(experiment: tibwer.Experiment, scorer: tibwer.Scorer) -> list[list[tuple[int, int]]]:
    """Return the spans of the units in each reference that a fifth of the systems do not have.

    Where the references are a consensus, these are the places that a transcriber should check.
    """
    units, chosen = disputed_units(experiment, scorer)
    spans = list(map(tuple, units.spans[chosen].tolist()))
    return [spans[a:b] for a, b in pairwise(chosen.searchsorted(units.offsets).tolist())]


def disputed_units(
    experiment: tibwer.Experiment, scorer: tibwer.Scorer
) -> tuple[tibwer.Tokens, NDArray[np.intp]]:
    """Return the first system's references, and the indices of the disputed among their units."""
    every = [experiment.edits(name, scorer) for name in experiment.systems]
    units = every[0].references
    against = sum(
        np.append(_edit_of_unit(edits) >= 0, False)[counterparts(units, edits.references)]
        for edits in every
    )
    return units, np.flatnonzero(np.divide(against, len(every)) >= _DISPUTING)


def consensus_note(scorer: tibwer.Scorer) -> str:
    """Return the sentence that a table's note gains when its references are a consensus."""
    note = " The references are the systems' consensus, so all of this is disagreement with it."
    return note * scorer.settings.is_consensus


def origins(reading: str, text: str) -> NDArray[np.intp]:
    """Return where each code point of a reading stands in the text that it came from, or -1."""
    if text.startswith(reading):
        return np.arange(len(reading))
    kept, letters = np.arange(len(text)), np.array(list(text), object)

    def distance(kept: NDArray[np.intp]) -> int:
        return tibwer.distance("".join(letters[kept]), reading)

    # Branches are often alike, so an alignment with them all would stray from one to another.
    for choice in _CHOICE.finditer(text):
        before, after = kept[kept < choice.start()], kept[kept >= choice.end()]
        branches = (np.arange(*found.span()) for found in _BRANCH.finditer(text, *choice.span()))
        tried = [kept, *(np.concatenate([before, branch, after]) for branch in branches)]
        kept = min(tried, key=distance)
    return np.append(kept, -1)[_matches(reading, "".join(letters[kept]))]


def rows_of(tokens: tibwer.Tokens) -> NDArray[np.intp]:
    """Return the sentence of each unit."""
    return np.repeat(np.arange(len(tokens)), np.diff(tokens.offsets))


def _edit_of_unit(edits: tibwer.Edits) -> NDArray[np.intp]:
    """Return the edit that got each unit of the references wrong, or -1 if it was right."""
    wrong = np.flatnonzero(edits.op != INSERTION)
    found = np.full(len(edits.references.ids), -1)
    found[edits.references.offsets[edits.sentence[wrong]] + edits.ref_index[wrong]] = wrong
    return found


def counterparts(ours: tibwer.Tokens, theirs: tibwer.Tokens) -> NDArray[np.int64]:
    """Find each unit of one system's references among another's: its index there, or -1.

    The two differ only where the systems chose different alternatives.
    """
    starts, sizes = theirs.offsets[:-1], np.diff(ours.offsets)
    found: NDArray[np.int64] = np.arange(len(ours.ids)) + np.repeat(
        starts - ours.offsets[:-1], sizes
    )
    if np.array_equal(ours.offsets, theirs.offsets) and ours.normalized == theirs.normalized:
        return found
    reworded = np.fromiter(map(ne, ours.normalized, theirs.normalized), bool, len(ours))
    for row in np.flatnonzero(reworded | (sizes != np.diff(theirs.offsets))).tolist():
        there = _matches(ours[row], theirs[row])
        found[ours.of(row)] = np.where(there < 0, -1, starts[row] + there)
    return found


def _matches(ours: Sequence[str], theirs: Sequence[str]) -> NDArray[np.intp]:
    """Align two readings, and return the index among `theirs` of each of `ours`, or -1."""
    edits = tibwer.align(list(ours), list(theirs))
    here = np.delete(np.arange(len(ours)), [e.ref_index for e in edits if e.op != "I"])
    found = np.full(len(ours), -1)
    found[here] = np.delete(np.arange(len(theirs)), [e.hyp_index for e in edits if e.op != "D"])
    return found


def spell_edit(before: str | None, after: str | None) -> str:
    return f"{spell_out(before or '')}→{spell_out(after or '')}"
