"""Packs the report's sentences and tables into compressed blobs, which its script unpacks."""

import base64
import json
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import tibwer
from tibwer.extend import visible
from tibwer_stats.profile import DELETION, INSERTION, SUBSTITUTION, most_frequent
from tibwer_stats.tables import Table, label_text

if TYPE_CHECKING:
    from tibwer.extend import Scores

Integers: TypeAlias = NDArray[Any]
Source: TypeAlias = tuple[Literal["audio", "image", "link", "text"], str]
"""What the page does with a sentence's clip or scan, and its address."""

_MOST_SENTENCES = 100_000
_MOST_BYTES = 29_000_000  # which leaves room for the rest of a 30 MB page
_LISTED = 10  # edits of each kind
_FRACTION = re.compile(r"\d+\.\d+")
# What a record may say of where its row leads: the systems, and the text to mark.
_LEADS = {"system": ["system"], "against": ["baseline"], "sought": ["unit", "term", "reference"]}


class Contents(NamedTuple):
    sentences: int
    blobs: list[str]
    """The last blob is the index of the others."""


class _Blobs:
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


class _Packer:
    """Packs the texts and edits of the chosen rows, for runs.js to unpack."""

    def __init__(self, blobs: _Blobs, rows: Integers) -> None:
        self.blobs, self.rows = blobs, rows
        self.texts: list[dict[str, Any]] = []
        self.alphabet: list[int] = []
        self._letters = np.full(0x10000, -1)
        self._known: dict[tuple[str, ...], tuple[int, _Text]] = {}

    @property
    def characters(self) -> set[str]:
        """Every character that occurs in the texts."""
        return set(map(chr, self.alphabet)).union(*(text.wide for _, text in self._known.values()))

    def add(self, edits: tibwer.Edits, listed: Integers) -> dict[str, Any]:
        """Pack one system under one metric. `listed` is as in `Errors`."""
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


def _spans(tokens: tibwer.Tokens, row: Integers, index: Integers, present: Integers) -> Integers:
    """Return the starts and ends of edits. A side without a unit stands before its next unit."""
    # A copy, or the experiment would remember the span of every unit of every system.
    spans = replace(tokens).normalized_spans
    at = tokens.offsets[row] + index
    beyond = at == tokens.offsets[row + 1]
    start, end = spans.take(at, axis=0, mode="clip").T if len(spans) else (at, at)
    start = np.where(beyond, np.fromiter(map(len, tokens.normalized), np.intp)[row], start)
    return np.array([start, np.where(present, end, start)])


def fit_contents(
    findings: tibwer.Findings,
    sources: Sequence[Source] | None,
    max_sentences: int | None,
    draw: Callable[..., str],
) -> Contents:
    """Pack every sentence, or as many of the worst as are asked for or fit.

    `draw` renders the panel of one system's errors.
    """
    worst = _worst_first(findings.scores[0])
    size = min(len(worst), _MOST_SENTENCES if max_sentences is None else max_sentences)
    while True:
        blobs = _pack(findings, sources, np.sort(worst[:size]), draw)
        taken = sum(map(len, blobs))
        if taken <= _MOST_BYTES or size <= 1 or max_sentences is not None:
            return Contents(size, blobs)
        size = max(1, int(size * 0.95 * _MOST_BYTES / taken))


def _metric_names(findings: tibwer.Findings) -> list[str]:
    """Name the metrics for the page's address, where one may come twice with other settings."""
    names = [visible(scores.metric) for scores in findings.scores]
    return [f"{name}-{k + 1}" if name in names[:k] else name for k, name in enumerate(names)]


def _worst_first(scores: "Scores") -> NDArray[np.intp]:
    badness = sum(np.nan_to_num(result.rates) for result in scores.results.values())
    return np.argsort(np.negative(badness), kind="stable")


def _pack(
    findings: tibwer.Findings,
    sources: Sequence[Source] | None,
    rows: Integers,
    draw: Callable[..., str],
) -> list[str]:
    blobs = _Blobs()
    packer = _Packer(blobs, rows)
    analyses: dict[str, Any] = {"summary": findings.summary, **findings.analyses}
    tables = [
        _pack_table(table, blobs, rows, title=table.title or name, ticks=name == "audit")
        for name, table in analyses.items()
        if table is not None
    ]
    common = list(range(len(tables)))
    metrics = []
    for name, scores in zip(_metric_names(findings), findings.scores, strict=True):
        shown, slices = list(common), len(tables)
        if breakdown := scores.assessment and scores.assessment.breakdown:
            title = f"Every system by {findings.by}"
            tables.append(_pack_table(breakdown, blobs, rows, title=title) | {"whole": True})
            shown += [slices] * (len(scores.results) > 1)
        units = scores.scorer.units
        metrics.append(
            {
                "name": name,
                "units": units,
                "match": "anywhere" if units in ("characters", "stacks") else "whole",
                "tables": shown,
                "runs": [_run(findings, scores, s, slices, packer, draw) for s in scores.results],
            }
        )
    about = _about(findings, sources, rows.tolist())
    texts = [*about["ids"], *(text for label in about["labels"] for text in set(label))]
    texts += [text for kind, text in about["media"] or () if kind == "text"]
    characters = sorted(packer.characters.union("".join(texts)))
    blobs.json(
        {
            "about": blobs.json(about),
            "best": visible(findings.scores[0].order[0]),
            "noun": findings.noun,
            "metrics": metrics,
            "tables": tables,
            "texts": packer.texts,
            "alphabet": packer.alphabet,
            "characters": characters,
            "spelled": {c: visible(c) for c in characters if visible(c) != c},
            "delimiters": tibwer.SYLLABLE_DELIMITERS,
        }
    )
    return blobs.encoded


