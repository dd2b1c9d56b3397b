"""The aligned sentences, packed for the page's script."""

import base64
import gzip
import json
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

import tibwer
from tibwer_stats.report.experiment import Experiment, Run

EditNumbers: TypeAlias = dict[tuple[str | None, str | None], int]

_MOST_SENTENCES = 1000
_TEXT_BUDGET = 6_000_000  # code points; with many errors, each packs into a little over a byte


def sentence_limit(experiment: Experiment, metrics: int) -> int:
    """How many sentences of each system keep the file small. Pages get fewer than lines do."""
    references = sum(map(len, experiment.references))
    text = sum(references + sum(map(len, texts)) for texts in experiment.systems.values())
    fitting = _TEXT_BUDGET * len(experiment.references) // max(1, text * metrics)
    return max(1, min(_MOST_SENTENCES, fitting))


def worst_sentences(run: Run, limit: int, listed: EditNumbers) -> list[list[Any]]:
    """For each: its row, rate, edits, reference length and pieces. The worst comes first."""
    counts, rates = run.result.counts, run.result.rates
    rows = np.flatnonzero(run.result.counted)
    # Insertions against an empty reference have no rate, and are as bad as it gets.
    badness = np.where(np.isnan(rates), np.where(counts.edits > 0, np.inf, 0), rates)
    worst = rows[np.lexsort((-counts.edits[rows], -badness[rows]))[:limit]].tolist()
    return [
        [
            row,
            None if np.isnan(rates[row]) else round(float(rates[row]), 5),
            int(counts.edits[row]),
            int(counts.reference_length[row]),
            _compact(run.pieces(row), listed),
        ]
        for row in worst
    ]


def pack(data: object) -> str:
    """Gzipped JSON in base 64: a fraction of the size, and no text in it can end an element."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def _compact(pieces: Iterable[tibwer.Piece], listed: EditNumbers) -> list[Any]:
    """A string where the sides agree, else [op, reference, prediction, *listed edits in it]."""
    parts: list[Any] = []
    agreed: list[str] = []
    for piece in pieces:
        if not piece.edits and piece.reference == piece.prediction:
            agreed.append(piece.reference)
            continue
        numbers = [listed[key] for edit in piece.edits if (key := (edit.ref, edit.hyp)) in listed]
        parts += [tibwer.visible("".join(agreed)), [piece.op, *piece.shown(), *numbers]]
        agreed.clear()
    return list(filter(None, [*parts, tibwer.visible("".join(agreed))]))
