"""The analyses that set systems side by side: where they differ, and where they all agree."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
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
_NEARLY_ALL = 0.8
_CONTEXT = 15  # code points on each side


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
        same = _counterparts(old.references, new.references)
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
    )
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
        return _change(row["reference"], row["output"])
    return row["id"] or "in all"


def audit(
    experiment: tibwer.Experiment,
    scorer: tibwer.Scorer,
    *,
    min_systems: int | None = None,
    top: int = 20,
) -> Table:
    """List probable errors in the references: edits that `min_systems`, or four fifths, share.

    The default also lists a unit that no system reads as the reference has it, if a third of them
    agree on what it is instead.
    """
    size = len(experiment.systems)
    if size < 3:
        raise tibwer.InputError(
            f"audit looks for edits that systems share, and needs 3 or more; there are {size}"
        )
    needed = math.ceil(_NEARLY_ALL * size) if min_systems is None else min_systems
    check_whole("min_systems", needed, 2)
    check_whole("top", top, 0)
    if needed > size:
        raise ValueError(f"min_systems is {needed}, but there are only {size} systems")
    every = [experiment.edits(name, scorer) for name in experiment.systems]
    first, votes, wrong, shared_edit = _count_votes(every)
    listed = votes >= needed
    if min_systems is None:
        listed |= (wrong == size) & (votes >= max(2, size / 3))
    chosen = np.flatnonzero(listed)
    chosen = chosen[np.argsort(-votes[chosen], kind="stable")]

    starts = np.cumsum([0, *map(len, every)])
    records, sentences = [], []
    for index, agreeing in zip(first[chosen].tolist(), votes[chosen].tolist(), strict=True):
        system = int(starts.searchsorted(index, "right")) - 1
        edits, k = every[system], index - starts[system]
        row = int(edits.sentence[k])
        id = str(experiment.corpus.ids[row])
        records.append({"id": id, **_record(edits, k), "systems": agreeing})
        sentences.append([row])

    best = int(np.diff(starts).argmin())
    of_best = votes[shared_edit[starts[best] : starts[best + 1]]] >= needed
    agreed = [record for record in records if record["systems"] >= needed]
    note = _note(agreed, len(records), f"{needed} or more of {size}", of_best)
    columns = [
        text_column("id"),
        Column("edit", lambda row: _change(row["reference"], row["suggested"]), "left"),
        number_column("systems"),
        text_column("context"),
    ]
    title = f"References to check, by {scorer.settings.title}"
    return Table(records, columns, note, [], title=title, sentences=sentences, excerpt=range(top))


def _count_votes(every: list[tibwer.Edits]) -> tuple[NDArray[np.intp], ...]:
    """Count the systems behind each distinct edit.

    Returns, for each, its first index among all edits, the systems that make it, and those that
    get its reference unit wrong in any way; and last, which distinct edit each edit is.
    """
    numbers: dict[str | None, int] = {None: 0}
    places, refs, hyps = [], [], []
    for edits in every:
        shared = np.array([numbers.setdefault(u, len(numbers)) for u in (*edits.units, None)])
        places.append(_places(edits, every[0].references))
        refs.append(shared[edits.ref])
        hyps.append(shared[edits.hyp])
    systems = np.repeat(np.arange(len(every)), list(map(len, every)))
    place = np.unique(np.concatenate(places), return_inverse=True)[1]
    unit = np.unique(place * len(numbers) + np.concatenate(refs), return_inverse=True)[1]
    edit = unit * len(numbers) + np.concatenate(hyps)
    _, first, edit = np.unique(edit, return_index=True, return_inverse=True)
    # A system that inserts the same unit twice at one place still has one vote.
    votes, wrong = (
        np.bincount(np.unique(k * len(every) + systems) // len(every)) for k in (edit, unit)
    )
    is_unit = np.concatenate(refs)[first] > 0
    return first, votes, wrong[unit[first]] * is_unit, edit


def _places(edits: tibwer.Edits, common: tibwer.Tokens) -> NDArray[np.int64]:
    """Number the place of each edit, alike in systems that chose different alternatives."""
    own, row = edits.references, edits.sentence.astype(np.int64)
    at = own.offsets[row] + edits.ref_index
    same = np.append(_counterparts(own, common), -1)[at]
    same = np.where(at == own.offsets[row + 1], common.offsets[row + 1], same)
    # A unit that the common reading lacks gets a negative index.
    index = np.where(same >= 0, same - common.offsets[row], -1 - edits.ref_index)
    return np.asarray((row << 32) + index, np.int64)


def _record(edits: tibwer.Edits, k: int) -> Record:
    text = edits.references.texts[edits.sentence[k]]
    start, end = edits.ref_span[k].tolist()
    reference, suggested = (
        edits.units[id] if id >= 0 else "" for id in (edits.ref[k], edits.hyp[k])
    )
    return {
        "reference": reference,
        "suggested": suggested,
        "start": start,
        "end": end,
        "context": _context(text, start, end),
    }


def _context(text: str, start: int, end: int) -> str:
    """Show a place in brackets, which tear no stack, among whole syllables if there are tseks."""

    def whole(at: int, step: int) -> int:
        while 0 < at < len(text) and unicodedata.category(text[at]).startswith("M"):
            at += step
        return at

    start, end = whole(start, -1), whole(end, 1)
    before, after = max(0, start - _CONTEXT), end + _CONTEXT
    before = text.rfind("་", max(0, before - _CONTEXT), before) + 1 or whole(before, -1)
    after = text.find("་", after, after + _CONTEXT) + 1 or whole(after, 1)
    return f"{text[before:start]}[{text[start:end]}]{text[end:after]}".strip()


def _note(agreed: list[Record], total: int, share: str, of_best: NDArray[np.bool_]) -> str:
    subject = "edit is" if len(agreed) == 1 else "edits are"
    note = f"{len(agreed)} {subject} shared by {share} systems"
    if agreed:
        counts = Counter((record["reference"], record["suggested"]) for record in agreed)
        led = ", ".join(f"{_change(*edit)} ({times})" for edit, times in counts.most_common(5))
        part = of_best.sum() / max(1, len(of_best))
        note += f": {part:.0%} of the best system's errors, led by {led}"
    if rest := total - len(agreed):
        note += f". At {rest} more, no system has the reference's text, and a third agree"
    return note + ". Systems that were trained alike share errors too, so check before editing."


def rows_of(tokens: tibwer.Tokens) -> NDArray[np.intp]:
    """Return the sentence of each unit."""
    return np.repeat(np.arange(len(tokens)), np.diff(tokens.offsets))


def _edit_of_unit(edits: tibwer.Edits) -> NDArray[np.intp]:
    """Return the edit that got each unit of the references wrong, or -1 if it was right."""
    wrong = np.flatnonzero(edits.op != INSERTION)
    found = np.full(len(edits.references.ids), -1)
    found[edits.references.offsets[edits.sentence[wrong]] + edits.ref_index[wrong]] = wrong
    return found


def _counterparts(ours: tibwer.Tokens, theirs: tibwer.Tokens) -> NDArray[np.int64]:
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
        edits = tibwer.align(ours[row], theirs[row])
        here = np.delete(np.arange(sizes[row]), [e.ref_index for e in edits if e.op != "I"])
        there = np.delete(np.arange(len(theirs[row])), [e.hyp_index for e in edits if e.op != "D"])
        found[ours.of(row)] = -1
        found[ours.offsets[row] + here] = starts[row] + there
    return found


def _change(before: str | None, after: str | None) -> str:
    return f"{spell_out(before or '')}→{spell_out(after or '')}"