def _run(
    findings: tibwer.Findings,
    scores: "Scores",
    system: str,
    slices: int,
    packer: _Packer,
    draw: Callable[..., str],
) -> dict[str, Any]:
    """Pack one system under one metric. `slices` is the number of its breakdown table."""
    errors = _view_errors(findings.experiment.edits(system, scores.scorer))
    breakdown = scores.assessment and scores.assessment.breakdown
    records = breakdown.records() if breakdown else []
    own = {f"{slices}.{k}": r for k, r in enumerate(records) if r.get("system", system) == system}
    panel = draw(errors=errors, scores=scores, slices=own, findings=findings)
    return packer.add(errors.edits, errors.listed) | {
        "system": visible(system),
        "commonest": [edit.key for edit in errors.commonest],
        "panel": packer.blobs.json(panel),
    }


def _about(
    findings: tibwer.Findings, sources: Sequence[Source] | None, rows: list[int]
) -> dict[str, Any]:
    experiment = findings.experiment
    ids, times = experiment.corpus.ids, experiment.corpus.times
    names = dict.fromkeys(filter(None, [findings.by, findings.cluster]))
    labels = [experiment.label(name) for name in names if name in experiment.corpus.labels]
    return {
        "ids": [str(ids[row]) for row in rows],
        "labels": [[label_text(label[row]) for row in rows] for label in labels],
        "times": times and [times[row] for row in rows],
        "media": sources and [sources[row] for row in rows],
    }


class ListedEdit(NamedTuple):
    op: str
    reference: str
    prediction: str
    times: int

    @property
    def key(self) -> str:
        """Its name in the page's address, which is the same for every system."""
        return f"{self.op}:{self.reference}:{self.prediction}"

    @property
    def is_empty(self) -> bool:
        """Whether a side is a token without text."""
        return "∅" in (self.reference, self.prediction)


class Errors(NamedTuple):
    """What the page shows of one system's errors under one metric."""

    edits: tibwer.Edits
    operations: dict[str, int]
    """The number of edits under "S", "I" and "D"."""
    commonest: list[ListedEdit]
    listed: NDArray[np.uint8]
    """Each edit's place in `commonest`, counting from 1, or 0."""


def _view_errors(edits: tibwer.Edits) -> Errors:
    units = [*edits.units, None]
    operations: dict[str, int] = {}
    commonest: list[ListedEdit] = []
    listed = np.zeros(len(edits), np.uint8)
    for op, code in (("S", SUBSTITUTION), ("I", INSERTION), ("D", DELETION)):
        chosen = edits.op == code
        operations[op] = int(chosen.sum())
        for ref, hyp, times in most_frequent(edits, chosen, _LISTED):
            edit = tibwer.EditOperation(op, units[ref], units[hyp], 0, 0)
            # A piece sees both sides, so it can tell two encodings of the same letters apart.
            above, below = tibwer.Piece("S", edit.ref or "", edit.hyp or "", (edit,)).shown()
            commonest.append(ListedEdit(op, above * (op != "I"), below * (op != "D"), times))
            listed[(edits.ref == ref) & (edits.hyp == hyp)] = len(commonest)
    return Errors(edits, operations, commonest, listed)


def _pack_table(
    table: Table, blobs: _Blobs, rows: NDArray[np.intp], *, title: str, ticks: bool = False
) -> dict[str, Any]:
    """Pack a table for tables.js, with links to those of its sentences that are in `rows`.

    `ticks` lets a reader save some of its records as CSV.
    """
    records = table.records()
    shown = [_in_percent if fraction else visible for fraction in table.fractions]
    cells = [[show(cell) for show, cell in zip(shown, row, strict=True)] for row in table.cells]
    words = [k for k, align in enumerate(table.aligns) if align == "left"][:3] or [0]
    body: dict[str, Any] = {
        "cells": cells,
        "names": [" · ".join(row[k] for k in words if row[k]) for row in cells],
    }
    for field, keys in _LEADS.items():
        if key := next((key for key in keys if records and key in records[0]), None):
            body[field] = [visible("" if r[key] is None else str(r[key])) for r in records]
    if ticks:
        # Line breaks in the cells are spelled out, so each record is one line.
        body["csv"] = table.render("csv").split("\n")
    packed: dict[str, Any] = {
        "title": visible(title),
        "headings": list(map(visible, table.headings)),
        "aligns": table.aligns,
        "notes": [visible(n) for n in (table.note, *map("Caveat: {}.".format, table.caveats)) if n],
    }
    if table.sentences is not None:
        counts, steps = _steps(table.sentences, rows)
        body["sizes"] = counts.tolist()
        steps_blob = blobs.column(steps, repeats=True)
        packed["sentences"] = {"counts": blobs.column(counts), "steps": steps_blob}
    return packed | {"body": blobs.json(body)}


def _in_percent(cell: str) -> str:
    return _FRACTION.sub(lambda number: f"{100 * float(number[0]):.2f}", cell)


def _steps(sentences: list[list[int]], rows: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Count each record's sentences among `rows`, and return the steps from each to the next."""
    record = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    row = np.fromiter(chain.from_iterable(sentences), np.intp, len(record))
    held = np.isin(row, rows)
    record, place = record[held], rows.searchsorted(row[held])
    follows = np.diff(record, prepend=-1) == 0
    return np.bincount(record, minlength=len(sentences)), place - np.roll(place, 1) * follows
