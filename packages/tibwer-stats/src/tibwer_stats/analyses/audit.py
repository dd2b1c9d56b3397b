"""Which references are probably wrong: the places where the systems agree on another text."""

import math
import unicodedata
from collections import Counter

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole
from tibwer_stats.analyses.shared import change, counterparts, number, plain
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.tables import Column, Table

_NEARLY_ALL = 0.8
_CONTEXT = 15  # code points on each side


def audit(
    experiment: tibwer.Experiment,
    scorer: tibwer.Scorer,
    *,
    min_systems: int | None = None,
    top: int = 20,
) -> Table:
    """A record for each edit that `min_systems` systems share: by default four fifths of them.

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
        plain("id"),
        Column("edit", lambda row: change(row["reference"], row["suggested"]), "left"),
        number("systems"),
        plain("context"),
    ]
    title = f"References to check, by {scorer.settings.title}"
    caveats = ["systems that were trained alike share errors too, so listen or look before editing"]
    return Table(
        records, columns, note, caveats, title=title, sentences=sentences, excerpt=range(top)
    )


def _count_votes(every: list[tibwer.Edits]) -> tuple[NDArray[np.intp], ...]:
    """For each distinct edit: where it first occurs among all systems' edits, the systems that
    make it, and those that get its reference unit wrong in any way. Last, which one each edit is.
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
    """A number for the place of each edit, alike in systems that chose different alternatives."""
    own, row = edits.references, edits.sentence.astype(np.int64)
    at = own.offsets[row] + edits.ref_index
    same = np.append(counterparts(own, common), -1)[at]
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
    """The place in brackets, which tear no stack, among whole syllables if there are tseks."""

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
        led = ", ".join(f"{change(*edit)} ({times})" for edit, times in counts.most_common(5))
        part = of_best.sum() / max(1, len(of_best))
        note += f": {part:.0%} of the best system's errors, led by {led}"
    if rest := total - len(agreed):
        note += f". At {rest} more, no system has the reference's text, and a third agree"
    return note + "."
