"""The texts and edits of the sentences, packed from whole-corpus arrays. runs.js unpacks them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer_stats.diagnostics.frequent import DELETION, INSERTION
from tibwer_stats.report.blobs import Blobs

Integers: TypeAlias = NDArray[Any]


class _Text:
    """Texts joined, in the UTF-16 units by which a browser counts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, joined = texts, "".join(texts)
        self.codes = np.frombuffer(joined.encode("utf-16-le", "surrogatepass"), "<u2")
        self._starts = np.cumsum([0, *map(len, texts)])
        self._wide = np.empty(0, np.intp)
        if len(self.codes) > len(joined):
            points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
            self._wide = np.flatnonzero(points > 0xFFFF)
        self.wide = {joined[at] for at in self._wide.tolist()}
        """The characters that take two units."""
        self.starts = self._starts + self._wide.searchsorted(self._starts)

    def place(self, row: Integers, at: Integers) -> Integers:
        """From code points into a row's text to units."""
        if not self.wide:
            return at
        at = at + self._starts[row]
        found: Integers = at + self._wide.searchsorted(at) - self.starts[row]
        return found


class Sentences:
    """Packs the chosen rows of each run, which is one system under one metric."""

    def __init__(self, blobs: Blobs, rows: Integers) -> None:
        self.blobs, self.rows = blobs, rows
        self.texts: list[dict[str, Any]] = []
        self.alphabet: list[int] = []
        self._letters = np.full(0x10000, -1)
        self._known: dict[tuple[str, ...], tuple[int, _Text]] = {}

    @property
    def characters(self) -> set[str]:
        """All that occur in the texts."""
        return set(map(chr, self.alphabet)).union(*(text.wide for _, text in self._known.values()))

    def add(self, edits: tibwer.Edits, listed: Integers) -> dict[str, Any]:
        """`listed` is each edit's number among the commonest, or 0."""
        first = next(iter(self._known.values()), None)
        references = self._store(edits.references.normalized, first)
        predictions = self._store(edits.predictions.normalized, references)
        position = np.full(len(edits.references), -1)
        position[self.rows] = np.arange(len(self.rows))
        kept = position[edits.sentence] >= 0
        row = position[edits.sentence[kept]]
        ref = _spans(edits.references, edits.sentence, edits.ref_index, edits.op != INSERTION)
        hyp = _spans(edits.predictions, edits.sentence, edits.hyp_index, edits.op != DELETION)
        ref, hyp = references[1].place(row, ref[:, kept]), predictions[1].place(row, hyp[:, kept])
        result = edits.result
        scores = {
            "rate": np.nan_to_num(np.round(1000 * result.rates), nan=-1),
            "errors": np.where(result.counted, result.counts.edits, -1),
            "length": result.counts.reference_length,
        }
        return {
            "references": references[0],
            "predictions": predictions[0],
            "edits": self._edits(row, edits.op[kept], ref, hyp)
            | {"listed": self.blobs.column(listed[kept])},
            "scores": self.blobs.columns({key: each[self.rows] for key, each in scores.items()}),
        }

    def _store(self, texts: Sequence[str], base: tuple[int, _Text] | None) -> tuple[int, _Text]:
        """Only the first references are stored whole. Other texts are edits of those."""
        chosen = tuple(map(texts.__getitem__, self.rows.tolist()))
        if chosen not in self._known:
            text = _Text(chosen)
            stored: dict[str, Any] = {"lengths": self.blobs.column(np.diff(text.starts))}
            added = text.codes
            if base:
                stored["base"] = base[0]
                stored["edits"], added = self._difference(text, base[1])
            stored["added"] = self.blobs.column(self._spell(added), repeats=True)
            self._known[chosen] = len(self.texts), text
            self.texts.append(stored)
        return self._known[chosen]

    def _difference(self, text: _Text, base: _Text) -> tuple[dict[str, int], Integers]:
        """The edits that make `text` from `base`, and the units that they bring."""
        table = tibwer.edit_table(text.texts, base.texts, "char")
        row, op, i, j = table.sentence, table.op, table.ref_index, table.hyp_index
        ref = base.place(row, np.array([i, i + (op != INSERTION)]))
        hyp = text.place(row, np.array([j, j + (op != DELETION)]))
        brought = np.zeros(len(text.codes), bool)
        start, end = (hyp + text.starts[row])[:, op != DELETION]
        brought[start] = brought[end - 1] = True
        return self._edits(row, op, ref, hyp), text.codes[brought]

    def _edits(self, row: Integers, op: Integers, ref: Integers, hyp: Integers) -> dict[str, int]:
        """Spans as their distances from the edit before, which are small and mostly predictable."""
        follows = np.diff(row, prepend=-1) == 0
        ref_gap, hyp_gap = (start - np.roll(end, 1) * follows for start, end in (ref, hyp))
        return self.blobs.columns(
            {
                "counts": np.bincount(row, minlength=len(self.rows)),
                "op": op,
                "gap": ref_gap,
                "skew": hyp_gap - ref_gap,
                "ref": ref[1] - ref[0] - (op != INSERTION),
                "hyp": hyp[1] - hyp[0] - (op != DELETION),
            }
        )

    def _spell(self, codes: Integers) -> Integers:
        """As places in the alphabet, which mostly fit in a byte."""
        for code in np.unique(codes[self._letters[codes] < 0]).tolist():
            self._letters[code] = len(self.alphabet)
            self.alphabet.append(code)
        return self._letters[codes]


def _spans(tokens: tibwer.Tokens, row: Integers, index: Integers, present: Integers) -> Integers:
    """Starts and ends. A side without a unit stands where its next unit starts, or at its end."""
    # A copy, or the experiment would remember the span of every unit of every system.
    spans = replace(tokens).normalized_spans
    at = tokens.offsets[row] + index
    beyond = at == tokens.offsets[row + 1]
    start, end = spans.take(at, axis=0, mode="clip").T if len(spans) else (at, at)
    start = np.where(beyond, np.fromiter(map(len, tokens.normalized), np.intp)[row], start)
    return np.array([start, np.where(present, end, start)])
