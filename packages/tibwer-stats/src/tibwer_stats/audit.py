"""The audit: finding probable errors in the references from the edits that systems share."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole, checksum_of, options_of
from tibwer_stats.agreement import counterparts, origins, spell_edit
from tibwer_stats.tables import Column, Format, Record, Table, number_column, text_column

_NEARLY_ALL = 0.8
_CONTEXT = 15  # code points on each side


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
    if scorer.settings.is_consensus:
        raise tibwer.InputError("audit checks references, and a consensus has none; leave it out")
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
    suggestion, votes, wrong = _count_votes(every)
    is_listed = votes >= needed
    if min_systems is None:
        is_listed |= (wrong == size) & (votes >= max(2, size / 3))

    starts, corpus = np.cumsum([0, *map(len, every)]), experiment.corpus
    records, sentences, sources, source_of = [], [], [], cache(_source)
    for agreeing, system, run in _suggestions(every, starts, suggestion, votes, is_listed):
        edits = every[system]
        given = corpus.references[row := int(edits.sentence[run[0]])]
        text, at = source_of(edits.references.texts[row], options_of(given))
        if found := _place(edits, run, text, at):
            stamp = {"checksum": checksum_of(given), "metric": scorer.name}
            records.append({"id": str(corpus.ids[row]), **found, "systems": agreeing, **stamp})
            sentences.append([row])
            sources.append((experiment.systems[system], text))

    best = int(np.diff(starts).argmin())
    of_best = votes[starts[best] : starts[best + 1]] >= needed
    agreed = sum(record["systems"] >= needed for record in records)
    note = _note(agreed, len(records), f"{needed} or more of {size}", of_best)
    title = f"References to check, by {scorer.settings.title}"
    columns = [text_column("id"), _EDIT, number_column("systems"), text_column("context")]
    table = Audit(records, columns, note, [], title=title, sentences=sentences)
    table.by_edit, table.sources = _by_edit(table, top), sources
    return table


class Audit(Table):
    """The places to check. Programs and the report get each place, and a reader each edit."""

    by_edit: Table
    sources: list[tuple[str, str]]
    """For each place, a system that has its edit, and the alternative that it stands in."""

    def render(self, format: Format = "text") -> str:
        return super().render(format) if format in ("csv", "json") else self.by_edit.render(format)

    def _repr_html_(self) -> str:
        return self.by_edit._repr_html_()


def _by_edit(audit: Table, top: int) -> Table:
    """Group the places by their edit, with the one that most systems agree on as an example."""
    places = defaultdict(list)
    for record in audit.records():
        places[record["reference"], record["suggested"]].append(record)
    commonest = sorted(places.values(), key=len, reverse=True)[:top]
    records = [some[0] | {"places": len(some)} for some in commonest]
    columns = [_EDIT, number_column("places"), text_column("such as", "id"), text_column("context")]
    more = f"These are the commonest of {len(places):,} distinct edits. " * (len(places) > top)
    note = f"{more}{audit.note} CSV and JSON list every place."
    return Table(records, columns, note, [], title=audit.title)


def _count_votes(every: list[tibwer.Edits]) -> tuple[NDArray[np.intp], ...]:
    """Return the suggestion, the votes and the wrong systems for each edit of each system.

    Edits make one suggestion if they change a unit alike, or insert at one place. The votes count
    the systems that make the edit, and the last array those that get its unit wrong in any way.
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
    edit = np.unique(edit, return_inverse=True)[1]
    # A system that inserts the same unit twice at one place still has one vote.
    votes, wrong = (
        np.bincount(np.unique(k * len(every) + systems) // len(every)) for k in (edit, unit)
    )
    is_unit = np.concatenate(refs) > 0
    return np.where(is_unit, edit, -1 - place), votes[edit], wrong[unit] * is_unit


def _suggestions(
    every: list[tibwer.Edits],
    starts: NDArray[np.intp],
    suggestion: NDArray[np.intp],
    votes: NDArray[np.intp],
    is_listed: NDArray[np.bool_],
) -> list[tuple[int, int, list[int]]]:
    """List each suggestion's votes, a system that makes it, and that system's edits for it.

    Units that are inserted at one place are taken from one system, which keeps them in order.
    """
    made: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for system, (a, b) in enumerate(pairwise(starts.tolist())):
        own = np.flatnonzero(is_listed[a:b])
        for k, key in zip(own.tolist(), suggestion[a + own].tolist(), strict=True):
            made[key][system].append(k)

    def merit(option: tuple[int, list[int]]) -> tuple[int, int]:
        system, run = option  # the fullest is best, but not a loop
        return len({every[system].hyp[k] for k in run}), -len(run)

    chosen = (max(options.items(), key=merit) for options in made.values())
    found = [(int(votes[starts[s] + np.array(run)].min()), s, run) for s, run in chosen]

    def order(each: tuple[int, int, list[int]]) -> tuple[int, int, int]:
        edits, k = every[each[1]], each[2][0]
        return -each[0], edits.sentence[k], edits.ref_index[k]

    return sorted(found, key=order)


def _places(edits: tibwer.Edits, common: tibwer.Tokens) -> NDArray[np.int64]:
    """Number the place of each edit, alike in systems that chose different alternatives."""
    own, row = edits.references, edits.sentence.astype(np.int64)
    at = own.offsets[row] + edits.ref_index
    same = np.append(counterparts(own, common), -1)[at]
    same = np.where(at == own.offsets[row + 1], common.offsets[row + 1], same)
    # A unit that the common reading lacks gets a negative index.
    index = np.where(same >= 0, same - common.offsets[row], -1 - edits.ref_index)
    return np.asarray((row << 32) + index, np.int64)


def _source(reading: str, alternatives: Sequence[str]) -> tuple[str, NDArray[np.intp]]:
    """Find the alternative that a reading comes from, and its `origins` there."""
    found = [(text, origins(reading, text)) for text in alternatives]
    return min(found, key=lambda pair: (np.count_nonzero(pair[1] < 0), len(pair[0])))


def _place(edits: tibwer.Edits, run: list[int], text: str, at: NDArray[np.intp]) -> Record | None:
    """Describe the edits of one place, with offsets into the reference as the user gave it.

    `at` is the `origins` in `text` of the reading that was scored. The result is None for a unit
    that is not in `text`, such as an equivalent spelling.
    """
    k = run[-1]
    row, (start, end) = edits.sentence[k], edits.ref_span[k].tolist()
    if edits.ref[k] >= 0 and start == end:
        return None
    following = edits.references.offsets[row] + edits.ref_index[k]
    if edits.ref[k] < 0 and following < edits.references.offsets[row + 1]:
        # What the system wrote after a shad or a space begins the next clause.
        first = edits.hyp_span[run[0], 0]
        if edits.predictions.texts[row][first - 1 : first] in ("།", " "):
            start = end = int(edits.references.spans[following, 0])
    if end:
        around = at[min(start, end - 1) : end]
        if around.min() < 0 or np.ptp(around) >= len(around):
            return None
        start, end = int(around[-1]) + 1 - (end - start), int(around[-1]) + 1
    before, after = max(0, start - _CONTEXT), end + _CONTEXT
    before = text.rfind("་", max(0, before - _CONTEXT), before) + 1 or _whole(text, before, -1)
    after = text.find("་", after, after + _CONTEXT) + 1 or _whole(text, after, 1)
    # An inserted unit that others follow comes with the tsek or shad behind it.
    spans = [*(edits.hyp_span[j : j + 2, 0] for j in run[:-1]), edits.hyp_span[k]]
    written = "".join(edits.predictions.texts[row][a:b] for a, b in spans)
    # A mark cannot be drawn apart from its stack, so the brackets take in whole stacks.
    left, right = _whole(text, start, -1), _whole(text, end, 1)
    return {
        "reference": text[start:end],
        "suggested": written or (edits.units[edits.hyp[k]] if edits.hyp[k] >= 0 else ""),
        "start": start,
        "end": end,
        "context": f"{text[before:left]}[{text[left:right]}]{text[right:after]}".strip(),
    }


def _whole(text: str, at: int, step: int) -> int:
    """Move an offset to the edge of its stack."""
    while 0 < at < len(text) and unicodedata.category(text[at]).startswith("M"):
        at += step
    return at


_EDIT = Column("edit", lambda row: spell_edit(row["reference"], row["suggested"]), "left")


def _note(agreed: int, total: int, share: str, of_best: NDArray[np.bool_]) -> str:
    note = f"{agreed} {'edit is' if agreed == 1 else 'edits are'} shared by {share} systems"
    if agreed:
        note += f": {of_best.sum() / max(1, len(of_best)):.0%} of the best system's errors"
    if rest := total - agreed:
        note += f". At {rest} more, no system has the reference's text, and a third agree"
    return note + ". Systems that were trained alike share errors too, so check before editing."
