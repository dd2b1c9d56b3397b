"""Lays out the texts and edits that the report shows, and packs them into compressed blobs.

A sentence is shown as it was scored. A page is shown as it was given, so that it keeps its lines.
"""

import base64
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import tibwer
from tibwer.extend import options_of
from tibwer_stats.agreement import origins
from tibwer_stats.profile import DELETION, INSERTION

if TYPE_CHECKING:
    from tibwer.extend import Line

Integers: TypeAlias = NDArray[Any]

WHOLE_LINE = -1


class Shown(NamedTuple):
    """One system's texts, and an element for each of its edits, in reading order."""

    references: Sequence[str]
    predictions: Sequence[str]
    row: Integers
    op: Integers
    source: Integers
    """Its index among the edits of the lines that were read, or `WHOLE_LINE`."""
    ref: Integers
    """The starts, and the ends."""
    hyp: Integers


def lay_out(experiment: tibwer.Experiment, system: str, scorer: tibwer.Scorer) -> Shown:
    """Place a system's edits in its texts. A line that it dropped or added is one edit."""
    edits, corpus = experiment.lines_read(system).edits(system, scorer), experiment.corpus
    is_page, row, op = corpus.noun == "page", edits.sentence, edits.op
    ref = spans_of(edits.references, row, edits.ref_index, op != INSERTION, as_given=is_page)
    hyp = spans_of(edits.predictions, row, edits.hyp_index, op != DELETION, as_given=is_page)
    source = np.arange(len(edits))
    if not is_page:
        texts = edits.references.normalized, edits.predictions.normalized
        return Shown(*texts, row, op, source, ref, hyp)

    references, predictions, pages = [], [], []
    given = experiment.predictions(system, scorer)
    unbroken: list[Sequence[int]] = [()] * len(experiment)
    ref_breaks, hyp_breaks = (corpus.breaks.get(side, unbroken) for side in (None, system))
    for k, lines in enumerate(experiment.lines(system)):
        own, faults = edits.of(k), list(_faults(lines))
        reading, (first, *others) = edits.references.texts[k], options_of(corpus.references[k])
        # Alternatives need not have the same lines.
        text, breaks = (reading, ()) if others else (first, ref_breaks[k])
        reference, there = _page(text, breaks, [f.reference for f in faults], reading, ref[:, own])
        unread, said = [f.prediction for f in faults], edits.predictions.texts[k]
        prediction, here = _page(given[k], hyp_breaks[k], unread, said, hyp[:, own])
        ops = np.array(
            [*op[own], *(DELETION if f.kind == "dropped" else INSERTION for f in faults)]
        )
        sources = np.array([*source[own], *[WHOLE_LINE] * len(faults)])
        order = np.argsort(there.sum(axis=0) + here.sum(axis=0), kind="stable")
        # The fewest edits can pair a letter with one across the edge of a line.
        spans = (
            np.maximum.accumulate(s[:, order].T.ravel()).reshape(-1, 2).T for s in (there, here)
        )
        pages.append(np.vstack([np.full(len(ops), k), ops[order], sources[order], *spans]))
        references.append(reference)
        predictions.append(prediction)
    table = np.hstack(pages).astype(np.intp)
    return Shown(references, predictions, table[0], table[1], table[2], table[3:5], table[5:])


def _faults(lines: "list[Line]") -> "Iterator[Line]":
    """Yield the lines that were not read. What was added in place of some stands before them."""
    for is_read, group in groupby(lines, lambda line: line.kind == "read"):
        run = list(group)
        start, end = run[0].reference[0], run[-1].prediction[1]
        for line in () if is_read else run:
            is_added = line.kind == "added"
            yield (
                line._replace(reference=(start, start))
                if is_added
                else line._replace(prediction=(end, end))
            )


def _page(
    text: str, breaks: Sequence[int], faults: list[tuple[int, int]], reading: str, spans: Integers
) -> tuple[str, Integers]:
    """Give a page its line breaks back, and return it with the spans of its edits and faults.

    `spans` are in `reading`, which is what was scored of the page without its `faults`.
    """
    is_read = np.ones(len(text), bool)
    for start, end in faults:
        is_read[start:end] = False
    read = np.flatnonzero(is_read)
    at = np.append(read, 0)[origins(reading, "".join(map(text.__getitem__, read.tolist())))]
    at = np.maximum.accumulate(np.append(at, at.max(initial=-1) + 1))
    starts, ends = at[spans[0]], at[spans[1] - 1] + 1
    cuts = np.array(sorted({cut for cut in breaks if 0 < cut < len(text)}), np.intp)
    moved = starts + cuts.searchsorted(starts, "right")
    edited = moved, np.where(spans[1] > spans[0], ends + cuts.searchsorted(ends), moved)
    lines = np.array(faults, np.intp).reshape(-1, 2).T
    broken = "\n".join(text[a:b] for a, b in pairwise([0, *cuts.tolist(), len(text)]))
    return broken, np.hstack([np.array(edited), lines + cuts.searchsorted(lines, "right")])


