"""The analyses that set systems side by side: where they differ, and where they all agree."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from operator import ne

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole, checksum_of, option, options_of, spell_out
from tibwer_stats.profile import INSERTION
from tibwer_stats.tables import Column, Format, Record, Table, listed, number_column, text_column

Line = tuple[Record, list[int]]
"""A record, and the rows of the corpus behind it."""

_BLANK = dict.fromkeys(("system", "kind", "reference", "output", "id", "count"))
_TOTALS = ("fixed", "broke", "insertions")
_MOST_IN_FULL = 4  # systems, the baseline included; each of the others takes some 23 rows
_NEARLY_ALL = 0.8
_DISPUTING = 0.2  # of the systems; on real speech this marks 32% of the syllables and 71% of errors
_CONTEXT = 15  # code points on each side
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
        np.append(_edit_of_unit(edits) >= 0, False)[_counterparts(units, edits.references)]
        for edits in every
    )
    return units, np.flatnonzero(np.divide(against, len(every)) >= _DISPUTING)


def consensus_note(scorer: tibwer.Scorer) -> str:
    """Return the sentence that a table's note gains when its references are a consensus."""
    note = " The references are the systems' consensus, so all of this is disagreement with it."
    return note * scorer.settings.is_consensus


def _count_votes(every: list[tibwer.Edits]) -> tuple[NDArray[np.intp], ...]:
    """Give three numbers for each edit of each system.

    The first is equal for edits that make one suggestion: the same change of a unit, or insertions
    at one place. Then come how many systems make that edit, and how many get its unit wrong.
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
    same = np.append(_counterparts(own, common), -1)[at]
    same = np.where(at == own.offsets[row + 1], common.offsets[row + 1], same)
    # A unit that the common reading lacks gets a negative index.
    index = np.where(same >= 0, same - common.offsets[row], -1 - edits.ref_index)
    return np.asarray((row << 32) + index, np.int64)


def _source(reading: str, alternatives: Sequence[str]) -> tuple[str, NDArray[np.intp]]:
    """Find the alternative that a reading comes from, and its `origins` there."""
    found = [(text, origins(reading, text)) for text in alternatives]
    return min(found, key=lambda pair: (np.count_nonzero(pair[1] < 0), len(pair[0])))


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


def _place(edits: tibwer.Edits, run: list[int], text: str, at: NDArray[np.intp]) -> Record | None:
    """Describe the edits of one place in a reference as it was given, unless that lacks the unit.

    `at` is the `origins` in `text` of the reading that was scored.
    """
    k = run[-1]
    row, (start, end) = edits.sentence[k], edits.ref_span[k].tolist()
    if edits.ref[k] >= 0 and start == end:
        return None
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


_EDIT = Column("edit", lambda row: _change(row["reference"], row["suggested"]), "left")


def _note(agreed: int, total: int, share: str, of_best: NDArray[np.bool_]) -> str:
    note = f"{agreed} {'edit is' if agreed == 1 else 'edits are'} shared by {share} systems"
    if agreed:
        note += f": {of_best.sum() / max(1, len(of_best)):.0%} of the best system's errors"
    if rest := total - agreed:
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


def _change(before: str | None, after: str | None) -> str:
    return f"{spell_out(before or '')}→{spell_out(after or '')}"
