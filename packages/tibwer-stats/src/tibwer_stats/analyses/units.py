"""How often each character, stack, syllable or word was right, and what it became."""

from collections.abc import Iterator

import numpy as np

import tibwer
from tibwer.extend import check_whole, spell_out
from tibwer_stats.analyses.shared import number, plain
from tibwer_stats.diagnostics.frequent import INSERTION
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.tables import Column, Table

_OUTCOMES = 3
_Z2 = 1.96**2


def units(experiment: tibwer.Experiment, scorer: tibwer.Scorer, *, top: int = 20) -> Table:
    """A record for each system and distinct unit of the references, the most surely bad first."""
    check_whole("top", top, 0)
    records: list[Record] = []
    sentences = []
    excerpt: list[int] = []
    for name in experiment.systems:
        start = len(records)
        for record, rows in _each_unit(name, experiment.edits(name, scorer)):
            records.append(record)
            sentences.append(rows)
        excerpt += range(start, len(records))[: max(3, top // len(experiment.systems))]
    columns = [
        *[plain("system")] * (len(experiment.systems) > 1),
        Column("unit", lambda row: spell_out(row["unit"]), "left"),
        number("count"),
        number("right", "correct"),
        number("accuracy", spec=".1%"),
        Column("became", _became, "left"),
    ]
    note = "In order of the upper end of the accuracy's 95% interval, so a rare slip comes late."
    title = f"Accuracy of {scorer.units}"
    return Table(records, columns, note, [], title=title, sentences=sentences, excerpt=excerpt)


def _each_unit(system: str, edits: tibwer.Edits) -> Iterator[tuple[Record, list[int]]]:
    names = [*edits.units, ""]
    counts = np.bincount(edits.references.ids, minlength=len(names))
    wrong = edits.op != INSERTION
    refs = edits.ref[wrong].astype(np.int64)
    right = counts - np.bincount(refs, minlength=len(names))
    became: list[dict[str, int]] = [{} for _ in names]
    pairs, times = np.unique(refs * len(names) + edits.hyp[wrong] % len(names), return_counts=True)
    common = np.argsort(-times, kind="stable")
    for pair, count in zip(pairs[common].tolist(), times[common].tolist(), strict=True):
        if len(outcomes := became[pair // len(names)]) < _OUTCOMES:
            outcomes[names[pair % len(names)]] = count
    size = len(edits.references)
    unit_of, rows = np.divmod(np.unique(refs * size + edits.sentence[wrong]), max(1, size))
    bounds, in_order = unit_of.searchsorted(np.arange(len(names))).tolist(), rows.tolist()

    used = np.flatnonzero(counts)
    n, k = counts[used], right[used]
    upper = (k + _Z2 / 2 + np.sqrt(_Z2 * (k * (n - k) / n + _Z2 / 4))) / (n + _Z2)  # Wilson's
    order = np.lexsort((-n, upper.round(12)))
    for id, count, correct in zip(*(c[order].tolist() for c in (used, n, k)), strict=True):
        record = {
            "system": system,
            "unit": names[id],
            "count": count,
            "correct": correct,
            "accuracy": correct / count,
            "became": became[id],
        }
        yield record, in_order[bounds[id] : bounds[id + 1]]


def _became(row: Record) -> str:
    return ", ".join(f"{spell_out(unit)} ({times})" for unit, times in row["became"].items())