def spans_of(
    tokens: tibwer.Tokens, row: Integers, index: Integers, present: ArrayLike, *, as_given: bool
) -> Integers:
    """Return the starts and ends of some units. One that is absent stands before the next."""
    # A copy, or the experiment would remember the span of every unit of every system.
    own = replace(tokens)
    texts, spans = (own.texts, own.spans) if as_given else (own.normalized, own.normalized_spans)
    at = tokens.offsets[row] + index
    beyond = at == tokens.offsets[row + 1]
    start, end = spans.take(at, axis=0, mode="clip").T if len(spans) else (at, at)
    start = np.where(beyond, np.fromiter(map(len, texts), np.intp)[row], start)
    return np.array([start, np.where(present, end, start)])


class Blobs:
    """Compressed values. Each method stores one and returns its number; equal ones share it."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self.encoded: list[str] = []
        """The blobs in base 64, in which no text can end an HTML element."""

    def json(self, value: object) -> int:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
        return self._add(text.encode(), zlib.Z_DEFAULT_STRATEGY)

    def column(self, integers: ArrayLike, *, repeats: bool = False) -> int:
        """Store integers as their width in bytes, then a plane of signed bytes for each byte.

        Unless the column `repeats` itself, as text does, only runs are looked for, which is
        many times faster and no larger.
        """
        rest = np.asarray(integers, np.int32)
        planes: list[NDArray[np.int8]] = []
        while not planes or rest.any():
            planes.append(rest.astype(np.int8))
            rest = (rest - planes[-1]) >> 8
        strategy = zlib.Z_DEFAULT_STRATEGY if repeats else zlib.Z_RLE
        return self._add(bytes([len(planes)]) + np.concatenate(planes).tobytes(), strategy)

    def columns(self, columns: Mapping[str, ArrayLike]) -> dict[str, int]:
        return {name: self.column(integers) for name, integers in columns.items()}

    def _add(self, data: bytes, strategy: int) -> int:
        deflate = zlib.compressobj(strategy=strategy)
        packed = deflate.compress(data) + deflate.flush()
        if packed not in self._numbers:
            self._numbers[packed] = len(self.encoded)
            self.encoded.append(base64.b64encode(packed).decode())
        return self._numbers[packed]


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
        """Convert offsets in a row's text from code points to UTF-16 units."""
        if not self.wide:
            return at
        at = at + self._starts[row]
        found: Integers = at + self._wide.searchsorted(at) - self.starts[row]
        return found


class Packer:
    """Packs the texts and edits of the chosen rows, for data.js to unpack."""

    def __init__(self, blobs: Blobs, rows: Integers) -> None:
        self.blobs, self.rows = blobs, rows
        self.texts: list[dict[str, Any]] = []
        self.alphabet: list[int] = []
        self._letters = np.full(0x10000, -1)
        self._known: dict[tuple[str, ...], tuple[int, _Text]] = {}

    @property
    def characters(self) -> set[str]:
        """Every character that occurs in the texts."""
        return set(map(chr, self.alphabet)).union(*(text.wide for _, text in self._known.values()))

    def add(self, shown: Shown, of_edits: Mapping[str, Integers]) -> dict[str, Any]:
        """Pack one system under one metric, with further columns about its edits."""
        references = self._store(shown.references, next(iter(self._known.values()), None))
        predictions = self._store(shown.predictions, references)
        kept, row = self.held(shown.row)
        ref = references[1].place(row, shown.ref[:, kept])
        hyp = predictions[1].place(row, shown.hyp[:, kept])
        further = self.blobs.columns({name: column[kept] for name, column in of_edits.items()})
        edits = self._edits(row, shown.op[kept], ref, hyp) | further
        return {"references": references[0], "predictions": predictions[0], "edits": edits}

    def add_spans(self, texts: Sequence[str], row: Integers, spans: Integers) -> dict[str, Any]:
        """Pack some stretches of texts that were added, as if they had been deleted."""
        number, text = self._store(texts, None)
        kept, row = self.held(row)
        spans = text.place(row, spans[:, kept])
        edits = self._edits(row, np.full(len(row), DELETION), spans, np.zeros_like(spans))
        return {"texts": number, "edits": edits}

    def held(self, rows: Integers) -> tuple[NDArray[np.bool_], Integers]:
        """Tell which of these rows of the corpus are packed, and number those among the packed."""
        kept = np.isin(rows, self.rows)
        return kept, self.rows.searchsorted(rows[kept])

    def _store(self, texts: Sequence[str], base: tuple[int, _Text] | None) -> tuple[int, _Text]:
        """Store texts once: the first references whole, and all others as edits of `base`."""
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
        """Store the edits that make `text` from `base`, and return the units that they bring."""
        table = tibwer.edit_table(text.texts, base.texts, "char")
        row, op, i, j = table.sentence, table.op, table.ref_index, table.hyp_index
        ref = base.place(row, np.array([i, i + (op != INSERTION)]))
        hyp = text.place(row, np.array([j, j + (op != DELETION)]))
        brought = np.zeros(len(text.codes), bool)
        start, end = (hyp + text.starts[row])[:, op != DELETION]
        brought[start] = brought[end - 1] = True
        return self._edits(row, op, ref, hyp), text.codes[brought]

    def _edits(self, row: Integers, op: Integers, ref: Integers, hyp: Integers) -> dict[str, int]:
        """Store spans as their distances from the edit before, which compress well."""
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
        """Replace code units with their places in the alphabet, which mostly fit in a byte."""
        for code in np.unique(codes[self._letters[codes] < 0]).tolist():
            self._letters[code] = len(self.alphabet)
            self.alphabet.append(code)
        return self._letters[codes]
