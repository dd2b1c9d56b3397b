"""The aligned sentences, packed for the page's script."""

import base64
import gzip
import json
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

import tibwer
from tibwer.extend import pieces_of

EditNumbers: TypeAlias = dict[tuple[str | None, str | None], int]

_MOST_SENTENCES = 1000
_TEXT_BUDGET = 6_000_000  # code points; with many errors, each packs into a little over a byte


def sentence_limit(findings: tibwer.Findings) -> int:
    """How many sentences of each system keep the file small. Pages get fewer than lines do."""
    inputs, metrics = findings.experiment.corpus, len(findings.scores)
    references = sum(map(len, inputs.references))
    text = sum(references + sum(map(len, texts)) for texts in inputs.systems.values())
    fitting = _TEXT_BUDGET * len(inputs.references) // max(1, text * metrics)
    return max(1, min(_MOST_SENTENCES, fitting))


def worst_sentences(run: tibwer.Edits, limit: int, listed: EditNumbers) -> list[list[Any]]:
    """For each: its row, rate, edits, reference length and pieces. The worst comes first."""
    counts, rates = run.result.counts, run.result.rates
    return [
        [
            row,
            None if np.isnan(rates[row]) else round(float(rates[row]), 5),
            int(counts.edits[row]),
            int(counts.reference_length[row]),
            _compact(pieces_of(run, row), listed),
        ]
        for row in run.result.worst(limit)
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
