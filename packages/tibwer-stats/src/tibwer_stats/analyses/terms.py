"""Recall and precision of names and terms."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

import tibwer
from tibwer.extend import check_whole, option
from tibwer_stats.analyses.shared import number, plain, rows_of
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.tables import Column, Table

_Term = tuple[str, ...]


def terms(
    experiment: tibwer.Experiment,
    scorer: tibwer.Scorer,
    *,
    terms: Iterable[str] | None = None,
    top: int = 20,
) -> Table:
    """A record for each system's totals, whose `term` is None, and one for each of its terms.

    A term matches whole syllables, whatever the metric. Within a sentence it is found as often as
    both the reference and the prediction have it.
    """
    check_whole("top", top, 0)
    syllables = scorer if scorer.name == "ser" else experiment.scorer("ser")
    given = syllables.tokens([] if terms is None else terms)
    listed = {tuple(given[k]): given.texts[k].strip() for k in range(len(given)) if given[k]}
    if not listed:
        raise tibwer.InputError("there are no terms to look for; list them in ", option("terms"))
    totals, details = [], []
    seen: set[tuple[str, ...]] = set()
    for name in experiment.systems:
        edits = experiment.edits(name, syllables)
        wanted, produced = (
            _occurrences(edits.references, listed),
            _occurrences(edits.predictions, listed),
        )
        seen.update(wanted)
        lines = [
            _line(name, listed[term], wanted[term], produced[term])
            for term in listed
            if term in wanted or term in produced
        ]
        details += sorted(lines, key=lambda line: line[0]["found"] - line[0]["in_references"])
        counts = (
            sum(line[0][key] for line in lines)
            for key in ("in_references", "in_predictions", "found")
        )
        totals.append(
            (_record(name, None, *counts), sorted({row for line in lines for row in line[1]}))
        )
    records, sentences = zip(*totals, *details, strict=True)
    absent = [text for term, text in listed.items() if term not in seen]
    caveats = (
        [f"{len(absent)} of {len(listed)} terms are in no reference, such as {absent[0]}"]
        if absent
        else []
    )
    columns = [
        plain("system"),
        Column("term", lambda row: row["term"] or "(all)", "left"),
        number("in references", "in_references"),
        number("in predictions", "in_predictions"),
        number("found"),
        number("recall", spec=".1%"),
        number("precision", spec=".1%"),
    ]
    return Table(
        list(records),
        columns,
        f"Terms listed: {len(listed)}. They are matched as whole syllables within each sentence.",
        caveats,
        title="Names and terms",
        sentences=sentences,
        excerpt=range(len(totals) + top * (len(totals) == 1)),
    )


def _occurrences(tokens: tibwer.Tokens, listed: Iterable[_Term]) -> dict[_Term, Counter[int]]:
    """How often each term stands in each sentence."""
    ids = {unit: id for id, unit in enumerate(tokens.units)}
    known = {tuple(ids[u] for u in term): term for term in listed if ids.keys() >= set(term)}
    sizes: dict[int, set[int]] = defaultdict(set)
    for key in known:
        sizes[key[0]].add(len(key))
    starts = np.flatnonzero(np.isin(tokens.ids, list(sizes)))
    units, offsets = tokens.ids.tolist(), tokens.offsets.tolist()
    found: dict[_Term, Counter[int]] = defaultdict(Counter)
    for start, row in zip(starts.tolist(), rows_of(tokens)[starts].tolist(), strict=True):
        for size in sizes[units[start]]:
            term = known.get(tuple(units[start : start + size]))
            if term and start + size <= offsets[row + 1]:
                found[term][row] += 1
    return found


def _line(
    system: str, term: str, wanted: Counter[int], produced: Counter[int]
) -> tuple[Record, list[int]]:
    record = _record(system, term, wanted.total(), produced.total(), (wanted & produced).total())
    return record, sorted(row for row in wanted | produced if wanted[row] != produced[row])


def _record(system: str, term: str | None, wanted: int, produced: int, found: int) -> Record:
    return {
        "system": system,
        "term": term,
        "in_references": wanted,
        "in_predictions": produced,
        "found": found,
        "recall": found / wanted if wanted else None,
        "precision": found / produced if produced else None,
    }
